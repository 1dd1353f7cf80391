"""What a Claude Code session needs to be resumed, and whether a process has it open."""

import os
import subprocess
import sys
import time

import pytest

from runside.system.probe import Probe
from tests.support.claude import Session
from tests.support.reading import read_all

SHOP = "/src/shop"


@pytest.fixture
def session(home):
    return Session(home, SHOP)


@pytest.fixture
def process():
    argv = [sys.executable, "-c", "input()"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as started:
        yield started
        started.kill()


def read(session):
    return read_all("claude-code", session.home)


def needs(session):
    return read(session).needs(session.id)


def test_commands(session):
    found = needs(session.prompt("Go"))
    assert (found.launch.program, found.launch.env) == ("claude", {})
    assert found.launch.args == ("--resume", session.id)
    assert found.fork.args == ("--resume", session.id, "--fork-session")
    assert (found.live, found.live_is_guess, found.missing) == (None, False, None)


def test_the_usual_store_is_named_when_the_environment_points_elsewhere(session, home):
    found = read(session.prompt("Go"))
    home.env["CLAUDE_CONFIG_DIR"] = "~/work"
    assert found.needs(session.id).launch.env == {"CLAUDE_CONFIG_DIR": str(session.store)}


def test_the_variable_is_emptied_for_a_store_whose_account_lies_beside_it(session, home):
    found = read(session.prompt("Go"))
    home.write(".claude.json", {})
    home.env["CLAUDE_CONFIG_DIR"] = "~/work"
    assert found.needs(session.id).launch.env == {"CLAUDE_CONFIG_DIR": ""}


def test_a_file_that_is_not_named_by_an_id_gets_no_command(home):
    found = needs(Session(home, SHOP, id="--dangerously-skip-permissions").prompt("Go"))
    assert (found.refusal.reason, found.launch) == ("no-session", None)


def test_an_emptied_transcript_is_missing(session):
    found = read(session.prompt("Go"))
    session.path.write_bytes(b"")
    assert found.needs(session.id).missing == str(session.path)


@pytest.mark.parametrize(("setting", "days"), [(None, 30), (365, 365), (0, 30), ("7", 30)])
def test_it_expires_by_the_files_age_and_the_real_setting(session, home, setting, days):
    home.write(".claude/settings.json", {"cleanupPeriodDays": setting})
    os.utime(session.prompt("Go").path, (1000, 1000))
    assert needs(session).expires_at == 1000 + days * 86_400


@pytest.mark.parametrize(("activity", "status"), [("busy", "running"), ("idle", None)])
def test_it_is_live_until_its_process_is_killed(session, process, activity, status):
    found = needs(session.prompt("Go").held_by(process.pid, activity))
    assert (found.live, found.status) == (f"process {process.pid}", status)
    process.kill()
    process.wait()
    assert needs(session).live is None


@pytest.mark.linux("Only Linux tells a start in clock ticks.")
def test_a_pid_that_another_process_has_now_is_not_live(session, process):
    assert needs(session.prompt("Go").held_by(process.pid, procStart="1")).live is None


@pytest.mark.parametrize(("age", "live"), [(0, True), (3600, False)])
def test_without_clock_ticks_the_process_must_be_older_than_its_note(session, process, age, live):
    session.prompt("Go").held_by(process.pid, procStart=None, startedAt=(time.time() - age) * 1000)
    assert bool(needs(session).live) == live


@pytest.mark.parametrize(("age", "live"), [(0, True), (3600, False)])
def test_liveness_is_a_guess_for_old_releases_and_other_machines(home, process, age, live):
    sessions = [Session(home, SHOP, old=True, start=time.time() - age).prompt("Go")]
    if Probe(home.host).pid_domain():
        far = Session(home, SHOP, start=time.time() - age).prompt("Go")
        sessions.append(far.held_by(process.pid, pidDomain="linux:another:pid:[1]"))
    for found in map(needs, sessions):
        assert (bool(found.live), found.live_is_guess) == (live, True)


def test_only_unfinished_helpers_of_a_live_session_are_running(session, process):
    working, finished = session.helper("A"), session.helper("B").reply("Done.")
    found = read(session.held_by(process.pid))
    assert [found.needs(helper.id).status for helper in (working, finished)] == ["running", None]
