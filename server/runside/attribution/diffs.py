"""What a recorded diff says of the lines that it leaves in a file."""

import re
from collections import Counter
from typing import NamedTuple

_HUNK = re.compile(r"^@@.*(?:\n|\Z)", re.MULTILINE)
_WHOLE_FILE = "@@ -0,0 "


class Hunk(NamedTuple):
    """A stretch of the file after the edit, without its blank lines."""

    lines: list[str]
    new: list[bool]


class Diff:
    def __init__(self, text: str) -> None:
        self.is_whole_file = text.startswith(_WHOLE_FILE)
        """It wrote the file whole, so its lines may have been there before."""
        pieces = [_marked_lines(piece) for piece in _HUNK.split(text)]
        signed = [pair for piece in pieces for pair in piece]
        removed = Counter(line for sign, line in signed if sign == "-")
        added = Counter(line for sign, line in signed if sign == "+")
        self.removed = removed - added
        # A line that was only moved or indented is someone else's.
        self.added = added - removed
        self.hunks = [
            Hunk(
                [line for sign, line in piece if sign != "-"],
                [sign == "+" and line not in removed for sign, line in piece if sign != "-"],
            )
            for piece in pieces
        ]


def essence(line: str) -> str:
    """Return a line without the white space that formatters change."""
    return "".join(line.split())


def _marked_lines(piece: str) -> list[tuple[str, str]]:
    marked = [(line[:1], essence(line[1:])) for line in piece.split("\n")]
    return [(sign, line) for sign, line in marked if line and sign in "+- "]
