"""An orchestrator's session and the conversation behind it, judged from either side."""

import shutil

import pytest

from runside.model.run import Link
from tests.support import argonauts, fractal
from tests.support.reading import read_all
from tests.support.resuming import Window, outcome, ran_in


class Crew:
    """An Argonauts run with one Codex session in a task's worktree."""

    def __init__(self, home, shop):
        self.home, self.shop = home, shop
        self.journal = argonauts.Journal(home, shop).start()
        self.tree, branch = self.journal.task("task-001")
        home.worktree(shop, self.tree, branch)
        self.thread = ran_in(home, self.tree, None)
        self.session = self.journal.session(worker="codex/gpt", task="task-001")
        self.session.prompt("Go", cwd=self.tree).cli(self.thread.id)

    def window(self):
        window = Window(self.home, self.shop)
        window.runs |= read_all("argonauts", self.home).runs
        return window

    def verdicts(self):
        window = self.window()
        return (
            window.check(self.session, link=window.runs[self.thread.id]),
            window.check(self.thread, owners=[window.runs[self.session.id]]),
        )

    def outcome(self):
        [shared] = set(map(outcome, self.verdicts()))
        return shared


@pytest.fixture
def crew(home, shop):
    return Crew(home, shop)


def test_both_follow_the_orchestrator(home, shop, crew):
    with home.locking(crew.journal.lock):
        assert crew.outcome() == ("working", "live")
        crew.session.end()
        assert crew.outcome() == ("owned", "run-held")
    assert crew.outcome() == ("owned", "run-not-ended")
    crew.journal.finish()
    assert [each.command for each in crew.verdicts()] == [["codex", "resume", crew.thread.id]] * 2
    # Only the journal knows the branch and the repository.
    home.git(shop, "worktree", "remove", crew.tree)
    assert crew.outcome() == ("restorable", "worktree-gone")


def test_both_follow_the_conversation(home, crew):
    crew.session.end().journal.finish()
    with home.locking(crew.thread.lock):
        assert crew.outcome() == ("working", "live")
    crew.thread.archive()
    assert crew.outcome() == ("blocked", "archived")


def test_a_conversation_that_is_only_claimed_is_owned_and_not_working(home, crew):
    window = crew.window()
    window.amend(crew.session, link=Link("codex", "another"))
    with home.locking(crew.journal.lock):
        assert window.check(crew.thread, owners=[window.runs[crew.session.id]]).state == "owned"


def test_an_unreadable_orchestrator_blocks_the_conversation(crew):
    window = crew.window()
    owner = window.amend(crew.session, facts={}).runs[crew.session.id]
    assert window.check(crew.thread, owners=[owner]).reason == "run-state-unknown"


def test_a_link_that_leads_nowhere_is_judged_after_the_cli(home, crew):
    crew.session.end().journal.finish()
    shutil.rmtree(crew.thread.store)
    assert crew.window().check(crew.session).reason == "transcript-gone"
    (home.bin / "codex").unlink()
    assert crew.window().check(crew.session).reason == "cli-missing"


def test_what_a_fractal_node_asks_of_its_worktree(home, shop):
    home.install("fractal")
    tree = fractal.Tree(home, shop)
    node, unborn = tree.node("main.docs"), tree.node("main.new", committed=False)
    ids = [node.run(), unborn.run()]
    window = Window(home, shop)
    runs = window.runs = read_all("fractal", home, tree.surroundings).runs

    def reason(run):
        return window.survey().judge(window.subject(runs[run])).verdict.reason

    home.write(node.folder / "notes.md", "its own")
    assert reason(ids[0]) is None
    home.write(node.worktree / "draft.md", "someone's")
    assert reason(ids[0]) == "uncommitted-changes"
    node.remove()
    unborn.remove()
    assert list(map(reason, ids)) == ["worktree-gone", "folder-gone"]
