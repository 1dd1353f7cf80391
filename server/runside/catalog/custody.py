"""Keeping an index open, whatever happens to its files."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from runside.catalog.database import is_damage
from runside.catalog.index import Index, discard, discard_abandoned
from runside.model.run import Problem

_FAILURES_IN_A_ROW = 4
_RETRY_SECONDS = 30.0


class Custody:
    """A damaged index is rebuilt, and one that cannot be written moves to a temporary folder."""

    def __init__(self, cache: Path, on_worker_exit: Callable[[], None]) -> None:
        self.cache = cache
        self.problem: Problem | None = None
        self.gave_up = False
        """There is no index at all, until the next try."""
        self._folder, self._on_worker_exit = cache, on_worker_exit
        self._index: Index | None = None
        self._failures, self._failed_at = 0, 0.0
        self._lock = Lock()

    def index(self) -> Index | None:
        """Return the open index. An sqlite3.Error that this raises goes to `report`."""
        with self._lock:
            if self.gave_up:
                if time.monotonic() - self._failed_at < _RETRY_SECONDS:
                    return None
                self.release()
                self._folder, self.problem, self.gave_up = self.cache, None, False
            if self._index and self._index.replaced():
                self._close()
            if self._index is None:
                self._index = Index(self._folder, self._on_worker_exit)
                discard_abandoned(self.cache)
            return self._index

    def report(self, index: Index | None, error: sqlite3.Error) -> None:
        with self._lock:
            if index is not self._index or (index and index.replaced()):
                return  # Another thread or window has seen to it.
            self._close()
            is_repeat = time.monotonic() - self._failed_at < _RETRY_SECONDS
            self._failures, self._failed_at = self._failures * is_repeat + 1, time.monotonic()
            hopeless = self._failures >= _FAILURES_IN_A_ROW
            if hopeless or not (self._rebuild(error) or self._move(error)):
                way_out = f"Make room in {self.cache}, or make it writable."
                self._say(f"The index cannot be written ({error}). {way_out}")
                self.gave_up = True

    def release(self) -> None:
        """Stop this process's workers, and delete an index that was only its own."""
        if index := self._index:
            index.stop_workers()
        if self._folder != self.cache:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _rebuild(self, error: sqlite3.Error) -> bool:
        return is_damage(error) and discard(self._folder)

    def _move(self, error: sqlite3.Error) -> bool:
        if self._folder != self.cache:
            return False
        try:
            self._folder = Path(tempfile.mkdtemp(prefix="runside-"))
        except OSError:
            return False
        self._say(f"The index cannot be kept here ({error}), so each start reads everything again.")
        return True

    def _say(self, message: str) -> None:
        self.problem = Problem(str(self.cache), message)

    def _close(self) -> None:
        if self._index:
            self._index.close()
        self._index = None
