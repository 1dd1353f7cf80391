import pytest

from runside.sources import source
from tests.support.icode import FOLDER, LOCK, SESSION, agent_record, assistant, user, write
from tests.support.reading import read_all

FIRST, SECOND, NODE = "f" * 32, "5" * 32, "d" * 32


def execution(home, run_id, hour, **outcome):
    folder = f"{FOLDER}/workflows/{run_id}"
    home.write(f"{folder}/run.json", {"started_at": f"2026-01-05T{hour}:00:00Z"})
    home.write(f"{folder}/input.txt", f"Input at {hour}\r\n")
    ended = [{"event_type": "workflow.log.run.finished", "payload": outcome}] if outcome else []
    home.write_lines(f"{folder}/events.jsonl", [*ended, {"event_type": "trajectory.checkpoint"}])
    write(home, [], {"summary": {"latest_run_id": run_id}}, kind="workflow", title="Review")


def node(home, attempt, status):
    meta = {"record_type": "workflow_node_session", "activation_id": "review@iter#1"}
    messages = [user("Review"), assistant(f"Attempt {attempt}")]
    record = agent_record(NODE, messages, attempt=attempt, status=status, **meta)
    folder = f"{FOLDER}/workflows/{FIRST}"
    home.write(f"{folder}/nodes/review@iter#1.{attempt}.session.0123abcd.json", record)
    home.write(
        f"{folder}/spec.json", {"resolved_nodes": [{"node_id": "review", "model_id": "big"}]}
    )


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        ({"outcome": "completed"}, "done"),
        ({"outcome": "cancelled", "reason": "deadline_exceeded"}, "failed"),
        ({"outcome": "cancelled", "reason": "shutdown"}, "interrupted"),
        ({"outcome": "cancelled"}, "cancelled"),
        ({"outcome": "orphaned"}, "interrupted"),
        ({"outcome": "loop_exhausted"}, "failed"),
        ({}, "interrupted"),
    ],
)
def test_the_latest_execution_gives_the_status(home, outcome, status):
    execution(home, FIRST, 10, outcome="completed")
    execution(home, SECOND, 11, **outcome)
    found = read_all("icode", home)
    prompts = [text for kind, text in found.said(SESSION) if kind == "prompt"]
    assert (found.runs[SESSION].status, prompts) == (status, ["Input at 10", "Input at 11"])


def test_a_node_is_one_session_at_its_highest_attempt(home):
    execution(home, FIRST, 10, outcome="completed")
    node(home, 9, "failed")
    node(home, 10, "completed")
    found = read_all("icode", home)
    run, session = found.runs[SESSION], found.runs[NODE]
    assert (session.kind, session.parent, session.cwd) == ("session", run.key, "/src/shop")
    assert (session.status, session.model, session.last_message) == ("done", "big", "Attempt 10")
    assert [entry.child for entry in found.entries[SESSION] if entry.child] == [session.key]
    assert {FIRST, FIRST[:12]} < {spelling.text for spelling in source("icode").spellings(run)}


def test_nodes_are_owned_while_the_workflow_runs_and_nothing_resumes_after(home):
    execution(home, FIRST, 10)
    node(home, 1, "running")
    found = read_all("icode", home)
    with home.locking(LOCK):
        assert [found.needs(run).status for run in (SESSION, NODE)] == ["running", "running"]
        assert (found.needs(NODE).held.reason, found.needs(NODE).impossible) == ("run-held", None)
    assert {found.needs(run).impossible.reason for run in (SESSION, NODE)} == {"cli-cannot-resume"}
    assert found.runs[NODE].status == "interrupted"
