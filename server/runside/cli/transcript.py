"""How a transcript looks in a terminal."""

import re
from collections.abc import Callable
from itertools import cycle

from runside.cli.output import STYLES, Piece, say
from runside.model.entry import EntryKind, Tool
from runside.model.results import EntryView, RunView
from runside.render import summary
from runside.render.words import counted, dotted, printable, shortened

_FOLDED_LINES = 6
_FOLDED_DIFF_LINES = 30
_FOLDED_LINE_LENGTH = 300
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_CODE_OR_EMPHASIS = re.compile(r"(```(?s:.*?)```|`[^`\n]+`)|(\*\*[^*\n]+\*\*|^#+ .*)", re.MULTILINE)
_RAIL: Piece = ("  │ ", "dim")
_HEADINGS: dict[EntryKind, tuple[str, str]] = {
    "prompt": ("❯", "bold cyan"),
    "reply": ("●", "bold"),
    "thinking": ("∴", "dim"),
    "tool": ("▸", "bold yellow"),
    "notice": ("※", "magenta"),
}


def print_header(view: RunView, *, full: bool) -> None:
    say((summary.title(view), "bold"))
    facts = summary.facts(view)
    widest = min(max(len(label) for label, _ in facts), 16)
    for label, value in facts:
        say(*_folded(value, full, lambda _: ""), lead=(f"{label:{widest}}  ", "dim"))
    if verdict := view.verdict:
        standing = (summary.standing(verdict), STYLES[verdict.state])
        say(standing, f": {verdict.message}", lead=(f"{'Resume':{widest}}  ", "dim"))


def print_entry(view: EntryView, *, full: bool) -> None:
    entry = view.entry
    mark, style = _HEADINGS[entry.kind]
    if entry.tool and entry.tool.failed:
        style = "bold red"
    notes = dotted(f"#{view.index}", summary.entry_notes(entry))
    say()
    say((summary.entry_name(entry), style), (f"  {notes}", "dim"), lead=(f"{mark} ", style))
    if entry.kind in ("prompt", "reply"):
        _print_block(_marked_up(entry.text), "  ")
    else:
        _print_block(_folded(entry.text, full, lambda _: "dim"), "  ")
    if entry.tool:
        if not summary.diffs_say_it_all(entry.tool):
            _print_block(_folded(entry.tool.input, full, lambda _: ""), "  ")
        print_result(entry.tool, full=full)
    if entry.child:
        say((f"runside show {entry.child}", "blue"), lead=("  → ", "dim"))


def print_result(tool: Tool, *, full: bool) -> None:
    for edit in tool.edits:
        say(edit.path, lead="  ")
        print_diff(edit.diff, full=full)
    if full or not summary.diffs_say_it_all(tool):
        _print_block(_folded(tool.output or "", full, lambda _: "dim"), _RAIL)
    for label, value in (tool.details or {}).items() if full else ():
        say((f"{label}: {value}", "dim"), lead="  ")


def print_diff(diff: str, *, full: bool) -> None:
    pieces = _folded(diff, full, lambda line: _DIFF_STYLES.get(line[:1], ""), _FOLDED_DIFF_LINES)
    _print_block(pieces, _RAIL)


def _print_block(pieces: list[Piece], lead: Piece) -> None:
    if pieces:
        say(*pieces, lead=lead, hang=lead)


def _marked_up(markdown: str) -> list[Piece]:
    """Colour a message's Markdown, and leave every character of it in place."""
    styles = cycle(("", "cyan", "bold"))
    parts = _CODE_OR_EMPHASIS.split(printable(markdown).strip("\n"))
    return [(part, style) for part, style in zip(parts, styles, strict=False) if part]


def _folded(
    text: str, full: bool, style: Callable[[str], str], most: int = _FOLDED_LINES
) -> list[Piece]:
    text = printable(text).lstrip("\n").rstrip()
    lines = text.split("\n") if text else []
    hidden = 0 if full or len(lines) <= most + 1 else len(lines) - most
    if not full:
        lines = [shortened(line, _FOLDED_LINE_LENGTH) for line in lines[: len(lines) - hidden]]
    pieces: list[Piece] = [
        (f"\n{line}" if n else line, style(line)) for n, line in enumerate(lines)
    ]
    if hidden:
        pieces.append((f"\n… {counted(hidden, 'more line')} (--full)", "dim italic"))
    return pieces
