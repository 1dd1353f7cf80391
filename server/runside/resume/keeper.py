"""Keeping runs that their CLI would delete, and putting them back."""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

from runside.git.worktrees import delete_ref, set_ref
from runside.model.errors import RefusedError
from runside.model.run import Problem, Run
from runside.resume import copies, userdata
from runside.resume.copies import Copy
from runside.resume.kept import Kept, Manifests
from runside.resume.sites import relative
from runside.sources import source
from runside.system.files import open_regular

Pin = tuple[str, str]
"""A repository, and a commit in it."""


class Keeper:
    def __init__(self, data: Path) -> None:
        self.manifests = Manifests(data / "kept")
        self._lock = data / "kept.lock"
        self._failures: dict[str, Problem] = {}
        self._runs: dict[str, Run] = {}
        self._parents: dict[str, str] = {}
        self._keeping_all = False

    def problems(self) -> list[Problem]:
        self.manifests.shelf()
        return list(dict.fromkeys([*self.manifests.problems, *list(self._failures.values())]))

    def keep(self, run: Run, pin: Pin | None = None, *, only_if_kept: bool = False) -> Kept | None:
        """Make a run's copy or bring it up to date. Return None if it has no files to copy."""
        files = _files(run)
        with self._exclusively(f"Keeping {run.id}"):
            before = self.manifests.load(run.key)
            if before is None and (only_if_kept or not files):
                return None
            kept = replace(before, title=run.title or before.title) if before else _new(run)
            try:
                _copy_files(kept, files, self.manifests.folder / run.key)
                if not kept.files:
                    return None
                if pin and pin != (kept.repo, kept.pinned):
                    with suppress(RefusedError):  # The copy is worth having without it.
                        set_ref(pin[0], _ref(run.key), pin[1])
                        kept.repo, kept.pinned = pin
                if kept != before:
                    self.manifests.save(kept)
            finally:
                self._sweep(run.key)
        self._runs[run.key] = run
        self._failures.pop(run.key, None)
        return kept

    def due(self, runs: Collection[Run], *, keep_all: bool) -> list[Run]:
        """Return the runs to copy now that these have changed, and those that failed before."""
        shelf = self.manifests.shelf()
        for run in runs:
            if run.kind == "helper" and run.parent:
                self._parents[run.key] = run.parent
            elif run.store.origin is None:
                self._runs[run.key] = run
        keys = {self._top(run.key) for run in runs} | set(self._failures)
        if keep_all and not self._keeping_all:
            keys |= set(self._runs)
        self._keeping_all = keep_all
        wanted = [
            self._runs[key] for key in keys if key in self._runs and (keep_all or key in shelf)
        ]
        return [
            run
            for run in wanted
            if run.key in self._failures or _is_behind(run, shelf.get(run.key))
        ]

    def tend(self, run: Run, pin: Pin | None, *, keep_all: bool) -> None:
        self._failures.pop(run.key, None)
        try:
            self.keep(run, pin, only_if_kept=not keep_all)
        except RefusedError as error:
            self._failures[run.key] = Problem(str(self.manifests.path(run.key)), str(error))

    def forget(self, key: str) -> Kept:
        with self._exclusively("Forgetting the run"):
            kept = self.manifests.load(key)
            if kept is None:
                raise RefusedError("not-found", "That run is not kept.")
            if kept.repo and os.path.isdir(kept.repo):
                delete_ref(kept.repo, _ref(key))
            self.manifests.path(key).unlink()
            self._sweep(key)
        self._failures.pop(key, None)
        return kept

    def put_back(self, key: str) -> None:
        """Write the files that the store lacks. Their times are now, or a sweep would take them."""
        with self._exclusively("Putting the transcript back"):
            kept = self.manifests.load(key)
            if kept is None:
                raise RefusedError("not-found", "That run is no longer kept.")
            # Its own file goes last, since that is what makes the run count as back.
            for copy in reversed(kept.files):
                if not os.path.lexists(path := kept.original(copy)):
                    with userdata.writing(Path(path), userdata.move_to_new) as target:
                        copies.unpack(copy, self.manifests.folder / key, target)

    def _exclusively(self, doing: str) -> AbstractContextManager[None]:
        return userdata.exclusively(self._lock, doing)

    def _top(self, key: str) -> str:
        seen = set()
        while key in self._parents and key not in seen:
            seen.add(key)
            key = self._parents[key]
        return key

    def _sweep(self, key: str) -> None:
        """Delete the blobs that the manifest on disk does not name."""
        folder, kept = self.manifests.folder / key, self.manifests.load(key)
        if kept is None:
            shutil.rmtree(folder, ignore_errors=True)
            return
        named = {copy.blob for copy in kept.files + kept.earlier}
        for blob in folder.glob("*"):
            if blob.name not in named:
                blob.unlink()


def _ref(key: str) -> str:
    return f"refs/runside/{key}"


def _new(run: Run) -> Kept:
    return Kept(
        key=run.key,
        source=run.source,
        id=run.id,
        title=run.title,
        store=run.store.path,
        listed=run.store.listed,
        kept_at=time.time(),
    )


def _files(run: Run) -> list[str]:
    """Return a run's files, named from its store. There are none once its own is gone."""
    if run.store.origin or not os.path.lexists(run.path):
        return []
    named = (relative(path, run.store.path) for path in source(run.source).files(run))
    return [path for path in dict.fromkeys(named) if not path.startswith("../")]


def _is_behind(run: Run, kept: Kept | None) -> bool:
    held = {copy.path: copy for copy in kept.files} if kept else {}
    return any(not _is_current(held.get(path), run.store.path) for path in _files(run))


def _is_current(copy: Copy | None, store: str) -> bool:
    if copy is None:
        return False
    try:
        found = os.stat(os.path.join(store, copy.path))
    except OSError:
        return True  # What is gone stays as it was copied.
    return (found.st_size, found.st_mtime_ns) == (copy.size, copy.modified_ns)


def _copy_files(kept: Kept, paths: list[str], folder: Path) -> None:
    """Bring `kept.files` up to date. A file that has gone from the store stays in the copy."""
    held = {copy.path: copy for copy in kept.files}
    if paths and kept.files and paths[0] not in held:
        # Archived, compressed or converted: the new file takes over from the old.
        held[paths[0]] = replace(held.pop(kept.files[0].path), path=paths[0])
    for path in paths:
        before = held.get(path)
        if not (before and _is_current(before, kept.store) and copies.is_whole(before, folder)):
            with suppress(FileNotFoundError):
                held[path] = _copy_file(kept, path, before, folder)
    if paths and paths[0] in held:
        kept.files = [held.pop(paths[0]), *held.values()]


def _copy_file(kept: Kept, path: str, before: Copy | None, folder: Path) -> Copy:
    # A store inside a repository may hold links that someone else made.
    beneath = None if kept.listed else kept.store
    with open_regular(os.path.join(kept.store, path), beneath=beneath) as file:
        if before is None:
            return copies.pack(file, path, folder)
        if os.fstat(file.fileno()).st_size == 0:
            return before
        is_log = path.endswith(".jsonl")
        if is_log and copies.continues(file, before):
            copy = copies.extend(file, before, folder)
            lost = copy.size < before.size
        else:
            copy = copies.pack(file, path, folder)
            lost = is_log or copy.size < before.size
    if lost:
        kept.earlier = [*kept.earlier, before]
    return copy
