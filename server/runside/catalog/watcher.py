"""File events. They are only hints: the periodic scan finds whatever they miss."""

import logging
import os
from collections.abc import Callable, Iterable
from threading import Event, Thread
from typing import NamedTuple

from runside.model.run import Store
from runside.sources import source

_log = logging.getLogger(__name__)

_STEP_MS = 50


class _Watch(NamedTuple):
    store: Store
    path: str
    real_path: str
    is_folder: bool
    inode: int
    """A folder that is deleted and made again goes silent, so it has to be watched anew."""


class Watcher:
    def __init__(self, on_change: Callable[[Store, str], None]) -> None:
        self._on_change = on_change
        self._watches: set[_Watch] = set()
        self._stop = Event()
        self._has_failed = False

    def watch(self, stores: Iterable[Store]) -> bool:
        """Watch just these stores, and say whether new watches are about to begin."""
        wanted = [
            _watch(store, path) for store in stores for path in source(store.source).watched(store)
        ]
        watches = set(filter(None, wanted))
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
                # Reading a database touches its -shm file, which would set off another read.
                for path in {path for _, path in changes if not path.endswith("-shm")}:
                    for watch in watches:
                        if path.startswith(watch.real_path):
                            self._on_change(watch.store, watch.path + path[len(watch.real_path) :])
        except (OSError, RuntimeError, ValueError) as error:
            if not self._has_failed:
                _log.warning("File events failed, so changes show with the next scan: %s", error)
            self._watches, self._has_failed = set(), True  # That scan starts them again.


def _watch(store: Store, path: str) -> _Watch | None:
    try:
        return _Watch(
            store, path, os.path.realpath(path), os.path.isdir(path), os.stat(path).st_ino
        )
    except OSError:
        return None
