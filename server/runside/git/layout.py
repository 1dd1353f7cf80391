"""Where git keeps things on disk: enough to know which repository to ask, and when to ask again."""

import os
import stat
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from runside.system.files import open_regular

Stamp = list[tuple[int, int, int] | None]

_LINE_BYTES = 4096


class Checkout(NamedTuple):
    """A folder with a `.git` in it, or a bare repository. All paths are real."""

    top: str
    git_folder: str
    """Holds this checkout's HEAD."""
    common_folder: str
    """Holds the branches, and is the same for all worktrees of a repository."""

    @property
    def is_main(self) -> bool:
        return self.git_folder == self.common_folder

    @property
    def root(self) -> str:
        """The repository's main checkout, or its own folder if it has none."""
        parent, name = os.path.split(self.common_folder)
        if name == ".git":
            return parent
        return self.top if self.is_main else self.common_folder


class Watch:
    """Tells, without running git, whether a branch or a worktree has changed since it was made."""

    def __init__(self, common_folder: str) -> None:
        paths = _watched_paths(common_folder)
        stamps = dict(zip(paths, stamp(paths), strict=True))
        self._absent = [path for path in paths if not stamps[path]]
        self._present = [path for path in paths if stamps[path]]
        self._stamp = [stamps[path] for path in self._present]

    def is_unchanged(self) -> bool:
        # A stat that fails costs several times as much as `access`.
        appeared = any(os.access(path, os.F_OK) for path in self._absent)
        return not appeared and stamp(self._present) == self._stamp


def checkout_at(folder: str) -> Checkout | None:
    """Return the checkout whose top is this folder. One whose repository went is none."""
    marker = f"{folder}{os.sep}.git"
    try:
        found = os.stat(marker)
    except (OSError, ValueError):
        return None
    written = None if stat.S_ISDIR(found.st_mode) else found.st_ctime_ns
    checkout = _follow(folder, found.st_ino, written)
    return checkout if checkout and os.access(f"{checkout.git_folder}/HEAD", os.F_OK) else None


def bare_at(folder: str) -> Checkout | None:
    parts = (os.path.join(folder, name) for name in ("HEAD", "objects", "refs"))
    return Checkout(folder, folder, folder) if all(map(os.path.exists, parts)) else None


def stamp(paths: Iterable[str]) -> Stamp:
    stamps: Stamp = []
    for path in paths:
        try:
            found = os.stat(path)
            stamps.append((found.st_ino, found.st_size, found.st_ctime_ns))
        except (OSError, ValueError):
            stamps.append(None)
    return stamps


def switched_at(checkout: Checkout) -> float:
    """Return a time since which a checkout has not changed branch."""
    try:
        return os.stat(f"{checkout.git_folder}/{_head_file(checkout.common_folder)}").st_mtime
    except OSError:
        return float("inf")


def entry_folder(common_folder: str, top: str) -> str | None:
    """Return git's own folder for a linked worktree, whether or not that is still there."""
    marker = os.path.realpath(os.path.join(top, ".git"))
    entries = _entry_folders(common_folder)
    return next((entry for entry in entries if _pointer(f"{entry}/gitdir", "") == marker), None)


def is_cut_off(folder: str) -> bool:
    """Say whether a folder is a linked worktree whose repository is not where it says."""
    return os.path.isfile(os.path.join(folder, ".git")) and checkout_at(folder) is None


def suspended_branch(top: str) -> str | None:
    """Return the branch that a detached checkout is rebasing or bisecting, and so still holds."""
    checkout = checkout_at(top)
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        if checkout and (line := _line(f"{checkout.git_folder}/{name}")):
            return line.removeprefix("refs/heads/")
    return None


def _watched_paths(common_folder: str) -> list[str]:
    """Return the paths of which one changes whenever a branch or a worktree does."""
    head = _head_file(common_folder)
    paths = [f"{common_folder}/{name}" for name in (head, "config", "packed-refs", "worktrees")]
    # git replaces a ref by renaming, which touches its folder.
    paths += [folder for folder, _, _ in os.walk(f"{common_folder}/refs/heads")]
    for entry in _entry_folders(common_folder):
        paths += [f"{entry}/{head}", f"{entry}/gitdir", f"{entry}/locked"]
    return paths


def _head_file(common_folder: str) -> str:
    """Name the file that a change of branch rewrites. With reftable, `HEAD` is only a stub."""
    return "reftable/tables.list" if os.path.isdir(f"{common_folder}/reftable") else "HEAD"


def _entry_folders(common_folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(f"{common_folder}/worktrees")]
    except OSError:
        return []


@lru_cache(maxsize=8192)
def _follow(top: str, _inode: int, written: int | None) -> Checkout | None:
    marker = os.path.join(top, ".git")
    git_folder = os.path.realpath(marker) if written is None else _pointer(marker, "gitdir: ")
    if git_folder is None:
        return None
    common_folder = _pointer(os.path.join(git_folder, "commondir"), "")
    return Checkout(top, git_folder, common_folder or git_folder)


def _pointer(path: str, prefix: str) -> str | None:
    line = _line(path)
    if not line or not line.startswith(prefix) or "\0" in line:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(path), line.removeprefix(prefix)))


def _line(path: str) -> str | None:
    try:
        with open_regular(path) as file:
            return os.fsdecode(file.read(_LINE_BYTES)).rstrip("\r\n")
    except (OSError, ValueError):
        return None
