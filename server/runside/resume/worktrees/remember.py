"""Deciding what to remember of the worktrees that runs work in."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from runside.git.layout import switched_at
from runside.git.repositories import GitView
from runside.model.run import Run
from runside.resume.survey import Survey
from runside.resume.verdict.facts import FolderState
from runside.resume.verdict.subject import Subject
from runside.resume.worktrees.known import KnownRepositories
from runside.resume.worktrees.paths import rebased
from runside.userdata.worktrees import RememberedWorktree, Sighting


def sightings(survey: Survey, runs: Iterable[Run]) -> tuple[dict[str, Sighting], set[str]]:
    """Return what is new by run key, and the keys of runs for which git did not answer.

    A run that is remembered gets another worktree only if it is witnessed there, which is when it
    has been active since its folder last changed branch.
    """
    found, unanswered = {}, set()
    on_branch_since = cache(partial(_on_branch_since, survey.git))
    can_be_seen = cache(partial(_can_be_seen, survey.known))
    for run in runs:
        if run.kind == "helper" or not run.cwd or not can_be_seen(run.cwd):
            continue
        recorded = survey.recorded(Subject(run))
        witnessed = on_branch_since(run.cwd) <= (run.updated_at or 0)
        if before := recorded.remembered:
            if not witnessed or _is_unchanged(run, before, survey.git):
                continue
            # The worktree stays named, or a leftover of it would pass for a subfolder.
            state = survey.state_of(recorded._replace(sighting=None, worktree=before.worktree))
        else:
            state = survey.state_of(recorded)
        if state.git_failure:
            unanswered.add(run.key)
        elif (seen := _worktree(state, survey.known)) and (seen, witnessed) != recorded.sighting:
            found[run.key] = Sighting(seen, witnessed)
    return found, unanswered


def followed(seen: RememberedWorktree, known: KnownRepositories) -> RememberedWorktree:
    """Bring a remembered worktree up to date: where its repository is, and its last commit."""
    checkout = known.repository_of(seen)
    if checkout is None or (snapshot := known.git.snapshot(checkout)).failure:
        return seen
    moved = known.git.identity(checkout.root) != known.git.identity(seen.repo)
    moved_to = checkout.root if moved else None
    seen = replace(seen, repo_id=snapshot.id, remote_id=snapshot.remote_id, moved_to=moved_to)
    if seen.ended:
        return seen
    entry = snapshot.entry_with_id(seen.worktree_id)
    entry = entry or snapshot.worktrees.get(known.git.identity(seen.worktree))
    if entry and entry.branch == seen.branch:
        seen = replace(seen, worktree_id=entry.id)
    if seen.branch:
        # A worktree that has left the branch, as in a rebase, may well come back to it.
        tip = snapshot.branches.get(snapshot.current_name(seen.branch) if entry else seen.branch)
        return replace(seen, head=tip or seen.head, ended=not entry)
    if entry and not entry.branch:
        return replace(seen, head=entry.head or seen.head)
    return replace(seen, ended=True)


def restored(seen: RememberedWorktree, state: FolderState) -> RememberedWorktree:
    """Follow a worktree again once it has been restored, so that new commits are remembered."""
    return replace(seen, ended=False, worktree_id=state.entry.id if state.entry else None)


def confirmed(state: FolderState, known: KnownRepositories) -> Sighting | None:
    """Return what to remember of a move that the user agreed to. Other runs there follow it too."""
    move = state.move and replace(state.move, confirmed=True)
    seen = _worktree(replace(state, move=move), known)
    return Sighting(seen, witnessed=not state.branch_inferred) if seen else None


def _can_be_seen(known: KnownRepositories, folder: str) -> bool:
    """Say whether a folder, or what git has left of it, can still show a branch."""
    if os.path.isdir(folder) or known.failure:
        return True
    paths = list(known.lost_paths(folder))
    return bool(known.registering(paths)) or any(path in known.formerly_at for path in paths)


def _is_unchanged(run: Run, before: RememberedWorktree, git: GitView) -> bool:
    checkout = git.checkout(run.cwd or "")
    same_repository = checkout is not None and git.snapshot(checkout).id == before.repo_id
    return bool(run.branch) and run.branch == before.branch and not before.ended and same_repository


def _on_branch_since(git: GitView, folder: str) -> float:
    checkout = git.checkout(folder) if os.path.isdir(folder) else None
    return switched_at(checkout) if checkout else float("inf")


def _worktree(state: FolderState, known: KnownRepositories) -> RememberedWorktree | None:
    """Describe a run's worktree by the paths that the run knew."""
    entry, move, top = state.entry, state.move, state.worktree
    checkout = known.git.repository_at(state.repo) if state.repo else None
    if not (checkout and top) or state.is_subfolder or (move and move.kind == "chosen"):
        return None
    snapshot = known.git.snapshot(checkout)
    seen = RememberedWorktree(snapshot.root, top, state.branch, None)
    seen = replace(seen, repo_id=snapshot.id, remote_id=snapshot.remote_id)
    if move:
        seen = replace(seen, worktree=rebased(top, move.new, move.old))
    if move and move.kind == "project":
        if not move.confirmed:
            return None
        seen = replace(seen, repo=move.old, moved_to=snapshot.root)
    if entry is None:
        return None
    if state.branch is None and (tip := snapshot.branches.get(entry.suspended_branch or "")):
        # A run that stopped in a rebase looks detached, but its work is on the branch.
        return replace(seen, branch=entry.suspended_branch, head=tip, worktree_id=entry.id)
    if state.branch in (None, entry.branch):
        return replace(seen, branch=entry.branch, head=entry.head, worktree_id=entry.id)
    # A stale entry on another branch may be a later worktree's.
    tip = snapshot.branches.get(state.branch or "")
    return replace(seen, head=tip, worktree_id=entry.id if state.present else None)
