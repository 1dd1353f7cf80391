"""Runs and entries as the service hands them to those who draw them."""

from runside.model.entry import Entry, Tool
from runside.model.results import RunView
from runside.model.run import Run, Store
from runside.model.verdict import Verdict

SECRET = "ghp_" + "a1B2" * 9
HOSTILE = (
    "<script>alert(1)</script> <img src=https://example.invalid/a.png> [red]markup[/red] "
    "![i](https://example.invalid/b.png) [go](command:quit) [js](javascript:alert(1)) "
    "\x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b2J \x00\x08 \u202e"
)
READY = Verdict("ready", None, "It can resume.")


def run_view(verdict=READY, branch="main", **fields):
    usual = {"key": "codex-1", "id": "run-1", "path": "/store/run-1.jsonl", "title": "Fix the cart"}
    return RunView(
        run=Run(store=Store("codex", "/store"), **usual | fields),
        parent=None,
        children=0,
        link_key=None,
        owner=None,
        status="done",
        repo=None,
        branch=branch,
        updated_at=1_700_000_000,
        verdict=verdict,
    )


def tool_entry(input="ls", output=None, name="Bash", category="shell", **fields):
    return Entry("tool", tool=Tool(name, category, input, output, **fields))


def has_controls(text):
    return any(not mark.isprintable() and mark != "\n" for mark in text)
