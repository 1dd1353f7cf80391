"""What every operation starts from: a snapshot, and the run that a name stands for."""

from contextlib import suppress
from dataclasses import replace
from threading import Event

from runside.catalog.catalog import Catalog
from runside.catalog.snapshot import Snapshot, Stage
from runside.catalog.tree import SHORTEST_PREFIX, Tree
from runside.model.errors import RefusedError
from runside.model.results import Filter
from runside.model.run import KEY, Run, Store
from runside.model.topic import Topic
from runside.resume import Resumer, Survey
from runside.service.activity import OpenRuns
from runside.service.configuration import Configuration
from runside.service.labels import RunLabels
from runside.service.landings import Landings
from runside.service.planner import Planner
from runside.service.snapshot import RequestSnapshot
from runside.sources import source
from runside.system.host import Host, OwnFolders

_CANDIDATES_NAMED = 50


class Context:
    """Any thread may use it."""

    def __init__(
        self,
        configuration: Configuration,
        catalog: Catalog,
        planner: Planner,
        resumer: Resumer,
        host: Host,
        folders: OwnFolders,
    ) -> None:
        self.configuration, self.catalog = configuration, catalog
        self.planner, self.resumer = planner, resumer
        self.changes: Topic[list[str]] = Topic()
        self.labels = RunLabels(folders.data, self.changes)
        self.data = folders.data
        self.landings = Landings(catalog, folders.cache, folders.data)
        self.open_runs = OpenRuns(host, lambda: catalog.snapshot)

    def snapshot(self) -> RequestSnapshot:
        """Return what is known now. It waits only for what the index already holds."""
        known = self.catalog_snapshot()
        indexing, labels = self.planner.is_indexing(known), self.labels.of(known.tree)
        return RequestSnapshot(
            known, self._survey(known), indexing, labels, self.open_runs, self.landings
        )

    def tree(self) -> Tree:
        return self.catalog_snapshot().tree

    def survey(self, *, fresh: bool = False) -> Survey:
        return self._survey(self.catalog_snapshot(), fresh=fresh)

    def catalog_snapshot(self) -> Snapshot:
        if self.catalog.snapshot.plan is None:
            with suppress(RefusedError):  # With no index the list is empty, and `status` says why.
                self.planner.update()
                self.catalog.wait(Stage.SHOWN)
        return self.catalog.snapshot

    def wait_listed(self, cancel: Event | None = None) -> None:
        self.planner.wait(Stage.LISTED, cancel)

    def wait_searchable(self, cancel: Event | None = None) -> None:
        self.planner.wait(Stage.SEARCHABLE, cancel)

    def refresh(self, cancel: Event | None) -> None:
        """Scan every store, and wait until all that is on disk now is listed."""
        self.planner.wait(Stage.LISTED, cancel, rescan=lambda store: True)

    def find(self, name: str, cancel: Event | None = None, *, prefer_open: bool = False) -> Run:
        found = self.tree().exactly(name)
        for wait in (self.wait_listed, self.refresh):
            if not found:
                wait(cancel)
                found = self.snapshot().named(name)
        if not found:
            raise self._not_found(name)
        if len(found) > 1 and prefer_open:
            open_runs = self.snapshot().open_runs
            found = [run for run in found if run.key in open_runs] or found
        if len(found) > 1:
            raise self._ambiguous(name, found)
        return found[0]

    def read(self, name: str, cancel: Event | None) -> tuple[RequestSnapshot, Run]:
        """Find a run, and wait until it and its conversation are read as they are on disk."""
        key = self.find(name, cancel).key
        tree = self.catalog.read(key, cancel).tree
        if link := tree.links.get(key):
            tree = self.catalog.read(link.key, cancel).tree
        if key not in tree.runs:
            self.refresh(cancel)  # A kept copy may stand in for it.
            self.catalog.read(key, cancel)
        snapshot = self.snapshot()
        if key not in snapshot.tree.runs:
            raise self._not_found(name)
        return snapshot, snapshot.tree.runs[key]

    def read_family(self, name: str, cancel: Event | None) -> tuple[RequestSnapshot, Run]:
        """Like `read`, and also wait for the helpers that have so far only been listed."""
        snapshot, run = self.read(name, cancel)
        tree = snapshot.tree
        unread = [each for each in tree.descendants(run) if not tree.unit_of[each.key].complete]
        for helper in unread:
            self.catalog.read(helper.key, cancel)
        return self.read(run.key, cancel) if unread else (snapshot, run)

    def read_for_verdict(self, name: str, cancel: Event | None) -> tuple[RequestSnapshot, Run]:
        """Like `read`, and also up to date on the other files that a verdict can depend on.

        Any orchestrator may have taken the run. And a run may have gone on in a new file, as a
        Codex thread does after a rewind, which only a scan of its store finds.
        """
        if name == "latest":
            self.refresh(cancel)
        found = self.find(name, cancel)
        own = self.tree().shown(found).store

        def matters(store: Store) -> bool:
            reader = source(store.source)
            return reader.orchestrates or (reader.rescan_for_verdict and store == own)

        self.planner.wait(Stage.LISTED, cancel, rescan=matters)
        snapshot, run = self.read(name, cancel)
        if run.link and run.key not in snapshot.tree.links:
            self.refresh(cancel)  # Its conversation may be new, or have a kept copy.
            return self.read(run.key, cancel)
        return snapshot, run

    def _survey(self, known: Snapshot, *, fresh: bool = False) -> Survey:
        tree, workspace = known.tree, self.configuration.workspace
        return self.resumer.survey(
            workspace, known.folders, fresh=fresh, runs=tree.runs.values, commits=tree.commits
        )

    def _ambiguous(self, name: str, found: list[Run]) -> RefusedError:
        snapshot = self.snapshot()
        if any(run.id.startswith(name) for run in found):
            message = f"{len(found)} runs answer to {name!r}. Give more of the ID, or a key."
        elif snapshot.branch(found[0]) == name:
            message = f"{len(found)} runs worked on branch {name}. Give the ID or key of one."
        else:
            message = f"{len(found)} runs are called {name!r}. Give the ID or key of one."
        named = [replace(run, title=snapshot.title(run)) for run in found[:_CANDIDATES_NAMED]]
        return RefusedError("ambiguous", message, candidates=named)

    def _not_found(self, name: str) -> RefusedError:
        if name == "latest":
            if self.snapshot().select(Filter(hidden="only"), None):
                return RefusedError("not-found", "Every run of this workspace is hidden.")
            return RefusedError("not-found", "This workspace has no runs.")
        if refusal := self.resumer.keeping.why_unlisted(name):
            return refusal
        if KEY.fullmatch(name):  # Nobody makes a key up, so it once named a run.
            return RefusedError("not-found", "This run is no longer there.")
        stores = self.planner.search.stores if len(name) >= SHORTEST_PREFIX else []
        deleted = (run for store in stores for run in source(store.source).deleted(store, name))
        if run := next(deleted, None):
            title = f" (“{run.title}”)" if run.title else ""
            message = f"The transcript of run {run.id}{title} was deleted. {run.explanation}"
        else:
            ways = (
                f"Give a key, an ID or {SHORTEST_PREFIX} or more characters of one, "
                "or the name or branch of a run in this project."
            )
            message = f"No run is called {name!r}. {ways}"
        return RefusedError("not-found", message)
