"""What a Gemini CLI session needs to be resumed, and when it expires."""

import os
import time

import pytest

from runside.model.verdict import Launch
from tests.support.gemini import Session
from tests.support.reading import read_all
from tests.support.stand_ins import running

ID = "0a1b2c3d-one"
DAY = 86400


@pytest.fixture
def session(home):
    return Session(home, "/src/shop", id=ID)


def codes(needs):
    return [caution.code for caution in needs.cautions]


def retain(home, folder=".gemini", **retention):
    home.write(f"{folder}/settings.json", {"general": {"sessionRetention": retention}})


def test_without_its_header_it_is_read_but_not_resumed(home, session):
    session.prompt("Go").change({"$set": {"sessionId": ID}})
    session.path.write_bytes(session.path.read_bytes().partition(b"\n")[2])
    found = read_all("gemini", home)
    assert found.said(ID) == [("prompt", "Go")]
    assert found.needs(ID).refusal.reason == "corrupt"
    assert "header" in found.problems[0].message


def test_it_resumes_by_id_with_the_home_that_holds_it(home, session):
    session.prompt("Go")
    assert read_all("gemini", home).needs(ID).launch == Launch("gemini", ("--resume", ID))
    home.env["GEMINI_CLI_HOME"] = str(home.path / "work")
    Session(home, "/src/shop", id=ID, store="work/.gemini").prompt("Go")
    launch = read_all("gemini", home).needs(ID).launch
    assert launch.env == {"GEMINI_CLI_HOME": str(home.path / "work")}


@pytest.mark.parametrize("bad_id", ["--yolo", "3", "latest"])
def test_an_id_that_the_cli_would_misread_is_refused(home, bad_id):
    Session(home, "/src/shop", id=bad_id).prompt("Go")
    needs = read_all("gemini", home).needs(bad_id)
    assert (needs.refusal.reason, needs.launch) == ("corrupt", None)


def test_a_process_that_resumed_it_holds_it(home):
    Session(home, home.path, id=ID).prompt("Go").reply("Done")
    found = read_all("gemini", home)
    with running(home, "gemini", home.path):
        assert found.needs(ID).live is None
    with running(home, "gemini", home.path, "--resume", ID) as process:
        needs = found.needs(ID)
    assert (needs.live, needs.live_is_guess) == (f"gemini process {process.pid}", True)


@pytest.mark.parametrize(
    ("retention", "days"),
    [
        ({}, 30),
        ({"maxAge": "2w"}, 14),
        ({"maxAge": "3m", "maxCount": 50}, 90),
        ({"enabled": False}, None),
        ({"maxAge": "1h"}, None),
        ({"maxAge": "12h", "minRetention": "1h"}, 0.5),
        ({"maxAge": "forever"}, None),
        ({"maxCount": 0}, None),
    ],
)
def test_it_expires_as_the_setting_says(home, session, retention, days):
    session.prompt("Go")
    retain(home, **retention)
    expires_at = read_all("gemini", home).needs(ID).expires_at
    assert expires_at == (days and pytest.approx(session.clock + days * DAY, abs=1))


def test_a_projects_setting_wins_and_may_have_comments(home):
    session = Session(home, home.path / "shop", id=ID).prompt("Go")
    retain(home, maxAge="90d")
    own = '{"url": "http://a", // Short.\n"general": {/* */ "sessionRetention": {"maxAge": "2d"}}}'
    home.write("shop/.gemini/settings.json", own)
    expires_at = read_all("gemini", home).needs(ID).expires_at
    assert expires_at == pytest.approx(session.clock + 2 * DAY, abs=1)


def test_resuming_warns_of_the_neighbours_that_it_deletes(home, session):
    session.prompt("Go")
    old = Session(home, "/src/shop", start=time.time() - 40 * DAY).prompt("Old")
    Session(home, "/src/blog", start=time.time() - 40 * DAY).prompt("Elsewhere")
    found = read_all("gemini", home)
    [caution] = found.needs(ID).cautions
    assert (caution.code, caution.confirm) == ("deletes-old-sessions", True)
    assert "delete 1 other session of" in caution.message
    assert codes(found.needs(old.id)) == []


def test_a_session_past_the_count_expires_at_once(home):
    retain(home, maxCount=2)
    old, new = (Session(home, "/src/shop").prompt("Go") for _ in range(2))
    os.utime(old.path, (time.time() - DAY,) * 2)
    found = read_all("gemini", home)
    assert found.needs(old.id).expires_at <= time.time() < found.needs(new.id).expires_at
    assert codes(found.needs(new.id)) == []


def test_another_folder_takes_a_fork(home, session):
    needs = read_all("gemini", session.prompt("Go").reply("Done").home).needs(ID)
    fork = Launch("gemini", ("--session-file", str(session.path)))
    assert needs.fork == needs.elsewhere == needs.fork_elsewhere == fork
