import json

import pytest

from runside.model.entry import Edit
from runside.model.errors import RefusedError
from runside.model.run import Tokens
from runside.sources import source
from runside.sources.shared.speech import CANCELLED
from tests.support.opencode import (
    OTHER,
    SESSION,
    START,
    assistant,
    database,
    message_id,
    said,
    tool,
    user,
    write_files,
)
from tests.support.reading import read_all

USAGE = {"input": 900, "output": 20, "reasoning": 5, "cache": {"read": 100, "write": 7}}
PATCH = "--- a\n+++ a\n@@ -1,2 +1,2 @@\n # rates\n-rate = 19\n+rate = 21\n"
HUNK = "@@ -1,2 +1,2 @@\n # rates\n-rate = 19\n+rate = 21"


@pytest.fixture(params=["files", "v1"])
def read(request, home):
    """Read messages from either generation that has parts."""

    def read_messages(*messages, undone=None):
        revert = undone and {"messageID": message_id(SESSION, undone)}
        if request.param == "files":
            write_files(home, SESSION, messages, revert=revert)
        else:
            with database(home) as db:
                db.v1(SESSION, messages, revert=revert and json.dumps(revert))
        return read_all("opencode", home)

    return read_messages


def read_v2(home, *messages, **columns):
    with database(home) as db:
        db.v2(SESSION, messages, **columns)
    return read_all("opencode", home)


def test_only_what_was_typed_and_answered_is_speech(read):
    image = {"type": "file", "mime": "image/png", "filename": "a.png", "url": "data:AAAA"}
    found = read(
        user("Fix the café ☕", said("Contents of a.txt", synthetic=True), image),
        assistant({"type": "step-start"}, {"type": "reasoning", "text": "Hm."}, "Fixed."),
        user({"type": "compaction"}),
        assistant("What happened so far", summary=True),
    )
    assert found.said(SESSION) == [
        ("prompt", "Fix the café ☕\n[image: a.png]"),
        ("notice", "Contents of a.txt"),
        ("thinking", "Hm."),
        ("reply", "Fixed."),
        ("notice", "The conversation was compacted."),
        ("notice", "What happened so far"),
    ]
    run = found.runs[SESSION]
    assert (run.last_message, run.model, run.repo) == ("Fixed.", "demo", "/src/shop")


def test_an_undone_turn_is_hidden_but_was_paid_for(read):
    paid = {"tokens": USAGE, "cost": 0.25}
    turns = user("One"), assistant("1", **paid), user("Two"), assistant("2", error={}, **paid)
    found = read(*turns, undone=2)
    assert [kind for kind, _ in found.said(SESSION)] == ["prompt", "reply", "notice"]
    run = found.runs[SESSION]
    assert (run.tokens, run.cost_usd) == (Tokens(1800, 50, 200, 14), 0.5)


@pytest.mark.parametrize(
    ("last", "status", "notices"),
    [
        (assistant(), "done", []),
        (assistant(finish="length"), "done", []),
        (assistant(finish="tool-calls"), "interrupted", []),
        (assistant(finish=None, time={}), "interrupted", []),
        (user("More"), "interrupted", []),
        (
            assistant(error={"name": "MessageAbortedError"}),
            "cancelled",
            [CANCELLED],
        ),
        (
            assistant(error={"name": "APIError", "data": {"message": "No."}}),
            "failed",
            ["The turn failed.\n\nNo."],
        ),
    ],
)
def test_the_last_message_gives_the_status(read, last, status, notices):
    found = read(user("Go"), last)
    assert found.runs[SESSION].status == status
    assert [text for kind, text in found.said(SESSION) if kind == "notice"] == notices


def test_calls_have_their_results(read):
    times = {"start": START, "end": START + 40}
    found = read(
        assistant(
            tool("bash", {"command": "false"}, output="no", metadata={"exit": 1}, time=times),
            tool("edit", {"filePath": "/a"}, "error", error="Not found"),
            tool("write", {"filePath": "/b", "content": "x"}, "running"),
            tool("task", {"prompt": "Count"}, output="3", metadata={"sessionId": OTHER}),
        )
    )
    tools = found.tools(SESSION)
    assert [(t.category, t.output, t.failed, t.edits) for t in tools] == [
        ("shell", "no", True, ()),
        ("edit", "Not found", True, ()),
        ("edit", None, False, ()),
        ("helper", "3", False, ()),
    ]
    assert tools[0].duration_ms == 40
    assert found.entries[SESSION][-1].child == found.runs[SESSION].store.key(OTHER)


def test_edits_have_absolute_paths_and_diffs(read):
    moved = {"filePath": "/old", "movePath": "/new", "diff": PATCH}
    patch = "*** Begin Patch\n*** Add File: c\n+sea\n*** End Patch"
    found = read(
        assistant(
            tool("edit", {"filePath": "a"}, metadata={"diff": PATCH}),
            tool("edit", {"filePath": "/a", "oldString": "x", "newString": "y"}),
            tool("write", {"filePath": "/b", "content": "bee\n"}),
            tool("apply_patch", {}, metadata={"files": [moved]}),
            tool("patch", {"patchText": patch}),
        )
    )
    assert [call.edits for call in found.tools(SESSION)] == [
        (Edit("/src/shop/a", HUNK),),
        (Edit("/a", "@@\n-x\n+y"),),
        (Edit("/b", "@@ -0,0 +1,1 @@\n+bee"),),
        (Edit("/old", ""), Edit("/new", HUNK)),
        (Edit("/src/shop/c", "+sea"),),
    ]


def test_a_bad_part_is_named_and_the_rest_shows(read):
    found = read(
        user("Go"), assistant(["no object"], said(7), {"type": "tool", "state": 3}, "Done")
    )
    assert found.said(SESSION) == [("prompt", "Go"), ("tool", ""), ("reply", "Done")]
    assert len(found.problems) == 1


def test_the_native_export_is_this_session_alone(read, home):
    with database(home) as db:
        db.v1(OTHER, [user("Another's words")])
        db.execute("INSERT INTO credential VALUES ('opensesame')")
    exported = source("opencode").export(read(user("Go"), assistant("Done")).runs[SESSION]).text
    messages = json.loads(exported)["messages"]
    assert [message["parts"][0]["text"] for message in messages] == ["Go", "Done"]
    assert "Another" not in exported and "opensesame" not in exported


def test_an_export_with_a_hole_is_refused(read):
    with pytest.raises(RefusedError, match="not a JSON object"):
        source("opencode").export(read(user("Go", ["no object"])).runs[SESSION])


def test_v2_messages(home):
    state = {
        "status": "completed",
        "input": {"path": "a"},
        "content": [said("Edited")],
        "metadata": {"files": [{"file": "from/the/root/a", "patch": PATCH}]},
    }
    content = [said("Looking."), {"type": "tool", "name": "edit", "state": state}]
    error = {"type": "provider", "message": "Refused."}
    found = read_v2(
        home,
        ("system", {"text": "Instructions"}),
        ("user", {"text": "Go", "files": [{"mime": "image/png", "name": "a.png"}]}),
        ("assistant", {"content": content, "model": {"id": "big"}}),
        ("model-switched", {}),
        ("synthetic", {"text": "Injected"}),
        ("shell", {"command": "ls", "output": "a"}),
        ("compaction", {"status": "completed", "summary": "So far"}),
        ("assistant", {"error": error}),
        ("idle", {"outcome": "failed", "error": error}),
    )
    assert found.said(SESSION) == [
        ("prompt", "Go\n[image: a.png]"),
        ("reply", "Looking."),
        ("tool", "edit"),
        ("notice", "Injected"),
        ("notice", "!ls\na"),
        ("notice", "The conversation was compacted.\n\nSo far"),
        ("notice", "The turn failed.\n\nRefused."),
    ]
    assert found.tools(SESSION)[0].edits == (Edit("/src/shop/a", HUNK),)
    assert (found.runs[SESSION].model, found.runs[SESSION].status) == ("big", "failed")


@pytest.mark.parametrize(
    ("columns", "status"),
    [
        ({"idle_outcome": "failed"}, "failed"),
        ({"idle_outcome": "interrupted"}, "cancelled"),
        ({"idle_outcome": "succeeded", "time_suspended": START}, "interrupted"),
        ({}, "done"),
    ],
)
def test_a_v2_row_gives_the_status_where_it_has_one(home, columns, status):
    found = read_v2(home, ("assistant", {"finish": "stop"}), **columns)
    assert found.runs[SESSION].status == status


def test_the_totals_of_a_row_come_before_the_sum_of_its_messages(home):
    totals = {"tokens_input": 5, "tokens_output": 6, "tokens_reasoning": 1, "cost": 2.0}
    run = read_v2(home, ("assistant", {"tokens": USAGE, "cost": 1}), **totals).runs[SESSION]
    assert (run.tokens, run.cost_usd) == (Tokens(5, 7), 2.0)


def test_an_attached_file_is_no_part_of_the_prompt_but_an_image_is_named_in_it(read):
    notes = {"type": "file", "mime": "text/plain", "filename": "notes.txt"}
    picture = {"type": "file", "mime": "image/png", "filename": "cart.png"}
    assert read(user("Read @notes.txt", notes, picture)).said(SESSION) == [
        ("prompt", "Read @notes.txt\n[image: cart.png]"),
        ("notice", "[file: notes.txt]"),
    ]


def test_a_patch_may_list_bare_paths(read):
    found = read(assistant(tool("patch", {}, metadata={"files": ["cart.py", "/src/tax.py"]})))
    assert found.tools(SESSION)[0].edits == (Edit("/src/shop/cart.py", ""), Edit("/src/tax.py", ""))
