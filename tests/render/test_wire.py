import json
import os

import pytest

from runside.model.results import RunView, SearchHit, SearchPage
from runside.model.run import Problem, Run, Store, Tokens
from runside.model.verdict import Verdict
from runside.render import wire
from tests.support.views import SECRET, run_view


def view(**fields):
    run = Run(store=Store("codex", "/store"), key="k", id="i", **{"path": "/store/i"} | fields)
    unknown = dict.fromkeys(["parent", "link_key", "owner", "repo", "branch", "updated_at"])
    return RunView(run=run, children=0, status="done", verdict=None, **unknown)


@pytest.mark.parametrize(
    ("moment", "text"),
    [
        (0, "1970-01-01T00:00:00.000Z"),
        (1772355600.123, "2026-03-01T09:00:00.123Z"),
        (None, None),
        (float("nan"), None),
        (1e30, None),
    ],
)
def test_times_are_utc_or_null(moment, text):
    assert wire.timestamp(moment) == text


def test_what_orjson_refuses_is_still_encoded():
    odd = view(path=os.fsdecode(b"/caf\xe9"), details={"\ud83d": "é"}, tokens=Tokens(10**30, 7))
    sent = json.loads(wire.dumps(wire.run(odd)))
    assert sent["path"] == "/caf\ufffd"
    assert sent["details"] == {"\ufffd": "é"}
    assert sent["tokens"] == {"input": None, "output": 7, "cacheRead": 0, "cacheWrite": 0}


def test_matches_count_utf16_units():
    hit = SearchHit(view(), 0, "prompt", None, "🚀 é 🚀go", [(2, 3), (4, 7)])
    assert wire.search_page(SearchPage([hit], False))["hits"][0]["matches"] == [[3, 4], [5, 9]]


def test_the_messages_of_verdicts_and_problems_are_masked():
    verdict = Verdict("blocked", "corrupt", f"It holds {SECRET}.")
    assert wire.run(run_view(verdict))["resume"]["message"] == "It holds [secret]."
    assert wire.verdict(verdict)["message"] == "It holds [secret]."
    assert wire.problem(Problem("/store", verdict.message))["message"] == "It holds [secret]."
