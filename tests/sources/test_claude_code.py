import os
import pickle
import shutil
import uuid
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runside.model.entry import Edit
from runside.model.run import Spelling, Tokens
from runside.sources import source
from runside.sources.reading import Reading
from tests.support.claude import Session
from tests.support.home import json_lines
from tests.support.reading import assert_pieces_equal_whole, read_all, read_unit

SHOP = "/src/shop"
REWOUND = ("notice", "The conversation was rewound to this point.")


@pytest.fixture
def session(home):
    return Session(home, SHOP)


def read(session):
    return read_all("claude-code", session.home)


def said(session):
    return read(session).said(session.id)


def folded(session):
    return read(session).folded(session.id)


def run_of(session):
    return read(session).runs[session.id]


def eventful(session):
    session.prompt("Raise the price of 緑茶 🍵").thinking("Hm.").edit("tea.txt", "3", "4")
    session.helper("Audit").reply("Fine.")
    session.reply("Raised.").prompt("Lower it").shell("ls", "tea.txt").rewind()
    return session.prompt("Commit it").title("Tea").reply("Committed.")


def test_a_session_is_a_run_with_its_transcript(home):
    session = Session(home, SHOP, start=1000).prompt("Raise it\nplease").thinking("Hm.")
    session.shell("cat tea.txt", "3").reply("Raised.")
    session.record({"type": "cost-state", "totalCostUSD": 0.25})
    found = read(session)
    run = found.runs[session.id]
    assert (run.title, run.last_message, run.status) == ("Raise it", "Raised.", "done")
    assert (run.cwd, run.branch, run.model) == (SHOP, "main", "claude-test")
    assert (run.started_at, run.updated_at, run.cost_usd) == (1001, 1005, 0.25)
    assert [kind for kind, _ in found.said(run.id)] == ["prompt", "thinking", "tool", "reply"]
    (tool,) = found.tools(run.id)
    assert (tool.name, tool.category, tool.input, tool.output) == (
        "Bash",
        "shell",
        "cat tea.txt",
        "3",
    )


@pytest.mark.parametrize(
    ("content", "fields", "shown"),
    [
        ("Caveat: ignore this", {"isMeta": True}, None),
        ("<system-reminder>Be brief</system-reminder>", {}, None),
        ("So far, tea.", {"isCompactSummary": True}, ("notice", "So far, tea.")),
        ("A task ended", {"promptSource": "system"}, ("notice", "A task ended")),
        (
            "<command-message>x</command-message><command-name>/model</command-name>"
            "<command-args>opus</command-args>",
            {},
            ("notice", "/model opus"),
        ),
        ("<local-command-stdout>\x1b[2mSet\x1b[22m</local-command-stdout>", {}, ("notice", "Set")),
        ("<bash-input>ls</bash-input>", {}, ("notice", "!ls")),
        ("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>", {}, ("notice", "a")),
        ("<ide_opened_file>a.py is open</ide_opened_file>", {}, ("notice", "a.py is open")),
        ("<ide_selection>x = 1</ide_selection>\nExplain", {}, ("prompt", "Explain")),
        ("<div> is not centred", {}, ("prompt", "<div> is not centred")),
        ([{"type": "text", "text": "See"}, {"type": "image"}], {}, ("prompt", "See\n[image]")),
    ],
)
def test_what_a_user_record_really_is(session, content, fields, shown):
    assert said(session.user(content, **fields)) == ([shown] if shown else [])


def test_a_prompt_typed_during_a_tool_call_counts_once(session):
    session.prompt("Go").record({"type": "queue-operation", "content": "Be brief"})
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Be brief"}
    session.chain("attachment", attachment=queued).chain("attachment", attachment={"type": "date"})
    session.record({"type": "api-request-blob", "message": {"role": "user", "content": "Go"}})
    assert said(session) == [("prompt", "Go"), ("prompt", "Be brief")]


def test_status_follows_the_last_real_record(session):
    assert run_of(session.prompt("Go")).status == "interrupted"
    assert (
        run_of(session.reply("Gone.").user("<command-name>/exit</command-name>")).status == "done"
    )
    assert run_of(session.tool(output=None)).status == "interrupted"
    assert run_of(session.user("[Request interrupted by user]")).status == "cancelled"
    assert (
        run_of(session.reply("No response requested.", model="<synthetic>")).status == "cancelled"
    )
    run = run_of(session.reply("API Error: 400", model="<synthetic>", isApiErrorMessage=True))
    assert (run.status, run.model, run.last_message) == ("failed", "claude-test", "Gone.")


def test_parallel_calls_get_their_own_results(session):
    first, second = session.call("Read"), session.call("Bash")
    session.answer(second, "no", failed=True).answer(first, [{"type": "text", "text": "yes"}])
    tools = read(session).tools(session.id)
    assert [(tool.output, tool.failed) for tool in tools] == [("yes", False), ("no", True)]


@pytest.mark.posix("POSIX paths")
def test_only_edits_that_succeeded_count(session):
    hunk = {"oldStart": 4, "oldLines": 2, "newStart": 4, "newLines": 2, "lines": [" a", "-b", "+c"]}
    session.tool("Edit", {"file_path": "/a"}, result={"structuredPatch": [hunk]})
    session.edit("/failed", "b", "c", failed=True).write_file("/new", "x\n")
    session.tool(
        "MultiEdit", {"file_path": "/b", "edits": [{"old_string": "1", "new_string": "2"}]}
    )
    session.tool("NotebookEdit", {"notebook_path": "c.ipynb", "new_source": "y"})
    session.tool("Write", {"file_path": "/unanswered", "content": "z"}, None)
    assert [edit for tool in read(session).tools(session.id) for edit in tool.edits] == [
        Edit("/a", "@@ -4,2 +4,2 @@\n a\n-b\n+c"),
        Edit("/new", "@@ -0,0 +1,1 @@\n+x"),
        Edit("/b", "@@\n-1\n+2"),
        Edit(f"{SHOP}/c.ipynb", "@@ -0,0 +1,1 @@\n+y"),
    ]


def test_spilled_output_comes_from_the_sessions_own_folder_only(session, home):
    preview, secret = "<persisted-output>\nPreview", home.write("secret.txt", "secret")
    whole = home.write(session.folder / "tool-results/big.txt", "All of it")
    (whole.parent / "link.txt").symlink_to(secret)
    for stored in ("C:\\moved\\big.txt", str(secret), "link.txt", "../.."):
        session.tool(output=preview, result={"persistedOutputPath": stored})
    helper = session.helper("Look").tool(output=f"{preview} saved to: /moved/big.txt\n")
    found = read(session)
    assert [tool.output for tool in found.tools(session.id)][:4] == ["All of it", *[preview] * 3]
    assert found.tools(helper.id)[0].output == "All of it"
    assert read_unit(found.units[session.id]).attachments == [str(whole)]


def test_each_response_counts_once_at_its_largest(session):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    for response, output in (("a", 2), ("a", 7), ("b", 10), ("a", 3)):
        session.reply("x", response=response, usage=usage | {"output_tokens": output})
    assert run_of(session).tokens == Tokens(2, 17, 40, 600)


def test_a_rewind_folds_the_abandoned_turns(session):
    session.prompt("One").reply("1").prompt("Two").reply("2").prompt("Three").tool(output=None)
    abandoned = session.leaf
    session.rewind(2).prompt("Deux").reply("Non").rewind().prompt("Zwei")
    assert folded(session) == [
        "One",
        "1",
        ["Two", "2", "Three", "", REWOUND[1], "Deux", "Non"],
        "Zwei",
    ]
    session.reply("Late", parentUuid=abandoned).reply("Later")
    assert folded(session)[-2:] == ["Zwei", ["Late", "Later"]]
    assert (run_of(session).status, run_of(session).last_message) == ("interrupted", None)
    assert_pieces_equal_whole(read(session).units[session.id], range(0, 4000, 150))


def test_rewinding_the_first_prompt_changes_the_title(session):
    assert run_of(session.prompt("One").reply("1").rewind().prompt("Uno")).title == "Uno"


def test_a_command_after_a_rewind_marks_it_too(session):
    session.prompt("One").reply("1").prompt("Two").rewind().user("<bash-input>ls</bash-input>")
    assert folded(session)[2:] == [["Two"], "!ls"]


def test_copied_records_are_no_rewind(session):
    before = said(session.prompt("One").reply("1"))
    session.path.write_bytes(session.path.read_bytes() * 2)
    assert said(session) == before


def test_turns_from_before_a_compaction_stay(session):
    session.prompt("One").chain("system", subtype="compact_boundary", parentUuid=None).prompt("Two")
    assert [text for _, text in said(session)] == ["One", "The conversation was compacted.", "Two"]


def test_a_name_given_by_the_person_beats_a_later_automatic_one(session):
    automatic = {"type": "ai-title", "aiTitle": "Automatic"}
    assert run_of(session.user("<command-name>/review</command-name>")).title == "/review"
    assert run_of(session.prompt("Go").record(automatic)).title == "Automatic"
    assert run_of(session.title("Mine").record(automatic)).title == "Mine"


def test_an_old_summary_names_the_session_that_holds_its_leaf(home):
    first, second = (Session(home, SHOP, old=True) for _ in range(2))
    before = read(first.prompt("One").reply("1")).units[first.id]
    second.record({"type": "summary", "summary": "About one", "leafUuid": first.leaf}).prompt("Two")
    found = read(first)
    assert (found.runs[first.id].title, found.runs[second.id].title) == ("About one", "Two")
    assert found.units[first.id].hints != before.hints


def test_the_folder_is_the_first_and_the_branch_the_last_within_it(session):
    session.prompt("Go").reply("a", cwd=f"{SHOP}/docs", gitBranch="docs")
    run = run_of(session.reply("b", cwd=f"{SHOP}-other", gitBranch="other"))
    assert (run.cwd, run.branch) == (SHOP, "docs")
    assert run_of(session.reply("c", gitBranch="HEAD")).branch is None


def test_entering_a_worktree_moves_the_run_and_keeps_its_key(session, home):
    key, root = run_of(session.prompt("Go")).key, f"{SHOP}/.claude/worktrees/fix"
    state = {"worktreePath": root, "worktreeBranch": "worktree-fix", "originalHeadCommit": "abc"}
    session.record({"type": "relocated", "relocatedCwd": root})
    session.record({"type": "worktree-state", "worktreeSession": state})
    session.path.parent.rename(session.path.parent.with_name("-moved"))
    run = run_of(session)
    assert (run.key, run.cwd, run.worktree, run.repo) == (key, root, root, SHOP)
    assert (run.branch, run.commit) == ("worktree-fix", "abc")


@pytest.mark.parametrize("within", ["", "workflows/w1"])
def test_a_helper_is_a_child_that_its_call_leads_to(session, within):
    helper = session.prompt("Go").helper("Audit", within=within).reply("Fine.")
    found = read(session)
    child, parent = found.runs[helper.id], found.runs[session.id]
    assert (child.kind, child.parent, child.title) == ("helper", parent.key, "Audit")
    assert found.entries[session.id][-1].child == child.key
    assert (child.tokens.output, parent.tokens.output) == (5, 5)


def test_flat_helpers_of_old_releases(session):
    helper, warmup = session.helper("Audit", id="a123456"), session.helper("Warm", "Warmup")
    flat = helper.path.rename(session.path.with_name(helper.path.name))
    warmup.path.rename(session.path.with_name(warmup.path.name))
    session.path.with_name(f"{uuid.uuid4()}.jsonl").touch()
    found = read(session)
    assert found.runs.keys() == {session.id, helper.id}
    assert found.runs[helper.id].parent == found.runs[session.id].key
    assert found.entries[session.id][0].child == found.runs[helper.id].key
    assert str(flat) in source("claude-code").files(found.runs[session.id])


def test_sidechains_within_the_parents_file_are_helpers(session, home):
    session.prompt("Go")
    tasks = {name: session.call("Task", {"description": name, "prompt": name}) for name in "AB"}
    sides = {name: Session(home, SHOP, id=session.id) for name in tasks}
    for name, side in sides.items():
        side.prompt(name, isSidechain=True)
    for name, side in sides.items():
        side.reply(f"{name} is done", isSidechain=True)
        session.answer(tasks[name], "Done")
    found = read(session)
    assert found.said(session.id) == [("prompt", "Go"), ("tool", "Task"), ("tool", "Task")]
    helpers = {run.key: run for run in found.runs.values()}
    led_to = [helpers[entry.child] for entry in found.entries[session.id][1:]]
    assert [(run.title, run.last_message) for run in led_to] == [
        ("A", "A is done"),
        ("B", "B is done"),
    ]


def test_a_fork_leads_to_the_helper_of_its_source_unless_that_was_copied(session, home):
    helper, fork = session.helper("Audit"), Session(home, SHOP)
    fork.user([], session_id=session.id)
    result = {"type": "tool_result", "tool_use_id": fork.call("Agent")}
    fork.user([result], toolUseResult={"agentId": helper.id}, session_id=session.id)
    found = read(session)
    assert found.entries[fork.id][0].child == found.runs[helper.id].key
    shutil.copytree(session.folder, fork.folder)
    assert read(session).entries[fork.id][0].child == found.runs[fork.id].store.key(
        f"{fork.id}/{helper.id}"
    )


def test_one_id_in_two_projects_is_two_runs(session, home):
    store = run_of(session.prompt("Here")).store
    Session(home, "/src/zoo", id=session.id).prompt("There")
    runs = [read_unit(unit).runs[0] for unit in source("claude-code").discover(store, None)]
    assert len({run.key for run in runs}) == 2
    assert {run.cwd for run in runs} == {SHOP, "/src/zoo"}


def test_its_files_read_the_same_in_an_empty_store(session, home):
    before = read(eventful(session))
    for path in source("claude-code").files(before.runs[session.id]):
        with open(path, "rb") as file:
            home.write(path.replace(".claude", "copy"), file.read())
    home.env["CLAUDE_CONFIG_DIR"] = "~/copy"
    after = read(session)
    assert {id: (run.title, after.said(id)) for id, run in after.runs.items()} == {
        id: (run.title, before.said(id)) for id, run in before.runs.items()
    }
    assert after.needs(session.id).launch.env == {"CLAUDE_CONFIG_DIR": str(home.path / "copy")}


@pytest.mark.posix("a FIFO")
def test_odd_records_and_files_hide_nothing_else(session):
    session.prompt("One").record({"type": "assistant", "message": 7}).record({"type": "new"})
    session.assistant(None, {"type": "text", "text": 5}, usage={"output_tokens": "x"}, timestamp=[])
    session.reply("Two")
    os.mkfifo(session.path.with_name("pipe.jsonl"))
    found = read(session)
    assert found.said(session.id) == [("prompt", "One"), ("reply", "Two")]
    assert {(os.path.basename(p.path), p.line) for p in found.problems} == {
        (session.path.name, 1),
        ("pipe.jsonl", None),
    }


def test_a_file_saved_on_windows_reads_the_same(session):
    before = said(eventful(session))
    session.path.write_bytes(
        b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    assert (said(session), read(session).problems) == (before, [])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(cuts=st.lists(st.integers(0, 6000), max_size=5))
def test_reading_in_pieces_equals_reading_whole(session, cuts):
    if not session.path.exists():
        eventful(session)
    assert_pieces_equal_whole(read(session).units[session.id], cuts)


def test_what_is_remembered_does_not_grow_with_the_file(session):
    unit = read(session.prompt("Go")).units[session.id]

    with session.path.open("ab") as file:
        for turn in range(20_000):
            call = {"type": "tool_use", "id": f"c{turn}", "name": "Bash"}
            model = {"id": f"m{turn}", "content": [call], "usage": {}}
            chain = {"parentUuid": f"p{turn}", "cwd": f"/{turn}"}
            prompt = {"type": "user", "uuid": f"u{turn}", "message": {"content": "Go"}}
            reply = {"type": "assistant", "uuid": f"a{turn}", "message": model}
            file.write(json_lines([chain | prompt, chain | reply]))
    reading = Reading()
    source("claude-code").read(unit, reading)
    assert reading.transcript(reading.runs[0].key).total == 40_001
    assert len(pickle.dumps(reading.bookmark)) < 200_000


def test_short_spellings_need_a_cue(session):
    spellings, run = source("claude-code").spellings, run_of(session.prompt("Go"))
    whole, short = spellings(run)
    assert (whole, short.text, bool(short.cue)) == (Spelling(run.id), run.id[:8], True)
    bare, prefixed = spellings(replace(run, kind="helper", id="a123456"))
    assert (bool(bare.cue), prefixed) == (True, Spelling("agent-a123456"))


def test_a_write_over_a_file_that_was_recorded_is_a_diff(home):
    session = Session(home, "/src").prompt("Go")
    arguments = {"file_path": "/src/a.py", "content": "mine\nnew\n"}
    session.tool("Write", arguments, "Updated.", result={"originalFile": "mine\n"})
    [tool] = read_all("claude-code", home).tools(session.id)
    assert tool.edits == (Edit("/src/a.py", "@@\n mine\n+new"),)
