"""The operations. Each finds its run, takes one look and hands the work down."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from threading import Event
from typing import Any

from runside import __version__, git
from runside.catalog.catalog import Catalog
from runside.catalog.indexer import Indexer
from runside.catalog.mentions import LONGEST_SPELLING
from runside.catalog.scanner import Plan
from runside.masking import mask
from runside.model.errors import RefusedError
from runside.model.results import (
    Diagnosis,
    EntryView,
    Export,
    ExportFormat,
    FileHit,
    Filter,
    KeptRun,
    Mention,
    Progress,
    Report,
    RunPage,
    RunView,
    SearchHit,
    SearchPage,
    TranscriptPage,
)
from runside.model.run import Problem, Run
from runside.model.verdict import Prepared, Verdict
from runside.render.clip import clipped
from runside.render.markdown import entry_markdown, header_markdown
from runside.resume import Resumer, Survey
from runside.service.look import Look
from runside.service.report import source_reports
from runside.service.stores import Places, find_stores
from runside.service.transcripts import ShownTranscript
from runside.service.upkeep import Upkeep
from runside.settings import Settings, load_settings
from runside.sources import NAMES, all_programs, source
from runside.system.host import Host, OwnFolders

_DOCUMENT_FIELD_LENGTH = 20_000


class Service:
    """Thread-safe. Calls block, may raise RefusedError, and raise CancelledError on `cancel`.

    A `run` is a key, a native ID, a unique prefix of one, or `latest`.
    """

    def __init__(self, workspace: Sequence[str] = (), *, watch: bool = False) -> None:
        """Start indexing in the background, for this process's home and environment."""
        self.host, self.folders = Host.current(), OwnFolders.current()
        self.on_change: Callable[[list[str]], None] = lambda keys: None
        self.on_progress: Callable[[Progress], None] = lambda progress: None
        self._workspace, self._places = tuple(workspace), Places()
        self._overrides: Mapping[str, Any] = {}
        self.settings = self._load_settings()
        self._resumer = Resumer(self.host, self.folders, self.settings)
        self._upkeep = Upkeep(self._look, self._resumer, lambda keys: self.on_change(keys))
        self._indexer = Indexer(
            self.folders.cache,
            self._make_plan,
            self._runs_changed,
            lambda progress: self.on_progress(progress),
            watch=watch,
        )
        self._catalog = Catalog(self._indexer)
        self._indexer.start()
        if watch:
            self._upkeep.start()

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self._upkeep.tend()
        finally:
            self.close()

    def close(self) -> None:
        self._upkeep.close()
        self._indexer.close()

    def set_workspace(self, folders: Sequence[str]) -> None:
        self._workspace = tuple(folders)
        self._indexer.replan()

    def configure(self, overrides: Mapping[str, Any]) -> list[Problem]:
        """Apply an editor's settings over the file's, and return what is wrong with either."""
        self._overrides = overrides
        if self._reload_settings():
            self._indexer.replan()
        return list(self.settings.problems)

    def wait_listed(self, cancel: Event | None = None) -> None:
        """Wait until everything is in the list, though perhaps not yet searchable."""
        self._indexer.wait_listed(cancel)

    def sync(self, cancel: Event | None = None) -> Report:
        self._indexer.sync(cancel)
        self._upkeep.tend()
        return self.status()

    def status(self) -> Report:
        indexing, tree = self._indexer.indexing, self._catalog.tree()
        sources = source_reports(tree, self._indexer.scans, self._places, self.settings)
        own = [
            *self.settings.problems,
            *self._indexer.custody.problems(),
            *self._resumer.problems(),
        ]
        return Report(sources, indexing, own)

    def diagnose(self) -> Diagnosis:
        folders = {
            "settings": str(self.folders.settings_file),
            "cache": str(self.folders.cache),
            "data": str(self.folders.data),
        }
        programs = {name: self._resumer.find_program(name) for name in all_programs()}
        return Diagnosis(__version__, self.status(), git.version(), programs, folders)

    def list_runs(self, only: Filter, offset: int = 0, limit: int = 100) -> RunPage:
        parent = self._find(only.parent) if only.parent else None
        indexing, look = self._indexer.indexing, self._look()
        runs = look.select(only, parent)
        views = [look.view(run) for run in runs[offset : offset + limit]]
        self._upkeep.follow(views)
        return RunPage(views, len(runs), indexing)

    def short_name(self, run: Run) -> str:
        """Return the shortest text that a `run` parameter takes for just this run."""
        return self._catalog.tree().short_name(run)

    def get_run(self, run: str, cancel: Event | None = None) -> RunView:
        look, found = self._read(run, cancel)
        view, shown = look.view(found), look.tree.shown(found)
        files = self._catalog.edited_paths(look.tree, shown)
        made = self._catalog.commits(look.tree, shown)
        commits = [replace(commit, subject=mask(commit.subject)) for commit in made]
        lines = {
            "Files changed": "\n".join(files),
            "Commits": "\n".join(f"{commit.sha} {commit.subject}" for commit in commits),
        }
        details = view.run.details | {label: text for label, text in lines.items() if text}
        self._upkeep.follow([view])
        return replace(view, run=replace(view.run, details=details), files=files, commits=commits)

    def open_transcript(
        self,
        run: str,
        *,
        offset: int = 0,
        limit: int = 200,
        max_chars: int = 4000,
        markdown: bool = False,
        cancel: Event | None = None,
    ) -> TranscriptPage:
        look, found = self._read(run, cancel)
        transcript = ShownTranscript(self._catalog, look.tree, found)
        start = offset if offset >= 0 else max(0, transcript.total + offset)
        entries = [
            _entry_view(clipped(index, entry, max_chars), look, markdown)
            for index, entry in transcript.entries(start, start + limit, cancel)
        ]
        view = look.view(found)
        self._upkeep.follow([view])
        return TranscriptPage(
            view, entries, transcript.total, transcript.revision, look.problems(found)
        )

    def transcript_markdown(
        self, run: str, cancel: Event | None = None
    ) -> Iterator[tuple[int | None, str]]:
        """Yield a whole document in pieces: its header, then each entry with its index."""
        look, found = self._read(run, cancel)
        yield None, header_markdown(look.view(found), look.problems(found))
        transcript = ShownTranscript(self._catalog, look.tree, found)
        for index, entry in transcript.entries(0, transcript.total, cancel):
            yield index, entry_markdown(clipped(index, entry, _DOCUMENT_FIELD_LENGTH))

    def export_run(
        self,
        run: str,
        *,
        format: ExportFormat = "markdown",
        redact: bool = True,
        destination: str | None = None,
        overwrite: bool = False,
        cancel: Event | None = None,
    ) -> Export:
        from runside.render.export import export

        look, found = self._read(run, cancel)
        transcript = ShownTranscript(self._catalog, look.tree, found)
        if format == "native":
            found = look.tree.links.get(found.key, found)
        return export(
            look.view(found),
            (entry for _, entry in transcript.entries(0, transcript.total, cancel)),
            look.problems(found),
            format=format,
            redact=redact,
            destination=destination,
            overwrite=overwrite,
            native=source(found.source).export(found) if format == "native" else None,
        )

    def find_runs(self, text: str, at: int | None = None) -> list[Mention]:
        """Return the run IDs in a text. With `at`, only one that covers that code point."""
        look = self._look()
        near = () if at is None else (max(0, at - LONGEST_SPELLING), at + LONGEST_SPELLING)
        return [
            Mention(start, end, text[start:end], [look.view(run) for run in runs])
            for start, end, runs in look.tree.spellings.find(text, look.is_here, *near)
            if at is None or start <= at < end
        ]

    def search(
        self,
        query: str,
        only: Filter,
        *,
        deep: bool = False,
        limit: int = 50,
        cancel: Event | None = None,
    ) -> SearchPage:
        parent = self._find(only.parent, cancel) if only.parent else None
        indexing, look = self._indexer.indexing, self._look()
        wanted = look.searched(only, parent)
        hits = self._catalog.search(look.tree, query, wanted, deep=deep, limit=limit, cancel=cancel)
        views = [SearchHit(look.view(look.tree.listed_as(hit.run)), *hit[1:]) for hit in hits]
        return SearchPage(views, indexing)

    def runs_for_file(
        self,
        path: str,
        line: int | None = None,
        text: str | None = None,
        cancel: Event | None = None,
    ) -> list[FileHit]:
        """`line` counts from 0. `text` is the file as an editor has it, perhaps unsaved."""
        from runside.attribution import attribute

        self._indexer.wait_read(cancel)
        look = self._look()
        return [
            FileHit(look.view(look.tree.listed_as(hit.run)), *hit[1:])
            for hit in attribute(self._catalog, look.tree, look.survey, path, line, text)
        ]

    def check_resume(self, run: str, cancel: Event | None = None) -> Verdict:
        look, found = self._read_afresh(run, cancel)
        return self._survey(fresh=True).judge(look.subject(found)).verdict

    def prepare_resume(
        self, run: str, *, fork: bool = False, accept: str | None = None
    ) -> Prepared:
        look, found = self._read_afresh(run, None)
        prepared = self._resumer.prepare(
            lambda: self._survey(fresh=True), look.subject(found), fork=fork, accept=accept
        )
        if prepared.restored:
            self._indexer.list_afresh(None)
            self.on_change([found.key])
        return prepared

    def keep(self, run: str) -> KeptRun:
        look, found = self._read(run, None)
        kept = self._resumer.keep(self._survey(fresh=True), look.subject(found))
        self.on_change([found.key])
        return kept

    def forget(self, run: str) -> KeptRun:
        # A kept run of a source that is turned off is in no tree.
        key = run
        if not self._resumer.is_kept(key):
            found = self._find(run)
            key = self._catalog.tree().links.get(found.key, found).key
        forgotten = self._resumer.forget(key)
        self._indexer.list_afresh(None)
        self.on_change([key])
        return forgotten

    def kept_runs(self) -> list[KeptRun]:
        return self._resumer.kept()

    def _find(self, name: str, cancel: Event | None = None) -> Run:
        found = self._catalog.tree().exactly(name)
        for wait in (self._indexer.wait_listed, self._indexer.list_afresh):
            if not found:
                wait(cancel)
                found = self._look().named(name)
        if not found:
            raise _not_found(name)
        if len(found) > 1:
            message = f"{len(found)} runs answer to {name!r}. Give more of the ID, or a key."
            raise RefusedError("ambiguous", message, candidates=found[:50])
        return found[0]

    def _read(self, name: str, cancel: Event | None) -> tuple[Look, Run]:
        """Find a run, and wait until it and its conversation are read as they are on disk."""
        key = self._find(name, cancel).key
        self._indexer.read(key, cancel)
        if link := self._catalog.tree().links.get(key):
            self._indexer.read(link.key, cancel)
        if key not in self._catalog.tree().runs:
            self._indexer.list_afresh(cancel)  # A kept copy may stand in for it.
        look = self._look()
        if key not in look.tree.runs:
            raise _not_found(name)
        return look, look.tree.runs[key]

    def _read_afresh(self, name: str, cancel: Event | None) -> tuple[Look, Run]:
        self._indexer.list_afresh(cancel)
        return self._read(name, cancel)

    def _look(self) -> Look:
        owners_known, tree = self._indexer.owners_known, self._catalog.tree()
        return Look(self._catalog, tree, self._survey(), self._resumer.is_kept, owners_known)

    def _survey(self, *, fresh: bool = False) -> Survey:
        mirror = self._indexer.mirror
        return self._resumer.survey(
            self._workspace, mirror.folders, fresh=fresh, runs=lambda: mirror.tree().runs.values()
        )

    def _make_plan(self) -> Plan:
        self._reload_settings()
        surroundings = self._survey().surroundings
        self._places = find_stores(self.host, self.settings, surroundings)
        kept = [s for s in self._resumer.kept_stores() if s.source not in self.settings.disabled]
        return Plan((*self._places.stores, *kept), surroundings, self._places.absent())

    def _runs_changed(self, keys: Collection[str]) -> None:
        self._upkeep.note_changes(keys)
        runs = self._indexer.mirror.tree
        if any(self._resumer.is_kept(key) and key not in runs().runs for key in keys):
            self._indexer.replan()
        self.on_change(list(keys))

    def _reload_settings(self) -> bool:
        before, self.settings = self.settings, self._load_settings()
        if self.settings != before:
            self._resumer.settings = self.settings
            self._upkeep.note_changes(self._indexer.mirror.tree().runs)
        return self.settings != before

    def _load_settings(self) -> Settings:
        return load_settings(
            self.folders.settings_file,
            self._overrides,
            self.host,
            sources=NAMES,
            programs=all_programs,
        )


def _not_found(name: str) -> RefusedError:
    if name == "latest":
        return RefusedError("not-found", "This workspace has no runs.")
    message = f"No run is called {name!r}. Give a key, an ID, or 6 or more characters of one."
    return RefusedError("not-found", message)


def _entry_view(view: EntryView, look: Look, markdown: bool) -> EntryView:
    if view.entry.child and view.entry.child not in look.tree.runs:
        view = replace(view, entry=replace(view.entry, child=None))
    return replace(view, markdown=entry_markdown(view)) if markdown else view
