"""Asking the sources what their stores hold, and queueing what changed."""

import os
import time
from collections.abc import Callable, Collection, Iterable
from math import inf

from runside.catalog.queue import Queue
from runside.catalog.snapshot import Plan
from runside.catalog.watcher import Watcher
from runside.model.frozen import frozen
from runside.model.repository import Surroundings
from runside.model.run import Problem, Run, Store
from runside.sources import source
from runside.sources.base import Unit, file_unit
from runside.sources.log import LogSource
from runside.sources.reading import problem

# The pause before a scan is this many times as long as the last one took, so that idling and a
# stream of file events both stay cheap, however large the stores are.
_PERIODIC_PAUSE, _EVENT_PAUSE = 800, 5
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2.0, 120.0
_RETRY_SECONDS = 60.0


@frozen
class Scan:
    unit_ids: list[int]
    problems: list[Problem]
    seconds: float


class Scanner:
    """Keeps the time at which each store is next due. It belongs to the indexer's thread."""

    def __init__(self, on_file_event: Callable[[Store, str], None] | None) -> None:
        self.plan = Plan()
        self.scans: dict[Store, Scan] = {}
        self._watcher = Watcher(on_file_event) if on_file_event else None
        self._stores_due: dict[Store, float] = {}
        self._changed_paths: dict[str, Store] = {}
        self._absent: list[str] = []
        self._watched_plan: Plan | None = None
        self._periodic_due = inf
        self._absent_due = self._retry_due = 0.0

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()

    def adopt(self, plan: Plan) -> None:
        """Make due each store in which the new plan may find more than the old one."""
        if not plan.stores:  # No first scan will set the time of the next.
            self._schedule_periodic_scan()
        moved = plan.surroundings != self.plan.surroundings
        self.plan, self._absent = plan, list(plan.absent)
        self.scans = {store: self.scans[store] for store in plan.stores if store in self.scans}
        self._stores_due = {s: due for s, due in self._stores_due.items() if s in plan.stores}
        self.hurry(
            store
            for store in plan.stores
            if store not in self.scans or (moved and source(store.source).uses_surroundings)
        )

    def hurry(self, stores: Iterable[Store], *, retry: bool = False) -> None:
        """Make stores due now. With `retry`, what could not be read in them is tried again."""
        self._stores_due |= dict.fromkeys(stores, 0.0)
        if retry:
            self._retry_due = 0.0

    def hurry_run(self, queue: Queue, run: Run) -> None:
        if _scan_logs(queue, [run.path]):
            self.hurry(store for store in self.plan.stores if store == run.store)

    def note_file_event(self, store: Store, path: str) -> None:
        self._changed_paths[path] = store
        if path in self._absent:
            self._absent_due = 0.0

    def seconds_until_due(self) -> float:
        due = min(self._periodic_due, self._absent_due, *self._stores_due.values())
        return due - time.monotonic()

    def scan_due(self, queue: Queue, failed_units: Collection[int]) -> bool:
        """Scan what is due, and say whether that was the periodic scan of everything."""
        now = time.monotonic()
        is_periodic = self._has_a_folder_appeared(now) or now >= self._periodic_due
        if is_periodic:
            self.hurry(self.plan.stores)
        self._take_file_events(queue, now)
        due = [store for store in self.plan.stores if self._stores_due.get(store, inf) <= now]
        is_whole = is_periodic or (bool(due) and len(due) == len(self.plan.stores))
        retried = failed_units if is_whole and now >= self._retry_due else ()
        for store in due:
            self.scans[store] = _scan_store(queue, store, self.plan.surroundings, retried)
            del self._stores_due[store]
        if retried:
            self._retry_due = now + _RETRY_SECONDS
        if is_whole:
            queue.drop_vanished_stores()
        # Other whole scans must not put it off, since only it has the settings read again and new
        # stores looked for. With one busy store, every scan is a whole one.
        if is_periodic or (is_whole and self._periodic_due == inf):
            self._schedule_periodic_scan()
        if is_whole or self.plan is not self._watched_plan:
            self._watch()
        return is_periodic

    def _take_file_events(self, queue: Queue, now: float) -> None:
        changed, self._changed_paths = self._changed_paths, {}
        for store in map(changed.__getitem__, _scan_logs(queue, changed)):
            if last := self.scans.get(store):
                self._stores_due.setdefault(store, now + last.seconds * _EVENT_PAUSE)

    def _has_a_folder_appeared(self, now: float) -> bool:
        if now < self._absent_due:
            return False
        self._absent_due = now + _SHORTEST_PAUSE_SECONDS
        before, self._absent = self._absent, [p for p in self._absent if not os.path.exists(p)]
        return self._absent != before

    def _schedule_periodic_scan(self) -> None:
        pause = sum(scan.seconds for scan in self.scans.values()) * _PERIODIC_PAUSE
        pause = min(max(pause, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        self._periodic_due = time.monotonic() + pause

    def _watch(self) -> None:
        self._watched_plan = self.plan
        if self._watcher and self._watcher.watch(self.plan.stores):
            # Watches take a moment to begin, and a change in that moment has no event.
            soon = time.monotonic() + _SHORTEST_PAUSE_SECONDS
            self._periodic_due = min(self._periodic_due, soon)


def _scan_store(
    queue: Queue, store: Store, surroundings: Surroundings, retried: Collection[int]
) -> Scan:
    reader, started = source(store.source), time.thread_time()
    try:
        found = list(reader.discover(store, surroundings))
    except Exception as error:  # One broken store must not hide the others.
        return Scan([], [problem(store.path, error)], time.thread_time() - started)
    unit_ids = queue.update(store, (item for item in found if isinstance(item, Unit)), retried)
    problems = [item for item in found if isinstance(item, Problem)]
    return Scan(unit_ids, problems, time.thread_time() - started)


def _scan_logs(queue: Queue, paths: Iterable[str]) -> list[str]:
    """Look again at the files that are known logs. Return the others, which need a scan."""
    changed, others = {}, []
    for path in paths:
        units = queue.units_at(path)
        are_logs = all(isinstance(source(u.store.source), LogSource) for u in units.values())
        if not (units and are_logs and os.path.isfile(path)):
            others.append(path)
            continue
        for unit_id, unit in units.items():
            current = file_unit(unit.store, unit.name, path, unit.hints)
            if current.stamp != unit.stamp:
                changed[unit_id] = current
    queue.replace(changed)
    return others
