"""The worker processes that this process has started."""

import sqlite3
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from threading import Thread

from runside.catalog import worker
from runside.catalog.database import UnwritableError

_DEATHS_ON_A_UNIT = 3
_DEATHS_IN_A_ROW = 20


class Crew:
    def __init__(self, folder: Path, on_exit: Callable[[], None]) -> None:
        self._folder, self._on_exit = folder, on_exit
        self._workers: dict[int, subprocess.Popen[str]] = {}
        self._endings: dict[int, tuple[int, str]] = {}
        """The exit code and last line of each worker that has ended."""
        self._deaths: Counter[str] = Counter()

    def start(self, shard: int) -> None:
        fatal = [unit for unit, deaths in self._deaths.items() if deaths >= _DEATHS_ON_A_UNIT]
        # -P, or a repository's own `runside` folder could be imported.
        program = [sys.executable, "-P", "-X", "utf8", "-m", worker.__name__]
        self._workers[shard] = process = subprocess.Popen(
            [*program, str(self._folder), str(shard), *filter(None, fatal)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            # Out of reach of Ctrl+Z, which would stop it with the shard's lock in hand.
            process_group=0,
        )
        Thread(target=self._attend, args=(shard, process), daemon=True).start()

    def is_working(self, shard: int) -> bool:
        """Raises sqlite3.Error for what a worker that has ended found wrong with the index."""
        if shard in self._endings:
            del self._workers[shard]
            code, last_line = self._endings.pop(shard)
            if code == worker.DAMAGED:
                raise sqlite3.DatabaseError(last_line)
            if code == worker.UNWRITABLE:
                raise UnwritableError(last_line)
            if code:
                self._deaths[last_line] += 1
            if code and self._deaths[last_line] > _DEATHS_IN_A_ROW:
                raise RuntimeError(f"its workers keep ending with code {code}")
        return shard in self._workers

    def stop(self) -> None:
        for process in list(self._workers.values()):
            process.kill()
            process.wait()

    def _attend(self, shard: int, process: subprocess.Popen[str]) -> None:
        last_line = ""
        with process:
            for line in process.stdout or ():
                last_line = line.strip()
            process.wait()
        self._endings[shard] = process.returncode, last_line
        self._on_exit()
