"""The few changes that runside makes to a repository, each on a person's word."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from runside.git import layout
from runside.git.runner import git
from runside.model.errors import RefusedError
from runside.model.repository import Worktree

_DRAFT = ".runside-draft"
_CHECKOUT_SECONDS = 1800.0


def add_worktree(
    repo: str,
    path: str,
    branch: str | None,
    commit: str,
    *,
    stale: Worktree | None,
    folders: Iterable[str],
) -> None:
    """Make a worktree on a branch, else detached, with `folders` in it even if git tracks none.

    `stale` is git's old entry for the path. The worktree is checked out beside its place and then
    moved there, so that no failure or kill leaves half of one where an agent would work in it.
    """
    top = Path(path)
    draft = top.with_name(f".{top.name}{_DRAFT}") / top.name
    new_parents = [parent for parent in top.parents if not parent.exists()]
    common_folder = _common_folder(repo)
    # An entry holds the repositories of its submodules, with commits that may be nowhere else.
    parked = Path(common_folder, "runside", sha1(os.fsencode(path)).hexdigest())
    _discard(repo, draft)
    try:
        draft.parent.mkdir(parents=True)
        _check_out(repo, "worktree", "add", "--quiet", "--detach", "--", str(draft), commit)
        for folder in folders:
            (draft / folder).mkdir(parents=True, exist_ok=True)
        if top.is_dir():
            top.rmdir()  # Fails unless it is empty.
        if stale:
            _move_if_there(_submodules(common_folder, path), parked)
            _clear(repo, stale)
        if branch:
            # git refuses here if another worktree has the branch, or is rebasing it.
            _check_out(
                draft, "switch", "--quiet", "--no-guess", "--no-recurse-submodules", "--", branch
            )
        git(repo, "worktree", "move", "--", str(draft), path)
    except BaseException:
        _discard(repo, draft)
        for parent in new_parents:
            with suppress(OSError):
                parent.rmdir()
        raise
    _move_if_there(parked, _submodules(common_folder, path))
    draft.parent.rmdir()


def is_draft(worktree: Worktree) -> bool:
    """Say whether a worktree is one that `add_worktree` has not finished."""
    return os.path.dirname(worktree.path).endswith(_DRAFT)


def unlock_worktree(repo: str, path: str) -> None:
    git(repo, "worktree", "unlock", "--", path)


def lock_worktree(repo: str, path: str, reason: str) -> None:
    git(repo, "worktree", "lock", f"--reason={reason}", "--", path)


def repair_worktree(repo: str, path: str) -> None:
    """Link a repository and a worktree again, after both have moved."""
    git(repo, "worktree", "repair", "--", path)


def is_branch_name(repo: str, name: str) -> bool:
    try:
        git(repo, "check-ref-format", f"refs/heads/{name}")
    except RefusedError:
        return False
    return not name.startswith("-") and name != "HEAD"


def set_ref(repo: str, ref: str, commit: str, *, only_new: bool = False) -> None:
    git(repo, "update-ref", "-m", "runside", "--", ref, commit, *([""] if only_new else []))


def delete_ref(repo: str, ref: str, *, only_at: str | None = None) -> None:
    git(repo, "update-ref", "-d", "--", ref, *([only_at] if only_at else []))


def _check_out(folder: str | Path, *args: str) -> None:
    git(folder, *args, timeout=_CHECKOUT_SECONDS, checkout=True)


def _common_folder(repo: str) -> str:
    checkout = layout.checkout_at(repo)
    return checkout.common_folder if checkout else repo


def _submodules(common_folder: str, top: str) -> Path | None:
    entry = layout.entry_folder(common_folder, top)
    return Path(entry, "modules") if entry else None


def _move_if_there(source: Path | None, destination: Path | None) -> None:
    if source and destination and source.exists():
        os.renames(source, destination)


def _clear(repo: str, stale: Worktree) -> None:
    head = stale.head
    if head and not stale.branch and not git(repo, "for-each-ref", "--count=1", "--contains", head):
        set_ref(repo, f"refs/runside/detached/{head}", head)  # Only the entry held these commits.
    git(repo, "worktree", "remove", "--", stale.path)


def _discard(repo: str, draft: Path) -> None:
    shutil.rmtree(draft.parent, ignore_errors=True)
    with suppress(RefusedError):
        git(repo, "worktree", "remove", "--force", "--force", "--", str(draft))
