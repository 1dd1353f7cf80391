"""The picker's screen: a line to type on, the runs that match, and a preview of one."""

import asyncio
from collections.abc import Iterable
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output import create_output
from rich.text import Text

from runside.api import operations
from runside.api.types.runs import ListParams
from runside.cli import output, run_table
from runside.cli.picker import matching, preview
from runside.cli.watching import waiting_count
from runside.model.errors import RefusedError
from runside.model.results import RunPage, RunView
from runside.render import summary
from runside.render.words import ago, dotted, one_line

if TYPE_CHECKING:
    from runside.service import Service

_COMMANDS = {"enter": "show", "c-d": "diff", "c-r": "resume"}
_MOVES = {"up": -1, "c-p": -1, "down": 1, "c-n": 1, "pageup": -10, "pagedown": 10}
_OTHER_LINES = 3
"""The line to type on, the rule above the preview, and the keys."""
_SETTLE_SECONDS = 0.05
"""A held arrow key passes many runs, whose transcripts need not be read."""
_PAUSE_SECONDS = 0.5
"""Between two lists, so that runs which never stop growing leave time for the keys."""


class Choice(NamedTuple):
    command: str
    key: str


class Picker:
    def __init__(
        self,
        service: "Service",
        wanted: ListParams,
        page: RunPage,
        query: str,
        *,
        only_choose: bool,
    ) -> None:
        self._service, self._wanted, self._page = service, wanted, page
        self._projects, self._only_choose = wanted.scope == "all", only_choose
        self._fields = [self._searched(view) for view in page.runs]
        self._matches: list[RunView] = []
        self._cursor = self._top = 0
        self._entries: dict[str, list[preview.Line]] = {}
        self._read_as: dict[str, RunView] = {}
        """How each run was listed when its entries were read."""
        self._query = Buffer(document=Document(one_line(query)), multiline=False)
        self._query.on_text_changed += lambda _: self._filter()
        typing = BufferControl(self._query, [BeforeInput("❯ ", "bold ansicyan")])
        body = FormattedTextControl(self._draw)
        self._app: Application[Choice | None] = Application(
            Layout(HSplit([Window(typing, height=1), Window(body)])),
            key_bindings=self._keys(),
            full_screen=True,
            output=create_output(always_prefer_tty=True),
        )
        self._app.ttimeoutlen = 0.05  # Or Esc takes half a second.

    def run(self) -> Choice | None:
        """Return what the person chose, or None if they left."""
        return self._app.run(pre_run=self._begin)

    def _begin(self) -> None:
        self._filter()
        self._app.create_background_task(self._follow())

    async def _follow(self) -> None:
        """List the runs again whenever they may have changed."""
        changed = Event()
        changed.set()  # They may have done so since the first list.
        self._service.changes.subscribe(lambda _: changed.set())
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            if changed.is_set() or self._page.indexing:
                changed.clear()
                try:
                    page = await asyncio.to_thread(
                        operations.list_runs, self._service, self._wanted
                    )
                except RefusedError as refusal:  # The run that `--parent` names has gone.
                    return self._app.exit(exception=refusal)
                self._show(page)
            self._app.invalidate()  # The times age even if nothing changes.

    def _show(self, page: RunPage) -> None:
        """Keep the cursor on its run, or where it is if that run has gone."""
        chosen = self._current and self._current.run.key
        self._page, self._fields = page, [self._searched(view) for view in page.runs]
        self._match()
        keys = [view.run.key for view in self._matches]
        self._move_to(keys.index(chosen) if chosen in keys else self._cursor)

    @property
    def _current(self) -> RunView | None:
        return self._matches[self._cursor] if self._matches else None

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        def choose(event: KeyPressEvent, command: str) -> None:
            if self._current and (command == "show" or not self._only_choose):
                event.app.exit(result=Choice(command, self._current.run.key))

        for key, command in _COMMANDS.items():
            keys.add(key)(lambda event, command=command: choose(event, command))
        for key, step in _MOVES.items():
            keys.add(key)(lambda _, step=step: self._move_to(self._cursor + step))
        for key in ("escape", "c-c"):
            keys.add(key, eager=True)(lambda event: event.app.exit(result=None))
        return keys

    def _searched(self, view: RunView) -> list[str]:
        project = run_table.project(view) if self._projects else ""
        name = self._service.runs.short_name(view.run)
        return [summary.title(view), view.branch or "", view.run.shown_agent, project, name]

    def _filter(self) -> None:
        self._match()
        self._move_to(0)

    def _match(self) -> None:
        positions = matching.best_first(self._query.text, self._fields)
        self._matches = [self._page.runs[position] for position in positions]

    def _move_to(self, position: int) -> None:
        self._cursor = max(min(position, len(self._matches) - 1), 0)
        if self._current:
            self._app.create_background_task(self._read(self._current))

    async def _read(self, view: RunView) -> None:
        await asyncio.sleep(_SETTLE_SECONDS)
        if view is self._current and view != self._read_as.get(view.run.key):
            lines = await asyncio.to_thread(preview.last_entries, self._service, view)
            self._entries[view.run.key], self._read_as[view.run.key] = lines, view
            self._app.invalidate()

    def _draw(self) -> ANSI:
        height, width = self._app.output.get_size()
        room = max(height - _OTHER_LINES, 1)
        listed = max(min(room // 2, len(self._page.runs)), 1)
        lowest = min(self._cursor, max(len(self._matches) - listed, 0))
        self._top = min(max(self._top, self._cursor - listed + 1), lowest)
        rows = [
            self._row(view, number == self._cursor, width)
            for number, view in enumerate(self._matches[self._top : self._top + listed], self._top)
        ]
        count = f"{len(self._matches):,} of {len(self._page.runs):,}"
        if self._page.total > len(self._page.runs):
            count += f" (`-n 0` takes all {self._page.total:,})"
        # A run that starts to wait may be scrolled out of sight, or not match.
        rule = f"── {dotted(count, waiting_count(self._page))} "
        keys = "Enter choose" if self._only_choose else "Enter read · Ctrl+D diff · Ctrl+R resume"
        lines = [
            *_padded(rows or [output.text(("  No run matches.", "dim"))], listed),
            output.text((rule.ljust(width, "─"), "dim")),
            *_padded(self._preview(room - listed, width), room - listed),
            output.text((f"{keys} · Esc quit", "dim")),
        ]
        return ANSI(output.coloured(Text("\n").join(lines), stderr=True))

    def _row(self, view: RunView, is_current: bool, width: int) -> Text:
        """Fixed shares of the width, so that the columns hold still as the matches change."""
        is_open = view.activity is not None
        word, style = run_table.status(view) if is_open else run_table.resume(view)
        if view.activity and view.activity.state == "waiting":
            word = "waiting"  # The preview says for what.
        place = run_table.project(view) if self._projects else view.branch or ""
        cells = [
            (word, style, 13),
            (ago(view.updated_at), "dim", 10 if width >= 70 else 0),
            (view.run.shown_agent, "dim", 11 if width >= 100 else 0),
            (place, "dim", width // 6),
        ]
        cells = [cell for cell in cells if cell[2]]
        rest = width - 3 - sum(size + 2 for *_, size in cells)
        row = output.text(("▌ " if is_current else "  ", "cyan"))
        for words, style, size in [(run_table.title(view), "bold" * is_current, rest), *cells]:
            cell = output.text((one_line(words), style))
            cell.truncate(max(size, 1), overflow="ellipsis", pad=True)
            row.append_text(cell).append("  ")
        return row

    def _preview(self, height: int, width: int) -> list[Text]:
        if (view := self._current) is None:
            return []
        head = [*_wrapped(preview.outline(view), width), output.text()][:height]
        tail = _wrapped(self._entries.get(view.run.key, []), width)
        return head + tail[max(len(tail) - (height - len(head)), 0) :]


def _wrapped(lines: Iterable[preview.Line], width: int) -> list[Text]:
    return [row for line in lines for row in output.wrapped(output.text(*line), width)]


def _padded(lines: list[Text], height: int) -> list[Text]:
    return lines + [output.text()] * (height - len(lines))
