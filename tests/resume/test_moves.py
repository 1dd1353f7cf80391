"""Runs follow a project or a worktree that was renamed or moved."""

import os
import shutil
import time

import pytest

from runside.model.errors import RefusedError
from runside.model.verdict import Launch, Needs
from runside.sources import source
from tests.support import claude, gemini
from tests.support.home import delete
from tests.support.reading import read_all
from tests.support.resuming import Window, codes, offered, outcome, ran_in


def rename(shop):
    return shop.rename(shop.with_name("store"))


@pytest.mark.parametrize("asked_from", ["src/store", "elsewhere"])
def test_runs_follow_a_project_that_runside_has_seen(home, shop, asked_from):
    run = ran_in(home, home.write(shop / "docs/index.md", "").parent, "main")
    Window(home, shop).update()
    store = rename(shop)
    window = Window(home, home.path / asked_from)
    verdict = window.check(run)
    assert (verdict.state, codes(verdict)) == ("ready", ["folder-moved"])
    assert verdict.command == [home.command("codex"), "resume", run.id, "-C", str(store / "docs")]
    assert window.prepare(run, fork=True).command == [
        home.command("codex"),
        "fork",
        run.id,
        "-C",
        verdict.cwd,
    ]
    assert Window(home, store).here(run) and not shop.exists()


def test_a_new_project_at_the_old_path_does_not_take_the_runs(home, shop):
    run = ran_in(home, shop, "main")
    Window(home, shop).update()
    store = rename(shop)
    home.repository("src/shop")
    assert Window(home, shop).update().check(run).cwd == str(store)
    assert not Window(home, shop).here(run)


@pytest.mark.parametrize("seen", [True, False])
@pytest.mark.parametrize("registered", [True, False])
@pytest.mark.parametrize("place", [".claude/worktrees/cards", "trees/cards"])
def test_nothing_is_restored_under_the_old_path(home, shop, seen, registered, place):
    nested = home.worktree(shop, shop / place, "feat/cards")
    run, made = ran_in(home, nested, "feat/cards"), home.commit(nested, "Cards")
    ran_in(home, shop, "main")
    if seen:
        Window(home, shop).update()
    shutil.rmtree(nested)
    if not registered:
        home.git(shop, "worktree", "prune")
    store = rename(shop)
    window = Window(home, store).made(run, made, branch="feat/cards")
    assert window.here(run) and offered(window.check(run)) == ([] if seen else ["elsewhere"])
    assert window.prepare(run, accept=None if seen else "elsewhere").cwd == str(store / place)
    assert home.git(store / place, "rev-parse", "HEAD") == made
    assert window.check(run).state == "ready" and not shop.exists()


def test_a_move_that_the_user_confirms_holds_for_the_other_runs_there(home, shop):
    first = ran_in(home, shop, "main", commit=home.git(shop, "rev-parse", "HEAD"))
    second = claude.Session(home, shop).prompt("Go")
    window = Window(home, store := rename(shop))
    assert window.here(first) and window.here(second)
    verdict = window.check(first)
    assert verdict.reason == "project-moved" and "remove" not in verdict.message
    window.prepare(first, accept="elsewhere")
    assert [window.check(run).cwd for run in (first, second)] == [str(store)] * 2


def test_a_later_run_at_the_old_path_does_not_follow_the_project_unasked(home, shop):
    ran_in(home, shop, "main")
    Window(home, shop).update()
    store = rename(shop)
    later = ran_in(home, home.worktree(store, shop, "feat/cards"), "feat/cards")
    home.git(store, "worktree", "remove", shop)
    assert Window(home, store).check(later).state == "blocked"


def test_a_worktree_seen_at_the_projects_old_path_is_restored_there(home, shop, tree):
    store = rename(shop)
    run = ran_in(home, home.worktree(store, shop, "feat/cards"), "feat/cards")
    window = Window(home, store).update()
    home.git(store, "worktree", "remove", shop)
    assert window.prepare(run).cwd == str(shop)


def test_a_branch_of_the_main_checkout_does_not_come_back_as_a_worktree(home, shop):
    home.git(shop, "switch", "-c", "feat/cards")
    run, made = ran_in(home, shop, "feat/cards"), home.commit(shop, "Cards")
    home.git(shop, "switch", "main")
    [offer] = Window(home, rename(shop)).made(run, made, branch="feat/cards").check(run).offers
    assert (offer.id, codes(offer)) == ("elsewhere", ["folder-moved", "branch-differs"])


def test_a_worktree_left_behind_is_linked_again_and_proves_the_move(home, shop, tree):
    run, in_main = ran_in(home, tree), ran_in(home, shop, "main")
    other = home.worktree(shop, "wt/other", "other")
    shutil.rmtree(other)
    leftover = home.write(other / ".vite/cache", "").parent.parent
    window = Window(home, store := rename(shop)).update()
    assert outcome(window.check(run)) == ("restorable", "worktree-unlinked")
    assert window.prepare(run).restored and home.git(tree, "status", "--short") == ""
    assert window.check(in_main).cwd == str(store)
    assert os.listdir(leftover) == [".vite"]


def test_a_cli_that_moves_a_run_by_copying_it_does_so_only_on_request(home, shop):
    home.install("gemini")
    run = gemini.Session(home, shop).prompt("Go").reply("Done")
    window = Window(home, shop)
    window.runs = read_all("gemini", home).runs
    window.update()
    rename(shop)
    [offer] = window.check(run).offers
    assert offer.id == "elsewhere" and "in a copy of the conversation" in offer.message


@pytest.mark.posix("symbolic links")
def test_a_cli_that_is_bound_to_its_folder_is_told_so(home, shop, monkeypatch):
    run = ran_in(home, shop, "main")
    monkeypatch.setattr(
        type(source("codex")), "needs", lambda *_: Needs(launch=Launch("codex", ()))
    )
    Window(home, shop).update()
    window = Window(home, store := rename(shop))
    verdict = window.check(run)
    assert (verdict.reason, verdict.offers) == ("project-moved", [])
    assert window.prepare(run, worktree_only=True).cwd == str(store)
    assert "symbolic link" in verdict.message
    shop.symlink_to(store)
    assert window.check(run).state == "ready"


def test_a_run_follows_git_worktree_move_even_when_its_path_is_used_again(home, shop, tree):
    run = ran_in(home, tree / "pkg")
    window = Window(home, shop).update()
    home.git(shop, "worktree", "move", tree, moved := tree.with_name("presents"))
    home.worktree(shop, tree, "feat/cards")
    assert window.update().check(run).cwd == str(moved / "pkg")


def test_a_git_worktree_move_that_runside_missed_is_offered(home, shop, tree):
    run, made = ran_in(home, tree), home.git(tree, "rev-parse", "HEAD")
    home.git(shop, "worktree", "move", tree, moved := tree.with_name("presents"))
    window = Window(home, shop).made(run, made)
    assert window.check(run).reason == "branch-in-use"
    assert window.prepare(run, accept="elsewhere").cwd == str(moved)


def test_a_worktree_renamed_with_mv_is_found_and_keeps_its_index(home, shop, tree):
    run = ran_in(home, tree)
    home.git(tree, "add", home.write(tree / "draft.py", "staged"))
    moved = tree.rename(tree.with_name("presents"))
    window = Window(home, shop)
    with pytest.raises(RefusedError) as refused:
        window.prepare(run)
    assert refused.value.verdict.reason == "worktree-moved"
    window.prepare(run, accept="elsewhere")
    assert str(moved) in home.git(shop, "worktree", "list") and not tree.exists()
    assert home.git(moved, "status", "--short") == "A  draft.py"
    assert window.check(run).cwd == str(moved)


def test_a_worktree_moved_out_of_sight_still_works_after_a_restore(home, shop, tree):
    run = ran_in(home, tree)
    home.git(tree, "add", home.write(tree / "draft.py", "staged"))
    os.renames(tree, moved := home.path / "far/away")
    assert "git worktree repair" in Window(home, shop).prepare(run).warnings[0].message
    assert home.git(moved, "status", "--short") == "A  draft.py"


@pytest.mark.parametrize("removal", ["by hand", "by git"])
def test_a_renamed_branch_is_followed(home, shop, tree, removal):
    run = ran_in(home, tree)
    window = Window(home, shop).update()
    home.git(tree, "branch", "-m", "feat/presents")
    home.git(tree, "branch", "-m", "feature/presents")
    assert codes(window.check(run)) == []
    shutil.rmtree(tree) if removal == "by hand" else home.git(shop, "worktree", "remove", tree)
    window.prepare(run)
    assert home.git(tree, "branch", "--show-current") == "feature/presents"


def test_a_chosen_folder_is_the_runs_own_once_it_has_worked_there(home, shop, tree):
    run = ran_in(home, tree)
    window = Window(home, shop).update()
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "switch", "feat/gifts")
    window.prepare(run, accept="elsewhere")
    assert window.check(run).reason == "branch-in-use"
    verdict = window.amend(run, updated_at=time.time()).check(run)
    assert (verdict.state, verdict.cwd) == ("ready", str(shop))


def test_a_copy_of_a_project_is_not_where_it_moved_to(home, shop):
    backup = shutil.copytree(shop, shop.with_name("zz-backup"))
    run = ran_in(home, shop, "main")
    Window(home, shop).update()
    store = rename(shop)
    assert Window(home, backup).check(run).cwd == str(store)
    delete(store)
    verdict = Window(home, backup).check(run)
    assert (verdict.reason, offered(verdict)) == ("project-moved", ["elsewhere"])


def test_a_run_stays_listed_in_a_new_clone_at_its_projects_old_path(home, shop):
    home.git(shop, "remote", "add", "origin", origin := home.path / "origin.git")
    home.git(home.path, "clone", "--bare", shop, origin)
    run = ran_in(home, shop, "main")
    Window(home, shop).update()
    old = rename(shop)
    home.git(home.path, "clone", origin, shop)
    window = Window(home, shop).update()
    assert window.here(run) and window.check(run).cwd == str(old)


def test_a_repository_inside_a_project_moves_with_it(home, shop):
    run = ran_in(home, home.repository("src/shop/vendor/lib"), "main")
    Window(home, shop).update()
    window = Window(home, store := rename(shop))
    assert window.here(run) and window.check(run).cwd == str(store / "vendor/lib")


@pytest.mark.parametrize("seen", [True, False])
def test_a_worktree_moved_to_a_runs_path_is_not_taken_for_its_own(home, shop, tree, seen):
    run, other = ran_in(home, tree), home.worktree(shop, "wt/cards", "feat/cards")
    if seen:
        Window(home, shop).update()
    own = tree.rename(tree.with_name("old"))
    other.rename(tree)
    window = Window(home, shop).update()
    assert window.check(run).reason == "worktree-moved"
    assert window.prepare(run, accept="elsewhere").cwd == str(own)
    assert window.check(run).cwd == str(own)
    assert home.git(tree, "branch", "--show-current") == "feat/cards"


@pytest.mark.parametrize("seen", [True, False])
def test_a_later_worktree_for_another_branch_is_not_the_runs_tree(home, shop, tree, seen):
    run = ran_in(home, tree)
    if seen:
        Window(home, shop).update()
    home.git(shop, "worktree", "remove", tree)
    home.worktree(shop, tree, "feat/cards")
    window = Window(home, shop).update()
    verdict = window.check(run)
    assert (verdict.reason, offered(verdict)) == ("path-occupied", ["elsewhere"])
    assert window.here(run) and window.prepare(run, accept="elsewhere").cwd == str(tree)
    home.git(tree, "switch", "feat/gifts")
    assert outcome(window.check(run)) == ("ready", None)


def test_a_worktree_is_not_claimed_by_a_copy_of_its_project(home, shop):
    nested = home.worktree(shop, shop / ".worktrees/cards", "feat/cards")
    run, copy = ran_in(home, nested, "feat/cards"), shutil.copytree(shop, shop.with_name("copy"))
    shutil.rmtree(nested)
    assert Window(home, copy).prepare(run).cwd == str(nested)


def beside_bare_repository(home, shop, branch):
    """Return a folder that has the repository as `.bare`, and a worktree inside that folder."""
    top = home.write("src/store/.git", "gitdir: ./.bare\n").parent
    home.git(top.parent, "clone", "--bare", shop, top / ".bare")
    return top, home.worktree(top, "src/store/work", branch)


@pytest.mark.posix("not run under Wine")
@pytest.mark.parametrize(("branch", "seen"), [("feat/gifts", True), ("develop", False)])
def test_a_folder_around_a_bare_repository_is_its_root(home, shop, branch, seen):
    top, tree = beside_bare_repository(home, shop, branch)
    other = home.worktree(top, "src/store/other", "other")
    run = ran_in(home, tree, branch)
    if seen:
        Window(home, top).update()
    home.git(top, "worktree", "remove", tree)
    window = Window(home, other)
    assert window.here(run)
    assert window.prepare(run).cwd == str(tree)
    assert Window(home, other).location(run).repo == str(top)


@pytest.fixture(params=["src/store/.bare", "src/store.git"])
def bare(home, shop, request):
    """A bare repository, by itself or in a folder whose `.git` file leads to it."""
    folder = home.path / request.param
    home.git(home.path, "clone", "--bare", shop, folder)
    if folder.name == ".bare":
        home.write(folder.with_name(".git"), "gitdir: ./.bare\n")
    return folder


@pytest.mark.posix("not run under Wine")
@pytest.mark.parametrize("inner", ["", "pkg"])
def test_a_bare_repositorys_worktree_on_a_common_branch_is_no_moved_project(home, bare, inner):
    tree = home.worktree(bare, "src/store/develop", "develop")
    home.write(tree / "pkg/gifts.py", "")
    commit = home.commit(tree, "Gifts")
    ran_in(home, tree, "develop")
    run = ran_in(home, tree / inner, "develop", commit=commit)
    home.git(bare, "worktree", "remove", tree)
    window = Window(home, home.worktree(bare, "src/store/other", "other"))
    assert outcome(window.check(run)) == ("restorable", "worktree-gone")
    assert window.prepare(run).cwd == str(tree / inner)
    assert (tree / "pkg/gifts.py").exists()


@pytest.mark.posix("not run under Wine")
@pytest.mark.parametrize("place", ["src/store/gifts", "wt/gifts"])
def test_a_store_may_take_a_bare_repositorys_worktree_for_the_project(home, bare, place):
    tree = home.worktree(bare, place, "feat/gifts")
    run = ran_in(home, tree, commit=home.commit(tree, "Gifts"))
    home.git(bare, "worktree", "remove", tree)
    window = Window(home, home.worktree(bare, "src/store/other", "other"))
    window.amend(run, repo=str(tree), worktree=str(tree))  # As OpenCode records it.
    assert outcome(window.check(run)) == ("restorable", "worktree-gone")


@pytest.mark.posix("not run under Wine")
@pytest.mark.parametrize("has_main", [True, False])
def test_a_bare_repository_is_not_offered_as_a_folder_to_work_in(home, bare, has_main):
    tree, main = home.worktree(bare, "wt/gifts", "feat/gifts"), home.path / "wt/main"
    if has_main:
        home.git(bare, "worktree", "add", main, "main")
    run = ran_in(home, tree)
    window = Window(home, tree).update()
    home.git(bare, "worktree", "remove", tree)
    home.repository("wt/gifts")
    verdict = window.check(run)
    assert (verdict.reason, offered(verdict)) == ("path-occupied", ["elsewhere"] * has_main)
    if has_main:
        assert window.prepare(run, accept="elsewhere").cwd == str(main)


def assert_one_project(home, main, tree):
    """A run in either checkout is listed from both, and resumes where it ran."""
    runs = ran_in(home, main, "main"), ran_in(home, tree)
    for folder in (main, tree, main):
        window = Window(home, folder).update()
        assert all(map(window.here, runs))
        assert [window.check(run).cwd for run in runs] == [str(main), str(tree)]


@pytest.mark.posix("not run under Wine")
def test_a_submodule_and_its_worktree_are_one_project(home, shop):
    lib, git_folder = shop / "lib", shop / ".git/modules/lib"
    git_folder.parent.mkdir()
    home.git(shop, "clone", "--separate-git-dir", git_folder, home.repository("lib"), lib)
    home.git(lib, "config", "core.worktree", "../../../lib")  # As `git submodule add` does.
    tree = home.worktree(lib, "wt/lib", "feat/gifts")
    assert_one_project(home, lib, tree)


@pytest.fixture
def apart(home):
    """A main checkout whose git folder lies elsewhere, and does not say where the checkout is."""
    home.install("codex")
    home.git(home.path, "clone", "--separate-git-dir", "history", home.repository("origin"), "shop")
    return home.path / "shop"


def test_the_worktrees_of_a_separate_git_folder_are_one_project(home, apart):
    assert_one_project(home, apart, home.worktree(apart, "wt/gifts", "feat/gifts"))


def test_a_project_has_not_moved_into_its_separate_git_folder(home, apart):
    inner = home.worktree(apart, "shop/.worktrees/gifts", "feat/gifts")
    run = ran_in(home, inner)
    window = Window(home, apart)
    window.survey().review()
    window.update()
    tree = home.worktree(apart, "wt/vat", "vat")
    home.git(apart, "worktree", "remove", inner)
    window = Window(home, tree)
    window.survey().review()
    verdict = window.check(run)
    assert (verdict.reason, verdict.cwd) == ("worktree-gone", str(inner))
