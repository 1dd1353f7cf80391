"""Asking the sources what their stores hold, and queueing what changed."""

import os
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from threading import RLock

from runside.catalog.mirror import Mirror
from runside.catalog.queue import Queue
from runside.catalog.watcher import Watcher
from runside.model.repository import Surroundings
from runside.model.run import Problem, Run, Store
from runside.sources import source
from runside.sources.base import Unit, file_unit
from runside.sources.log import LogSource
from runside.sources.reading import problem

# Between scans it rests this many times as long as one took, so that idling stays cheap.
_PERIODIC_REST, _EVENT_REST = 800, 5
_SHORTEST_REST, _LONGEST_REST = 2.0, 120.0
_RETRY_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Plan:
    """What one process looks at. Windows that share the index may have different plans."""

    stores: tuple[Store, ...] = ()
    surroundings: Surroundings = field(default_factory=Surroundings)
    absent: tuple[str, ...] = ()
    """Folders that cannot be watched, because they are not there yet."""


@dataclass(frozen=True, slots=True)
class Scan:
    units: list[int]
    problems: list[Problem]
    seconds: float


class Scanner:
    """Any thread may scan; they take turns."""

    def __init__(
        self, make_plan: Callable[[], Plan], mirror: Mirror, wake: Callable[[], None], watch: bool
    ) -> None:
        self.scans: dict[Store, Scan] = {}
        self.goal = 0
        """The last ticket after the last scan."""
        self.plan_goal = 0
        """The last ticket after the first scan by the present plan."""
        self._make_plan, self._mirror, self._wake = make_plan, mirror, wake
        self._watcher = Watcher(self._note_event) if watch else None
        self._turn = RLock()
        self._plan = Plan()
        self._wishes, self._wishes_met = 1, 0
        self._planned_folders: frozenset[str] = frozenset()
        self._all_due = self._retry_due = 0.0
        self._stores_due: dict[Store, float] = {}
        self._events: dict[str, Store] = {}

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()

    @property
    def is_planned(self) -> bool:
        """Whether the plan takes in every wish, and every folder that a run names."""
        return self._wishes_met == self._wishes and self._planned_folders is self._mirror.folders

    def replan(self) -> None:
        self._wishes += 1
        self._wake()

    def restart(self) -> None:
        """Begin again with another queue."""
        with self._turn:
            self.goal = self.plan_goal = 0
            self.replan()

    def orchestrator_units(self) -> list[int]:
        scans = [scan for store, scan in self.scans.items() if source(store.source).orchestrates]
        return [unit for scan in scans for unit in scan.units]

    def rest(self) -> float:
        """Return the seconds until `scan_due` may have something to do."""
        due = min([self._all_due, *self._stores_due.values()])
        return min(due - time.monotonic(), _SHORTEST_REST)

    def scan_due(self, queue: Queue) -> None:
        now = time.monotonic()
        appeared = any(map(os.path.exists, self._plan.absent))
        if appeared or self._wishes_met != self._wishes or now >= self._all_due:
            self.scan_all(queue)
        while self._events:
            path, store = self._events.popitem()
            if not _scan_log(queue, path) and (last := self.scans.get(store)):
                self._stores_due.setdefault(store, now + last.seconds * _EVENT_REST)
        due = {store for store, moment in self._stores_due.items() if moment <= now}
        for store in due:
            del self._stores_due[store]
        self._scan_stores(queue, due)

    def scan_all(self, queue: Queue, *, retry: bool = False) -> None:
        with self._turn:
            wishes, folders, before = self._wishes, self._mirror.folders, self._plan
            self._plan = plan = self._make_plan()
            self.scans = {store: self.scans[store] for store in plan.stores if store in self.scans}
            self._mirror.show(plan.stores)
            queue.drop_vanished_stores()
            self._scan_stores(queue, plan.stores, self._failed_units(retry))
            if plan != before or wishes != self._wishes_met:
                self.plan_goal = self.goal
            self._wishes_met, self._planned_folders = wishes, folders
            rest = sum(scan.seconds for scan in self.scans.values()) * _PERIODIC_REST
            if self._watcher and self._watcher.watch(plan.stores):
                rest = 0  # Something may change before the new watches are in place.
            self._all_due = time.monotonic() + min(max(rest, _SHORTEST_REST), _LONGEST_REST)

    def scan_run(self, queue: Queue, run: Run) -> None:
        self._scan_stores(queue, [] if _scan_log(queue, run.path) else [run.store])

    def _scan_stores(
        self, queue: Queue, stores: Collection[Store], again: Collection[int] = ()
    ) -> None:
        with self._turn:
            for store in filter(self._plan.stores.__contains__, stores):
                scan = _scan_store(queue, store, self._plan.surroundings, again)
                self.scans = self.scans | {store: scan}
            self.goal = queue.last_ticket()

    def _failed_units(self, now: bool) -> set[int]:
        if not now and time.monotonic() < self._retry_due:
            return set()
        self._retry_due = time.monotonic() + _RETRY_SECONDS
        return {record.unit for record in self._mirror.tree().records if record.failed}

    def _note_event(self, store: Store, path: str) -> None:
        self._events[path] = store
        self._wake()


def _scan_store(
    queue: Queue, store: Store, surroundings: Surroundings, again: Collection[int]
) -> Scan:
    reader, started = source(store.source), time.thread_time()
    try:
        found = list(reader.discover(store, surroundings))
    except Exception as error:  # One broken store must not hide the others.
        return Scan([], [problem(store.path, error)], time.thread_time() - started)
    units = queue.update(store, (item for item in found if isinstance(item, Unit)), again)
    problems = [item for item in found if isinstance(item, Problem)]
    return Scan(units, problems, time.thread_time() - started)


def _scan_log(queue: Queue, path: str) -> bool:
    """Look again at one file, if it is a log that is known. False means that a scan is needed."""
    units = queue.units_at(path)
    if not units or not os.path.isfile(path):
        return False
    for unit_id, unit in units.items():
        if not isinstance(source(unit.store.source), LogSource):
            return False
        current = file_unit(unit.store, unit.name, path, unit.hints)
        if current.stamp != unit.stamp:
            queue.replace(unit_id, current)
    return True
