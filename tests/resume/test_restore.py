"""Making a removed worktree again."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.resuming import Window, codes, forked, outcome, ran_in, refusal, wrap_git


def listed(home, repo):
    lines = home.git(repo, "worktree", "list", "--porcelain").splitlines()
    return sorted(line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))


def test_restore_makes_the_worktree_again(home, shop, tree):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "tag", "feat/gifts", "main")
    window = Window(home, shop)
    prepared = window.prepare(run)
    assert (prepared.command, prepared.cwd) == (
        [home.command("codex"), "resume", run.id],
        str(tree),
    )
    assert prepared.restored and "uncommitted-work-lost" in codes(prepared)
    assert home.git(tree, "symbolic-ref", "HEAD") == "refs/heads/feat/gifts"
    assert (tree / "pkg/gifts.py").exists() and home.git(tree, "status", "--short") == ""
    assert os.listdir(tree.parent) == ["gifts"]
    assert not window.prepare(run).restored


def test_only_its_own_stale_entry_is_cleared(home, shop, tree):
    other = home.worktree(shop, "wt/other", "other")
    run = ran_in(home, tree)
    shutil.rmtree(home.path / "wt")
    Window(home, shop).prepare(run)
    assert listed(home, shop) == [str(shop), str(tree), str(other)]
    assert tree.is_dir() and not other.exists()


@pytest.mark.parametrize(("inner", "registered"), [("pkg", True), ("pkg", False), ("build", True)])
def test_a_run_in_a_subfolder(home, shop, tree, inner, registered):
    run = ran_in(home, tree / inner)
    shutil.rmtree(home.path / "wt")
    if not registered:
        home.git(shop, "worktree", "prune")
    assert Window(home, shop).prepare(run).cwd == str(tree / inner)
    assert home.git(tree / inner, "rev-parse", "--show-toplevel") == str(tree)


@pytest.mark.parametrize("registered", [True, False])
def test_a_detached_worktree_comes_back_at_its_commit(home, shop, tree, registered):
    home.git(tree, "switch", "--detach")
    began = home.git(tree, "rev-parse", "HEAD")
    run, ended = ran_in(home, tree, None, commit=began), home.commit(tree, "Loose")
    shutil.rmtree(tree)
    if not registered:
        home.git(shop, "worktree", "prune")
    Window(home, shop).prepare(run)
    assert home.git(tree, "rev-parse", "HEAD") == (ended if registered else began)
    assert home.git(tree, "branch", "--show-current") == ""


def test_a_stale_entrys_loose_commits_are_not_orphaned(home, shop, tree):
    run = ran_in(home, tree)
    home.git(tree, "switch", "--detach")
    loose = home.commit(tree, "Loose")
    shutil.rmtree(tree)
    Window(home, shop).prepare(run)
    assert loose in home.git(shop, "rev-list", "--all")


def test_a_stale_entrys_submodule_commits_are_not_lost(home, shop, tree):
    local = "-c", "protocol.file.allow=always"
    home.env["PATH"] += f"{os.pathsep}{os.defpath}"  # `git submodule` is a shell script.
    home.git(tree, *local, "submodule", "add", home.repository("src/paper"), "paper")
    unpushed = home.commit(tree / "paper", "Only here")
    home.commit(tree, "Use paper")
    run = ran_in(home, tree)
    shutil.rmtree(tree)
    Window(home, shop).prepare(run)
    home.git(tree, *local, "submodule", "update")
    assert home.git(tree / "paper", "rev-parse", "HEAD") == unpushed


def test_nothing_is_left_when_a_filter_fails_or_the_runs_folder_is_a_file_now(home, shop, tree):
    run, in_a_file = ran_in(home, tree), ran_in(home, tree / "README.md")
    window = Window(home, shop).update()
    shutil.rmtree(tree)
    assert refusal(window, in_a_file).reason == "io-failed"
    home.write(shop / ".git/info/attributes", "*.py filter=large\n")
    home.git(shop, "config", "filter.large.smudge", "exit 1")
    home.git(shop, "config", "filter.large.required", "true")
    assert refusal(window, run).reason == "git-failed"
    assert os.listdir(tree.parent) == [] and listed(home, shop) == [str(shop), str(tree)]


def test_a_folder_with_files_in_it_is_never_touched(home, shop, tree):
    run = ran_in(home, tree / "pkg")
    shutil.rmtree(tree)
    notes = home.write(tree / "notes.txt", "mine")
    window = Window(home, shop)
    assert refusal(window, run).verdict.reason == "path-occupied"
    notes.unlink()
    assert window.prepare(run).restored


def test_a_branch_that_is_being_rebased_is_not_checked_out_twice(home, shop, tree):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "switch", "feat/gifts")
    home.git(shop, "-c", "sequence.editor=echo break >", "rebase", "-i", "main")
    window = Window(home, shop).amend(run, repo=str(shop))
    assert refusal(window, run).verdict.reason == "branch-in-use"


def test_two_windows_restore_at_once(home, shop, tree):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "remove", tree)
    windows = [Window(home, shop) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        restored = pool.map(lambda window: window.prepare(run).restored, windows)
    assert sorted(restored) == [False, False, False, True]


@pytest.mark.parametrize("step", ["worktree add", "switch", "worktree move", "checkout-index"])
def test_nothing_is_left_when_git_fails(home, shop, tree, step):
    run = ran_in(home, tree)
    shutil.rmtree(home.path / "wt")
    if step != "checkout-index":  # That is the way back for a worktree that git still has.
        home.git(shop, "worktree", "prune")
    wrap_git(home, f'case "$*" in *" {step} "*) echo "fatal: disk full" >&2; exit 128;; esac')
    error = refusal(Window(home, shop), run)
    assert (error.reason, "disk full" in str(error)) == ("git-failed", True)
    assert not (home.path / "wt").exists() and set(listed(home, shop)) <= {str(shop), str(tree)}

    wrap_git(home, "")
    Window(home, shop).prepare(run)
    assert home.git(tree, "branch", "--show-current") == "feat/gifts"


@pytest.mark.parametrize("moment", ["checkout", "switch", "worktree move"])
def test_a_kill_leaves_it_restorable(home, shop, tree, moment):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "remove", tree)
    wrap_git(home, f'case "$*" in *" {moment} "*) kill -9 0;; esac')
    if moment == "checkout":
        home.write(shop / ".git/info/attributes", "*.py filter=fatal\n")
        home.git(shop, "config", "filter.fatal.smudge", "kill -9 0")
    assert forked(lambda: Window(home, shop).prepare(run))() == -signal.SIGKILL

    wrap_git(home, "")
    home.write(shop / ".git/info/attributes", "")
    window = Window(home, shop)
    assert outcome(window.check(run)) == ("restorable", "worktree-gone")
    window.prepare(run)
    assert listed(home, shop) == [str(shop), str(tree)] and os.listdir(tree.parent) == ["gifts"]
    assert home.git(tree, "status", "--short") == ""


def test_restoring_runs_filters_but_no_hooks(home, shop, tree):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "remove", tree)
    home.write(shop / ".git/info/attributes", "*.py filter=large\n")
    home.git(shop, "config", "filter.large.smudge", "echo fetched")
    home.write(shop / ".git/hooks/post-checkout", "#!/bin/sh\necho > ~/ran\n").chmod(0o755)
    Window(home, shop).prepare(run)
    assert (tree / "pkg/gifts.py").read_text() == "fetched\n"
    assert not (home.path / "ran").exists()


@pytest.mark.parametrize("branch", ["--force", "-", "--output=x", "main~0", "@{-1}", "a\nb"])
def test_a_branch_name_is_never_an_option_or_an_expression(home, shop, branch):
    head = home.git(shop, "rev-parse", "HEAD")
    if branch.startswith("-"):
        home.git(shop, "update-ref", f"refs/heads/{branch}", head)
    run = ran_in(home, shop / "gone", branch, commit=head)
    verdict = refusal(Window(home, shop), run, accept=f"branch-at-{head:.12}").verdict
    assert (verdict.reason, verdict.offers) == ("branch-gone", [])
    assert sorted(os.listdir(shop)) == [".git", "README.md"]


def test_a_working_run_is_refused_but_can_be_forked(home, shop):
    run = ran_in(home, shop, "main")
    window = Window(home, shop)
    with home.locking(run.lock):
        error = refusal(window, run)
        assert (error.reason, error.verdict.state) == ("not-resumable", "working")
        assert error.verdict.can_fork
        assert window.prepare(run, fork=True).command == [home.command("codex"), "fork", run.id]


def test_a_deleted_worktree_comes_back_with_all_that_git_still_had(home, shop, tree):
    home.git(tree, "switch", "--detach")
    experiment = home.commit(tree, "Only in the reflog")
    home.git(tree, "switch", "feat/gifts")
    home.git(tree, "sparse-checkout", "set", "pkg")
    home.git(tree, "config", "--worktree", "user.email", "gifts@example.invalid")
    home.git(tree, "add", home.write(tree / "pkg/staged.py", "precious"))
    run = ran_in(home, tree / "pkg")
    shutil.rmtree(tree)
    [warning] = Window(home, shop).prepare(run).warnings
    assert "staged work comes back" in warning.message
    home.git(shop, "gc", "--prune=now")
    assert home.git(tree, "status", "--short") == "A  pkg/staged.py"
    assert home.git(tree, "cat-file", "-t", experiment) == "commit"
    assert home.git(tree, "sparse-checkout", "list") == "pkg"
    assert home.git(tree, "config", "user.email") == "gifts@example.invalid"


@pytest.mark.parametrize("index", [None, b"", b"\0" * 200])
def test_an_entry_without_a_usable_index_is_restored_from_its_branch(home, shop, tree, index):
    run, path = ran_in(home, tree), shop / ".git/worktrees/gifts/index"
    shutil.rmtree(tree)
    path.unlink() if index is None else path.write_bytes(index)
    Window(home, shop).prepare(run)
    assert (tree / "pkg/gifts.py").exists() and home.git(tree, "status", "--short") == ""


def test_an_unfinished_merge_comes_back_with_its_conflicts(home, shop, tree):
    home.write(shop / "pkg/gifts.py", "WRAP = False\n")
    home.commit(shop, "Do not wrap")
    with pytest.raises(AssertionError):
        home.git(tree, "merge", "main")
    run = ran_in(home, tree)
    shutil.rmtree(tree)
    Window(home, shop).prepare(run)
    assert "<<<<<<<" in (tree / "pkg/gifts.py").read_text()
    assert home.git(tree, "status", "--short") == "AA pkg/gifts.py"


def test_a_later_worktrees_entry_at_the_path_keeps_what_it_holds(home, shop, tree):
    first = ran_in(home, tree)
    Window(home, shop).update()
    home.git(shop, "worktree", "remove", tree)
    home.worktree(shop, tree, "feat/cards")
    home.git(tree, "add", home.write(tree / "cards.py", "precious"))
    second = ran_in(home, tree, "feat/cards")
    window = Window(home, shop).update()
    for run, status in ((first, ""), (second, "A  cards.py")):
        shutil.rmtree(tree)
        window.prepare(run)
        home.git(shop, "gc", "--prune=now")
        assert home.git(tree, "status", "--short") == status


def test_a_new_sparse_worktree_has_the_runs_folder_and_says_what_it_lacks(home, shop, tree):
    home.git(shop, "sparse-checkout", "set", "docs")
    run = ran_in(home, tree / "pkg")
    window = Window(home, shop).update()
    home.git(shop, "worktree", "remove", tree)
    assert codes(window.prepare(run))[1:] == ["sparse-checkout", "worktree-config-lost"]
    assert (tree / "pkg/gifts.py").exists()


def test_a_worktree_is_restored_without_the_agents_cli_or_transcript(home, shop, tree):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "remove", tree)
    home.uninstall("codex")
    window = Window(home, shop)
    with home.locking(run.lock):
        assert refusal(window, run, worktree_only=True).verdict.state == "working"
    run.path.unlink()
    prepared = window.prepare(run, worktree_only=True)
    assert (prepared.command, prepared.cwd, prepared.restored) == ([], str(tree), True)
    with home.locking(run.lock):
        assert not window.prepare(run, worktree_only=True).restored


def test_a_worktree_deleted_during_a_rebase_comes_back_in_it(home, shop, tree):
    run = ran_in(home, tree)
    home.write(shop / "pkg/gifts.py", "WRAP = False\n")
    home.commit(shop, "Do not wrap")
    with pytest.raises(AssertionError, match="could not apply"):
        home.git(tree, "rebase", "main")
    shutil.rmtree(tree)
    assert Window(home, shop).prepare(run).cwd == str(tree)
    assert "<<<<<<<" in (tree / "pkg/gifts.py").read_text()
    home.git(tree, "rebase", "--abort")
    assert home.git(tree, "branch", "--show-current") == "feat/gifts"
