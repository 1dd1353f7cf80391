"""What Claude Code's reader gives beyond plain entries: words, plans, edits, usage and folders."""

import base64
import os
from dataclasses import replace

import pytest

from runside.model.edit import Replace, Write
from runside.model.entry import Option, Plan, Question, Todo
from runside.model.run import Activity, Store, Tokens
from runside.sources import source
from tests.support.claude import Session
from tests.support.reading import assert_pieces_equal_whole, read_all

SHOP = "/src/shop"
OWN = f"{SHOP}/.claude/worktrees/fix"
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, "
PIXELS = b"\x89PNG" + bytes(range(256))


@pytest.fixture
def session(home):
    return Session(home, SHOP)


def read(session):
    return read_all("claude-code", session.home)


def entries(session):
    return read(session).entries[session.id]


def said(session):
    return read(session).said(session.id)


def run_of(session):
    return read(session).runs[session.id]


def last_tool(session):
    return read(session).tools(session.id)[-1]


def image(data=PIXELS):
    encoded = base64.b64encode(data).decode()
    return {"type": "image", "source": {"media_type": "image/png", "data": encoded}}


def test_a_custom_command_is_a_prompt_and_a_built_in_one_is_not(session):
    session.command("model", "opus").user("<local-command-stdout>Set</local-command-stdout>")
    session.command("debug", "the cart <b> is slow").user("Follow the steps.", isMeta=True)
    assert run_of(session).title == "/debug the cart <b> is slow"
    session.reply("Timed.").command("review").reply("Fine.").command("exit")
    assert said(session) == [
        ("notice", "/model opus"),
        ("notice", "Set"),
        ("prompt", "/debug the cart <b> is slow"),
        ("reply", "Timed."),
        ("prompt", "/review"),
        ("reply", "Fine."),
        ("notice", "/exit"),
    ]
    assert_pieces_equal_whole(read(session).units[session.id], range(0, 4000, 250))


def test_a_custom_command_can_be_rewound(session):
    start = session.prompt("One").reply("1").leaf
    session.command("debug").reply("Timed.").prompt("Two", parentUuid=start)
    assert [entry.rewound for entry in entries(session)][2:4] == ["prompt", "reply"]


def test_a_shell_command_is_searched_for_without_its_output(session):
    session.user("<bash-input>make tea</bash-input>")
    session.user("<bash-stdout> \x1b[1mhot\r</bash-stdout><bash-stderr>no milk</bash-stderr>")
    (entry,) = entries(session)
    assert (entry.text, entry.searchable) == ("!make tea\n \x1b[1mhot\r\nno milk", "make tea")


@pytest.mark.parametrize(
    ("output", "feedback"),
    [
        (f"{REJECTED}the user said:\nuse a table", "use a table"),
        (f"{REJECTED}the user said:\nno\n\n<system-reminder>x</system-reminder>", "no"),
        (f"{REJECTED}the user said:\nThe user wants to clarify these questions.", None),
        ("Exit code 1\nthe user said:\nnothing", None),
    ],
)
def test_words_typed_in_a_rejection(session, output, feedback):
    tool = last_tool(session.tool("Bash", {"command": "rm a"}, output, failed=True))
    assert (tool.feedback, tool.output) == (feedback, output)
    assert entries(session)[0].searchable == "\n".join(filter(None, ["rm a", feedback]))


def test_a_plan_has_its_outcome_and_the_text_that_was_approved(session):
    plan = {"plan": "# Tea"}
    session.tool("ExitPlanMode", plan, f"{REJECTED}the user said:\nshorter", failed=True)
    session.tool("ExitPlanMode", plan, "User has approved your plan.", result={"plan": "# Chai"})
    session.tool("ExitPlanMode", plan, None)
    plans = [tool.plan for tool in read(session).tools(session.id)]
    assert plans == [Plan("# Tea", "rejected"), Plan("# Chai", "approved"), Plan("# Tea")]


@pytest.mark.parametrize("result", [None, {"answers": {"Which?": "oolong, please"}}])
def test_a_question_has_its_options_and_its_answer(session, result):
    asked = {"question": "Which?", "options": [{"label": "Green", "description": "Mild"}]}
    output = 'User has answered your questions: "Which?"="oolong, please". You can now continue.'
    session.tool("AskUserQuestion", {"questions": [asked]}, output, result=result)
    expected = Question("Which?", (Option("Green", "Mild"),), "oolong, please")
    assert last_tool(session).questions == (expected,)
    assert "oolong" in entries(session)[0].searchable


def test_both_kinds_of_todo_list(session):
    session.tool("TodoWrite", {"todos": [{"content": "Boil", "status": "in_progress"}]})
    session.tool("TaskCreate", {"subject": "Pour"}, result={"task": {"id": "1"}})
    session.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    assert [tool.todos for tool in read(session).tools(session.id)] == [
        (Todo("Boil", "in_progress"),),
        (Todo("Pour"),),
        (Todo("Pour", "completed"),),
    ]


@pytest.mark.parametrize(
    ("name", "output", "folded"),
    [
        ("Agent", "Async agent launched. (Internal.)\nagentId: a1", "Started in the background."),
        ("Agent", "Two teas.\nagentId: a1 (for resuming)\n<usage>3</usage>", "Two teas."),
        ("Read", "  1→tea\n\n<system-reminder>\nBe careful.\n</system-reminder>\n", "  1→tea"),
        ("Edit", "<tool_use_error>Not found.</tool_use_error>", "Not found."),
        ("Bash", "agentId: a1\n", "agentId: a1\n"),
    ],
)
def test_text_for_the_model_is_only_in_the_whole_output(session, name, output, folded):
    tool = last_tool(session.tool(name, {}, output))
    assert (tool.folded_output, tool.output) == (folded, output)


@pytest.mark.parametrize("size", [1, 20_000], ids=["small", "several megabytes"])
def test_images_are_loaded_with_their_entry(session, size):
    session.prompt([image(PIXELS * size)]).tool("Read", {}, [image()])
    found = read(session)
    places = [(entry.spans, entry.part) for entry in found.entries[session.id]]
    loaded = source("claude-code").load(found.units[session.id], [str(session.path)], places)
    assert [entry.images[0].read() for entry in loaded] == [PIXELS * size, PIXELS]


def test_results_that_come_early_alone_or_without_an_id(session):
    session.answer("early", "herons").answer("lost", "egrets")
    session.assistant({"type": "tool_use", "id": "early", "name": "Read"})
    session.assistant(*({"type": "tool_use", "name": name} for name in ("Bash", "Grep")))
    session.user([{"type": "tool_result", "content": output} for output in ("a.txt", "b.txt")])
    assert [(tool.name, tool.output) for tool in read(session).tools(session.id)] == [
        ("Read", "herons"),
        ("Unknown tool", "egrets"),
        ("Bash", "a.txt"),
        ("Grep", "b.txt"),
    ]
    assert_pieces_equal_whole(read(session).units[session.id], range(0, 2500, 200))


def test_server_side_tools_are_shown_and_an_advisor_is_counted(session):
    hit = {"type": "web_search_result", "url": "https://tea.invalid", "encrypted_content": "zz"}
    for name, content in (("advisor", {"text": "Evict by age."}), ("web_search", [hit])):
        call = {"type": "server_tool_use", "id": name, "name": name}
        result = {"type": f"{name}_tool_result", "tool_use_id": name, "content": content}
        step = {"type": "advisor_message", "model": "wise", "output_tokens": 70}
        usage = {"output_tokens": 5, "iterations": [{"type": "message"}, step]}
        session.assistant(call, result, response="m1", usage=usage)
    found = read(session)
    outputs = [tool.output for tool in found.tools(session.id)]
    assert outputs == ["Evict by age.", "url: https://tea.invalid"]
    used = [(usage.model, usage.tokens.output) for usage in found.usage(session.id)]
    assert used == [("claude-test", 5), ("wise", 70)]


def test_usage_has_each_response_once_even_if_it_was_rewound(home):
    session = Session(home, SHOP, start=1000).prompt("One")
    for output in (2, 7):
        session.reply("1", response="a", usage={"output_tokens": output})
    found = read(session.rewind().prompt("Uno").reply("1", response="b", model="other"))
    assert [usage[:4] for usage in found.usage(session.id)] == [
        ("a", 1003, "claude-test", Tokens(output=7)),
        ("b", 1005, "other", Tokens(10, 5)),
    ]
    assert found.runs[session.id].tokens == Tokens(10, 12)


def test_exact_edits_are_what_the_tool_did_rather_than_what_was_asked(session):
    asked = {"file_path": "/a", "old_string": "3", "new_string": "4  "}
    done = {"oldString": "3", "newString": "4", "replaceAll": True, "originalFile": "3\n"}
    session.tool("Edit", asked, result=done).edit("/a", "4", "").write_file("/b", "x\r\ny")
    session.tool("NotebookEdit", {"notebook_path": "/c.ipynb", "new_source": "y"})
    edits = [tool.edits[0] for tool in read(session).tools(session.id)]
    assert [edit.exact for edit in edits] == [
        (Replace("3", "4", every=True, any_line_ends=True),),
        (Replace("4", "", any_line_ends=True, takes_newline=True),),
        (Write("x\r\ny"),),
        (),
    ]
    assert edits[0].before == "3\n"


@pytest.mark.parametrize(
    ("note", "activity"),
    [
        ({"status": "busy"}, Activity("busy", since=5)),
        ({"status": "idle"}, Activity("idle", since=5)),
        ({"status": "waiting", "waitingFor": "input needed"}, Activity("waiting", "an answer", 5)),
        ({"status": None}, Activity("busy", guessed=True)),
        pytest.param({"procStart": "1"}, None, marks=pytest.mark.linux("It has clock ticks.")),
    ],
)
def test_activity_is_what_its_process_says(session, note, activity):
    session.prompt("Go").held_by(os.getpid(), statusUpdatedAt=5000, **note)
    expected = activity and replace(activity, pids=(os.getpid(),))
    assert read(session).activity(session.id) == expected


def test_the_history_names_a_session_that_was_deleted(home):
    typed = [("abc-1", "Tune it", 1000), ("xyz-2", "Other", 2000), ("abc-1", "More", 3000)]
    lines = [{"sessionId": id, "display": text, "timestamp": at} for id, text, at in typed]
    store = Store("claude-code", str(home.write_lines(".claude/history.jsonl", lines).parent))
    (run,) = source("claude-code").deleted(store, "ABC")
    assert (run.id, run.title, run.updated_at) == ("abc-1", "Tune it", 3)
    assert "30 days" in run.explanation
    assert source("claude-code").deleted(store, "q") == []


def work_in(session, cwd, branch):
    session.cwd, session.branch = cwd, branch
    return session.prompt("Go").reply("Done.")


def where(session):
    run = run_of(session)
    return run.cwd, run.branch, run.worktree, run.commit


def in_own_worktree(session):
    state = {"worktreePath": OWN, "worktreeBranch": "worktree-fix", "originalHeadCommit": "abc"}
    session.record({"type": "worktree-state", "worktreeSession": state})
    return work_in(session, OWN, "worktree-fix")


def leave_worktree(session):
    session.record({"type": "relocated", "relocatedCwd": SHOP})
    return session.record({"type": "worktree-state", "worktreeSession": None})


def test_a_session_belongs_to_its_worktree_until_it_works_elsewhere(session):
    own = (OWN, "worktree-fix", OWN, "abc")
    assert where(leave_worktree(in_own_worktree(session))) == own
    assert where(session.user("<command-name>/exit</command-name>", cwd=SHOP)) == own
    assert where(work_in(session, OWN, "worktree-fix")) == own
    assert where(work_in(session, SHOP, "main")) == (SHOP, "main", None, None)
    assert where(work_in(session, OWN, "worktree-fix")) == own
    assert where(leave_worktree(session)) == own


def test_leaving_a_worktree_in_the_middle_of_a_turn(session):
    call = in_own_worktree(session).call("ExitWorktree")
    session.cwd, session.branch = SHOP, "main"
    assert where(leave_worktree(session).answer(call, "Left.")) == (SHOP, "main", None, None)


def test_no_other_folder_is_offered_while_it_would_go_back_to_its_worktree(session, home):
    root = home.write("own/.git", "gitdir: x").parent
    session.record({"type": "worktree-state", "worktreeSession": {"worktreePath": str(root)}})
    assert read(session.prompt("Go")).needs(session.id).elsewhere is None
    (root / ".git").unlink()
    assert read(session).needs(session.id).elsewhere is not None


@pytest.mark.parametrize(
    ("cwd", "branch", "moves"),
    [
        ("/src/renamed", "main", True),
        (f"{SHOP}/.worktrees/tea", "tea", True),
        (f"{SHOP}/docs", "main", False),
        ("/home/dev", None, False),
    ],
)
def test_a_resume_in_another_checkout_moves_the_run(session, cwd, branch, moves):
    work_in(work_in(session, SHOP, "main"), cwd, branch)
    assert where(session)[:2] == ((cwd, branch) if moves else (SHOP, "main"))


def test_the_agents_own_change_of_folder_warns_until_a_turn_starts_there(session):
    work_in(session, SHOP, "main").reply("There.", cwd="/src/fix", gitBranch="fix")
    assert where(session)[0] == SHOP
    assert [c.code for c in read(session).needs(session.id).cautions] == ["folder-changed"]
    session.reply("Deeper.", cwd="/src/fix/docs", gitBranch="fix")
    assert where(work_in(session, "/src/fix/docs", "fix"))[:2] == ("/src/fix", "fix")
    assert read(session).needs(session.id).cautions == []


def test_a_built_in_command_whose_words_the_model_answers_is_a_prompt(session):
    printed = "<local-command-stdout>Set</local-command-stdout>"
    session.user("<local-command-caveat>Do not answer.</local-command-caveat>", isMeta=True)
    session.command("model", "opus").user(printed).user("Wake up.", isMeta=True).reply("Awake.")
    session.command("goal", "green tests").user(printed).reply("On it.")
    assert [text for kind, text in said(session) if kind == "prompt"] == ["/goal green tests"]
    assert run_of(session).title == "/goal green tests"


def test_a_command_can_replace_the_first_prompt(session):
    session.prompt("Oops").reply("Yes?").rewind().command("debug", "it").reply("Found.")
    assert read(session).folded(session.id) == [["Oops", "Yes?"], "/debug it", "Found."]


def test_a_bypassed_branch_need_not_start_with_a_prompt(session):
    fork = session.prompt("One").reply("1").leaf
    session.user("<bash-input>ls</bash-input>").prompt("Two").reply("2").prompt("Three")
    session.leaf = fork
    session.prompt("Other")
    assert read(session).folded(session.id) == ["One", "1", "!ls", ["Two", "2", "Three"], "Other"]


def test_an_image_alone_is_no_title(session):
    assert run_of(session.prompt([image()])).title == "[image]"
    assert run_of(session.reply("And?").prompt("Fix it").prompt("Now")).title == "Fix it"


def test_an_edit_whose_quotes_were_curled_is_not_called_exact(session):
    asked = {"file_path": "a.md", "old_string": "it's", "new_string": "that's"}
    session.tool("Edit", asked, "Done.", result={"oldString": "it\u2019s", "newString": "that's"})
    assert [edit.exact for edit in last_tool(session).edits] == [()]


def test_a_background_shells_output_is_shown_without_its_markup(session):
    session.tool("BashOutput", {}, "<status>running</status>\n\n<stdout>\nready\n</stdout>")
    assert last_tool(session).folded_output == "ready"


@pytest.mark.parametrize("chore", ["acompact-1a2b3c", "aprompt_suggestion-1a2b3c"])
def test_a_chore_does_not_repeat_its_parents_last_response(home, chore):
    session = Session(home, "/src/shop").prompt("Go")
    helper = session.helper("Chore", id=chore)
    helper.path.write_bytes(b"")
    helper.tool("Write", {"file_path": "/src/shop/a", "content": "tea"}, "Done")
    helper.prompt("Sum it up").reply("Tea was made.")
    found = read_all("claude-code", home)
    assert found.said(chore) == [("prompt", "Sum it up"), ("reply", "Tea was made.")]
    assert found.problems == []
