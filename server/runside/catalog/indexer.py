"""The background thread that keeps the index, and this process's view of it, up to date."""

import logging
import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Condition, Event, RLock, Thread

from runside.catalog.custody import INDEX_ERRORS, Custody
from runside.catalog.index import Index
from runside.catalog.mirror import Mirror
from runside.catalog.scanner import Plan, Scan, scan_log, scan_store
from runside.catalog.watcher import Watcher
from runside.model.errors import CancelledError, RefusedError
from runside.model.results import Progress
from runside.model.run import Store
from runside.sources import source

_log = logging.getLogger(__name__)

_BUSY_SECONDS = 0.05
_SCAN_SECONDS = (2.0, 120.0)
_SCAN_REST = 700
"""Between periodic scans it rests this many times as long as one took."""
_EVENT_REST = 5
_RETRY_SECONDS = 60.0


class Indexer:
    def __init__(
        self,
        cache: Path,
        make_plan: Callable[[], Plan],
        on_change: Callable[[set[str]], None],
        on_progress: Callable[[Progress], None],
        *,
        watch: bool,
    ) -> None:
        self.mirror = Mirror()
        self.scans: dict[Store, Scan] = {}
        self._make_plan, self._on_change, self._on_progress = make_plan, on_change, on_progress
        self._wake, self._closed, self._loaded = Event(), Event(), Event()
        self._stepped = Condition()
        self._scanning = RLock()
        self.custody = Custody(cache, self._wake.set)
        self._watcher = Watcher(self._note_event) if watch else None
        self._index: Index | None = None
        self._plan = Plan()
        self._planned_for: frozenset[str] | None = None
        self._scan_due = self._retry_due = 0.0
        self._events: dict[str, Store] = {}
        self._stores_due: dict[Store, float] = {}
        self._goal = self._listed = self._read = 0
        self._settled = False
        self._progress = Progress(0, 0)

    def start(self) -> None:
        Thread(target=self._run, name="indexer", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        if self._watcher:
            self._watcher.stop()
        if self._index:
            self._index.stop_workers()
        self.custody.clean_up()

    @property
    def indexing(self) -> bool:
        return not self.custody.failure and not (self._is_listed() and self._read >= self._goal)

    @property
    def owners_known(self) -> bool:
        """Whether every orchestrator's run that could own a conversation has been read."""
        records = self.mirror.records
        return self._settled and all(unit in records for unit in self._orchestrator_units())

    @contextmanager
    def index(self) -> Iterator[Index]:
        """Lend the index to a request. If it fails, the request is refused and it is mended."""
        self.wait_loaded()
        index = self._index
        if index is None:
            raise self.custody.refusal()
        try:
            yield index
        except INDEX_ERRORS as error:
            self.custody.report(index, error)
            self._wake.set()
            message = f"The index failed ({error}) and is being made again. Try again."
            raise RefusedError("corrupt", message) from error

    def replan(self) -> None:
        """Look again at where to look, after the workspace or the settings changed."""
        self._planned_for = None
        self._wake.set()

    def wait_loaded(self) -> None:
        """Wait for what the index already holds."""
        self._loaded.wait()

    def wait_listed(self, cancel: Event | None) -> None:
        self._wait(self._is_listed, cancel)

    def list_afresh(self, cancel: Event | None) -> None:
        """Wait until everything that is on disk now is listed, with every orchestrator read."""
        try:
            with self.index() as index:
                self._scan_all(index)
        except RefusedError:
            self.replan()  # The thread scans once it has an index again, or says why it has none.
        self.wait_listed(cancel)

    def sync(self, cancel: Event | None) -> None:
        self._retry_due = 0.0
        self.list_afresh(cancel)
        self.wait_read(cancel)

    def wait_read(self, cancel: Event | None) -> None:
        """Wait until what has been found so far is searchable. Later appends do not prolong it."""
        self.wait_listed(cancel)
        goal = self._goal
        self._wait(lambda: self._is_listed() and self._read >= min(goal, self._goal), cancel)

    def read(self, key: str, cancel: Event | None) -> None:
        """Wait until a run is indexed as it is on disk, ahead of all else."""
        tree = self.mirror.tree()
        if key not in tree.runs:
            return
        run, unit = tree.runs[key], tree.record_of[key].unit
        with self.index() as index:
            if not scan_log(index.queue, run.path):
                self._scan_stores(index, [run.store])
            ticket = index.queue.ticket(unit)

            def is_read() -> bool:
                record = self.mirror.records.get(unit)
                return (
                    record.complete and record.ticket >= ticket if record else self._read >= ticket
                )

            if not is_read():
                index.queue.want(unit)
        self._wait(lambda: is_read() or self._index is not index, cancel)

    def _wait(self, condition: Callable[[], bool], cancel: Event | None) -> None:
        with self._stepped:
            if not condition():
                self._wake.set()
            while not condition():
                if self._closed.is_set() or (cancel and cancel.is_set()):
                    raise CancelledError
                if self.custody.failure:
                    raise self.custody.refusal()
                self._stepped.wait(0.1)

    def _is_listed(self) -> bool:
        return self._planned_for is self.mirror.folders and self._listed >= self._goal

    def _orchestrator_units(self) -> list[int]:
        scans = [scan for store, scan in self.scans.items() if source(store.source).orchestrates]
        return [unit for scan in scans for unit in scan.units]

    def _run(self) -> None:
        while not self._closed.is_set():
            self._wake.clear()
            try:
                self._step()
            except Exception as error:  # This thread must outlive whatever went wrong.
                foreseen = isinstance(error, (OSError, *INDEX_ERRORS))
                _log.warning("The index failed: %s", error, exc_info=not foreseen)
                self.custody.report(self._index, error)
                self._index = None
            if self._index or self.custody.failure:
                self._loaded.set()
            with self._stepped:
                self._stepped.notify_all()
            self._wake.wait(self._rest())

    def _rest(self) -> float:
        if self.custody.failure:
            return _SCAN_SECONDS[0]
        if self.indexing:
            return _BUSY_SECONDS
        due = min([self._scan_due, *self._stores_due.values()])
        return min(due - time.monotonic(), _SCAN_SECONDS[0])

    def _step(self) -> None:
        if not (index := self.custody.index()):
            self._index = None
            return
        if index is not self._index:
            with self._scanning:
                self._planned_for, self._goal, self._listed, self._read = None, 0, 0, 0
                self._follow(index)
                self._index = index
        appeared = any(map(os.path.exists, self._plan.absent))
        if appeared or self._planned_for is None or time.monotonic() >= self._scan_due:
            self._scan_all(index)
        self._loaded.set()
        self._scan_events(index)
        index.advance(self._goal)
        self._follow(index)
        if self._listed >= self._goal and self._planned_for is not self.mirror.folders:
            # Runs in new folders make repositories known, and those can hold stores.
            self._scan_all(index, only_if_replanned=True)
        self._settled |= self._is_listed()
        self._tell_progress()

    def _follow(self, index: Index) -> None:
        # The marks first: a waiter that sees them must find their records.
        marks = [min(shard.mark(name) for shard in index.shards) for name in ("listed", "read")]
        changed = self.mirror.follow(index.shards)
        self._listed, self._read = marks
        if changed:
            self._on_change(changed)

    def _scan_all(self, index: Index, *, only_if_replanned: bool = False) -> None:
        with self._scanning:
            folders = self.mirror.folders
            if self._adopt(self._make_plan()) or not only_if_replanned:
                self._loaded.set()
                self._scan_stores(index, self._plan.stores, self._due_retries())
                index.queue.drop_vanished_stores()
                rest = sum(scan.seconds for scan in self.scans.values()) * _SCAN_REST
                if self._watcher and self._watcher.watch(self._plan.stores):
                    rest = 0  # Something may change before the new watches are in place.
                shortest, longest = _SCAN_SECONDS
                self._scan_due = time.monotonic() + min(max(rest, shortest), longest)
            self._planned_for = folders

    def _adopt(self, plan: Plan) -> bool:
        with self._scanning:
            before, self._plan = self._plan, plan
            self.scans = {store: self.scans[store] for store in plan.stores if store in self.scans}
            if changed := self.mirror.show(plan.stores):
                self._on_change(changed)
            return plan != before

    def _due_retries(self) -> set[int]:
        if time.monotonic() < self._retry_due:
            return set()
        self._retry_due = time.monotonic() + _RETRY_SECONDS
        return {record.unit for record in self.mirror.tree().records if record.failed}

    def _scan_stores(
        self, index: Index, stores: Collection[Store], again: Collection[int] = ()
    ) -> None:
        with self._scanning:
            for store in stores:
                scan = scan_store(index.queue, store, self._plan.surroundings, again)
                self.scans = self.scans | {store: scan}
            self._goal = index.queue.last_ticket()

    def _note_event(self, store: Store, path: str) -> None:
        self._events[path] = store
        self._wake.set()

    def _scan_events(self, index: Index) -> None:
        now = time.monotonic()
        while self._events:
            path, store = self._events.popitem()
            if store in self.scans and not scan_log(index.queue, path):
                self._stores_due.setdefault(store, now + self.scans[store].seconds * _EVENT_REST)
        due = [store for store, moment in self._stores_due.items() if moment <= now]
        for store in due:
            del self._stores_due[store]
        self._scan_stores(index, due)

    def _tell_progress(self) -> None:
        progress = Progress(self._progress.total, self._progress.total)
        if self._read < self._goal:
            records, units = self.mirror.records, [u for s in self.scans.values() for u in s.units]
            done = sum(unit in records and records[unit].complete for unit in units)
            if done < len(units):
                progress = Progress(done, len(units))
        if progress != self._progress:
            self._progress = progress
            self._on_progress(progress)
