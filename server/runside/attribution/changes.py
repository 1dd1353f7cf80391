"""Gathering the edits of one file from every worktree of its repository."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from runside.attribution import history
from runside.attribution.diffs import Diff
from runside.catalog.catalog import Catalog, EditSighting
from runside.catalog.tree import Tree
from runside.model.entry import Commit
from runside.model.run import Run
from runside.resume import Survey
from runside.system.paths import identity, within

_TELLING_LENGTH = 20


@dataclass
class Change:
    """One successful edit of the file."""

    run: Run
    entry: int
    time: float | None
    text: str
    root: str
    """The worktree that it was made in."""
    is_here: bool
    name: str
    commits: list[Commit]
    """Those that its run made afterwards."""
    traced: bool
    """False when only its content ties its vanished worktree to this repository."""

    @cached_property
    def diff(self) -> Diff:
        return Diff(self.text)

    @property
    def order(self) -> tuple[float, int]:
        return self.time or self.run.updated_at or 0, self.entry


class Target:
    """The file that is asked about."""

    def __init__(self, path: str, survey: Survey) -> None:
        self.path, self._survey = os.path.realpath(path), survey
        self._checkout = survey.look.checkout(os.path.dirname(self.path))
        self.top = self._checkout.top if self._checkout else None
        self.root = self.top or os.path.dirname(self.path)
        self.name = os.path.relpath(self.path, self.root).replace(os.sep, "/")
        self.former = history.former_names(self.top, self.name) if self.top else {}

    def changes(self, catalog: Catalog, tree: Tree, lines: set[str]) -> list[Change]:
        """Return its edits, oldest first. `lines` are the essences of those it has now."""
        names = [self.name, *self.former]
        sightings = catalog.edits_named(tree, {name.rpartition("/")[2] for name in names})
        placed = [(s, place) for s in sightings if (place := self._place(s, names))]
        placed.sort(key=lambda pair: (pair[0].run.key, pair[0].entry))
        found: list[Change] = []
        for _, group in groupby(placed, key=lambda pair: pair[0].run.key):
            found += self._load(catalog, tree, list(group))
        found = [change for change in found if change.traced or _left_its_mark(change, lines)]
        return sorted(_without_copies(found, tree), key=lambda change: change.order)

    def _place(self, sighting: EditSighting, names: list[str]) -> tuple[str, str, bool] | None:
        """Return the worktree and name under which an edit may be of this file, and if surely."""
        if not any(sighting.path.replace("\\", "/").lower().endswith(n.lower()) for n in names):
            return None
        look = self._survey.look
        path = look.identity(sighting.path)
        for name in names:
            root = path[: -len(name) - 1]
            if identity(f"{root}/{name}") != path or self._was_reused(name, sighting.time):
                continue
            if (ours := self._is_ours(root, sighting.run)) is not False:
                return root, name, bool(ours)
        return None

    def _was_reused(self, name: str, time: float | None) -> bool:
        """Say whether an edit came after another file took a former name."""
        later = name in self.former and (time or 0) > self.former[name]
        return later and os.path.exists(os.path.join(self.root, name))

    def _is_ours(self, root: str, run: Run) -> bool | None:
        """Say whether a folder is or was a worktree of this repository; None if nothing tells."""
        look = self._survey.look
        if root == look.identity(self.root):
            return True
        if self._checkout is None:
            return False
        worktrees = look.snapshot(self._checkout).repository.worktrees
        if any(look.identity(worktree.path) == root for worktree in worktrees):
            return True
        location = self._survey.locate(run)
        ran_in = look.identity(location.worktree or run.cwd or "")
        if os.path.isdir(root) or not within(ran_in, root):
            return False
        if location.repo:
            return look.identity(location.repo) == look.identity(self._checkout.root)
        # A deleted clone of another project was on `main` too.
        return None if all(tree.branch != run.branch for tree in worktrees) else False

    def _load(
        self, catalog: Catalog, tree: Tree, placed: list[tuple[EditSighting, tuple[str, str, bool]]]
    ) -> Iterator[Change]:
        run = placed[0][0].run
        entries = dict(catalog.entries(tree, run, [sighting.entry for sighting, _ in placed]))
        commits = catalog.commits(tree, run)
        here = self._survey.look.identity(self.root)
        for sighting, (root, name, traced) in placed:
            entry = entries.get(sighting.entry)
            edits = entry.tool.edits if entry and entry.tool else ()
            if diffs := [edit.diff for edit in edits if edit.path == sighting.path]:
                later = [commit for commit in commits if commit.entry >= sighting.entry]
                traced = traced or self._has_any(commits)
                text = "\n".join(diffs)
                yield Change(
                    run,
                    sighting.entry,
                    sighting.time,
                    text,
                    root,
                    root == here,
                    name,
                    later,
                    traced,
                )

    def _has_any(self, commits: list[Commit]) -> bool:
        snapshot = self._checkout and self._survey.look.snapshot(self._checkout)
        return bool(snapshot and any(snapshot.commit(commit.sha) for commit in commits))


def _left_its_mark(change: Change, lines: set[str]) -> bool:
    """Say whether most of what an edit added is in the file, and that is too much for chance."""
    kept = sum(len(line) for line in change.diff.added if line in lines)
    return kept >= _TELLING_LENGTH and 2 * kept > sum(map(len, change.diff.added))


def _without_copies(changes: list[Change], tree: Tree) -> Iterator[Change]:
    """Leave out a fork's copies, and an orchestrator's where its conversation has the edits."""
    editors = {change.run.key for change in changes}
    first_seen_in: dict[tuple[object, ...], str] = {}
    for change in sorted(changes, key=lambda c: (c.run.started_at or 0, c.run.updated_at or 0)):
        link = tree.links.get(change.run.key)
        mark = (change.time or change.run.key, change.root, change.text)
        if link and link.key in editors:
            continue
        if first_seen_in.setdefault(mark, change.run.key) == change.run.key:
            yield change
