"""Where a project or a worktree went, when its folder was renamed or moved."""

import os
from collections.abc import Iterator

from runside.git.snapshot import Snapshot
from runside.model.repository import Worktree
from runside.resume.verdict.facts import Move
from runside.resume.worktrees.known import KnownRepositories
from runside.resume.worktrees.links import is_tree_of, moved_along
from runside.resume.worktrees.paths import (
    gone_parents,
    is_distinctive,
    is_named_after,
    nested_worktree,
    rebased,
)
from runside.resume.worktrees.recorded import RecordedLocation
from runside.system.paths import within


def witnessed_move(folder: str, run: RecordedLocation, known: KnownRepositories) -> Move | None:
    """Find a checkout that runside remembers at another path, by its ID. That is certain."""
    git = known.git
    seen = run.remembered or known.remembered_at(known.lost_paths(folder))
    checkout = known.repository_of(seen) if seen else None
    if seen is None or checkout is None:
        return None
    snapshot = git.snapshot(checkout)
    if not run.remembered and run.commits and not known.commit(snapshot, run.commits):
        return None  # The other runs at this path were in another project.
    # Another run's worktree may have been an earlier one at the same path.
    is_own = run.remembered is not None or (run.branch is not None and run.branch == seen.branch)
    entry = snapshot.entry_with_id(seen.worktree_id) if is_own else None
    if entry and entry.path != snapshot.root and is_tree_of(entry, entry.path, snapshot):
        moved = git.identity(entry.path) != git.identity(seen.worktree)
        return Move("worktree", seen.worktree, entry.path, confirmed=True) if moved else None
    old_root = git.identity(seen.repo)
    if old_root != git.identity(checkout.root) and within(git.identity(folder), old_root):
        return Move("project", seen.repo, checkout.root, confirmed=True)
    return None


def unregistered_move(
    entry: Worktree, run: RecordedLocation, snapshot: Snapshot, known: KnownRepositories
) -> Move | None:
    """Find a worktree that was moved without telling git, by the `.git` file in it."""
    seen = run.remembered
    if seen and seen.worktree_id and seen.worktree_id == entry.id:
        old = seen.worktree  # git may know of an earlier move, which the run's store does not.
    elif run.branch and not _was_on(run.branch, entry, snapshot):
        return None  # It may be a later worktree that had the same path.
    else:
        old = entry.path
    for folder in (*moved_along(entry, snapshot), *known.places_to_search(entry.path)):
        if is_tree_of(entry, folder, snapshot):
            return Move("worktree", old, folder, confirmed=False)
    return None


def _was_on(branch: str, entry: Worktree, snapshot: Snapshot) -> bool:
    """Say whether a worktree is on a branch, or was before its HEAD was detached."""
    if on := entry.branch or entry.suspended_branch:
        return on == snapshot.current_name(branch)
    return snapshot.had_checked_out(entry.git_folder, branch)


def project_move(
    folder: str, run: RecordedLocation, snapshot: Snapshot, known: KnownRepositories
) -> Move | None:
    """Find that a lost folder lay under an earlier path of its repository, which runside missed."""
    git = known.git
    if run.remembered and git.identity(run.remembered.repo) == git.identity(snapshot.root):
        return None  # runside saw the run after any move, so it only used an old path again.

    def holds_folder(root: str) -> bool:
        is_other = git.identity(root) not in snapshot.worktrees
        return is_other and within(git.identity(folder), git.identity(root))

    if root := next(filter(holds_folder, known.former_roots(snapshot)), None):
        return Move("project", root, snapshot.root, confirmed=True)
    # That may as well have been another clone, so the user has to confirm it.
    root = next(filter(holds_folder, _lost_roots(folder, run, snapshot, known)), None)
    return Move("project", root, snapshot.root, confirmed=False) if root else None


def main_checkout_move(
    folder: str, run: RecordedLocation, snapshot: Snapshot, known: KnownRepositories
) -> Move | None:
    """Guess that a lost folder was no worktree, but the main checkout or a subfolder of it."""
    if run.remembered or run.repo or nested_worktree(folder):
        return None
    if not _was_main_checkout(folder, run, snapshot, known):
        return None
    tops = [run.worktree] if run.worktree else reversed(gone_parents(folder))
    fitting = (top for top in tops if os.path.isdir(rebased(folder, top, snapshot.root)))
    old_root = next(fitting, folder)
    if not _can_have_been_root(old_root, run, snapshot, known):
        return None
    return Move("project", old_root, snapshot.root, confirmed=False)


def _lost_roots(
    folder: str, run: RecordedLocation, snapshot: Snapshot, known: KnownRepositories
) -> Iterator[str]:
    """Yield the paths at which a run's main checkout is said to have been."""
    if run.remembered:
        yield run.remembered.repo
    for root in _unwitnessed_roots(folder, run, known):
        if _can_have_been_root(root, run, snapshot, known):
            yield root


def _can_have_been_root(
    path: str, run: RecordedLocation, snapshot: Snapshot, known: KnownRepositories
) -> bool:
    """Rule out what only looks like a main checkout, because a bare repository has none.

    Its linked worktrees are often on `main`, and OpenCode records the first one as the project.
    What can have moved is the folder around those worktrees.
    """
    if not snapshot.is_bare:
        return True
    identity = known.git.identity
    if run.worktree and identity(path) == identity(run.worktree):
        return False
    if snapshot.root == snapshot.common_folder:
        return path == run.repo
    return not within(identity(path), identity(snapshot.root))


def _unwitnessed_roots(
    folder: str, run: RecordedLocation, known: KnownRepositories
) -> Iterator[str]:
    if run.repo:
        yield run.repo
    if nested := nested_worktree(folder):
        other = known.git.repository_at(nested[0])
        if not os.path.lexists(nested[0]) or (other and not known.holds_home(other)):
            yield nested[0]
    for parent in gone_parents(folder):
        if _has_common_branch(parent, known):
            yield parent


def _has_common_branch(folder: str, known: KnownRepositories) -> bool:
    """Say whether runs in a folder were on a branch such as `main`, which worktrees seldom are."""
    runs = known.runs.in_folder(folder)
    return any(run.branch and not is_distinctive(run.branch) for run in runs)


def _was_main_checkout(
    folder: str, run: RecordedLocation, snapshot: Snapshot, known: KnownRepositories
) -> bool:
    """Tell a main checkout from a linked worktree by the branches that runs had in it."""
    branch = run.branch or next((made.branch for made in run.made), None)
    if is_distinctive(branch) and is_named_after(run.worktree or folder, branch):
        return False
    if (branch and not is_distinctive(branch)) or _has_common_branch(folder, known):
        return True
    return branch is not None and snapshot.had_checked_out(snapshot.root, branch)
