"""Acting on a verdict: taking an offer, and putting back what is gone."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from runside.git import worktrees
from runside.model.errors import RefusedError
from runside.model.verdict import Prepared, Verdict
from runside.resume import offers, userdata
from runside.resume.facts import Facts, Site
from runside.resume.verdict import GO, as_fork, judge
from runside.system.host import private_folder


def prepare(
    facts: Facts, *, fork: bool, accept: str | None, put_back: Callable[[], Facts]
) -> Prepared:
    """Make a run ready, given fresh facts. The caller holds the lock on restoring."""
    verdict = judge(facts)
    # An offer that another window took a moment ago has nothing left to do.
    accept = None if verdict.state in GO else accept
    if (
        fork
        and (facts.needs.fork is None or accept == offers.ELSEWHERE)
        and not facts.needs.impossible
    ):
        message = "Its CLI cannot fork it" + (" into another folder." if facts.needs.fork else ".")
        raise RefusedError("not-resumable", message, verdict=verdict)
    with ExitStack() as undo:
        if accept:
            facts = _accept(accept, facts, verdict, undo)
            verdict = judge(facts)
        if fork and (verdict.can_fork or verdict.state in GO):
            verdict = judge(as_fork(facts))
        if verdict.state not in GO:
            undo.pop_all()  # What was accepted stands, and the next obstacle has its own offers.
            raise RefusedError("not-resumable", verdict.message, verdict=verdict)
        assert verdict.command and verdict.cwd
        if facts.put_back:
            _confirm_transcript(put_back())
        if not facts.site.present:
            _make_worktree(facts.site, verdict.cwd)
        undo.pop_all()
    restored = verdict.state == "restorable" or accept == offers.UNARCHIVE
    return Prepared(verdict.command, verdict.cwd, verdict.env, restored, verdict.warnings)


def _confirm_transcript(facts: Facts) -> None:
    """Refuse if what came back from the kept copy turns out not to be enough."""
    if facts.needs.missing or facts.needs.unarchive:
        verdict = judge(replace(facts, put_back=False))
        raise RefusedError("not-resumable", verdict.message, verdict=verdict)


def _accept(offer: str, facts: Facts, verdict: Verdict, undo: ExitStack) -> Facts:
    """Do what an offer says, and return the facts as they are then."""
    if offer not in (ids := [offered.id for offered in verdict.offers]):
        instead = f"on offer: {', '.join(ids)}" if ids else "nothing is"
        message = f"{verdict.message} {offer} is not on offer ({instead})."
        raise RefusedError("not-resumable", message, verdict=verdict)
    if offer == offers.ELSEWHERE:
        return _elsewhere(facts)
    if offer == offers.UNARCHIVE:
        return _unarchive(facts)
    if offer == offers.UNLOCK:
        return _unlock(facts)
    commit = next(each.commit for each in facts.evidence if offers.branch_offer(each) == offer)
    return _bring_branch_back(facts, commit, undo)


def _elsewhere(facts: Facts) -> Facts:
    launch, folder = facts.needs.elsewhere, facts.other_folder
    assert launch and folder
    args = tuple(arg.replace("{folder}", folder) for arg in launch.args)
    needs = replace(facts.needs, launch=replace(launch, args=args, cwd=None))
    return replace(facts, needs=needs, site=Site(folder=folder, present=True), start_gone=False)


def _unarchive(facts: Facts) -> Facts:
    for move in facts.needs.unarchive:
        if os.path.lexists(move.destination):
            raise RefusedError("exists", f"{move.destination} is in the way; move it away first.")
    with ExitStack() as undo:
        for move in facts.needs.unarchive:
            private_folder(Path(move.destination).parent)
            userdata.move_to_new(move.source, move.destination)
            undo.callback(userdata.move_to_new, move.destination, move.source)
        if facts.needs.on_unarchive:
            facts.needs.on_unarchive()
        undo.pop_all()
    return replace(facts, needs=replace(facts.needs, unarchive=()))


def _unlock(facts: Facts) -> Facts:
    site = facts.site
    assert site.repo and site.entry
    worktrees.unlock_worktree(site.repo, site.entry.path)
    return replace(facts, site=replace(site, entry=replace(site.entry, locked=None)))


def _bring_branch_back(facts: Facts, commit: str, undo: ExitStack) -> Facts:
    repo, ref = facts.site.repo, f"refs/heads/{facts.site.branch}"
    assert repo
    worktrees.set_ref(repo, ref, commit, only_new=True)

    @undo.callback
    def delete_it_again() -> None:
        with suppress(RefusedError):
            worktrees.delete_ref(repo, ref, only_at=commit)

    return replace(facts, site=replace(facts.site, tip=commit))


def _make_worktree(site: Site, start: str) -> None:
    assert site.repo and site.worktree and site.tip and site.folder
    top = os.path.realpath(site.worktree)
    worktrees.add_worktree(site.repo, top, site.branch, site.tip, site.entry)
    for folder in (site.folder, start):
        os.makedirs(folder, exist_ok=True)  # It may have run in a folder that git does not track.
