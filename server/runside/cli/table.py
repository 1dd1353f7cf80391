"""Tables that give up their lesser columns as the terminal narrows."""

from collections.abc import Sequence
from dataclasses import dataclass

from runside.cli import output
from runside.cli.output import Piece
from runside.render.words import one_line

_GAP = 2
_LAST_COLUMN = 24
"""The room that the last column gets before any other is shown."""


@dataclass(frozen=True, slots=True)
class Column:
    heading: str
    cells: Sequence[Piece]
    need: int = 0
    """The column with the highest number is the first to go. With 0 it always stays."""
    most: int | None = None
    """The width to cut it at in a terminal."""


def print_table(columns: Sequence[Column]) -> None:
    """Print one line for each row. The last column takes the room that is left."""
    room = output.width()
    cells = {
        column.heading: [output.text(_flat(cell)) for cell in column.cells] for column in columns
    }
    widths = {}
    for column in columns:
        if widest := max((cell.cell_len for cell in cells[column.heading]), default=0):
            cut = min(widest, column.most) if room and column.most else widest
            widths[column.heading] = max(cut, len(column.heading))
    if room:
        _fit(widths, columns, room)

    lines = [output.text() for _ in range(len(columns[0].cells) + 1)]
    for heading, width in widths.items():
        for line, cell in zip(
            lines, [output.text((heading, "bold")), *cells[heading]], strict=True
        ):
            cell.truncate(width, overflow="ellipsis", pad=True)
            line.append_text(cell).append(" " * _GAP)
    output.print_lines(lines)


def _flat(cell: Piece) -> Piece:
    return one_line(cell) if isinstance(cell, str) else (one_line(cell[0]), cell[1])


def _fit(widths: dict[str, int], columns: Sequence[Column], room: int) -> None:
    last = columns[-1].heading
    wanted = widths.pop(last, 0)

    def left() -> int:
        return room - sum(width + _GAP for width in widths.values())

    for column in sorted(columns, key=lambda column: -column.need):
        if column.need and left() < min(wanted, _LAST_COLUMN):
            widths.pop(column.heading, None)
    if wanted and left() > 1:
        widths[last] = min(wanted, left())
