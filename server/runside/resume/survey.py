"""One request's look at the machine, from which the facts of each run are gathered."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from runside.git.layout import Checkout
from runside.git.repositories import Look
from runside.model.repository import Surroundings
from runside.model.run import Run, Status
from runside.model.verdict import Needs, Verdict
from runside.resume import evidence
from runside.resume.facts import Facts, Program, Site
from runside.resume.kept import Shelf
from runside.resume.places import Memory
from runside.resume.sites import examine, relative
from runside.resume.subject import Subject, needs_of
from runside.resume.tracing import Record, Tracer
from runside.resume.verdict import judge
from runside.system.paths import within
from runside.system.probe import Probe


class Location(NamedTuple):
    repo: str | None
    worktree: str | None
    branch: str | None


class Judgement(NamedTuple):
    verdict: Verdict
    status: Status
    location: Location


@dataclass(slots=True)
class Carried:
    """Answers that outlast a survey, each beside what it was drawn from."""

    checkouts: tuple[object, list[Checkout]] = field(default_factory=lambda: (None, []))
    scope: tuple[object, dict[object, bool]] = field(default_factory=lambda: (None, {}))


@dataclass(kw_only=True)
class Survey:
    """For one request and one thread. It looks at nothing until it is asked."""

    workspace: tuple[str, ...]
    known: frozenset[str]
    runs: Callable[[], Iterable[Run]]
    look: Look
    probe: Probe
    memory: Memory
    shelf: Shelf
    find_program: Callable[[str], Program | None]
    carried: Carried
    _sites: dict[tuple[Record, bool], Site] = field(default_factory=dict)

    @cached_property
    def surroundings(self) -> Surroundings:
        snapshots = self.tracer.known.values()
        return Surroundings(self.workspace, tuple(snapshot.repository for snapshot in snapshots))

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.look, self.memory, self._known_checkouts, self.runs)

    def review(self) -> int:
        """Look at every known repository, which a fresh survey does anew. Return their number."""
        return len(self.tracer.known)

    def locate(self, run: Run) -> Location:
        record = self.record(Subject(run))
        return _location(record, self.site(record, thorough=True))

    def in_workspace(self, run: Run) -> bool:
        place = run.cwd, run.repo, run.branch, run.commit, self.memory.by_run.get(run.key)
        answer = self._scope.get(place)
        if answer is None:
            answer = self._scope[place] = self._belongs(self.record(Subject(run)))
        return answer

    def judge(self, subject: Subject) -> Judgement:
        record = self.record(subject)
        facts = self._facts(subject, record)
        status = facts.needs.status or subject.run.status
        return Judgement(judge(facts), status, _location(record, facts.site))

    def facts(self, subject: Subject) -> Facts:
        return self._facts(subject, self.record(subject))

    def record(self, subject: Subject) -> Record:
        """Return what is recorded of a run's place, also by its relatives in the same folder."""
        run = subject.run
        folder = run.cwd or subject.conversation.cwd
        repo, worktree, branch, commit = run.repo, run.worktree, run.branch, run.commit
        sighting = self.memory.by_run.get(run.key)
        for other in (subject.link, *subject.owners):
            if other and other.cwd == folder:
                repo, worktree = repo or other.repo, worktree or other.worktree
                branch, commit = branch or other.branch, commit or other.commit
                sighting = sighting or self.memory.by_run.get(other.key)
        identity = self.look.identity
        if sighting and not (folder and within(identity(folder), identity(sighting[0].worktree))):
            sighting = None  # The run has moved since.
        return Record(folder, repo, worktree, branch, commit, sighting)

    def site(self, record: Record, *, thorough: bool) -> Site:
        site = self._sites.get((record, thorough))
        if site is None:
            site = examine(record, self.look, self.tracer, thorough=thorough)
            self._sites[record, thorough] = site
        return site

    def _facts(self, subject: Subject, record: Record) -> Facts:
        needs, site = needs_of(subject, self.probe), self.site(record, thorough=self.look.fresh)
        kept = self.shelf.get(subject.conversation.key)
        facts = Facts(
            needs=needs,
            site=site,
            now=self.probe.now,
            kept=kept is not None,
            put_back=bool(kept and needs.missing and kept.can_supply(needs.missing)),
            problems=subject.problems,
        )
        if needs.launch and not needs.impossible:
            facts.program = self.probe.once(self.find_program, needs.launch.program)
            facts.start_gone = self._start_gone(needs.launch.cwd, site)
            self._add_git_conditions(facts, needs, site)
        if self.look.fresh and not site.present:
            facts.evidence = evidence.for_branch(site, record, subject, kept, self.look)
            facts.other_folder = evidence.other_folder(site, self.tracer)
        return facts

    def _start_gone(self, start: str | None, site: Site) -> bool:
        if start is None or os.path.isdir(start):
            return False
        comes_back = not site.present and site.worktree
        return not (
            comes_back and within(self.look.identity(start), self.look.identity(comes_back))
        )

    def _add_git_conditions(self, facts: Facts, needs: Needs, site: Site) -> None:
        if site.worktree is None:
            return
        if needs.tracked_file and site.tip and site.repo:
            checkout = self.look.repository_at(site.repo)
            path = relative(os.path.join(site.worktree, needs.tracked_file), site.worktree)
            facts.untracked = not (checkout and self.look.snapshot(checkout).tracks(site.tip, path))
        if needs.clean_outside is not None and site.present and not (site.husk or needs.live):
            exempt = relative(
                self.look.real(os.path.join(site.worktree, needs.clean_outside)), site.worktree
            )
            files = facts.uncommitted = self.look.uncommitted(site.worktree)
            if isinstance(files, list):
                facts.uncommitted = [file for file in files if not within(file, exempt)]

    @cached_property
    def _own_checkouts(self) -> list[Checkout]:
        found = (self.look.repository_at(f) or self.look.checkout(f) for f in self.workspace)
        return list(filter(None, found))

    def _known_checkouts(self) -> list[Checkout]:
        basis = self.known, self.memory.repos, self.look.generation
        was, checkouts = self.carried.checkouts
        if self.look.fresh or was != basis:
            checkouts = self.look.checkouts(sorted(self.known | self.memory.repos))
            self.carried.checkouts = basis, checkouts
        return list({c.common_folder: c for c in (*checkouts, *self._own_checkouts)}.values())

    @cached_property
    def _scope(self) -> dict[object, bool]:
        for checkout in self._own_checkouts:
            self.look.snapshot(checkout)  # A change in it raises the generation.
        repositories = {checkout.common_folder for checkout in self._known_checkouts()}
        basis = self.workspace, self._own_checkouts, repositories, self.look.generation
        scope = self.carried.scope
        if scope[0] != basis:
            scope = self.carried.scope = basis, {}
        return scope[1]

    def _belongs(self, record: Record) -> bool:
        if record.folder is None:
            return record.repo is None or self._is_ours(record.repo)
        if self._is_ours(record.folder) or (record.repo and self._is_ours(record.repo)):
            return True
        if os.path.isdir(record.folder):
            checkout, place = self.look.checkout(record.folder), record.place
            repo = checkout.root if checkout else place and place.repo
        else:
            trace = self.tracer.trace(record.folder, record)
            repo = trace and trace.checkout.root
        return bool(repo and self._is_ours(repo))

    def _is_ours(self, path: str) -> bool:
        """Say whether a path lies in a workspace folder, or is the repository of one."""
        identity = self.look.identity
        return any(within(identity(path), identity(folder)) for folder in self.workspace) or any(
            identity(path) in (identity(own.root), identity(own.common_folder))
            for own in self._own_checkouts
        )


def _location(record: Record, site: Site) -> Location:
    repo = record.repo or site.repo or (record.place.repo if record.place else None)
    return Location(repo, site.worktree, site.branch)
