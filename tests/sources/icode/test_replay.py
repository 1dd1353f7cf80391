import pytest

from runside.model.entry import Edit
from tests.support.icode import (
    FOLDER,
    NOON,
    SESSION,
    agent_record,
    assistant,
    call,
    closed,
    marker,
    result,
    user,
    write,
)
from tests.support.reading import read_all

SUMMARY = {"_group": {"_summary_of_group_ids": []}}


def read(home, *messages, **state):
    write(home, list(messages), state)
    return read_all("icode", home)


def mutated(*mutations):
    usual = {"source": "edit_file", "before_hash": "a", "after_hash": "b"}
    return {"turns": [{"mutations": [usual | mutation for mutation in mutations]}]}


def test_annotations_decide_what_shows_and_never_the_text(home):
    found = read(
        home,
        user(" One", "Two ", {"type": "data", "media_type": "image/png", "uri": "data:AAAA"}),
        assistant("Replaced", call("read_file"), _excluded=True),
        assistant("[Tool call: x]", **SUMMARY),
        assistant("[Tool call: x]", _group={}, _excluded=False),
        marker("turn", "Never shown"),
        user("continue", _continuation=True),
        user("continue", _switch_to="Q&A"),
        marker("", "An unknown marker"),
    )
    assert found.said(SESSION) == [
        ("prompt", "One\nTwo\n[image]"),
        ("reply", "[Tool call: x]"),
        ("notice", "Switched to Q&A."),
        ("prompt", "continue"),
        ("notice", "An unknown marker"),
    ]


def test_narration_in_the_properties_shows_once_before_its_calls(home):
    found = read(
        home,
        assistant(call("a"), _intermediate_text="Only here"),
        assistant("Also text", call("b"), _intermediate_text="Also text"),
        assistant(call("c"), _intermediate_text="Next door", _batch_id=3),
        assistant("Next door", call("d"), _batch_id=3),
    )
    texts = [text for _, text in found.said(SESSION)]
    assert texts == ["Only here", "a", "Also text", "b", "c", "Next door", "d"]


def test_a_compressed_block_shows_its_speech_but_no_local_calls(home):
    hosted = {"type": "search_tool_call", "call_id": "h", "tool_name": "web_search"}
    answer = {"type": "search_tool_result", "call_id": "h", "result": "Found"}
    archived = [
        user("Old"),
        assistant("Narration", call("read_file"), _excluded=True),
        result("Replaced"),
        assistant("[Tool call: read_file]", **SUMMARY),
        assistant(hosted, answer, call("note") | {"informational_only": True}),
        marker("interrupted", "Stopped"),
    ]
    found = read(
        home,
        marker("summary", "[Compressed context: b]\nSummary: In short.", _block_id="b"),
        marker("summary", "Summary: Lost.", _block_id="gone"),
        compressed_msgs=[
            {"compressed_context_id": "b", "messages": archived, "turn_range": [1, 4]}
        ],
    )
    assert found.said(SESSION) == [
        ("prompt", "Old"),
        ("reply", "Narration"),
        ("tool", "web_search"),
        ("tool", "note"),
        ("notice", "Earlier turns were compressed.\n\nIn short."),
        ("notice", "Earlier turns were compressed.\n\nLost."),
    ]
    assert found.tools(SESSION)[0].output == "Found"
    assert found.runs[SESSION].details["Turns"] == "4"


def test_the_edits_of_compacted_calls_stay_as_notices(home):
    def wrote(path, outcome="Written", **props):
        written = call("write_file", {"path": path, "content": "x"})
        return assistant(written, **props), result(outcome) | {"additional_properties": props}

    found = read(
        home,
        marker("summary", _block_id="b"),
        user("Dropped", _excluded=True),
        *wrote("excluded", _excluded=True),
        *wrote("failed", "Error: read-only", _excluded=True),
        compressed_msgs=[{"compressed_context_id": "b", "messages": wrote("compressed")}],
    )
    diff = "@@ -0,0 +1,1 @@\n+x"
    assert [(entry.kind, entry.tool and entry.tool.edits) for entry in found.entries[SESSION]] == [
        ("notice", (Edit("/src/shop/compressed", diff),)),
        ("notice", None),
        ("notice", (Edit("/src/shop/excluded", diff),)),
    ]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ([marker("interrupted", _interrupted_by="error")], "failed"),
        ([marker("interrupted")], "cancelled"),
        ([marker("interrupted", _interrupted_by="")], "interrupted"),
        ([marker("interrupted", _status_code="session_closed")], "interrupted"),
        ([marker("awaiting_sub_agents")], "paused"),
        ([*closed(), user("Again"), assistant("Done")], "done"),
    ],
)
def test_the_last_message_before_the_turn_marker_gives_the_status(home, ending, status):
    assert read(home, user("Go"), *ending, marker("turn")).runs[SESSION].status == status


def test_a_result_pairs_with_the_call_just_before_and_never_across_a_marker(home):
    found = read(
        home,
        assistant(call("cut off")),
        marker("turn"),
        result("Stray"),
        assistant(call("unanswered"), call("first", call_id="c2")),
        result("1", "c2"),
        assistant(call("second")),
        result("2"),
    )
    assert [tool.output for tool in found.tools(SESSION)] == [None, None, "1", "2"]


@pytest.mark.parametrize(
    ("answer", "kind", "failed"),
    [
        (result("", errored=True), "shell", True),
        (result("", approval="user_rejected"), "shell", True),
        (result("", tool_error_kind="hook_denied"), "shell", True),
        (result("", process_timed_out=True), "shell", True),
        (result("", shell_exit_code=2), "shell", True),
        (result("", process_exit_code=0, shell_exit_code=2), "shell", False),
        (result("Error: in the output", shell_exit_code=0), "shell", False),
        (result("Error: no such file"), "filesystem.read", True),
        (result("Error: is its word"), "mcp", False),
    ],
)
def test_failures(home, answer, kind, failed):
    found = read(home, assistant(call("x", _chrys_tool_kind=kind)), answer)
    assert found.tools(SESSION)[0].failed is failed


def test_kinds_context_and_times(home):
    context = {"server_name": "docs", "remote_name": "find"}
    first = call("find", _chrys_tool_kind="mcp", _chrys_tool_context=context)
    timed = call("nu", None, "c2", _chrys_tool_kind="shell", _chrys_timing={"duration_ms": 1})
    found = read(
        home,
        assistant("Look", first, timed, _chrys_created_at=NOON),
        result("", "c2", timing={"duration_ms": 9}),
    )
    tools = found.tools(SESSION)
    assert [(t.category, t.duration_ms) for t in tools] == [("other", None), ("shell", 9)]
    assert tools[0].details == {"Kind": "mcp", "MCP server": "docs", "MCP tool": "find"}
    assert found.entries[SESSION][0].time == found.runs[SESSION].updated_at


def test_only_changes_that_happened_are_edits(home):
    def edit(operation):
        arguments = {"path": "a", "old_string": "3", "new_string": "4"}
        return assistant(call("edit_file", arguments, _chrys_operation_id=operation))

    found = read(
        home,
        edit("changed"),
        result(
            "Replaced.\nBefore:\n  1|coffee = 3\n  2|tea = 2\nAfter:\n  1|coffee = 4\n  2|tea = 2"
        ),
        edit("same"),
        result("Replaced."),
        edit("binary"),
        result("Replaced."),
        edit("unrecorded"),
        result("Replaced."),
        edit("unrecorded too"),
        result("Error: not found"),
        chrys_mutations=mutated(
            {"tool_operation_id": "changed", "path": "/a"},
            {"tool_operation_id": "changed", "path": "/shell", "source": "shell"},
            {"tool_operation_id": "same", "path": "/b", "after_hash": "a"},
            {
                "tool_operation_id": "binary",
                "path": "/c",
                "after_hash": "a",
                "after_skip": "binary",
            },
        ),
    )
    assert [tool.edits for tool in found.tools(SESSION)] == [
        (Edit("/a", "@@\n-coffee = 3\n+coffee = 4\n tea = 2"),),
        (),
        (Edit("/c", "@@\n-3\n+4"),),
        (Edit("/src/shop/a", "@@\n-3\n+4"),),
        (),
    ]


def test_a_sub_agent_is_replayed_as_an_audit(home):
    written = call("write_file", {"content": "x"}, _chrys_operation_id="op")
    prompt = user("Write it", _chrys_analytics_item_id="1")
    archived = [prompt, assistant(written, _excluded=True), result("Written")]
    live = [marker("summary", "Summary: x"), prompt, assistant("x", **SUMMARY), assistant("Done")]
    record = agent_record("ab12", live, {"compressed_msgs": [{"messages": archived}]})
    home.write(f"{FOLDER}/sub_agents/sessions/helper_ab12.json", record)
    found = read(
        home,
        assistant(call("helper", _chrys_tool_kind="sub_agent"), call("helper", None, "c2")),
        result("Done", sub_agent_invocation_id="ab12"),
        result("Done", "c2", sub_agent_log_file="../sessions/helper_ab12.json"),
        chrys_mutations=mutated({"tool_operation_id": "op", "path": "/a"}),
    )
    helper = found.runs["ab12"]
    assert (helper.kind, helper.parent) == ("helper", found.runs[SESSION].key)
    assert found.said("ab12") == [("prompt", "Write it"), ("tool", "write_file"), ("reply", "Done")]
    assert [entry.child for entry in found.entries[SESSION]] == [helper.key, None]
    assert found.tools("ab12")[0].edits == (Edit("/a", "@@ -0,0 +1,1 @@\n+x"),)
    assert found.tools(SESSION)[0].edits == (Edit("/a", ""),)


def test_an_external_sub_agent_is_read_from_its_updates(home):
    def chunk(text):
        return {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}

    content = [
        {"type": "content", "content": {"type": "text", "text": "Saved"}},
        {"type": "diff", "path": "a", "oldText": None, "newText": "x"},
    ]
    updates = [
        chunk("On "),
        chunk("it."),
        {"sessionUpdate": "tool_call", "toolCallId": "t", "title": "Save", "kind": "edit"},
        {"sessionUpdate": "tool_call_update", "toolCallId": "t", "status": "completed"},
        {"sessionUpdate": "tool_call_update", "toolCallId": "t", "content": content},
    ]
    meta = {"runner": "acp", "prompt_preview": "Save it", "status": "failed", "last_error": "Gone"}
    record = agent_record("ab12", [], **meta)
    record["acp_state"] = {"translated_updates": [{"update": update} for update in updates]}
    home.write(f"{FOLDER}/sub_agents/sessions/outside_ab12.json", record)
    found = read(home, user("Go"))
    texts = [text for _, text in found.said("ab12")]
    assert (texts, found.runs["ab12"].status) == (
        ["Save it", "On it.", "Save", "Error: Gone"],
        "failed",
    )
    tool = found.tools("ab12")[0]
    assert (tool.output, tool.edits) == ("Saved", (Edit("/src/shop/a", "@@\n+x"),))
