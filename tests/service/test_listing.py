import shutil

import pytest

from runside.model.errors import RefusedError
from runside.model.results import Filter
from runside.service import Service
from tests.support import claude, codex

DAY = 86_400
START = 1_790_000_000


def titles(service, offset=0, limit=100, **only):
    service.health.sync()
    return [view.run.title for view in service.runs.page(Filter(**only), offset, limit).runs]


def test_the_list_is_newest_first_filtered_and_paged(home, service):
    home.install("claude")
    first = claude.Session(home, home.path, start=START).prompt("Tea prices").reply("Done.")
    first.helper("Count stock")
    first.reply("Counted.")
    codex.Session(home, home.path, branch="feat/Gifts", start=START + DAY).prompt("Cards")
    claude.Session(home, "/elsewhere", start=START + 2 * DAY).prompt("Other").reply("Done.")

    assert titles(service) == ["Cards", "Tea prices"]
    assert titles(service, scope="all") == ["Other", "Cards", "Tea prices"]
    assert titles(service, 1, 1, scope="all") == ["Cards"]
    assert titles(service, flat=True) == ["Cards", "Tea prices", "Count stock"]
    assert titles(service, parent=first.id) == ["Count stock"]
    assert titles(service, sources=("codex",)) == ["Cards"]
    assert titles(service, status=("done",)) == ["Tea prices"]
    assert titles(service, resume=("ready",)) == ["Tea prices"]
    assert titles(service, query="gifts") == ["Cards"]
    assert titles(service, scope="all", since=START + DAY, until=START + DAY + 60) == ["Cards"]


def test_a_run_is_named_by_key_id_prefix_or_latest(home, service):
    one, two = (f"0123abcd-{n}000-4000-8000-000000000000" for n in "12")
    claude.Session(home, home.path, id=one, start=START).prompt("One")
    claude.Session(home, home.path, id=two, start=START + DAY).prompt("Two")
    key = service.runs.get(one).run.key

    names = [key, one, "0123abcd-1", "latest"]
    assert [service.runs.get(name).run.title for name in names] == ["One", "One", "One", "Two"]
    assert service.runs.short_name(service.runs.get(one).run) == "0123abcd-1"
    with pytest.raises(RefusedError) as refused:
        service.runs.get("0123ab")
    assert refused.value.reason == "ambiguous"
    assert {run.id for run in refused.value.candidates} == {one, two}
    with pytest.raises(RefusedError) as refused:
        service.runs.get("0123a")
    assert refused.value.reason == "not-found"


@pytest.mark.posix("deleting open files")
def test_keys_outlast_the_index(home):
    session = claude.Session(home, home.path).prompt("Hello")
    keys = set()
    for _ in range(2):
        with Service() as service:
            keys.add(service.runs.get(session.id).run.key)
        shutil.rmtree(home.cache)
    assert len(keys) == 1


def test_a_helper_whose_parent_is_gone_is_still_listed(home, service):
    thread = codex.Session(home, home.path).prompt("Delegate")
    thread.helper("audit").reply("Audited.")
    thread.path.unlink()
    assert titles(service) == ["audit"]


def test_details_list_the_files_changed_and_the_commits_made(home, service):
    session = claude.Session(home, home.path).prompt("Go").write_file("a.py", "x")
    session.edit("b.py", "x", "y", failed=True).shell("git log", "[main 7654321] Not made here")
    session.shell("git commit -m Add", "[main (root-commit) abc1234] Add\n 1 file changed")
    details = service.runs.get(session.id).run.details
    assert details["Files changed"] == str(home.path / "a.py")
    assert details["Commits"] == "abc1234 Add"


def test_a_command_has_changed_no_file_until_it_has_a_result(home, service):
    session = claude.Session(home, home.path).prompt("Go")
    call = session.call("Bash", {"command": "echo tea > menu.txt"})
    assert "Files changed" not in service.runs.get(session.id).run.details
    session.answer(call, "")
    details = service.runs.get(session.id).run.details
    assert details["Files changed"] == str(home.path / "menu.txt")


@pytest.mark.parametrize(
    "line",
    [
        "{}",
        '{{"session_id":"{}"}}',
        "\x1b[1;32m{}\x1b[0m",
        r'"text\n{}\u001b[0m"',
        "/store/rollout-2026-01-01T00-00-00-{}.jsonl",
        "agents/{}_retry",
        "完了{}です🚀",
    ],
)
def test_an_id_is_found_wherever_logs_put_it(home, service, line):
    session = claude.Session(home, "/elsewhere").prompt("Hello")
    service.health.sync()
    text = line.format(session.id)
    [mention] = service.runs.mentioned(text)
    assert text[mention.start : mention.end] == mention.runs[0].run.id == session.id
    assert service.runs.mentioned(text, mention.end - 1) == [mention]
    assert service.runs.mentioned(text, mention.end) == []


def test_a_short_spelling_needs_its_words_and_the_workspace(home, service):
    here = claude.Session(home, home.path).prompt("Here").id[:8]
    away = claude.Session(home, "/elsewhere").prompt("Away").id[:8]
    service.health.sync()
    text = f"commit {here}; claude attach {away}; claude attach {here}0; claude attach {here}"
    assert [mention.end for mention in service.runs.mentioned(text)] == [len(text)]
