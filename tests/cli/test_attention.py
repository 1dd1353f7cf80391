"""Who needs me, in a terminal: the list, `--watch`, `label` and `pick`."""

import json
import os
import subprocess
import time

from runside.cli.picker.matching import best_first
from tests.agents.terminal import Terminal
from tests.support import argonauts, claude
from tests.support.home import RUNSIDE
from tests.support.stand_ins import running
from tests.support.views import HOSTILE, SECRET


def wait(session, seconds=0):
    since = (time.time() - seconds) * 1000
    return session.held_by(os.getpid(), "waiting", waitingFor="input needed", statusUpdatedAt=since)


def on_screen(home, folder, *argv):
    return Terminal(argv, folder, home.env | {"TERM": "xterm-256color"})


def test_a_waiting_run_comes_first_with_its_reason_and_time(home, shop):
    wait(claude.Session(home, shop, start=time.time() - 86400).prompt("Asks"), 7300)
    claude.Session(home, shop).prompt("Newer").reply("Done.")
    head, waiting, gap, _, other = home.runside(cwd=shop).stdout.splitlines()
    assert "Waiting for" in head
    assert "an answer, 2 h" in waiting
    assert (waiting.split()[-1], gap, other.split()[-1]) == ("Asks", "", "Newer")
    runs = json.loads(home.runside("--json", cwd=shop).stdout)["runs"]
    assert [run["title"] for run in runs] == ["Newer", "Asks"]


def test_goto_takes_a_branch_for_its_one_open_run(home, shop):
    claude.Session(home, shop).prompt("Closed").reply("Done.")
    wait(claude.Session(home, shop).prompt("Asks"))
    assert f"process {os.getpid()}" in home.runside("goto", "main", cwd=shop).stdout
    assert "2 runs worked on branch main" in home.runside("show", "main", cwd=shop).stderr

    with running(home, "claude", shop) as other:
        claude.Session(home, shop).prompt("Works").held_by(other.pid)
        refusal = home.runside("goto", "main", cwd=shop).stderr
    assert [title in refusal for title in ("Asks", "Works", "Closed")] == [True, True, False]


def test_a_filter_sees_an_orchestrators_sessions(home, shop):
    session = argonauts.Journal(home, shop).start().session()
    assert session.id in home.runside("--agent", "claude-code", cwd=shop).stdout


def test_watch_follows_a_run_on_screen_and_in_a_pipe(home, shop):
    session = claude.Session(home, shop).prompt("Tidy up")
    argv, pipes = [RUNSIDE, "--watch", "--json"], {"stdout": subprocess.PIPE, "env": home.env}
    with (
        on_screen(home, shop, RUNSIDE, "--watch") as terminal,
        subprocess.Popen(argv, cwd=shop, **pipes) as piped,
    ):
        try:
            terminal.wait_for_text("Tidy up")
            wait(session)
            terminal.wait_for_text("1 waiting")
            terminal.wait_for_text("an answer")
            pages = map(json.loads, piped.stdout)
            assert any(run["activity"] for page in pages for run in page["runs"])
        finally:
            piped.kill()


def test_label_names_pins_and_hides(home, shop):
    def runside(*args):
        return home.runside(*args, cwd=shop)

    claude.Session(home, shop, branch="feat/cart", start=1e9).prompt("Old")
    claude.Session(home, shop).prompt("New")
    assert runside("label", "feat/cart").returncode == 2
    assert runside("label", "feat/cart", "--name", "x" * 201).returncode == 2
    assert "pinned" in runside("label", "feat/cart", "--name", "Cart", "--pin").stdout
    assert runside().stdout.splitlines()[1].endswith("★ Cart")
    assert json.loads(runside("label", "cart", "--hide", "--json").stdout)["labels"]["hidden"]
    assert "Cart" not in runside().stdout
    assert "1 run is hidden" in runside("list", "cart").stderr
    assert "Cart" in runside("--hidden").stdout


def test_a_name_is_its_words_and_an_empty_one_names_no_run(home, shop):
    def runside(*args):
        return home.runside(*args, cwd=shop)

    claude.Session(home, shop).prompt("Fix the cart")
    assert runside("label", "fix  the cart ", "--pin").returncode == 0
    # This is what `runside resume "$(runside pick)"` gets if the person leaves the picker.
    assert "No run is called ''" in runside("resume", "").stderr
    assert runside("label", "latest", "--name", "Spring  sale").returncode == 0
    assert runside("label", "Spring  sale", "--unpin").returncode == 0


def test_matching_takes_letters_in_order_and_prefers_close_ones():
    rows = [["Check a rate", "main"], ["Fix the cart", "main"], ["Trace it", "feat/修复"]]
    assert best_first("", rows) == [0, 1, 2]
    assert best_first("CART", rows) == [1, 0]
    assert best_first("fx mn", rows) == [1]
    assert best_first("修复", rows) == [2]
    assert best_first("(.*", rows) == []


def test_pick_previews_and_reads(home, shop):
    claude.Session(home, shop).prompt("Newer").reply("Unwanted.")
    session = claude.Session(home, shop, start=1e9).prompt("Fix the cart")
    session.reply(f"{HOSTILE} {SECRET} Totalled.")
    with on_screen(home, shop, RUNSIDE, "pick", "fxcrt") as terminal:
        terminal.wait_for_text("Totalled.")
        assert SECRET not in terminal.text
        assert "Unwanted" not in terminal.text
        terminal.wait_for_text(session.id, pressing="\r")


def test_pick_diffs_and_resumes_the_run_under_the_cursor(home, shop):
    home.write(home.bin / "claude", '#!/bin/sh\necho "started with $*"\n').chmod(0o755)
    claude.Session(home, shop).prompt("Newer").reply("Yes.")
    session = claude.Session(home, shop, start=time.time() - 7200).prompt("Older")
    session.write_file(home.write(shop / "cart.py", "total = 42\n"), "total = 42\n").reply("Yes.")
    for key, outcome in (("\x04", "+total = 42"), ("\x12", f"started with --resume {session.id}")):
        with on_screen(home, shop, RUNSIDE, "pick") as terminal:
            terminal.wait_for_text("Esc quit")
            terminal.wait_for_text(outcome, pressing=f"\x1b[B{key}")


def test_pick_follows_the_runs_and_keeps_the_cursor_on_its_own(home, shop):
    chosen = claude.Session(home, shop).prompt("Newer").reply("Yes.")
    other = claude.Session(home, shop, start=1e9).prompt("Older")
    with on_screen(home, shop, RUNSIDE, "pick") as terminal:
        terminal.wait_for_text("Yes.")
        wait(other)
        terminal.wait_for_text("waiting")
        chosen.reply("Zzzz")
        terminal.wait_for_text("Zzzz")
        terminal.wait_for_text(chosen.id, pressing="\r")


def test_pick_moves_on_from_a_run_that_is_deleted(home, shop):
    gone = claude.Session(home, shop).prompt("Newer").reply("Yes.")
    other = claude.Session(home, shop, start=1e9).prompt("Older").reply("Zzzz")
    with on_screen(home, shop, RUNSIDE, "pick") as terminal:
        terminal.wait_for_text("Yes.")
        gone.path.unlink()
        terminal.wait_for_text("Zzzz")
        terminal.wait_for_text(other.id, pressing="\r")


def test_pick_gives_a_pipe_the_key_and_needs_a_terminal(home, shop):
    claude.Session(home, shop).prompt("Only")
    assert "needs a terminal" in home.runside("pick", cwd=shop).stderr
    with on_screen(home, shop, "/bin/sh", "-c", 'echo "got $("$0" pick)."', RUNSIDE) as terminal:
        terminal.wait_for_text("Enter choose")
        terminal.wait_for_text("got claude-code-", pressing="\r")
