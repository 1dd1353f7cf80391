"""What git says of a file's former names and of a line's commit."""

import re
from typing import NamedTuple

from runside.git import git
from runside.model.errors import RefusedError

_RENAME = re.compile(r"\0\n?([RC])\d+\0([^\0]+)\0([^\0]+)(?=\0)")


class Blame(NamedTuple):
    commit: str
    authored_at: float
    committed_at: float
    message: str


def former_names(top: str, name: str) -> dict[str, float]:
    """Map each path that a file had before to when it stopped having it."""
    names: dict[str, float] = {}
    staged = _ask(top, "diff", "--cached", "--name-status", "--find-renames", "-z")
    for kind, old, new in _RENAME.findall("\0" + staged):
        if kind == "R" and new == name:
            names[old], name = float("inf"), old
            break
    log = _ask(
        top, "log", "--follow", "--name-status", "-z", "--format=%x01%ct", "--", _exact(name)
    )
    for change in log.split("\x01")[1:]:
        if renamed := _RENAME.search(change):
            if renamed[1] == "C":  # The original of a copy is another file.
                break
            names.setdefault(renamed[2], float(change.partition("\0")[0]))
    return names


def blame(top: str, name: str, line: int, text: str) -> Blame | None:
    """Return the commit that brought a line of this text, if git knows of one."""
    only = f"-L{line + 1},{line + 1}"
    content = text.encode(errors="replace")
    said = _ask(
        top, "blame", "-w", "-M", "--porcelain", only, "--contents=-", "--", name, stdin=content
    )
    commit = said.partition(" ")[0]
    if not commit.strip("0"):
        return None
    shown = _ask(top, "log", "-1", "--format=%at %ct %B", "--end-of-options", commit)
    if not shown:
        return None
    authored_at, committed_at, message = shown.split(" ", 2)
    return Blame(commit, float(authored_at), float(committed_at), message)


def _exact(name: str) -> str:
    return f":(literal){name}"


def _ask(top: str, *args: str, stdin: bytes | None = None) -> str:
    try:
        return git(top, *args, stdin=stdin)
    except RefusedError:  # As for a file that was never committed. The transcripts still speak.
        return ""
