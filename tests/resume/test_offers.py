"""The offers that a verdict makes: another commit, another folder, a lock or an archive."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support import claude
from tests.support.resuming import Window, forked, outcome, ran_in, refusal, wrap_git


def test_a_deleted_branch_is_offered_back_at_each_commit_with_evidence(home, shop, tree):
    began = home.git(shop, "rev-parse", "HEAD")
    made, run = home.git(tree, "rev-parse", "HEAD"), ran_in(home, tree, commit=began)
    pushed = home.commit(tree, "Pushed")
    home.git(shop, "update-ref", "refs/remotes/origin/feat/gifts", pushed)
    window = Window(home, shop).update()
    last = home.commit(tree, "Last")
    window.update()
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "branch", "-D", "feat/gifts")

    offers = window.made(run, made, "f" * 7).update().check(run).offers
    assert [offer.id for offer in offers] == [
        f"branch-at-{c:.12}" for c in (last, pushed, made, began)
    ]
    assert "origin/feat/gifts" in offers[1].message and pushed[:12] in offers[1].message
    assert refusal(window, run).verdict.reason == "branch-gone"

    wrap_git(home, 'case "$*" in *" worktree add "*) exit 1;; esac')
    assert refusal(window, run, accept=offers[1].id).reason == "git-failed"
    assert home.git(shop, "branch", "--list", "feat/gifts") == ""
    wrap_git(home, "")
    assert window.prepare(run, accept=offers[1].id).restored
    assert home.git(tree, "rev-parse", "HEAD", "feat/gifts").split() == [pushed, pushed]


def test_a_commit_made_since_runside_looked_is_offered_first(home, shop, tree):
    run, seen = ran_in(home, tree), home.git(tree, "rev-parse", "HEAD")
    window, made = Window(home, shop).update(), home.commit(tree, "Later")
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "branch", "-D", "feat/gifts")
    offers = window.made(run, made).check(run).offers
    assert [offer.id for offer in offers] == [f"branch-at-{c:.12}" for c in (made, seen)]


def test_resuming_where_the_branch_is_checked_out(home, shop, tree):
    run = ran_in(home, tree / "pkg")
    window = Window(home, shop).update()
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "switch", "feat/gifts")
    assert [offer.id for offer in window.check(run).offers] == ["elsewhere"]
    prepared = window.prepare(run, accept="elsewhere")
    assert prepared.command == [home.command("codex"), "resume", run.id, "-C", str(shop / "pkg")]
    assert (prepared.cwd, prepared.restored, tree.exists()) == (str(shop / "pkg"), False, False)


@pytest.mark.parametrize(("moved_to", "remembered"), [("work/shop", False), ("work/store", True)])
def test_resuming_where_the_repository_moved(home, shop, moved_to, remembered):
    run = claude.Session(home, shop).prompt("Go")
    if remembered:
        Window(home, shop).update()
    os.renames(shop, moved := home.path / moved_to)
    assert Window(home, moved).prepare(run, accept="elsewhere").cwd == str(moved)


def test_resuming_in_a_subfolder_of_a_repository_that_moved_unseen(home, shop):
    run = claude.Session(home, home.write(shop / "docs/notes.md", "").parent).prompt("Go")
    os.renames(shop, moved := home.path / "work/shop")
    assert Window(home, moved).prepare(run, accept="elsewhere").cwd == str(moved / "docs")


@pytest.mark.parametrize("place", ["shop/.worktrees/cards", "shop-cards"])
def test_a_worktree_that_moved_with_its_repository_is_not_made_twice(home, shop, place):
    old = home.worktree(shop, f"src/{place}", "feat/cards")
    home.write(old / "draft.py", "")
    home.git(old, "add", "draft.py")
    run = claude.Session(home, old, branch="feat/cards").prompt("Go")
    moved = shop.parent.rename(home.path / "work")
    window = Window(home, moved / "shop")
    assert refusal(window, run).verdict.reason == "worktree-moved"
    assert window.prepare(run, accept="elsewhere").cwd == str(moved / place)
    assert home.git(moved / place, "status", "--short") == "A  draft.py"


def test_a_stale_lock_is_lifted_on_request(home, shop, tree):
    run = ran_in(home, tree)
    home.git(shop, "worktree", "lock", "--reason", "agent at work", tree)
    shutil.rmtree(tree)
    window = Window(home, shop)
    verdict = refusal(window, run, accept="elsewhere").verdict
    assert (verdict.reason, "agent at work" in verdict.message) == ("worktree-locked", True)
    wrap_git(home, 'case "$*" in *" checkout-index "*) exit 1;; esac')
    assert refusal(window, run, accept="unlock").reason == "git-failed"
    assert "agent at work" in window.check(run).message
    wrap_git(home, "")
    assert window.prepare(run, accept="unlock").restored
    assert outcome(window.check(run)) == ("ready", None)


def test_an_archived_thread_is_brought_out_on_request(home, shop):
    run = ran_in(home, shop, "main")
    place = run.path
    run.archive()
    window = Window(home, shop)
    assert refusal(window, run).verdict.reason == "archived"
    home.write(place, "another's")
    assert refusal(window, run, accept="unarchive").reason == "exists"
    place.unlink()
    assert window.prepare(run, accept="unarchive").command == [
        home.command("codex"),
        "resume",
        run.id,
    ]
    assert place.exists() and not run.path.exists()
    assert outcome(window.scan().check(run)) == ("ready", None)


def test_an_archived_thread_stays_so_when_codex_cannot_be_told(home, shop):
    run = ran_in(home, shop, "main").archive()
    home.write(run.store / "state_5.sqlite", "no database")
    window = Window(home, shop)
    assert "state_5.sqlite" in str(refusal(window, run, accept="unarchive"))
    assert list(run.store.rglob("rollout-*")) == [run.path]


@pytest.mark.parametrize("step", ["link", "unlink"])
def test_a_kill_while_unarchiving_never_leaves_a_false_ready(home, shop, step):
    run = ran_in(home, shop, "main")
    place = run.path
    with closing(sqlite3.connect(run.store / "state_5.sqlite", isolation_level=None)) as index:
        index.execute("CREATE TABLE threads (id, rollout_path, archived, archived_at)")
        index.execute("INSERT INTO threads VALUES (?, ?, 1, 1)", (run.id, str(run.archive().path)))

    def doomed():
        real = getattr(os, step)

        def fatal(path, *args):
            return (
                os.kill(os.getpid(), signal.SIGKILL) if run.id in str(path) else real(path, *args)
            )

        setattr(os, step, fatal)
        Window(home, shop).prepare(run, accept="unarchive")

    assert forked(doomed)() == -signal.SIGKILL
    Window(home, shop).prepare(run, accept="unarchive")
    assert outcome(Window(home, shop).check(run)) == ("ready", None)
    with closing(sqlite3.connect(run.store / "state_5.sqlite")) as index:
        assert index.execute("SELECT * FROM threads").fetchall() == [(run.id, str(place), 0, None)]


def test_an_offer_tells_its_warnings_before_anything_changes(home, shop):
    run = ran_in(home, shop, "old").archive()
    window = Window(home, shop)
    [offer] = window.check(run).offers
    assert [(each.code, each.confirm) for each in offer.warnings] == [("branch-differs", True)]
    assert window.prepare(run, accept=offer.id).warnings == offer.warnings


def test_two_obstacles_make_one_offer_and_half_of_it_changes_nothing(home, shop, tree):
    run, tip = ran_in(home, tree).archive(), home.git(tree, "rev-parse", "HEAD")
    window = Window(home, shop).update()
    home.git(shop, "worktree", "remove", tree)
    home.git(shop, "branch", "-D", "feat/gifts")
    [offer] = refusal(window, run, accept="unarchive").verdict.offers
    assert offer.id == f"unarchive+branch-at-{tip:.12}" and run.path.exists()
    assert window.prepare(run, accept=offer.id).restored
    assert window.scan().check(run).state == "ready"


def test_an_offer_that_leads_nowhere_is_not_made(home, shop):
    run = ran_in(home, home.path / "gone", "main").archive()
    verdict = Window(home, shop).check(run)
    assert (verdict.reason, verdict.offers) == ("archived", []) and "is gone" in verdict.message


@pytest.mark.parametrize("offer", ["nonsense", "elsewhere", "branch-at-0123456789ab", "unlock+x"])
def test_what_is_not_on_offer_is_refused_even_for_a_ready_run(home, shop, offer):
    run = ran_in(home, shop, "main")
    assert "is not on offer" in str(refusal(Window(home, shop), run, accept=offer))
