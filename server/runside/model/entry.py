"""The pieces of a transcript."""

from dataclasses import dataclass
from typing import Any, Literal

EntryKind = Literal["prompt", "reply", "thinking", "tool", "notice"]
Category = Literal["shell", "read", "edit", "search", "helper", "other"]

Span = tuple[int, int, int]
"""Where a record lies: the number of its file within the unit, its offset and its length."""


@dataclass(frozen=True, slots=True)
class Edit:
    """A change that succeeded: an absolute path and a unified diff, empty if none was recorded."""

    path: str
    diff: str


@dataclass(slots=True)
class Tool:
    """A call joined with its result. `output` is None until the result comes."""

    name: str
    category: Category
    input: str
    output: str | None = None
    failed: bool = False
    edits: tuple[Edit, ...] = ()
    duration_ms: int | None = None
    details: dict[str, str] | None = None


@dataclass(slots=True)
class Entry:
    kind: EntryKind
    text: str = ""
    time: float | None = None
    tool: Tool | None = None
    child: str | None = None
    identity: str | None = None
    """The message's own ID, where a fork's copy keeps it. The search tells copies by it."""
    spans: tuple[Span, ...] = ()
    """In a log, the records that make this entry, so that a page is a few seeks."""
    part: Any = None
    """In a log, a small JSON value that tells the source which piece of those records it is."""


@dataclass(frozen=True, slots=True)
class Commit:
    """A commit that a run's shell command reported, and the entry that did."""

    sha: str
    branch: str | None
    subject: str
    entry: int
