"""Who needs me, as an editor hears it from a server."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from runside.model.results import Filter
from runside.resume import Survey
from runside.sources.claude_code.source import ClaudeCode
from tests.support import argonauts, claude, codex

DAY = 86_400


@pytest.fixture
def shop(home):
    home.install("claude", "codex")
    return home.repository()


@contextmanager
def process():
    """Yield the pid of a process that ends with the block."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        yield child.pid
        child.kill()


def wait(session, pid, since=None, reason="permission prompt"):
    stamp = (since or time.time()) * 1000
    return session.held_by(pid, "waiting", waitingFor=reason, statusUpdatedAt=stamp)


def listed(client, **params):
    return client.request("runside/listRuns", **params)


def titles(client, **params):
    client.request("runside/sync")
    return [run["title"] for run in listed(client, **params)["runs"]]


def hears(client, key, condition):
    """Ask about a run only when the server says that it has changed."""
    while True:
        if key in client.received("runside/runsChanged")["keys"]:
            runs = listed(client, keys=[key], flat=True)["runs"]
            if runs and condition(runs[0]):
                return runs[0]


@pytest.mark.no_wine("the server's timers keeping up with the test")
def test_a_wait_an_answer_and_a_death_are_announced(home, shop, serve):
    session, client = claude.Session(home, shop).prompt("Tidy up"), serve(shop)
    (run,) = client.runs().values()
    assert (run["activity"], run["statusText"]) == (None, "interrupted")

    with process() as pid:
        wait(session, pid)
        run = hears(client, run["key"], lambda run: run["activity"])
        assert run["activity"] | {"since": None} == {
            "state": "waiting",
            "reason": "approval",
            "since": None,
            "guessed": False,
        }
        news = client.received("runside/attention")
        assert news["message"] == "“Tidy up” (claude-code) is waiting for approval."
        assert (news["event"], news["inWorkspace"]) == ("waiting", True)

        session.reply("Tidied.").held_by(pid, "idle")
        assert client.received("runside/attention")["message"].endswith("has finished.")

        session.prompt("And again").held_by(pid, "busy")
        hears(client, run["key"], lambda run: run["statusText"] == "busy")
        assert titles(client, activity=["busy"]) == ["Tidy up"]
    hears(client, run["key"], lambda run: run["activity"] is None)
    news = client.received("runside/attention")
    assert news["event"] == "failed"
    assert news["message"].endswith("stopped in the middle of its turn.")


@pytest.mark.no_wine("the server's timers keeping up with the test")
def test_no_news_of_an_old_wait_or_a_hidden_run(home, shop, serve):
    with process() as first, process() as second:
        wait(claude.Session(home, shop).prompt("Old"), first, time.time() - 60)
        hidden = claude.Session(home, shop).prompt("Hidden")
        away = claude.Session(home, home.repository("src/other")).prompt("Away")
        client = serve(shop)
        client.request("runside/labelRun", run=hidden.id, hidden=True)
        wait(hidden, second)
        assert titles(client, activity=["waiting"], hidden="include") == ["Hidden", "Old"]
        wait(away, os.getpid())
        news = client.received("runside/attention")
    assert (news["run"]["title"], news["inWorkspace"]) == ("Away", False)


@pytest.mark.no_wine("the server's timers keeping up with the test")
def test_a_menu_that_the_person_opens_and_closes_is_no_news(home, shop, serve):
    with process() as pid:
        session = claude.Session(home, shop).prompt("Menu").reply("Done.").held_by(pid, "idle")
        other, client = claude.Session(home, shop).prompt("Other"), serve(shop)
        other.held_by(os.getpid())
        assert titles(client, activity=["idle"]) == ["Menu"]
        wait(session, pid, reason="dialog open")
        assert titles(client, activity=["waiting"]) == ["Menu"]
        session.held_by(pid, "idle")
        assert titles(client, activity=["idle"]) == ["Menu"]

        other.reply("API Error: 529", isApiErrorMessage=True).held_by(os.getpid(), "idle")
        news = client.received("runside/attention")
    assert news["message"] == "“Other” (claude-code) has failed."


@pytest.mark.posix("the server's timers keeping up with the test")
def test_a_turn_that_ends_behind_a_menu_has_finished(home, shop, serve):
    session, client = claude.Session(home, shop).prompt("Menu"), serve(shop)
    session.reply("Done.").held_by(os.getpid(), "busy")
    assert titles(client, activity=["busy"]) == ["Menu"]
    wait(session, os.getpid(), reason="dialog open")
    news = client.received("runside/attention")
    assert (news["event"], news["run"]["status"]) == ("finished", "done")


@pytest.mark.posix("the server's timers keeping up with the test")
def test_a_run_killed_while_its_background_helper_works_has_not_finished(home, shop, serve):
    session = claude.Session(home, shop).prompt("Delegate")
    session.helper("Look around")
    with process() as pid:
        session.reply("It is under way.").held_by(pid, "busy")
        client = serve(shop)
        assert len(client.runs(activity=["busy"])) == 2
    news = client.received("runside/attention")
    assert (news["event"], news["run"]["title"]) == ("failed", "Delegate")


def test_a_command_left_in_the_background_does_not_keep_a_run_busy(home, shop, serve):
    session = claude.Session(home, shop).prompt("Cancelled before any reply")
    session.held_by(os.getpid(), "shell")
    assert serve(shop).runs()[session.id]["statusText"] == "idle"


@pytest.mark.posix("the terminal that a process is in")
def test_of_two_terminals_on_one_session_the_one_that_needs_the_person_counts(home, shop, serve):
    session, client = claude.Session(home, shop).prompt("Twice"), serve(shop)

    def seen():
        status = client.runs()[session.id]["statusText"]
        return status, client.request("runside/locateAgent", run=session.id)["pid"]

    with process() as first, process() as second:
        for one, other in [(first, second), (second, first)]:
            session.held_by(one, "busy")
            session.held_by(other, "idle")
            assert seen() == ("busy", one)
            wait(session, other, reason="dialog open")
            assert seen() == ("busy", one)
            wait(session, other)
            assert seen() == ("waiting for approval", other)


@pytest.mark.posix("the server's timers keeping up with the test")
@pytest.mark.parametrize(
    "other", [{"status": "idle"}, {"status": "waiting", "waitingFor": "dialog open"}]
)
@pytest.mark.parametrize("in_helper", [False, True])
def test_a_death_is_announced_though_another_terminal_has_the_session(
    home, shop, serve, other, in_helper
):
    session = claude.Session(home, shop).prompt("Twice")
    if in_helper:
        session.helper("Look around")
        session.reply("It is under way.")
    session.held_by(os.getpid(), **other)
    with process() as pid:
        session.held_by(pid, "busy")
        client = serve(shop)
        assert titles(client, activity=["busy"]) == ["Twice"]
    news = client.received("runside/attention")
    assert (news["event"], news["run"]["title"]) == ("failed", "Twice")


@pytest.mark.posix("the server's timers keeping up with the test")
def test_a_cancelled_turn_is_no_death_though_another_terminal_now_counts(home, shop, serve):
    session, later = (claude.Session(home, shop).prompt(text) for text in ("Twice", "Later"))
    with process() as first, process() as second:
        session.held_by(first, "busy").held_by(second, "idle", statusUpdatedAt=time.time() * 1000)
        later.reply("Done.").held_by(os.getpid(), "busy")
        client = serve(shop)
        assert len(titles(client, activity=["busy"])) == 2
        session.held_by(first, "idle")
        assert titles(client, activity=["idle"]) == ["Twice"]
        later.held_by(os.getpid(), "idle")
        assert client.received("runside/attention")["run"]["title"] == "Later"


def test_a_plan_is_told_from_a_command(home, shop, serve):
    session = claude.Session(home, shop).prompt("Plan it")
    call = wait(session, os.getpid()).call("ExitPlanMode", {"plan": "Add coupons."})
    client = serve(shop)
    assert client.runs()[session.id]["activity"]["reason"] == "approval of a plan"
    session.answer(call, "Approved.").call("Bash", {"command": "make"})
    assert client.runs()[session.id]["activity"]["reason"] == "approval"


def test_a_guess_is_called_one(home, shop, serve):
    thread = codex.Session(home, shop).prompt("Deploy")
    thread.call("exec_command", {"cmd": "deploy", "sandbox_permissions": "require_escalated"})
    with home.locking(thread.lock):
        (run,) = serve(shop).runs(activity=["waiting"]).values()
    assert run["activity"]["guessed"]
    assert run["statusText"] == "probably waiting for approval"


def test_growing_runs_keep_their_places_under_those_that_wait(home, shop, serve):
    now = time.time()
    claude.Session(home, shop, start=now - 400 * DAY).prompt("Old").reply("Done.")
    pinned = claude.Session(home, shop, start=now - 500 * DAY).prompt("Pinned")
    growing = [
        claude.Session(home, shop, start=now - 90 + n).prompt(f"Grows {n}") for n in range(3)
    ]
    with process() as first, process() as second, process() as third:
        wait(claude.Session(home, shop).prompt("Short wait"), first, now - 5)
        wait(claude.Session(home, shop, start=now - DAY).prompt("Long wait"), second, now - 50)
        claude.Session(home, shop, start=now - DAY).prompt("Idle").held_by(third, "idle")
        client = serve(shop)
        client.request("runside/labelRun", run=pinned.id, pinned=True)
        top = ["Long wait", "Short wait", "Pinned", "Idle"]
        for number, session in enumerate(growing):
            session.clock = now - 50 + 10 * (number % 2) + number
            session.reply("More.")
            assert titles(client, groupBy="agent") == [*top, "Grows 2", "Grows 1", "Grows 0", "Old"]
        assert titles(client, limit=3) == ["Grows 1", "Grows 2", "Grows 0"]

        page = listed(client, groupBy="branch", limit=1)
        assert [(group["id"], group["label"], group["count"]) for group in page["groups"]] == [
            ("waiting", "Needs you", 2),
            ("pinned", "Pinned", 1),
            ("open", "Open", 1),
            ("branch:main", "main", 4),
        ]
        assert titles(client, groupBy="branch", group="branch:main", offset=3) == ["Old"]
        page = listed(client, groupBy="agent", sections=False, limit=0)
        assert page["groups"] == [{"id": "agent:claude-code", "label": "claude-code", "count": 8}]


@pytest.mark.parametrize(("offset", "day"), [(0, "01"), (120, "02")])
def test_a_day_is_the_readers(home, shop, serve, offset, day):
    claude.Session(home, shop, start=1_583_103_600).prompt("At 23:00 UTC on 1 March 2020")
    client = serve(shop)
    client.request("runside/sync")
    (group,) = listed(client, groupBy="day", utcOffset=offset)["groups"]
    assert group["id"] == f"day:2020-03-{day}"
    assert group["label"].endswith(f" {int(day)} Mar 2020")


def test_filters_see_a_session_and_its_wait_is_listed_once(home, shop, serve):
    conversation = claude.Session(home, shop).prompt("Sort it")
    conversation.helper("A helper")
    session = argonauts.Journal(home, shop).start().session().cli(conversation.id)
    client = serve(shop)
    assert titles(client, agents=["claude-code"]) == []
    found = client.runs(flat=False, sessions=True, agents=["claude-code"])
    assert list(found) == [session.id]

    wait(conversation, os.getpid())
    page = listed(client, groupBy="day", group="waiting")
    assert [(run["id"], run["statusText"]) for run in page["runs"]] == [
        (session.id, "waiting for approval")
    ]


def test_a_count_of_waiting_runs_judges_none_and_asks_only_open_ones(home, service, monkeypatch):
    for number in range(20):
        claude.Session(home, home.path).prompt(f"Closed {number}")
    waiting = wait(claude.Session(home, home.path).prompt("Waiting"), os.getpid())
    service.health.sync()
    asked, real = [], ClaudeCode.activity

    def activity(self, run, probe):
        asked.append(run.id)
        return real(self, run, probe)

    monkeypatch.setattr(ClaudeCode, "activity", activity)
    monkeypatch.delattr(Survey, "judge")
    assert service.runs.page(Filter(activity=("waiting",)), limit=0).total == 1
    assert asked == [waiting.id]


@pytest.mark.no_wine("the server's timers keeping up with the test")
def test_a_branch_switch_is_announced(home, shop, serve):
    session, client = claude.Session(home, shop).prompt("Hi").reply("Hello."), serve(shop)
    key = client.runs()[session.id]["key"]
    assert client.request("runside/checkResume", run=key)["warnings"] == []
    client.forget("runside/runsChanged")
    home.git(shop, "switch", "-c", "other")
    assert client.received("runside/runsChanged")["keys"] == [key]
    (warning,) = client.request("runside/checkResume", run=key)["warnings"]
    assert warning["code"] == "branch-differs"
