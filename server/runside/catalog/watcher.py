"""File events. They are only hints: the periodic scan finds whatever they miss."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from math import inf
from threading import Event, Thread
from typing import NamedTuple

from runside.model.run import Store
from runside.sources import source
from runside.system.paths import real

_log = logging.getLogger(__name__)

_STEP_MS = 30
"""watchfiles looks for events this often, and reports them after one or two such steps."""
_BURST_BATCHES, _BATCH_SECONDS = 8, 0.5


class _Watch(NamedTuple):
    store: Store
    path: str
    real_path: str
    is_folder: bool
    inode: int
    """A folder that is deleted and made again goes silent, so it has to be watched anew."""


class Throttle:
    """Lets a burst of batches through at once, and slows a steady stream to two a second.

    Most of what a batch of appends costs is the same for one as for ten: a commit, a new tree and
    a notification. A request for one run does not wait for this, since it looks at the file.
    """

    def __init__(self) -> None:
        self._paid_until = -inf

    def pause_after_batch(self, now: float) -> float:
        credit = _BURST_BATCHES * _BATCH_SECONDS
        self._paid_until = max(self._paid_until, now - credit) + _BATCH_SECONDS
        return max(self._paid_until - now, 0)


class Watcher:
    def __init__(self, on_change: Callable[[Store, str], None]) -> None:
        self._on_change = on_change
        self._watches: set[_Watch] = set()
        self._stop = Event()
        self._has_failed = False

    def watch(self, stores: Iterable[Store]) -> bool:
        """Watch just these stores, and say whether new watches are about to begin."""
        watches = {watch for store in stores for watch in _watches_of(store)}
        if watches == self._watches:
            return False
        self.stop()
        self._watches, self._stop = watches, Event()
        for recursive in (True, False):
            if alike := [watch for watch in watches if watch.is_folder == recursive]:
                Thread(target=self._run, args=(alike, recursive, self._stop), daemon=True).start()
        return not self._has_failed

    def stop(self) -> None:
        self._stop.set()

    def _run(self, watches: list[_Watch], recursive: bool, stop: Event) -> None:
        import watchfiles

        folders = {w.real_path if recursive else os.path.dirname(w.real_path) for w in watches}
        throttle = Throttle()
        try:
            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=_STEP_MS,
                step=_STEP_MS,
                stop_event=stop,
                recursive=recursive,
                raise_interrupt=False,
                ignore_permission_denied=True,
            ):
                if self._report({path for _, path in changes}, watches):
                    stop.wait(throttle.pause_after_batch(time.monotonic()))
        except (OSError, RuntimeError, ValueError) as error:
            if not self._has_failed:
                _log.warning("File events failed, so changes show with the next scan: %s", error)
            self._watches, self._has_failed = set(), True  # That scan starts them again.

    def _report(self, real_paths: set[str], watches: list[_Watch]) -> bool:
        """Pass on the changes that may matter to a store, and say whether there were any."""
        changes = [
            (watch.store, watch.path + path[len(watch.real_path) :])
            for path in real_paths
            for watch in watches
            if path.startswith(watch.real_path) and _may_matter(watch.store, path)
        ]
        for store, path in changes:
            self._on_change(store, path)
        return bool(changes)


def _may_matter(store: Store, path: str) -> bool:
    # Reading a database touches its -shm file, which would set off another read.
    is_output = os.path.basename(os.path.dirname(path)) in source(store.source).output_folders
    return not (is_output or path.endswith("-shm"))


def _watches_of(store: Store) -> list[_Watch]:
    """A store that has yet to get its first run is watched for the folder that will hold it."""
    paths = source(store.source).watched(store)
    if there := [watch for path in paths if (watch := _watch(store, path))]:
        return there
    awaited = (path for path in paths if os.path.isdir(os.path.dirname(real(path))))
    return [_Watch(store, path, real(path), is_folder=False, inode=0) for path in awaited]


def _watch(store: Store, path: str) -> _Watch | None:
    try:
        return _Watch(store, path, real(path), os.path.isdir(path), os.stat(path).st_ino)
    except OSError:
        return None
