"""What Codex's reader gives beyond plain entries: words, plans, edits, usage and activity."""

import json
import time

import pytest

from runside.model.edit import Delete, Patch, Rename, Write
from runside.model.entry import Plan, Todo
from runside.model.run import Store, Tokens
from runside.sources import source
from tests.support.codex import Session
from tests.support.reading import read_all

SHOP = "/src/shop"


@pytest.fixture(params=["paginated", "legacy"])
def thread(home, request):
    return Session(home, SHOP, commit="abc", legacy=request.param == "legacy")


def read(thread):
    return read_all("codex", thread.home)


def entries(thread):
    return read(thread).entries[thread.id]


def tools(thread):
    return read(thread).tools(thread.id)


def spend(thread, total, last):
    info = {
        "total_token_usage": {"input_tokens": total},
        "last_token_usage": {"input_tokens": last},
    }
    return thread.event("token_count", info=info)


def test_a_prompt_from_the_editor_is_the_request_alone(thread):
    recorded = (
        "# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\nRound it\n"
    )
    (prompt,) = entries(thread.prompt(recorded))
    assert (prompt.text, prompt.raw) == ("Round it", recorded)
    assert read(thread).runs[thread.id].title == "Round it"


def test_a_plan_is_approved_by_the_prompt_that_follows_it(thread):
    thread.item("Plan", text="# One").prompt("Shorter").item("Plan", text="# Two")
    plans = [tool.plan for tool in tools(thread.prompt("Implement the plan."))]
    assert plans == [Plan("# One"), Plan("# Two", "approved")]


def test_todo_lists_and_questions(thread):
    thread.tool("update_plan", {"plan": [{"step": "Boil", "status": "completed"}]}, "Plan updated")
    questions = [{"id": name, "question": f"{name}?"} for name in ("tea", "milk")]
    answers = json.dumps(
        {"answers": {"milk": {"answers": ["None of the above", "user_note: Oat"]}}}
    )
    listed, asked = tools(thread.tool("request_user_input", {"questions": questions}, answers))
    assert listed.todos == (Todo("Boil", "completed"),)
    assert [question.answer for question in asked.questions] == [None, "Oat"]


def test_raw_thinking(thread):
    if thread.legacy:
        thread.event("agent_reasoning_raw_content", text="Hm.")
    else:
        thread.item("Reasoning", summary_text=[], raw_content=["Hm."])
    assert read(thread).said(thread.id) == [("thinking", "Hm.")]


def test_an_mcp_call_is_shown_once_whether_a_script_or_the_model_made_it(thread):
    def end(call, error):
        about = {"server": "shop", "tool": "price", "arguments": {"of": "tea"}}
        result = {"content": [{"type": "text", "text": "4"}]}
        if thread.legacy:
            outcome = {"Err": error} if error else {"Ok": result}
            return thread.event("mcp_tool_call_end", call_id=call, invocation=about, result=outcome)
        outcome = {"error": {"message": error}} if error else {"result": result}
        return thread.item("McpToolCall", id=call, **about, **outcome)

    direct = thread.call("price", {"of": "tea"})
    end(direct, "Closed").answer(direct, "Closed")
    end("from-a-script", None)
    assert [(tool.name, tool.input, tool.output, tool.failed) for tool in tools(thread)] == [
        ("price", "of: tea", "Closed", True),
        ("mcp__shop__price", "of: tea", "4", False),
    ]


def test_the_lines_above_a_commands_output_are_only_in_the_whole_of_it(thread):
    output = "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n tea\n"
    (tool,) = tools(thread.tool("exec_command", {"cmd": "ls"}, output))
    assert (tool.folded_output, tool.output) == (" tea\n", output)


def test_a_legacy_files_shell_command_and_helper_report(home):
    thread = Session(home, SHOP, legacy=True)
    result = "<result>\nExit code: 0\nDuration: 0.1 seconds\nOutput:\na.txt\n</result>"
    for text in (
        f"<user_shell_command>\n<command>\nls\n</command>\n{result}\n</user_shell_command>",
        '<subagent_notification>\n{"status":{"completed":"Two."}}\n</subagent_notification>',
    ):
        thread.response("message", role="user", content=[{"type": "input_text", "text": text}])
    assert [(entry.text, entry.searchable) for entry in entries(thread)] == [
        ("!ls\na.txt", "ls"),
        ("A helper finished.\n\nTwo.", ""),
    ]


def test_an_image_file_has_the_bytes_that_the_model_was_sent(thread):
    sent = {"type": "input_image", "image_url": "data:image/png;base64,dGVh"}
    thread.response("message", role="user", content=[sent])
    if thread.legacy:
        thread.event("user_message", message="See", local_images=["/tmp/a.png"])
    else:
        thread.item("UserMessage", content=[{"type": "local_image", "path": "/tmp/a.png"}])
    (image,) = entries(thread)[0].images
    assert (image.name, image.media_type, image.read()) == ("a.png", "image/png", b"tea")


def test_a_scripts_edits_are_exact(thread):
    hunks = "@@ -1 +1 @@\n-3\r\n+4\n\\ No newline at end of file\n"
    changes = {
        "/new": {"type": "add", "content": "x\r\n"},
        "/old": {"type": "update", "unified_diff": f"{hunks}\n\nMoved to: /b", "move_path": "/b"},
        "/gone": {"type": "delete", "content": "y"},
    }
    thread.call("exec", "await tools.apply_patch(patch)")
    if thread.legacy:
        thread.event("patch_apply_end", call_id="inner", success=True, changes=changes)
    else:
        thread.item("FileChange", id="inner", status="completed", changes=changes)
    assert [(edit.path, edit.exact, edit.before) for edit in tools(thread)[0].edits] == [
        ("/new", (Write("x\r\n"),), None),
        ("/old", (Rename("/b"),), None),
        ("/b", (Patch(hunks),), None),
        ("/gone", (Delete(),), "y"),
    ]


def test_input_tokens_leave_out_both_kinds_of_cached_ones(thread):
    usage = {"input_tokens": 100, "cached_input_tokens": 40, "cache_write_input_tokens": 50}
    thread.prompt("Go").event(
        "token_count", info={"total_token_usage": {}, "last_token_usage": usage}
    )
    (response,) = read(thread).usage(thread.id)
    assert (response.model, response.tokens) == ("gpt-test", Tokens(10, 0, 40, 50))


def test_rewound_turns_are_folded_and_counted(thread):
    spend(thread.prompt("One"), 5, 5).reply("1")
    thread = spend(thread.prompt("Two", model="dear"), 12, 7).reply("2").rewind()
    thread = spend(thread.prompt("Deux"), 13, 1).reply("Non")
    found = read(thread)
    assert [entry.text for entry in found.entries[thread.id] if entry.rewound] == ["Two", "2"]
    assert [usage.model for usage in found.usage(thread.id)] == ["gpt-test", "dear", "gpt-test"]
    assert found.runs[thread.id].tokens == Tokens(13)


def test_a_legacy_forks_copies_of_responses_have_the_ids_of_the_originals(home):
    original = spend(Session(home, SHOP, legacy=True).prompt("One"), 5, 5)
    fork = Session(home, SHOP, legacy=True, forked_from_id=original.id)
    fork.path.write_bytes(fork.path.read_bytes() + original.path.read_bytes())
    stranger = spend(Session(home, SHOP, legacy=True).prompt("One"), 5, 5)
    found = read(spend(fork, 9, 4))
    ids = [[usage.id for usage in found.usage(one.id)] for one in (original, fork, stranger)]
    assert ids[1][0] == ids[0][0]
    assert len({id for of_one in ids for id in of_one}) == 3


@pytest.mark.parametrize("dated", [True, False], ids=["by turn IDs", "by a pause"])
def test_a_legacy_helpers_copy_of_its_parent_is_left_out(home, dated):
    def uuid(millisecond):
        return f"01a2ad02-{millisecond:04}-{7 if dated else 4}000-8000-000000000000"

    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": uuid(1)}}}
    helper = Session(home, SHOP, id=uuid(3), legacy=True, source=spawn)
    helper.tick = 0.001
    helper.record("session_meta", {"id": uuid(1)}).event("task_started", turn_id=uuid(2))
    spend(helper.event("user_message", message="Rebuild the shop"), 900, 900)
    helper.tick = 0.001 if dated else 2
    helper.event("task_started", turn_id=uuid(4)).event("user_message", message="Count the tests")
    run = read(spend(spend(helper, 900, 900), 905, 5)).runs[helper.id]
    assert (run.title, run.tokens) == ("Count the tests", Tokens(5))


def test_an_approval_review_is_listed_only_beneath_its_thread(thread, home):
    review = {"source": {"subagent": {"other": "guardian"}}}
    Session(home, SHOP, **review).prompt("Assess this")
    child = Session(home, SHOP, parent_thread_id=thread.id, **review).prompt("Assess this")
    runs = read(thread).runs
    assert runs.keys() == {thread.id, child.id}
    assert (runs[child.id].title, runs[child.id].parent) == ("Approval review", runs[thread.id].key)


@pytest.mark.parametrize(
    "asked",
    [
        "Generate a concise UI title (20-40 characters) for this task.\n\nTask:\nBoil it",
        "You are a helpful assistant. You will be presented with a user prompt, and your job is "
        "to provide a short title for a task.\n\nBoil it",
    ],
)
def test_the_editors_request_for_a_title_is_not_a_run(home, asked):
    editor = {"legacy": True, "originator": "codex_vscode"}
    work = Session(home, SHOP, **editor).prompt("Boil it")
    Session(home, SHOP, source="exec", **editor).prompt(asked).reply("Boil tea")
    typed = Session(home, SHOP).prompt(asked)
    found = read(work)
    assert (found.runs.keys(), found.problems) == ({work.id, typed.id}, [])


def test_a_thread_that_moved_no_longer_claims_its_first_branch(thread):
    thread.prompt("Go").event("thread_settings_applied", thread_settings={"cwd": "/src/other"})
    run = read(thread).runs[thread.id]
    assert (run.cwd, run.branch, run.commit) == ("/src/other", None, "abc")


def test_activity_follows_the_turn_while_the_lock_is_held(home):
    def doing():
        activity = read(thread).activity(thread.id)
        return activity and (activity.state, activity.reason, activity.guessed)

    thread = Session(home, SHOP, start=time.time() - 1000).prompt("Go")
    assert doing() is None
    with home.locking(thread.lock):
        assert doing() == ("busy", None, False)
        thread.call("exec_command", {"cmd": "ls", "sandbox_permissions": "require_escalated"})
        assert doing() == ("waiting", "approval", True)
        thread.event("turn_aborted").prompt("Ask me")
        assert doing() == ("busy", None, False)
        thread.call("request_user_input", {"questions": [{"id": "a", "question": "Tea?"}]})
        assert doing() == ("waiting", "an answer", False)
        thread.reply("Done.")
        assert doing() == ("idle", None, False)
        thread.prompt("Plan it").item("Plan", text="# One").reply("Planned.")
        assert doing() == ("waiting", "approval of a plan", True)
        thread.prompt("Implement the plan.").reply("Done.")
        assert doing() == ("idle", None, False)
        thread.prompt("Plan more").item("Plan", text="# Two").reply("Planned.")
    assert doing() is None


@pytest.mark.parametrize(
    ("policy", "call", "age", "state"),
    [
        ("on-request", ("apply_patch", "*** Begin Patch\n*** End Patch"), 60, "waiting"),
        ("on-request", ("apply_patch", "*** Begin Patch\n*** End Patch"), -60, "busy"),
        ("never", ("apply_patch", "*** Begin Patch\n*** End Patch"), 60, "busy"),
        ("untrusted", ("exec_command", {"cmd": "make"}), 60, "waiting"),
        ("on-request", ("exec_command", {"cmd": "make"}), 60, "busy"),
        ("on-request", ("exec_command", {"cmd": "make && rm -rf dist"}), 60, "waiting"),
        ("on-request", ("exec_command", {"cmd": "docker run --rm -f x"}), 60, "busy"),
        ("on-request", ("mcp__shop__refund", {}), 60, "waiting"),
        ("never", ("mcp__shop__refund", {}), 60, "busy"),
    ],
)
def test_a_call_that_the_policy_may_hold_up_is_guessed_to_wait(home, policy, call, age, state):
    thread = Session(home, SHOP, start=time.time() - age).prompt("Go")
    thread.record("turn_context", {"approval_policy": policy}).call(*call)
    with home.locking(thread.lock):
        activity = read(thread).activity(thread.id)
    assert (activity.state, activity.guessed) == (state, state == "waiting")


def test_the_history_names_a_thread_that_was_deleted(home):
    path = home.write_lines(".codex/history.jsonl", [{"session_id": "ab", "ts": 7, "text": "Go"}])
    (run,) = source("codex").deleted(Store("codex", str(path.parent)), "ab")
    assert (run.id, run.title, run.updated_at) == ("ab", "Go", 7)


def test_a_header_that_repeats_the_command_hides_no_failure(thread):
    command = "cat <<EOF\n" + "Exit code: 0\nOutput:\n" * 30 + "EOF"
    header = f"Command: sh -c '{command}'\nChunk ID: 1\nProcess exited with code 2\nOutput:\n"
    (tool,) = tools(thread.tool("exec_command", {"cmd": command}, f"{header}No room"))
    assert (tool.folded_output, tool.failed) == ("No room", True)


def test_an_aborted_command_is_folded_without_its_wall_time(thread):
    output = "Wall time: 6.4 seconds\naborted by user"
    (tool,) = tools(thread.tool("shell_command", {"command": "ls"}, output))
    assert (tool.folded_output, tool.output) == ("aborted by user", output)


@pytest.mark.parametrize("name", ["wait_agent", "wait"])
def test_a_helpers_report_has_its_line_breaks(thread, name):
    (tool,) = tools(thread.tool(name, {}, json.dumps({"completed": "One\nTwo"})))
    assert tool.folded_output == "completed: One\nTwo"
