"""The answer for a file or a line, with what it rests on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runside.attribution import history
from runside.attribution.changes import Change, Target
from runside.attribution.diffs import essence
from runside.attribution.lines import Origin, find_origin, is_trivial
from runside.catalog.catalog import Catalog
from runside.catalog.tree import Tree
from runside.masking import mask
from runside.model.errors import Reason, RefusedError
from runside.model.run import Run
from runside.resume import Survey
from runside.sources.reading import problem
from runside.sources.shared.documents import read_text

_PROMPT_LENGTH = 2000
_DIFF_LENGTH = 20_000


class Answer(NamedTuple):
    run: Run
    entry: int
    prompt: str | None
    time: float | None
    evidence: str
    diff: str


def attribute(
    catalog: Catalog, tree: Tree, survey: Survey, path: str, line: int | None, text: str | None
) -> list[Answer]:
    """Return each run's last edit of a file, newest first, or the edit that introduced a line."""
    lines = re.split(r"\r\n|\r|\n", _read(path, line) if text is None else text)
    if line is not None and (line >= len(lines) or is_trivial(lines[line])):
        return []
    target = Target(path, survey)
    changes = target.changes(catalog, tree, set(map(essence, lines)))
    found = _for_file(target, changes) if line is None else _for_line(target, changes, lines, line)
    return [
        Answer(
            change.run,
            change.entry,
            _prompt(catalog, tree, change),
            change.time,
            mask(evidence),
            mask(change.text)[:_DIFF_LENGTH],
        )
        for change, evidence in found
    ]


def _read(path: str, line: int | None) -> str:
    try:
        return read_text(path)
    except (OSError, ValueError) as error:
        if line is None:
            return ""  # A deleted file has a history all the same.
        reason: Reason = "too-large" if isinstance(error, ValueError) else "not-found"
        raise RefusedError(reason, f"{path}: {problem(path, error).message}") from error


def _for_file(target: Target, changes: list[Change]) -> Iterator[tuple[Change, str]]:
    by_run: dict[str, list[Change]] = {}
    for change in reversed(changes):
        by_run.setdefault(change.run.key, []).append(change)
    for latest, *earlier in by_run.values():
        what = f"The last of its {len(earlier) + 1} edits" if earlier else "Its one edit"
        yield latest, f"{what} of this file{_where(target, latest)}."


def _for_line(
    target: Target, changes: list[Change], lines: list[str], number: int
) -> Iterator[tuple[Change, str]]:
    if not any(essence(lines[number]) in change.diff.added for change in changes):
        return
    text = "\n".join(lines)
    blame = history.blame(target.top, target.name, number, text) if target.top else None
    if origin := find_origin(lines, number, changes, blame):
        yield origin.change, _evidence(target, origin, blame)


def _evidence(target: Target, origin: Origin, blame: history.Blame | None) -> str:
    change, neighbours = origin.change, origin.neighbours
    did = "wrote the whole file, with this line" if change.diff.is_whole_file else "added this line"
    said = [f"This edit {did}{_where(target, change)}."]
    if neighbours:
        said.append(f"{neighbours} of the lines around it match too.")
    if blame and origin.tie == "commit":
        said.append(f"git blames {blame.commit[:7]}, which this run made.")
    elif blame and origin.tie == "subject":
        said.append(f"git blames {blame.commit[:7]}, which has the subject of this run's commit.")
    elif blame:
        said.append(f"git blames {blame.commit[:7]}, which is no older than the edit.")
    elif target.top:
        said.append("git knows no commit of it.")
    return " ".join(said)


def _where(target: Target, change: Change) -> str:
    where = "" if change.name == target.name else f", when it was {change.name}"
    if not change.traced:
        return f"{where}, in {change.root}, a lost folder that only this content ties to here"
    return where if change.is_here else f"{where}, in the worktree {change.root}"


def _prompt(catalog: Catalog, tree: Tree, change: Change) -> str | None:
    index = catalog.prompt_before(tree, change.run, change.entry)
    found = catalog.entries(tree, change.run, [] if index is None else [index])
    return next((mask(entry.text)[:_PROMPT_LENGTH] for _, entry in list(found)), None)
