"""Open documents as lists of lines, so that a look or an edit costs the same in a huge log."""

import re

from lsprotocol import types

_LINE_END = re.compile(r"\r\n?|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Document:
    """A column counts code points. A position counts units of the encoding that was agreed."""

    def __init__(self, text: str, encoding: str) -> None:
        self.lines = _split(text)
        self._codec, self._width = _CODECS[encoding]

    def line(self, number: int) -> str:
        # A slice, since an edit may shorten the list while a thread looks.
        return "".join(self.lines[number : number + 1])

    def column(self, line: str, units: int) -> int:
        if line.isascii():
            return min(units, len(line))
        before = line[:units].encode(self._codec)[: units * self._width]
        return len(before.decode(self._codec, "ignore"))

    def units(self, text: str) -> int:
        return len(text.encode(self._codec)) // self._width

    def range(self, number: int, line: str, start: int, end: int) -> types.Range:
        first = start if line.isascii() else self.units(line[:start])
        return types.Range(
            start=types.Position(line=number, character=first),
            end=types.Position(line=number, character=first + self.units(line[start:end])),
        )

    def edit(self, change: types.TextDocumentContentChangeEvent) -> None:
        if isinstance(change, types.TextDocumentContentChangeWholeDocument):
            self.lines = _split(change.text)
            return
        (first, start), (last, end) = sorted(
            map(self._place, (change.range.start, change.range.end))
        )
        text = self.lines[first][:start] + change.text + self.lines[last][end:]
        self.lines[first : last + 1] = _split(text)

    def _place(self, position: types.Position) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, self.column(self.lines[position.line], position.character)


def _split(text: str) -> list[str]:
    """Split where editors do: `str.splitlines` also splits at a form feed and at U+2028."""
    return _LINE_END.split(text) if "\r" in text else text.split("\n")
