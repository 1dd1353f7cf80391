"""Deciding what to remember of a run's place."""

import os
from collections.abc import Iterable
from dataclasses import replace

from runside.git.layout import switched_at
from runside.git.repositories import Look
from runside.model.run import Run
from runside.resume.facts import Site
from runside.resume.places import Place, Sighting
from runside.resume.subject import Subject
from runside.resume.survey import Survey

_WITNESS_SECONDS = 600
"""How soon after a run's last activity a look still counts as made while it ran."""


def sightings(survey: Survey, runs: Iterable[Run]) -> tuple[dict[str, Sighting], set[str]]:
    """Return the news by key, and the keys of runs for which git did not answer.

    A run that has a place gets another only if it is seen at work there.
    """
    found, unseen = {}, set()
    for run in runs:
        record = survey.record(Subject(run))
        recent = abs(survey.probe.now - (run.updated_at or 0)) < _WITNESS_SECONDS
        if run.kind == "helper" or not run.cwd or (record.sighting and not recent):
            continue
        site = survey.site(record._replace(sighting=None))
        if site.git_failure:
            unseen.add(run.key)
        elif place := _place(site, survey.look):
            checkout = survey.look.checkout(run.cwd) if recent and site.present else None
            witnessed = bool(checkout and switched_at(checkout) <= (run.updated_at or 0))
            sighting = Sighting(place, witnessed)
            if record.sighting is None or (witnessed and sighting != record.sighting):
                found[run.key] = sighting
    return found, unseen


def followed(place: Place, look: Look) -> Place:
    """Return a place with its HEAD as it is now, or marked as ended."""
    checkout = None if place.ended else look.repository_at(place.repo)
    if checkout is None or (snapshot := look.snapshot(checkout)).failure:
        return place
    entry = snapshot.worktrees.get(look.identity(place.worktree))
    if entry and entry.branch == place.branch:
        return replace(place, head=entry.head or place.head)
    return replace(place, head=snapshot.branches.get(place.branch or "", place.head), ended=True)


def _place(site: Site, look: Look) -> Place | None:
    entry = site.entry
    if not (site.repo and site.worktree and site.folder and entry) or site.husk:
        return None
    if site.branch in (None, entry.branch):
        return Place(site.repo, site.worktree, entry.branch, entry.head)
    if site.present and not os.path.samefile(site.folder, site.worktree):
        return None  # It may be what is left of a worktree inside this one.
    return followed(Place(site.repo, site.worktree, site.branch, None), look)
