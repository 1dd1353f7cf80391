"""One open index, and the workers that this process runs on it."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from runside import __version__
from runside.catalog import worker
from runside.catalog.database import SHARDS, identify, lock
from runside.catalog.queue import Queue
from runside.catalog.shard import Shard
from runside.system.host import private_folder

VERSION = 1
"""Raise it when a table, a pickled class or what a source reads changes between releases."""

_INLINE_BYTES = 2 << 20
_INLINE_UNITS = 100
_DEATHS_TOLERATED = 20
_DEAD_ENTRIES_TOLERATED = 100_000
_ABANDONED_SECONDS = 7 * 86_400


class Index:
    def __init__(self, cache: Path, on_worker_exit: Callable[[], None]) -> None:
        self.folder = private_folder(index_folder(cache))
        self.queue = Queue(self.folder)
        self.shards = [Shard(self.folder, number) for number in range(SHARDS)]
        self._identity = identify(self.folder)
        self._on_worker_exit = on_worker_exit
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._deaths = 0
        if max(shard.mark("read") for shard in self.shards) > self.queue.last_ticket():
            raise sqlite3.DatabaseError("the shards belong to another queue")

    def shard_of(self, unit_id: int) -> Shard:
        return self.shards[unit_id % SHARDS]

    def replaced(self) -> bool:
        """Say whether someone has deleted or rebuilt the index since it was opened."""
        return identify(self.folder) != self._identity

    def bloated(self) -> bool:
        """Say whether most words are those of deleted entries, which only a rebuild removes."""
        dead = sum(shard.mark("deleted") for shard in self.shards)
        return dead > _DEAD_ENTRIES_TOLERATED and dead > sum(s.size() for s in self.shards)

    def advance(self, goal: int) -> None:
        """See that someone is working each shard towards a ticket."""
        for shard in self.shards:
            if self._has_worker(shard.number) or (reached := shard.mark("read")) >= goal:
                continue
            with lock(self.folder, f"shard-{shard.number}") as free:
                jobs = self.queue.jobs(shard.number, reached) if free else None
            if jobs is None:
                continue
            # Starting a process takes longer than reading an append.
            if len(jobs) <= _INLINE_UNITS and sum(job.effort for job in jobs) <= _INLINE_BYTES:
                worker.work(self.folder, shard.number, self.queue, peek=False)
            else:
                self._start_worker(shard.number)

    def stop_workers(self) -> None:
        for process in list(self._workers.values()):
            process.kill()

    def close(self) -> None:
        self.stop_workers()
        self.queue.close()
        for shard in self.shards:
            shard.close()

    def _start_worker(self, number: int) -> None:
        # -P, or a repository's own `runside` folder could be imported.
        argv = [sys.executable, "-P", "-m", worker.__name__, str(self.folder), str(number)]
        process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._workers[number] = process
        Thread(target=self._await, args=(process,), daemon=True).start()

    def _await(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        self._on_worker_exit()

    def _has_worker(self, number: int) -> bool:
        process = self._workers.get(number)
        if process is None or process.returncode is None:
            return process is not None
        reason = self._workers.pop(number).communicate()[0].decode(errors="replace").strip()
        if process.returncode == worker.DAMAGED:
            raise sqlite3.DatabaseError(reason)
        self._deaths = self._deaths + 1 if process.returncode else 0
        if process.returncode == worker.UNWRITABLE or self._deaths > _DEATHS_TOLERATED:
            raise OSError(reason or f"its workers keep ending with code {process.returncode}")
        return False


def index_folder(cache: Path) -> Path:
    return cache / f"index-{__version__}-{VERSION}"


def discard(folder: Path) -> None:
    """Delete an index, in one step as far as other windows can see."""
    doomed = folder.with_name(f"index-discarded-{os.getpid()}")
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(doomed), ignore_errors=True)


def discard_abandoned(cache: Path) -> None:
    """Delete other releases' indexes, once no window of theirs can still be using them."""
    for folder in set(cache.glob("index-*")) - {index_folder(cache)}:
        with suppress(OSError):
            used = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - used > _ABANDONED_SECONDS:
                shutil.rmtree(folder)
