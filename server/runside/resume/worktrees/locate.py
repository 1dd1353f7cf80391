"""Finding the tree that a run worked in: at its path, at another one, or nowhere."""

import os
from dataclasses import replace

from runside.git.layout import Checkout
from runside.git.snapshot import Snapshot
from runside.model.repository import Worktree
from runside.resume.verdict.facts import FolderState, Move
from runside.resume.worktrees import moves, present
from runside.resume.worktrees.known import KnownRepositories
from runside.resume.worktrees.links import is_tree_of
from runside.resume.worktrees.missing import missing_state, replaced_state, untraced_state
from runside.resume.worktrees.origin import Origin, find_origin
from runside.resume.worktrees.paths import is_folder
from runside.resume.worktrees.recorded import RecordedLocation
from runside.userdata.worktrees import ChosenFolder


def locate(run: RecordedLocation, known: KnownRepositories) -> FolderState:
    """Return the state of a run's tree. This may look at every known repository."""
    if run.folder is None:
        return FolderState(worktree=run.worktree, branch=run.branch, commit=run.commit)
    move = moves.witnessed_move(run.folder, run, known)
    state = _after(move, run, None, known) if move else _at(run.folder, run, None, known)
    chosen = run.chosen
    if chosen and not state.is_settled and _is_still_there(chosen, known):
        there = RecordedLocation(chosen.folder, branch=chosen.branch)
        state = _at(chosen.folder, there, None, known)
        state.move = Move("chosen", run.folder, chosen.folder, confirmed=True)
    return state


def _is_still_there(chosen: ChosenFolder, known: KnownRepositories) -> bool:
    return is_folder(chosen.folder) and known.git.checkout_id(chosen.folder) == chosen.checkout_id


def _after(
    move: Move, run: RecordedLocation, origin: Origin | None, known: KnownRepositories
) -> FolderState:
    """Return the state at the path that a move leads to."""
    moved = run.moved(move.old, move.new, known.git)
    assert moved.folder
    state = _at(moved.folder, moved, origin, known, old_folder=run.folder)
    # The project did move, but a run that runside never saw may have used its old path later.
    if not run.remembered and _never_had_branch(state, known):
        move = replace(move, confirmed=False)
    return replace(state, move=move)


def _never_had_branch(state: FolderState, known: KnownRepositories) -> bool:
    checkout = known.git.checkout(state.folder) if state.present and state.folder else None
    if not (checkout and state.branch and state.entry) or state.entry.branch == state.branch:
        return False
    return not known.git.snapshot(checkout).had_checked_out(checkout.top, state.branch)


def _at(
    folder: str,
    run: RecordedLocation,
    origin: Origin | None,
    known: KnownRepositories,
    old_folder: str | None = None,
) -> FolderState:
    """Return the state at one path. `old_folder` is set once a move has been followed to it."""
    exists = is_folder(folder)
    if exists and (top := present.cut_off_top(folder, known)):
        return _cut_off(folder, top, run, known)
    checkout = known.git.checkout(folder) if exists else None
    if checkout and present.is_leftover(folder, run, checkout, known):
        checkout = None
    elif checkout and _is_own_repository(checkout, run, origin, known):
        if old_folder is None and (displaced := _displaced(checkout, run, known)):
            return displaced
        if present.is_later_worktree(checkout, run, known):
            return replaced_state(checkout, folder, run, known)
        return present.state_in(checkout, folder, run, known)

    was_checkout = bool(run.remembered or run.worktree or checkout)
    if checkout:
        # Evidence is sought as if the other repository were not there.
        origin = origin or _displaced_origin(folder, checkout.top, run, known)
        run = run._replace(worktree=run.worktree or checkout.top)
    else:
        origin = origin or find_origin(folder, run, known)
    if exists and not was_checkout and not _was_its_worktree(folder, run, origin):
        state = present.state_in(None, folder, run, known)
        state.outside_git = bool(run.branch or run.commit)
        return state
    if origin is None:
        return untraced_state(folder, run, known)

    snapshot = known.git.confirmed(origin.checkout)
    entry = _own_entry(folder, old_folder, run, snapshot, known)
    if old_folder is None and (move := _unseen_move(folder, run, origin, entry, known)):
        state = _after(move, run, origin, known)
        state.repo_guess = origin.guess
        if entry and state.present and move.kind == "worktree":
            state.entry, state.unlinked = entry, True
        return state
    return missing_state(folder, run, origin, entry, known)


def _displaced(
    checkout: Checkout, run: RecordedLocation, known: KnownRepositories
) -> FolderState | None:
    """Follow a worktree that `mv` took away, when another one has been moved to its path."""
    entry = present.displaced_entry(checkout, run, known)
    snapshot = known.git.snapshot(checkout)
    move = moves.unregistered_move(entry, run, snapshot, known) if entry else None
    if move is None:
        return None
    state = _after(move, run, Origin(checkout, "entry"), known)
    if state.present:
        state.entry, state.unlinked = entry, True
    return state


def _unseen_move(
    folder: str,
    run: RecordedLocation,
    origin: Origin,
    entry: Worktree | None,
    known: KnownRepositories,
) -> Move | None:
    snapshot = known.git.snapshot(origin.checkout)
    move = moves.unregistered_move(entry, run, snapshot, known) if entry else None
    if move or snapshot.root_is_unknown:
        return move
    move = moves.project_move(folder, run, snapshot, known)
    if move is None and entry is None and origin.evidence == "history":
        return moves.main_checkout_move(folder, run, snapshot, known)
    return move


def _is_own_repository(
    checkout: Checkout, run: RecordedLocation, origin: Origin | None, known: KnownRepositories
) -> bool:
    if origin:
        return origin.checkout.common_folder == checkout.common_folder
    return not present.is_other_repository(checkout, run, known)


def _cut_off(folder: str, top: str, run: RecordedLocation, known: KnownRepositories) -> FolderState:
    """Describe a worktree that has its files, but whose repository moved or forgot it."""
    state = present.state_in(None, folder, run, known)
    state.worktree = top
    remembered = known.repository_of(run.remembered) if run.remembered else None
    snapshots = [known.git.confirmed(remembered)] if remembered else known.snapshots.values()
    for snapshot in snapshots:
        for entry in snapshot.repository.worktrees[1:]:
            if is_tree_of(entry, top, snapshot):
                state.repo, state.entry, state.unlinked = snapshot.root, entry, True
                state.branch = state.branch and snapshot.current_name(state.branch)
                return state
    state.outside_git = True
    return state


def _displaced_origin(
    folder: str, top: str, run: RecordedLocation, known: KnownRepositories
) -> Origin | None:
    occupant = known.git.checkout(top)
    found = [find_origin(folder, run, known)]
    found += [Origin(other, "entry") for other in known.registering([known.git.identity(top)])]
    others = (
        origin
        for origin in found
        if origin and occupant and origin.checkout.common_folder != occupant.common_folder
    )
    return next(others, None)


def _was_its_worktree(folder: str, run: RecordedLocation, origin: Origin | None) -> bool:
    """Say whether the evidence makes a folder that git does not know a leftover of a worktree."""
    if origin is None:
        return False
    if origin.evidence in ("entry", "memory", "enclosing"):
        return True
    if origin.guess and run.branch is None:
        return False
    # Weaker evidence needs the folder to look like one too, with caches but no sources in it.
    try:
        return all(name.startswith(".") or name == "node_modules" for name in os.listdir(folder))
    except OSError:
        return False


def _own_entry(
    folder: str,
    old_folder: str | None,
    run: RecordedLocation,
    snapshot: Snapshot,
    known: KnownRepositories,
) -> Worktree | None:
    """Return git's entry for the run's lost worktree, which may have an earlier or later path."""
    entry = snapshot.entry_with_id(run.remembered.worktree_id if run.remembered else None)
    if entry and entry.path != snapshot.root and not is_tree_of(entry, entry.path, snapshot):
        return entry
    entry = known.stale_entry(folder, snapshot)
    return entry or (known.stale_entry(old_folder, snapshot) if old_folder else None)
