"""One pass over a shard's queued units: in a process of its own when there is much to read."""

import gc
import os
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

from runside.catalog.batch import Batch
from runside.catalog.database import is_damage, lock
from runside.catalog.queue import ORCHESTRATOR, Job, Queue
from runside.catalog.writer import WriteFailed, peek_unit, read_unit, remove_unit
from runside.system.priority import yield_to_others

DAMAGED, UNWRITABLE = 3, 4
"""Exit codes. The reason is on standard output."""

_PEEK_COMMIT_SECONDS = 0.1
_READ_COMMIT_SECONDS = 1.0


def work(folder: Path, number: int, queue: Queue, *, peek: bool) -> None:
    """Bring a shard up to the queue, unless someone else is doing so."""
    with lock(folder, f"shard-{number}") as held:
        if held:
            with closing(Batch(folder, number)) as shard:
                try:
                    _Pass(queue, shard).run(peek)
                except WriteFailed as failure:
                    raise failure.__cause__ or failure from None


class _Pass:
    """Each commit holds whole units, so a pass that is killed carries on from its last one."""

    def __init__(self, queue: Queue, shard: Batch) -> None:
        self._queue, self._shard = queue, shard
        self._start = shard.mark("read")
        self._asked_at = 0.0

    def run(self, peek: bool) -> None:
        goal = self._queue.last_ticket()
        jobs = self._queue.jobs(self._shard.number, self._start)
        if peek:
            for job in jobs:
                self._serve_wanted()
                self._list(job)
                self._commit_after(_PEEK_COMMIT_SECONDS)
            self._reach(goal, "listed")
        for job in jobs:
            self._serve_wanted()
            self._read(job)
            self._commit_after(_READ_COMMIT_SECONDS)
        self._reach(goal, "listed", "read")

    def _list(self, job: Job) -> None:
        ticket, complete = self._shard.progress(job.id)
        if ticket >= job.ticket:
            return
        # What was read before is listed with old facts until it is read again.
        unit = None if complete or job.rank == ORCHESTRATOR else self._queue.unit(job.id)
        if not (unit and peek_unit(self._shard, job, unit)):
            self._read(job)

    def _read(self, job: Job) -> bool:
        ticket, complete = self._shard.progress(job.id)
        if complete and ticket >= job.ticket:
            return False
        if unit := self._queue.unit(job.id):
            read_unit(self._shard, job, unit)
        else:
            remove_unit(self._shard, job)
        return True

    def _serve_wanted(self) -> None:
        if time.monotonic() - self._asked_at > 0.02:
            wanted = self._queue.jobs(self._shard.number, self._start, only_wanted=True)
            if sum(map(self._read, wanted)):
                self._shard.commit()
            self._asked_at = time.monotonic()

    def _reach(self, ticket: int, *marks: str) -> None:
        for mark in marks:
            self._shard.set_mark(mark, ticket)
        self._shard.commit()

    def _commit_after(self, seconds: float) -> None:
        if time.monotonic() - self._shard.began_at > seconds:
            self._shard.commit()


def _main(folder: Path, number: int) -> int:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    yield_to_others()
    gc.set_threshold(50_000)  # Parsed JSON has no cycles, and looking for them costs a tenth.
    try:
        work(folder, number, Queue(folder), peek=True)
    except Exception as error:
        print(error)
        return DAMAGED if is_damage(error) else UNWRITABLE
    return 0


def _exit_with_parent() -> None:
    os.read(0, 1)  # Nothing is ever sent: this returns when the parent's end closes.
    os._exit(1)


if __name__ == "__main__":
    code = _main(Path(sys.argv[1]), int(sys.argv[2]))
    sys.stdout.flush()
    os._exit(code)
