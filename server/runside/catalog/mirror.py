"""This process's copy of the shards' records, kept current by reading only what changed."""

import sys
from collections.abc import Collection, Sequence
from threading import Lock

from runside.catalog.record import Record
from runside.catalog.shard import Shard
from runside.catalog.tree import Tree
from runside.model.run import Store


class Mirror:
    def __init__(self) -> None:
        self.records: dict[int, Record] = {}
        self.folders: frozenset[str] = frozenset()
        """Every folder that a run names. It stays the same object until one is added."""
        self._sequences: dict[Shard, int] = {}
        self._stores: dict[Store, Store] = {}
        self._shown: frozenset[Store] = frozenset()
        self._tree: Tree | None = None
        self._lock = Lock()

    def tree(self) -> Tree:
        with self._lock:
            if self._tree is None:
                shown = {id(store) for store in self._stores if store in self._shown}
                self._tree = Tree(r for r in self.records.values() if id(r.store) in shown)
            return self._tree

    def show(self, stores: Collection[Store]) -> set[str]:
        """Limit the tree to these stores. Returns the keys that this brings in or takes out."""
        with self._lock:
            toggled = self._shown.symmetric_difference(stores)
            if not toggled:
                return set()
            self._shown, self._tree = frozenset(stores), None
            return {run.key for r in self.records.values() if r.store in toggled for run in r.runs}

    def follow(self, shards: Sequence[Shard]) -> set[str]:
        """Catch up with the shards, and return the keys of the runs that changed."""
        changes: dict[int, Record | None] = {}
        if self._sequences.keys() != set(shards):  # The index was rebuilt.
            changes = dict.fromkeys(self.records)
        sequences = {shard: self._sequences.get(shard, 0) for shard in shards}
        for shard in shards:
            for sequence, unit_id, record in shard.records_after(sequences[shard]):
                sequences[shard], changes[unit_id] = sequence, record and self._shared(record)
        keys = set()
        with self._lock:
            for unit_id, record in changes.items():
                for version in filter(None, (self.records.pop(unit_id, None), record)):
                    keys |= {run.key for run in version.runs if version.store in self._shown}
                if record:
                    self.records[unit_id] = record
            self._sequences, self._tree = sequences, None if changes else self._tree
        runs = [run for record in changes.values() if record for run in record.runs]
        folders = {folder for run in runs for folder in (run.cwd, run.repo) if folder}
        if not folders <= self.folders:
            self.folders |= folders
        return keys

    def _shared(self, record: Record) -> Record:
        """Make a record point at the one copy of each value that thousands of runs repeat."""
        with self._lock:
            record.store = self._stores.setdefault(record.store, record.store)
        for run in record.runs:
            run.store = record.store
            run.cwd = run.cwd and sys.intern(run.cwd)
            run.model = run.model and sys.intern(run.model)
            run.agent = run.agent and sys.intern(run.agent)
        return record
