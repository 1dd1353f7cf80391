"""A transcript as Markdown, for editors that have no renderer of their own and for export."""

from collections.abc import Iterator, Sequence

from runside.model.entry import Tool
from runside.model.results import EntryView, RunView
from runside.model.run import Problem
from runside.model.verdict import Verdict
from runside.render import summary
from runside.render.escaping import fenced, literal, tamed
from runside.render.words import dotted, one_line


def header_markdown(run: RunView, problems: Sequence[Problem]) -> str:
    blocks = [
        f"# {literal(summary.title(run))}",
        "\n".join(_labelled(label, value) for label, value in summary.facts(run)),
    ]
    if problems:
        blocks.append("**Parts of this run could not be read:**")
        blocks.append("\n".join(f"- {literal(summary.problem_text(each))}" for each in problems))
    return "\n\n".join(blocks) + "\n"


def entry_markdown(view: EntryView) -> str:
    """Write an entry under a heading: level 2 for a prompt, so that a turn folds as one."""
    entry = view.entry
    gist = summary.entry_gist(entry) if entry.tool else None
    heading = literal(dotted(summary.entry_name(entry), gist, summary.entry_notes(entry)))
    blocks = [f"{'##' if entry.kind == 'prompt' else '###'} {heading}"]
    if entry.kind != "notice":
        blocks.append(tamed(entry.text))
    elif "\n" in entry.text.strip():
        blocks.append(fenced(entry.text))
    else:
        blocks.append(literal(entry.text))
    if entry.tool:
        blocks += _tool_blocks(entry.tool, gist)
    if view.clipped:
        blocks.append("*Cut short here.*")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _tool_blocks(tool: Tool, gist: str | None) -> Iterator[str]:
    if tool.input.strip() != gist and not summary.diffs_say_it_all(tool):
        yield fenced(tool.input, "sh" if tool.category == "shell" else "")
    for edit in tool.edits:
        if edit.path != gist:
            yield literal(edit.path)
        if edit.diff:
            yield fenced(edit.diff, "diff")
    if tool.output and not tool.output.isspace():
        yield fenced(tool.output, "text")
    yield "\n".join(_labelled(label, value) for label, value in (tool.details or {}).items())


def _labelled(label: str, value: str) -> str:
    lines = [line for line in map(literal, value.splitlines()) if line]
    separator = "\n  - " if len(lines) > 1 else " "
    return separator.join([f"- **{literal(label)}:**", *lines])


def verdict_text(verdict: Verdict) -> str:
    """Write a verdict as plain lines, for a client that can only show a message."""
    lines = [f"{summary.standing(verdict)}: {verdict.message}"]
    lines += [f"Warning: {warning.message}" for warning in verdict.warnings]
    lines += [f"Offer ({offer.id}): {offer.message}" for offer in verdict.offers]
    return "\n".join(map(one_line, lines))
