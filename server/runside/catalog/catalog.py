"""What the rest of runside asks of the index."""

from collections.abc import Callable, Collection, Iterator, Sequence
from threading import Event
from typing import NamedTuple, TypeVar

from runside.catalog.indexer import Indexer
from runside.catalog.pages import Pages, StaleError
from runside.catalog.query import Query
from runside.catalog.record import INDEX_BITS, TITLE, Document
from runside.catalog.search import Found, Search
from runside.catalog.shard import Shard
from runside.catalog.tree import Tree
from runside.model.entry import Commit, Entry
from runside.model.errors import RefusedError
from runside.model.run import Run

T = TypeVar("T")


class EditSighting(NamedTuple):
    run: Run
    entry: int
    path: str
    time: float | None


class Catalog:
    """Each answer is for the runs of the given tree, so that one request sees one moment."""

    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer
        self._pages = Pages()

    def tree(self) -> Tree:
        self._indexer.wait_loaded()
        return self._indexer.mirror.tree()

    def entries(self, tree: Tree, run: Run, indexes: Sequence[int]) -> Iterator[tuple[int, Entry]]:
        unit = tree.record_of[run.key].unit
        with self._indexer.index() as index:
            try:
                yield from self._pages.entries(index.shard_of(unit), unit, run.key, indexes)
            except StaleError as error:
                message = f"The transcript changed while it was being read. {error}"
                raise RefusedError("corrupt", message) from error

    def search(
        self,
        tree: Tree,
        query: str,
        wanted: Callable[[Run], bool],
        *,
        deep: bool,
        limit: int,
        cancel: Event | None,
    ) -> list[Found]:
        with self._indexer.index() as index:
            return Search(index, tree, self._pages, Query(query), deep, cancel).run(wanted, limit)

    def edits_named(self, tree: Tree, names: Collection[str]) -> list[EditSighting]:
        """Return the edits of every file that has one of these names, whatever their case."""
        with self._indexer.index() as index:
            lowered = {name.lower() for name in names}
            rows = [row for shard in index.shards for row in shard.edits_named(lowered)]
        return [
            EditSighting(known[0], entry & TITLE, path, time)
            for entry, path, time in rows
            if (known := tree.documents.get(entry >> INDEX_BITS << INDEX_BITS))
        ]

    def edited_paths(self, tree: Tree, run: Run) -> list[str]:
        return self._ask(tree, run, Shard.edited_paths) or []

    def commits(self, tree: Tree, run: Run) -> list[Commit]:
        return self._ask(tree, run, Shard.commits) or []

    def prompt_before(self, tree: Tree, run: Run, entry: int) -> int | None:
        return self._ask(tree, run, lambda shard, document: shard.prompt_before(document, entry))

    def _ask(self, tree: Tree, run: Run, question: Callable[[Shard, Document], T]) -> T | None:
        document = tree.document(run)
        with self._indexer.index() as index:
            return document and question(index.shard_of(tree.record_of[run.key].unit), document)
