"""`runside list --watch`."""

import sys
import time
from collections.abc import Iterator
from threading import Event
from typing import TYPE_CHECKING

from runside.api import operations
from runside.api.types.runs import ListParams
from runside.cli import output
from runside.cli.run_table import run_lines
from runside.model.results import RunPage
from runside.render.words import counted, dotted

if TYPE_CHECKING:
    from runside.service import Service

_TICK_SECONDS = 1.0
_PAUSE_SECONDS = 0.2
"""Between two lists, so that runs which never stop growing do not keep a core busy."""


def watch(service: "Service", wanted: ListParams, *, as_json: bool) -> None:
    """Show the list until interrupted. A pipe gets it again whenever it differs."""
    projects, last = wanted.scope == "all", None
    if sys.stdout.isatty() and not as_json:
        with output.full_screen() as draw:
            for page in _pages(service, wanted):
                lines = run_lines(service, page.runs, projects=projects)
                draw([output.text((_heading(page), "dim")), output.text(), *lines])
    for page in _pages(service, wanted):
        if page == last:
            continue
        if as_json:
            output.print_json(operations.list_runs.result.json(page), indent=False)
        else:
            output.print_lines([*run_lines(service, page.runs, projects=projects), output.text()])
        last = page


def _pages(service: "Service", wanted: ListParams) -> Iterator[RunPage]:
    """Yield the list when it may have changed, and the same one each second, as its times age."""
    changed = Event()
    service.changes.subscribe(lambda _: changed.set())
    while True:
        changed.clear()
        yield (page := operations.list_runs(service, wanted))
        time.sleep(_PAUSE_SECONDS)
        while not changed.wait(_TICK_SECONDS) and not page.indexing:
            yield page


def waiting_count(page: RunPage) -> str | None:
    counts = {group.id: group.count for group in page.groups or ()}
    return f"{counts['waiting']:,} waiting" if "waiting" in counts else None


def _heading(page: RunPage) -> str:
    return dotted(
        counted(page.total, "run"),
        waiting_count(page),
        "indexing…" if page.indexing else None,
        "Ctrl+C quits",
    )
