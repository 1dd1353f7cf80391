import shutil
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runside.model.edit import Replace, Write
from runside.model.entry import Edit, Option, Plan, Question, Todo
from runside.model.repository import Repository, Surroundings, Worktree
from runside.model.run import Store, Tokens
from runside.sources import source
from tests.support.gemini import ACKNOWLEDGEMENT, Session
from tests.support.reading import assert_pieces_equal_whole, read_all

ID = "0a1b2c3d-one"
REWOUND = "The conversation was rewound to this point."
COMPACTED = "The conversation was compacted.\n\nSo far"


@pytest.fixture
def session(home):
    return Session(home, "/src/shop", id=ID)


def texts(home):
    return [text for _, text in read_all("gemini", home).said(ID)]


def codes(needs):
    return [caution.code for caution in needs.cautions]


def test_a_conversation(home, session):
    typed = [{"text": "Read @a"}, {"inlineData": {"mimeType": "image/png"}}]
    session.message("user", [{"text": "Read @a"}, {"text": "All of a"}], displayContent=typed)
    session.message("user", "<hook_context>Lint</hook_context>")
    output = "<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>"
    session.tool("run_shell_command", {"command": "ls"}, output, text="Looking")
    session.reply("Done", thoughts=[{"subject": "Plan", "description": "Finish"}])
    session.change({"$set": {"summary": "Prices"}})
    found = read_all("gemini", home)
    assert found.said(ID) == [
        ("prompt", "Read @a\n[image]"),
        ("notice", "Lint"),
        ("reply", "Looking"),
        ("tool", "run_shell_command"),
        ("thinking", "**Plan**\nFinish"),
        ("reply", "Done"),
    ]
    [tool], run = found.tools(ID), found.runs[ID]
    assert (tool.output, tool.failed) == ("Output: no\nExit Code: 2", True)
    assert (run.title, run.cwd, run.model, run.status) == (
        "Prices",
        "/src/shop",
        "gemini-demo",
        "done",
    )
    assert run.tokens == Tokens(180, 50, 20)
    assert session.stem in [spelling.text for spelling in source("gemini").spellings(run)]


def test_a_result_stays_whole_when_the_cli_masks_it_later(home, session):
    def save(output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"name": "run_shell_command", "status": "success", "result": result}
        session.change({"id": "call", "type": "gemini", "toolCalls": [call]})

    session.prompt("Go")
    save("Output: one\ntwo\nExit Code: 2")
    session.reply("Done")
    save("<tool_output_masked>\none\n... [TRUNCATED] ...\n</tool_output_masked>")
    [tool] = read_all("gemini", home).tools(ID)
    assert (tool.brief, tool.failed) == ("one\ntwo", True)


def test_only_edits_that_succeeded_count(home, session):
    display = {
        "filePath": "/src/shop/a",
        "fileDiff": "Index: a\n--- a\n+++ a\n@@ -1 +1 @@\n-x\n+y\n",
    }
    session.prompt("Go").tool("replace", {"file_path": "a"}, resultDisplay=display)
    session.tool("write_file", {"file_path": "b", "content": "z\n"})
    session.tool("replace", {"file_path": "c"}, "No match", status="error")
    assert [tool.edits for tool in read_all("gemini", home).tools(ID)] == [
        (Edit("/src/shop/a", "@@ -1 +1 @@\n-x\n+y"),),
        (Edit("/src/shop/b", "@@ -0,0 +1,1 @@\n+z"),),
        (),
    ]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        (lambda s: s, "interrupted"),
        (lambda s: s.tool("glob", {}, None, text="Looking"), "interrupted"),
        (lambda s: s.tool("glob", {}, "Stopped", status="cancelled"), "cancelled"),
        (lambda s: s.message("info", "Request cancelled."), "cancelled"),
        (lambda s: s.message("error", "Quota exceeded"), "failed"),
        (lambda s: s.reply("Done").message("info", "Update available"), "done"),
        (lambda s: s.reply("Done").message("error", "Unknown command: /hlep"), "done"),
        (lambda s: s.reply("Done").compress("So far"), "done"),
    ],
)
def test_status(home, session, ending, status):
    ending(session.prompt("Go"))
    assert read_all("gemini", home).runs[ID].status == status


def test_a_file_in_which_nothing_was_said_is_no_run(home, session):
    found = read_all("gemini", home)
    assert (found.runs, found.problems) == ({}, [])


def test_a_replaced_message_keeps_its_place(home, session):
    session.prompt("Go").reply("Looking").message("info", "Later")
    session.change(session.messages[2] | {"toolCalls": [{"name": "glob"}]})
    assert texts(home) == ["Go", "Looking", "glob", "Later"]


def test_a_rewind_folds_turns(home, session):
    session.prompt("One").reply("1").prompt("Two").reply("2").rewind_to("Two")
    assert read_all("gemini", home).folded(ID) == ["One", "1", ["Two", "2"]]
    assert read_all("gemini", home).runs[ID].last_message == "1"
    session.change({"$rewindTo": "unknown"}).prompt("Three")
    found = read_all("gemini", home)
    assert found.folded(ID) == [["One", "1", "Two", "2", REWOUND], "Three"]
    assert [usage.tokens for usage in found.usage(ID)] == [Tokens(90, 25, 10)] * 2


def test_a_compaction_keeps_early_turns_and_repeats_none(home, session):
    session.prompt("One").reply("1").prompt("Two").reply("2").compress("So far", ("Two", "2"))
    assert texts(home) == ["One", "1", "Two", "2", COMPACTED]
    session.rewind_to("Two").prompt("Three")
    assert read_all("gemini", home).folded(ID) == ["One", "1", ["Two", "2", COMPACTED], "Three"]


def test_a_compaction_that_a_crash_cut_short_hides_nothing(home, session):
    session.prompt("One").reply("1").prompt("So far").message("gemini", ACKNOWLEDGEMENT)
    session.change({"$set": {"sessionId": ID}}).prompt("Two")
    assert texts(home) == ["One", "1", COMPACTED, "Two"]


def test_earlier_releases_set_the_whole_list(home, session):
    session.prompt("One").reply("1").prompt("Two").reply("2")
    session.change({"$set": {"messages": session.messages[:3]}})
    assert texts(home) == ["One", "1"]
    said = [("user", "So far"), ("gemini", ACKNOWLEDGEMENT), ("user", "One"), ("gemini", "1")]
    context = [{"id": f"c{text}", "type": type, "content": text} for type, text in said]
    session.change({"$set": {"messages": context}}).prompt("Three")
    session.change({"$set": {"messages": [*context, session.messages[-1]]}})
    assert texts(home) == ["One", "1", COMPACTED, "Three"]
    assert read_all("gemini", home).runs[ID].tokens.output == 50


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    steps=st.lists(st.sampled_from("ptcw"), max_size=12),
    cuts=st.lists(st.integers(0, 8000), max_size=6),
)
def test_any_history_reads_as_what_was_said_whole_or_in_pieces(home, steps, cuts):
    session, turns = Session(home, "/src/shop", id=ID, start=1e9), ["Begin"]
    session.prompt("Begin").reply("Yes")
    for number, step in enumerate(steps):
        if step == "c":
            session.compress("So far", (turns[-1], "Yes"))
        elif step == "w" and len(turns) > 1:
            session.rewind_to(turns.pop())
        elif step != "w":
            turns.append(f"Turn {number}")
            session.prompt(turns[-1])
            if step == "t":
                session.tool("write_file", {"file_path": "a", "content": "x"})
            session.reply("Yes")
    found = read_all("gemini", home)
    speech = [text for kind, text in found.said(ID) if kind in ("prompt", "reply")]
    assert speech == [text for turn in turns for text in (turn, "Yes")]
    assert found.runs[ID].last_message == "Yes"
    assert_pieces_equal_whole(found.units[ID], cuts)


def test_a_helper_lies_in_its_parents_folder(home, session):
    helper = Session(home, "/src/shop", id="helper-one", parent=session).prompt("Count")
    helper.tool("complete_task", {"result": "3"}).change({"$set": {"summary": "Three"}})
    session.prompt("Go").tool("invoke_agent", {"prompt": "Count"}, agentId=helper.id)
    found = read_all("gemini", home)
    run = found.runs[helper.id]
    assert (run.kind, run.parent, run.status) == ("helper", found.runs[ID].key, "done")
    assert (run.title, run.last_message) == ("Count", "Three")
    assert found.entries[ID][1].child == run.key
    kept = [session.path, helper.path, session.project / ".project_root"]
    assert source("gemini").files(found.runs[ID]) == list(map(str, kept))


@pytest.mark.parametrize("helper_id", ["helper-one", ID])
def test_a_helper_beside_its_parent(home, session, helper_id):
    session.prompt("Go").tool("invoke_agent", {}, agentId=helper_id)
    Session(home, "/src/shop", id=helper_id, start=session.clock + 90, kind="subagent").prompt("Do")
    runs = read_all("gemini", home).runs
    main = runs.pop(ID)
    assert main.title == "Go"
    assert [(run.kind, run.parent) for run in runs.values()] == [("helper", main.key)]


def test_an_unmarked_helper_with_its_parents_id_is_not_taken_for_a_copy(home, session):
    session.prompt("Go")
    Session(home, "/src/shop", id=ID, start=session.clock + 90).prompt("Investigate")
    session.clock += 200
    session.reply("Found it.")
    runs = read_all("gemini", home).runs
    main = runs.pop(ID)
    assert main.title == "Go"
    assert [(run.title, run.parent) for run in runs.values()] == [("Investigate", main.key)]


def test_of_three_copies_the_latest_is_the_run(home, session):
    session.prompt("One").write_document(hashed=True)
    session.write_document()
    assert read_all("gemini", home).runs[ID].path == str(session.path)
    log = session.path.read_bytes()
    latest = session.prompt("Two").write_document()
    session.path.write_bytes(log)
    found = read_all("gemini", home)
    assert (found.runs[ID].path, texts(home)) == (str(latest), ["One", "Two"])
    assert codes(found.needs(ID)) == ["version-dependent"]


def test_sessions_with_one_file_name_are_told_apart(home):
    for name in ("shop", "blog"):
        Session(home, f"/src/{name}", id=f"0a1b2c3d-{name}", start=1e9).prompt("Go")
    assert len({unit.name for unit in read_all("gemini", home).units.values()}) == 2


@pytest.mark.parametrize(
    "surroundings",
    [
        Surroundings(workspace=("/src/shop",)),
        Surroundings(repositories=(Repository("/src", (Worktree("/src/shop", None, None),)),)),
    ],
)
def test_a_hash_folder_is_recognised_by_known_folders(home, session, surroundings):
    session.prompt("Go").write_document(hashed=True)
    shutil.rmtree(session.project)
    assert read_all("gemini", home).needs(ID).refusal.reason == "folder-gone"
    found = read_all("gemini", home, surroundings)
    assert found.runs[ID].cwd == "/src/shop"
    assert (found.needs(ID).refusal, found.needs(ID).expires_at) == (None, None)


def test_a_hash_folder_is_not_looked_in_once_the_named_one_is_used(home, session):
    session.prompt("Go").write_document(hashed=True)
    session.path.unlink()
    assert read_all("gemini", home).needs(ID).refusal.reason == "old-layout"


def test_the_registry_names_a_folder_that_has_no_marker(home, session):
    (session.prompt("Go").project / ".project_root").unlink()
    home.write(".gemini/projects.json", {"projects": {"/src/.gemini/worktrees/fix": "shop"}})
    run = read_all("gemini", home).runs[ID]
    assert (run.cwd, run.repo, run.branch) == ("/src/.gemini/worktrees/fix", "/src", "worktree-fix")


def test_damage_is_named_and_hides_nothing_else(home, session):
    session.prompt("Go").change(
        {"id": 5, "type": "gemini", "content": 7, "toolCalls": [{"args": 1}]}
    )
    session.path.write_bytes(
        b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    broken = home.write(session.path.with_name("session-broken.json"), '{"sessionId": "x", "mess')
    found = read_all("gemini", home)
    assert found.said(ID)[0] == ("prompt", "Go")
    assert [problem.path for problem in found.problems] == [str(broken)]


def test_the_persons_words_are_told_from_what_gemini_put_round_them(home, session):
    session.prompt(
        "I ran the following shell command:\n```sh\necho \\`pwd\\`\n```\n\n"
        "This produced the following result:\n```\n/src\n```"
    )
    session.message("user", "Debug well: cart", displayContent=[{"text": "/debug cart"}])
    expanded = ("See @a", "\n--- Content from referenced files ---", "All of a")
    session.message("user", [{"text": text} for text in expanded])
    session.prompt("User steering update:\n<user_input>\nfaster\n</user_input>\nRe-plan.")
    session.prompt("System: Please continue.")
    found = read_all("gemini", home)
    assert found.said(ID) == [
        ("notice", "!echo `pwd`\n/src"),
        ("prompt", "/debug cart"),
        ("prompt", "See @a"),
        ("prompt", "faster"),
        ("notice", "System: Please continue."),
    ]
    assert found.entries[ID][0].searchable == "echo `pwd`"
    assert (found.runs[ID].title, found.entries[ID][1].raw) == ("/debug cart", "Debug well: cart")


def test_todos_plans_questions_and_images_are_given_as_such(home, session):
    image = {"inlineData": {"mimeType": "image/png", "data": "aGk="}}
    session.message("user", [{"text": "See"}, image])
    session.tool(
        "write_todos", {"todos": [{"description": "Read", "status": "completed"}]}, "Updated"
    )
    question = {"question": "Which?", "options": [{"label": "pg"}]}
    session.tool("ask_user", {"questions": [question]}, '{"answers":{"0":"lite"}}')
    path = "/home/.gemini/tmp/shop/1/plans/cart.md"
    session.tool(
        "write_file",
        {"file_path": path, "content": "# Cart"},
        "Wrote. Here is the updated code:\n# Cart",
    )
    refusal = "Plan rejected. User feedback: smaller\n\nThe plan is stored at: cart.md"
    session.tool("exit_plan_mode", {"plan_filename": "cart.md"}, refusal)
    session.tool("run_shell_command", {}, "Output: no\nExit Code: 2\nProcess Group PGID: 7")
    found = read_all("gemini", home)
    todo, asked, written, refused, shell = found.tools(ID)
    assert found.entries[ID][0].images[0].read() == b"hi"
    assert todo.todos == (Todo("Read", "completed"),)
    assert asked.questions == (Question("Which?", (Option("pg"),), "lite"),)
    assert (written.plan, refused.plan.outcome, refused.feedback) == (
        Plan("# Cart"),
        "rejected",
        "smaller",
    )
    assert [tool.brief for tool in found.tools(ID)] == ["", "", "Wrote.", "", "no"]
    assert shell.failed


def test_an_exact_edit_is_the_file_as_it_became_or_else_the_request(home, session):
    request = {"file_path": "a", "old_string": "x", "new_string": "y", "expected_replacements": 2}
    display = {"originalContent": "x x\n", "newContent": "y z\n"}
    session.prompt("Go").tool("replace", request, resultDisplay=display).tool("replace", request)
    recorded, asked = (tool.edits[0] for tool in read_all("gemini", home).tools(ID))
    assert (recorded.exact, recorded.before) == ((Write("y z\n"),), "x x\n")
    assert (asked.exact, asked.before) == (
        (Replace("x", "y", every=True, any_line_ends=True),),
        None,
    )


@pytest.mark.parametrize(
    ("name", "doing"), [("ask_user", ("waiting", "an answer")), ("replace", ("busy", None))]
)
def test_an_open_question_is_a_wait(home, name, doing):
    session = Session(home, "/src/shop", id=ID, start=time.time() - 5)
    session.prompt("Go").tool(name, {"questions": [{"question": "Which?"}]}, None)
    activity = read_all("gemini", home).activity(ID)
    assert (activity.state, activity.reason, activity.guessed) == (*doing, True)


def test_the_history_of_prompts_names_a_deleted_session(home, session):
    lines = [
        {"sessionId": run, "message": text} for run in (ID, "0a1bffff-two") for text in ("Go", "On")
    ]
    home.write(session.prompt("Go").project / "logs.json", lines)
    (gone,) = source("gemini").deleted(Store("gemini", str(home.path / ".gemini")), "0a1b")
    assert (gone.id, gone.title, gone.cwd) == ("0a1bffff-two", "Go", "/src/shop")


def test_a_thought_loses_its_spelt_out_line_breaks(home, session):
    session.reply(
        "Done", thoughts=[{"subject": "Plan", "description": "\\n\\n\n\nSplit on `\\n`."}]
    )
    assert texts(home)[0] == "**Plan**\nSplit on `\\n`."
