"""The Runs view while agents write."""

import re
import threading
import time
from contextlib import contextmanager

import pytest

from tests.support import claude
from tests.support.home import RUNSIDE

DAY = 86400


@contextmanager
def growing(*runs):
    """Append to each run five times a second."""
    stop = threading.Event()

    def write():
        while not stop.wait(0.2):
            for run in runs:
                run.clock = time.time() - 1
                run.reply(f"It is now {run.clock}.")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


def begin(code, title, folder=None, **options):
    run = claude.Session(code.home, folder or code.repo, start=time.time() - 5, **options)
    return run.prompt(title).reply("Begun.")


@pytest.fixture
def requests(code):
    """Restart the server behind `tee`, and return a function that counts a request's calls."""
    log = code.home.write("requests.log", "")
    script = f'#!/bin/sh\n/usr/bin/tee -a "{log}" | "{RUNSIDE}" "$@"\n'
    code.home.write("logged", script).chmod(0o755)
    code.configure({"runside.serverPath": "~/logged"})
    code.until(lambda: "runside/listRuns" in log.read_text())
    yield lambda name: log.read_text().count(f'"runside/{name}"')
    code.configure({})
    code.until(code.server_process)


def test_clicks_menus_and_tooltips_never_miss_while_runs_grow(code, agent_process):
    runs = {title: begin(code, title).held_by(agent_process()) for title in ("Alpha", "Beta")}
    # No process is seen to have these open. Their branch makes Resume ask, and so name its run.
    runs |= {title: begin(code, title, branch="older") for title in ("Gamma", "Delta")}
    code.heading("Active", 2).wait_for()
    for title in ("Gamma", "Delta"):
        code.row(re.compile(f"{title}.*ready")).wait_for()
    order = code.row_labels()

    with growing(*runs.values()):
        for _ in range(2):
            for title, run in runs.items():
                code.row(title).click()
                code.transcript(title)

                code.row(title).click(button="right")
                code.choose("Copy ID")
                code.until(lambda run=run: code.clipboard() == run.id)

                code.point_at(code.row(title), inset=100)
                code.tooltip(title).wait_for()
                code.point_away()
            for title in ("Gamma", "Delta"):
                code.row(title).hover()
                code.row(title).get_by_role("button", name="Resume").click(delay=300)
                assert f"Resume “{title}”?" in code.dialog.inner_text()
                code.dialog.get_by_role("button", name="Cancel").click()
            assert code.row_labels() == order
    assert not code.toast("").is_visible()


def test_an_open_menu_follows_its_run_and_never_takes_another(code, agent_process):
    mover, goner = begin(code, "Mover"), begin(code, "Goner")
    code.heading("Today", 2).wait_for()
    code.open_menu("Mover", "Copy ID")
    mover.held_by(agent_process())
    code.row("Mover, busy").wait_for()
    code.row("Goner").wait_for()
    code.choose("Copy ID")
    code.until(lambda: code.clipboard() == mover.id)

    code.open_menu("Goner", "Copy ID")
    goner.path.unlink()
    code.row("Goner").wait_for(state="hidden")
    code.choose("Copy ID")
    code.toast("That row has moved or gone").wait_for()
    assert not code.picker.is_visible()


def test_nothing_is_redrawn_for_an_append_or_for_another_project(code, agent_process):
    runs = [begin(code, "Held").held_by(agent_process()), begin(code, "Loose")]
    code.heading("Active", 1).wait_for()
    code.row(re.compile("Loose.*ready")).wait_for()
    transcript = code.open_run("Loose")
    redraws = code.count_redraws()

    for step in range(5):
        begin(code, f"Far away {step}", code.home.path / "elsewhere")
        for run in runs:
            run.reply(f"Step {step}.")
        transcript.get_by_text(f"Step {step}.").wait_for()
    assert redraws() == 0

    runs[1].title("Renamed by the agent")
    code.row("Renamed by the agent").wait_for()
    assert redraws() > 0


def test_a_run_that_moves_to_today_stays_selected_and_expanded(code):
    begin(code, "Fresh")
    for title in ("Stale", "Revived"):
        run = claude.Session(code.home, code.repo, start=time.time() - 3 * DAY).prompt(title)
    run.helper("Scout").reply("Seen.")
    code.heading("Today", 1).wait_for()
    code.row("Stale").wait_for()
    code.unfold("Revived")
    code.open_run("Scout")
    code.open_run("Revived")

    run.clock = time.time()
    run.reply("Back again.")
    code.heading("Today", 2).wait_for()
    code.sidebar.get_by_role("treeitem", name="Revived", selected=True, expanded=True).wait_for()
    code.until(lambda: code.row_labels()[:4] == ["Today", "Fresh", "Revived", "Scout"])


def test_details_checks_after_a_branch_switch_and_not_after_each_append(code, requests):
    run = begin(code, "Watched")
    code.open_run("Watched")
    details = code.details("Watched")
    before, started = requests("checkResume"), time.monotonic()
    for step in range(1, 9):
        run.reply("More.")
        details.get_by_text(f"{10 + step * 10} in").wait_for()
    # A run that keeps growing is still checked every 15 seconds.
    assert requests("checkResume") - before <= 3 + (time.monotonic() - started) // 15

    code.home.git(code.repo, "switch", "-c", "other")
    try:
        details.get_by_text("It ran on branch main").wait_for()
    finally:
        code.home.git(code.repo, "switch", "main")
    details.get_by_text("It ran on branch main").wait_for(state="hidden")


def test_runs_with_the_same_long_title_can_be_told_apart(code):
    title = "Make the checkout tests pass again on every platform"
    for branch in ("agents/first-try", "agents/second-try"):
        begin(code, title, branch=branch)
    for ending in ("first-try", "second-try"):
        code.row(f"platform, {ending}").wait_for()
        assert ending in code.text_in_sight(code.row(ending))
