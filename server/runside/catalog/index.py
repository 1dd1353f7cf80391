"""One open index."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from runside import __version__
from runside.catalog import worker
from runside.catalog.crew import Crew
from runside.catalog.database import SHARDS, identify, lock
from runside.catalog.queue import Job, Queue
from runside.catalog.shard import Shard

VERSION = 1
"""Raise it when a table, a pickled class or what a source reads changes between releases."""

_INLINE_BYTES = 2 << 20
_INLINE_UNITS = 100
_DEAD_ENTRIES_TOLERATED = 100_000
_ABANDONED_SECONDS = 7 * 86_400


class Index:
    def __init__(self, cache: Path, on_worker_exit: Callable[[], None]) -> None:
        self.folder = _folder_in(cache)
        self.queue = Queue(self.folder)
        self.shards = [Shard(self.folder, number) for number in range(SHARDS)]
        self._identity = identify(self.folder)
        self._crew = Crew(self.folder, on_worker_exit)
        if reason := self._reason_to_rebuild():
            self.close()
            raise sqlite3.DatabaseError(reason)

    def shard_of(self, unit_id: int) -> Shard:
        return self.shards[unit_id % SHARDS]

    def replaced(self) -> bool:
        """Say whether someone has deleted or rebuilt the index since it was opened."""
        return identify(self.folder) != self._identity

    def advance(self, goal: int) -> None:
        """See that someone is working each shard towards a ticket."""
        for shard in self.shards:
            if self._crew.is_working(shard.number) or (reached := shard.mark("read")) >= goal:
                continue
            with lock(self.folder, f"shard-{shard.number}") as free:
                if not free:
                    continue
            jobs = self.queue.jobs(shard.number, reached)
            # Starting a process takes longer than reading an append.
            if len(jobs) <= _INLINE_UNITS and sum(map(self._bytes_to_read, jobs)) <= _INLINE_BYTES:
                worker.work(self.folder, shard.number, self.queue)
            else:
                self._crew.start(shard.number)

    def stop_workers(self) -> None:
        self._crew.stop()

    def close(self) -> None:
        self.stop_workers()
        self.queue.close()
        for shard in self.shards:
            shard.close()

    def _bytes_to_read(self, job: Job) -> int:
        unit = self.queue.unit(job.id)
        if unit is None:
            return 0
        before = self.shard_of(job.id).bookmarked(job.id)
        if before and (before.path, before.hints) == (unit.path, unit.hints):
            return unit.size - before.size if unit.size >= before.size else unit.size
        return unit.size

    def _reason_to_rebuild(self) -> str | None:
        if max(shard.mark("listed") for shard in self.shards) > self.queue.last_ticket():
            return "its shards belong to another queue"
        # Only a rebuild removes the words of deleted entries.
        dead = sum(shard.mark("deleted") for shard in self.shards)
        if dead > _DEAD_ENTRIES_TOLERATED and dead > sum(shard.size() for shard in self.shards):
            return "most of its words are of deleted entries"
        return None


def discard(cache: Path) -> bool:
    """Delete the index, in one step as far as other windows can see. Says whether it is gone."""
    try:
        doomed = _folder_in(cache).rename(cache / f"index-discarded-{os.getpid()}")
    except OSError:
        return not _folder_in(cache).exists()
    shutil.rmtree(doomed, ignore_errors=True)
    return True


def discard_abandoned(cache: Path) -> None:
    """Delete other releases' indexes, once no window of theirs can still be using them."""
    with suppress(OSError):
        for folder in set(cache.glob("index-*")) - {_folder_in(cache)}:
            used = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - used > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


def _folder_in(cache: Path) -> Path:
    return cache / f"index-{__version__}-{VERSION}"
