"""The runs as one request sees them: the catalog and the machine at one moment."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from runside.catalog.snapshot import Snapshot
from runside.model.results import NO_LABELS, Filter, Labels, RunView
from runside.model.run import Activity, Problem, Run
from runside.resume import Subject, Survey
from runside.service import filters
from runside.service.activity import OpenRuns, activity_of
from runside.service.landings import Landings


class RequestSnapshot:
    def __init__(
        self,
        known: Snapshot,
        survey: Survey,
        indexing: bool,
        labels: Mapping[str, Labels],
        open_runs: OpenRuns,
        landings: Landings,
    ) -> None:
        self.tree, self.survey, self.indexing, self.labels = known.tree, survey, indexing, labels
        self._owners_known, self._open_runs = known.owners_known, open_runs
        self._landings = landings
        self.units = known.units
        self._views: dict[str, RunView] = {}

    @cached_property
    def open_runs(self) -> Mapping[str, Activity]:
        """The activity of every run that something has open, by key."""
        return self._open_runs.look("request")

    @cached_property
    def hidden(self) -> set[str]:
        """The keys of the runs that the person hid, and of all that is listed under those."""
        runs = [self.tree.runs[key] for key, labels in self.labels.items() if labels.hidden]
        return {each.key for run in runs for each in (run, *self.tree.descendants(run))}

    def is_hidden(self, run: Run) -> bool:
        return run.key in self.hidden

    def title(self, run: Run) -> str | None:
        return self.labels.get(run.key, NO_LABELS).name or run.title

    def branch(self, run: Run) -> str | None:
        """Return a run's branch, without the cost of a verdict."""
        return run.branch or self.survey.locate(run).branch

    def view(self, run: Run) -> RunView:
        if run.key not in self._views:
            view = self._views[run.key] = self._view(run)
            view.landed = self._landings.of(view)
        return self._views[run.key]

    def subject(self, run: Run) -> Subject:
        tree = self.tree
        link = tree.links.get(run.key)
        unit = tree.unit_of[(link or run).key]
        holders = tree.holders.get(run.key, ())
        return Subject(run, link, holders, unit.problems, unreadable=unit.failed)

    def problems(self, run: Run) -> list[Problem]:
        own, shown = self.tree.unit_of[run.key], self.tree.unit_of[self.tree.shown(run).key]
        return own.problems if shown is own else own.problems + shown.problems

    def is_here(self, run: Run) -> bool:
        """Say whether a run is the workspace's. One that is listed under such a run is too."""
        if run.parent is None and run.key not in self.tree.owners:
            return self.survey.in_workspace(run)
        family = [run, *self.tree.ancestors(run)]
        placed = [member for member in family if member.cwd] or family[-1:]
        return any(map(self.survey.in_workspace, placed))

    def named(self, name: str) -> list[Run]:
        """Return what a `run` parameter can mean. The first way of naming that fits decides."""
        if name == "latest":
            listed = (run for run in self.tree.top_level if not self.is_hidden(run))
            return list(islice(filter(self.is_here, listed), 1))
        return self.tree.exactly(name) or self.tree.starting_with(name) or self._called(name)

    def searched(self, only: Filter, parent: Run | None) -> Callable[[Run], bool]:
        """Return the test of which runs to search. With a parent, they are its descendants."""
        tests = filters.tests(replace(only, scope="all") if parent else only, self)
        if parent:
            tests.append(lambda run: any(up.key == parent.key for up in self.tree.ancestors(run)))
        return lambda run: all(test(self.tree.listed_as(run)) for test in tests)

    def select(self, only: Filter, parent: Run | None, also: Collection[str] = ()) -> Sequence[Run]:
        """Return the runs of a list. The keys in `also` are candidates however deep they are."""
        if only.hidden is None:
            only = replace(
                only, hidden="include" if parent and self.is_hidden(parent) else "exclude"
            )
        runs: Sequence[Run]
        if parent:
            runs, only = self.tree.children(parent), replace(only, scope="all")
        else:
            runs = filters.candidates(only, self, also)
        for test in filters.tests(only, self):
            runs = list(filter(test, runs))
        return runs

    def _called(self, name: str) -> list[Run]:
        """Go by a name that the person gave, else by a branch or a title in this workspace."""
        wanted, runs = name.casefold().split(), self.tree.runs

        def fits(text: str | None) -> bool:
            """Spacing does not count, as lists do not show it. No words at all name nothing."""
            return bool(wanted) and (text or "").casefold().split() == wanted

        given = (key for key, labels in self.labels.items() if fits(labels.name))
        if renamed := [runs[key] for key in given]:
            return list(filter(self.is_here, renamed)) or renamed
        here = self.select(Filter(sessions=True, hidden="include"), None)
        titled = [run for run in here if fits(run.title)]
        found = [run for run in here if self.branch(run) == name] or titled
        # Hiding the others makes a branch name one run, and a hidden one can still be named.
        return [run for run in found if not self.is_hidden(run)] or found

    def _view(self, run: Run) -> RunView:
        tree = self.tree
        judgement = self.survey.judge(self.subject(run))
        link, owner = tree.links.get(run.key), tree.owners.get(run.key)
        labels, shown = self.labels.get(run.key, NO_LABELS), _completed(run, link) if link else run
        earlier, later = tree.predecessor(run), tree.successors(run)
        if earlier or later:
            shown = _with_handoffs(shown, earlier, [tree.runs[key] for key in later])
        return RunView(
            run=replace(shown, title=labels.name) if labels.name else shown,
            parent=run.parent if run.parent in tree.runs else None,
            children=len(tree.child_keys.get(run.key, ())),
            link_key=link.key if link else None,
            owner=owner.key if owner else None,
            status=judgement.status,
            repo=judgement.location.repo,
            branch=judgement.location.branch,
            updated_at=tree.updated_at(run),
            verdict=judgement.verdict if self._owners_known else None,
            handed_from=earlier.key if earlier else None,
            handed_to=later,
            kept=(link or run).key in self.survey.kept,
            activity=None if judgement.is_closed else activity_of(run, tree, self.survey.probe),
            labels=labels,
        )


def _completed(session: Run, link: Run) -> Run:
    """Fill in what an orchestrator does not record from the conversation itself."""
    return replace(
        session,
        model=session.model or link.model,
        tokens=session.tokens or link.tokens,
        last_message=session.last_message or link.last_message,
    )


def _with_handoffs(run: Run, earlier: Run | None, later: list[Run]) -> Run:
    """Name the runs at the other ends of its handoffs, so that every view of a run shows them."""
    ends = {"Handed from": [earlier] if earlier else [], "Handed to": later}
    details = {
        label: "\n".join(f"{other.shown_agent} run {other.id}" for other in others)
        for label, others in ends.items()
        if others
    }
    return replace(run, details=run.details | details)
