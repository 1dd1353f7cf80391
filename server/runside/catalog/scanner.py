"""Asking the sources what their stores hold, and queueing what changed."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass, field

from runside.catalog.queue import Queue
from runside.model.repository import Surroundings
from runside.model.run import Problem, Store
from runside.sources import source
from runside.sources.base import Unit, file_unit
from runside.sources.log import LogSource
from runside.sources.reading import problem


@dataclass(frozen=True, slots=True)
class Plan:
    """What one process looks at. Windows that share the index may have different plans."""

    stores: tuple[Store, ...] = ()
    surroundings: Surroundings = field(default_factory=Surroundings)
    absent: tuple[str, ...] = ()
    """Folders that cannot be watched, because they are not there yet."""


@dataclass(frozen=True, slots=True)
class Scan:
    units: list[int]
    problems: list[Problem]
    seconds: float
    """The processor time that it took, which sets how often it is worth doing."""


def scan_store(
    queue: Queue, store: Store, surroundings: Surroundings, again: Collection[int]
) -> Scan:
    reader, started = source(store.source), time.thread_time()
    try:
        found = list(reader.discover(store, surroundings))
    except Exception as error:  # One broken store must not hide the others.
        return Scan([], [problem(store.path, error)], time.thread_time() - started)
    units = queue.update(store, (item for item in found if isinstance(item, Unit)), again)
    problems = [item for item in found if isinstance(item, Problem)]
    return Scan(units, problems, time.thread_time() - started)


def scan_log(queue: Queue, path: str) -> bool:
    """Look again at one file, if it is a log that is known. False means that a scan is needed."""
    units = queue.units_at(path)
    if not units or not os.path.isfile(path):
        return False
    for unit_id, unit in units.items():
        if not isinstance(source(unit.store.source), LogSource):
            return False
        current = file_unit(unit.store, unit.name, path, unit.hints)
        if current.stamp != unit.stamp:
            queue.replace(unit_id, current)
    return True
