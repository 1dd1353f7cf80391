"""Keeping an index open, whatever happens to its files."""

import os
import pickle
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from runside.catalog.database import is_damage
from runside.catalog.index import Index, discard, discard_abandoned, index_folder
from runside.model.errors import RefusedError
from runside.model.run import Problem

INDEX_ERRORS = (sqlite3.Error, pickle.UnpicklingError)

_REBUILDS_IN_A_ROW = 3
_RETRY_SECONDS = 30.0


class Custody:
    """A damaged index is rebuilt. One that cannot be written moves to a temporary folder."""

    def __init__(self, cache: Path, on_worker_exit: Callable[[], None]) -> None:
        self.failure: str | None = None
        """Set while there is no index at all."""
        self._cache, self._on_worker_exit = cache, on_worker_exit
        self._makeshift: Path | None = None
        self._why_makeshift = ""
        self._index: Index | None = None
        self._rebuilds, self._failed_at = 0, 0.0
        self._lock = Lock()

    def index(self) -> Index | None:
        """Return the open index. Whatever this raises goes to `report`."""
        with self._lock:
            if self.failure and time.monotonic() - self._failed_at < _RETRY_SECONDS:
                return None
            if self._index and self._index.replaced():
                self._drop()
            if self._index is None:
                self._index = Index(self._makeshift or self._cache, self._on_worker_exit)
                self.failure = None
                discard_abandoned(self._cache)
                if self._index.bloated():
                    raise sqlite3.DatabaseError("most of its words are of deleted entries")
            return self._index

    def report(self, index: Index | None, error: Exception) -> None:
        with self._lock:
            if index is not None and index is not self._index:
                return
            replaced = self._index is not None and self._index.replaced()
            self._drop()
            if time.monotonic() - self._failed_at > _RETRY_SECONDS:
                self._rebuilds = 0
            self._rebuilds, self._failed_at = self._rebuilds + 1, time.monotonic()
            try:
                if not replaced:
                    self._mend(error)
            except OSError as further:
                self.failure = str(further)

    def problems(self) -> list[Problem]:
        if self.failure:
            return [Problem(str(self._cache), str(self.refusal()))]
        if self._makeshift:
            trouble = f"The index cannot be kept here ({self._why_makeshift})"
            return [Problem(str(self._cache), f"{trouble}, so each start reads everything again.")]
        return []

    def refusal(self) -> RefusedError:
        way_out = f"Make room in {self._cache}, or make it writable."
        return RefusedError("io-failed", f"The index cannot be written ({self.failure}). {way_out}")

    def clean_up(self) -> None:
        if self._makeshift:
            shutil.rmtree(self._makeshift, ignore_errors=True)

    def _mend(self, error: Exception) -> None:
        if self._rebuilds > _REBUILDS_IN_A_ROW:
            self.failure = str(error)
        elif is_damage(error) and os.access(self._makeshift or self._cache, os.W_OK):
            discard(index_folder(self._makeshift or self._cache))
        elif self._makeshift is None:
            self._makeshift = Path(tempfile.mkdtemp(prefix="runside-"))
            self._why_makeshift = str(error)
        else:
            self.failure = str(error)

    def _drop(self) -> None:
        if self._index:
            self._index.close()
        self._index = None
