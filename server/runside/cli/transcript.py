"""How a transcript looks in a terminal."""

from collections.abc import Callable

from runside.cli.output import STYLES, Piece, say
from runside.model.entry import EntryKind, Tool
from runside.model.results import EntryView, RunView
from runside.render import summary
from runside.render.words import counted, dotted, printable, shortened

_FOLDED_LINES = 6
_FOLDED_DIFF_LINES = 30
_FOLDED_LINE_LENGTH = 300
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_RAIL: Piece = ("  │ ", "dim")
_HEADINGS: dict[EntryKind, tuple[str, str]] = {
    "prompt": ("❯", "bold cyan"),
    "reply": ("●", "bold"),
    "thinking": ("∴", "dim"),
    "tool": ("▸", "bold yellow"),
    "notice": ("※", "magenta"),
}


def print_header(view: RunView) -> None:
    say((summary.title(view), "bold"))
    facts: list[tuple[str, list[Piece]]] = [(name, [text]) for name, text in summary.facts(view)]
    if verdict := view.verdict:
        standing = (summary.standing(verdict), STYLES[verdict.state])
        facts.append(("Resume", [standing, f": {verdict.message}"]))
    widest = min(max(len(label) for label, _ in facts), 16)
    for label, value in facts:
        say(*value, lead=(f"{label:{widest}}  ", "dim"))


def print_entry(view: EntryView, *, full: bool) -> None:
    entry = view.entry
    mark, style = _HEADINGS[entry.kind]
    if entry.tool and entry.tool.failed:
        style = "bold red"
    notes = dotted(f"#{view.index}", summary.entry_notes(entry))
    say()
    say((summary.entry_name(entry), style), (f"  {notes}", "dim"), lead=(f"{mark} ", style))
    if entry.kind in ("prompt", "reply"):
        say(entry.text.strip("\n"), lead="  ")
    else:
        _print_block(entry.text, full, "  ", lambda _: "dim")
    if entry.tool:
        if not summary.diffs_say_it_all(entry.tool):
            _print_block(entry.tool.input, full, "  ", lambda _: "")
        print_result(entry.tool, full=full)
    if entry.child:
        say((f"runside show {entry.child}", "blue"), lead=("  → ", "dim"))


def print_result(tool: Tool, *, full: bool) -> None:
    for edit in tool.edits:
        say(edit.path, lead="  ")
        print_diff(edit.diff, full=full)
    if full or not summary.diffs_say_it_all(tool):
        _print_block(tool.output or "", full, _RAIL, lambda _: "dim")
    for label, value in (tool.details or {}).items() if full else ():
        say((f"{label}: {value}", "dim"), lead="  ")


def print_diff(diff: str, *, full: bool) -> None:
    _print_block(diff, full, _RAIL, lambda line: _DIFF_STYLES.get(line[:1], ""), _FOLDED_DIFF_LINES)


def _print_block(
    text: str, full: bool, lead: Piece, style: Callable[[str], str], most: int = _FOLDED_LINES
) -> None:
    if not (text := printable(text).strip("\n").rstrip()):
        return
    lines = text.split("\n")
    hidden = 0 if full or len(lines) <= most + 1 else len(lines) - most
    if not full:
        lines = [shortened(line, _FOLDED_LINE_LENGTH) for line in lines[: len(lines) - hidden]]
    pieces = [(f"\n{line}" if at else line, style(line)) for at, line in enumerate(lines)]
    if hidden:
        pieces.append((f"\n… {counted(hidden, 'more line')} (--full)", "dim italic"))
    say(*pieces, lead=lead, hang=lead)
