"""The thread that keeps the index and this process's view of it current, and waiting for that."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Condition, Event, Thread

from runside.catalog.custody import Custody
from runside.catalog.index import Index
from runside.catalog.mirror import Mirror
from runside.catalog.scanner import Plan, Scanner
from runside.model.errors import CancelledError, RefusedError
from runside.model.results import Progress
from runside.model.run import Problem

_log = logging.getLogger(__name__)

_AWAITED_SECONDS, _BUSY_SECONDS = 0.05, 0.3
"""How often it looks at the workers' progress: while a run or the list is awaited, and then."""
_HEAD_START_SECONDS = 1.0
_TROUBLED_SECONDS = 2.0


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
        self._wake, self._closed, self._stepped = Event(), Event(), Condition()
        self.mirror = Mirror(on_change)
        self.scanner = Scanner(make_plan, self.mirror, self._wake.set, watch)
        self._custody = Custody(cache, self._wake.set)
        self._on_progress, self._progress = on_progress, Progress(0, 0)
        self._mirrored: Index | None = None
        self._listed = self._read = 0
        """The tickets up to which the mirror has every unit: peeked at, and read."""
        self._was_listed = False
        self._awaited: list[int] = []
        self._fault: Problem | None = None

    def start(self) -> None:
        """Return once the first scan has set the workers going, unless that takes long.

        What the caller does next, such as importing, would otherwise hold that scan up.
        """
        with self._stepped:
            Thread(target=self._run, name="indexer", daemon=True).start()
            self._stepped.wait(_HEAD_START_SECONDS)

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        self.scanner.close()
        self._custody.release()

    @property
    def indexing(self) -> bool:
        return not (self._trouble() or self._has(self._read, self.scanner.goal))

    @property
    def owners_known(self) -> bool:
        """Whether every orchestrator's run that could own a conversation has been read."""
        records, units = self.mirror.records, self.scanner.orchestrator_units()
        return self._has_been_listed() and all(unit in records for unit in units)

    def problems(self) -> list[Problem]:
        return list(filter(None, (self._custody.problem, self._fault)))

    @contextmanager
    def index(self) -> Iterator[Index]:
        """Lend the index to a request. If it fails, the request is refused and it is mended."""
        index = None
        while index is None:
            self._wait(lambda: self._mirrored is not None, None)
            index = self._mirrored
        try:
            yield index
        except sqlite3.Error as error:
            self._custody.report(index, error)
            self._wake.set()
            message = f"The index failed ({error}) and is being made again. Try again."
            raise RefusedError("corrupt", message) from error

    def wait_loaded(self) -> None:
        """Wait for what the index already holds, if there is one to be had."""
        self._wait(lambda: self.mirror.is_loaded or bool(self._trouble()), None)

    def wait_listed(self, cancel: Event | None) -> None:
        """Wait until what has been found so far is listed. Later appends do not prolong it."""
        goal = self.scanner.goal
        self._wait(lambda: self._has(self._listed, goal), cancel)

    def wait_read(self, cancel: Event | None) -> None:
        goal = self.scanner.goal
        self._wait(lambda: self._has(self._read, goal), cancel)

    def scan(self, *, retry: bool = False) -> None:
        """Find all that is on disk now. With `retry`, what could not be read is tried again."""
        try:
            with self.index() as index:
                self.scanner.scan_all(index.queue, retry=retry)
        except RefusedError:
            self.scanner.replan()  # The thread scans once it has an index, or says why it has none.

    def read(self, key: str, cancel: Event | None) -> None:
        """Wait until a run is indexed as it is on disk, ahead of all else."""
        tree = self.mirror.tree()
        if key not in tree.runs:
            return
        unit = tree.record_of[key].unit

        def is_read() -> bool:
            if record := self.mirror.records.get(unit):
                return record.complete and record.ticket >= ticket
            return self._listed >= ticket

        with self.index() as index:
            self.scanner.scan_run(index.queue, tree.runs[key])
            ticket = index.queue.ticket(unit)
            if is_read():
                return
            index.queue.want(unit)
        self._awaited.append(unit)
        try:
            self._wait(lambda: is_read() or self._mirrored is not index, cancel)
        finally:
            self._awaited.remove(unit)
        if self._mirrored is not index:
            self.wait_read(cancel)

    def _has(self, mark: int, goal: int) -> bool:
        # The scanner's own goal is lower than one taken earlier if the index was rebuilt since.
        scanner = self.scanner
        return scanner.is_planned and mark >= max(min(goal, scanner.goal), scanner.plan_goal)

    def _has_been_listed(self) -> bool:
        # Asked by any thread, since a request's own scan can be what completes the list.
        if self._has(self._listed, 0):
            self._was_listed = True
        return self._was_listed

    def _trouble(self) -> Problem | None:
        return self._custody.problem if self._custody.gave_up else self._fault

    def _wait(self, condition: Callable[[], bool], cancel: Event | None) -> None:
        if condition():
            return
        self._wake.set()
        with self._stepped:
            while not condition():
                if self._closed.is_set() or (cancel and cancel.is_set()):
                    raise CancelledError
                if trouble := self._trouble():
                    raise RefusedError("io-failed", trouble.message)
                self._stepped.wait(0.1)

    def _run(self) -> None:
        while not self._closed.is_set():
            self._wake.clear()
            index, fault = None, None
            try:
                if index := self._custody.index():
                    self._step(index)
            except sqlite3.Error as error:
                _log.warning("The index failed: %s", error)
                self._mirrored = None
                self._custody.report(index, error)
                self.scanner.replan()
            except Exception as error:  # This thread must outlive whatever went wrong.
                _log.exception("Indexing failed")
                fault = Problem(str(self._custody.cache), f"Indexing failed: {error!r}")
            self._fault = fault
            self._tell_waiters()
            if self._trouble():
                self._closed.wait(_TROUBLED_SECONDS)
            else:
                self._wake.wait(self._rest())

    def _rest(self) -> float:
        if not self.indexing:
            return self.scanner.rest()
        return _AWAITED_SECONDS if self._awaited or not self._has_been_listed() else _BUSY_SECONDS

    def _step(self, index: Index) -> None:
        scanner = self.scanner
        self._has_been_listed()  # Before a new plan can hide it.
        if index is not self._mirrored:
            scanner.restart()
            self._follow(index)
            self._mirrored = index
        scanner.scan_due(index.queue)
        index.advance(scanner.goal)
        self._tell_waiters()
        self._follow(index)
        if not scanner.is_planned and self._listed >= scanner.plan_goal:
            scanner.scan_all(index.queue)  # Runs in new folders make repositories known.
        self._tell_progress()

    def _follow(self, index: Index) -> None:
        # The marks first: a waiter that sees them must find their records.
        marks = [min(shard.mark(name) for shard in index.shards) for name in ("listed", "read")]
        self.mirror.follow(index.shards)
        self._listed, self._read = marks

    def _tell_waiters(self) -> None:
        with self._stepped:
            self._stepped.notify_all()

    def _tell_progress(self) -> None:
        progress = Progress(self._progress.total, self._progress.total)
        if self._read < self.scanner.goal:
            records = self.mirror.records
            units = [unit for scan in self.scanner.scans.values() for unit in scan.units]
            done = sum(unit in records and records[unit].complete for unit in units)
            if done < len(units):
                progress = Progress(done, len(units))
        if progress != self._progress:
            self._progress = progress
            self._on_progress(progress)
