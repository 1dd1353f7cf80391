"""Taking a work snapshot: reading a worktree's uncommitted, unignored files into the data folder.

Nothing is written in the repository. git only names the files, and their bytes are read from disk.
"""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from sys import platform

from runside.git import working_tree
from runside.git.layout import Checkout, checkout_at
from runside.model.errors import RefusedError
from runside.model.frozen import frozen
from runside.system.files import HAS_EXECUTABLE_BIT, open_regular
from runside.userdata.work_snapshots import SavedFile, SkippedFile, WorkSnapshot, limits, manifest
from runside.userdata.work_snapshots.contents import Contents

NESTED_REPOSITORY = "is a git repository of its own"
_TOO_LARGE = f"is larger than {limits.FILE_BYTES >> 20} MB"
_TOO_MUCH = f"is past the {limits.SNAPSHOT_BYTES >> 20} MB that a snapshot holds"
_TOO_MANY = f"is past the {limits.SNAPSHOT_FILES:,} files that a snapshot holds"
_COARSEST_CLOCK_SECONDS = 2


@frozen
class Inventory:
    """What a snapshot of a checkout would hold. No file has its digest yet."""

    taken_at: float
    checkout: Checkout
    status: working_tree.Status
    submodules: list[str]
    files: list[SavedFile]
    skipped: list[SkippedFile]


def take_inventory(checkout: Checkout) -> Inventory:
    taken_at, top = time.time(), checkout.top
    status, index = working_tree.status(top), working_tree.index(top)
    paths = dict(_hidden_changes(top, index.unwatched)) | status.paths
    # If not all fit, edits and the files near the top come before an unignored `node_modules`.
    ranked = sorted(paths, key=lambda path: (not paths[path].in_head, path.count("/"), path))
    found = [_describe(top, path, paths[path]) for path in ranked[: limits.SNAPSHOT_FILES]]
    skipped = [each for each in found if isinstance(each, SkippedFile)]
    surplus = (
        path if paths[path].in_head else "".join(path.partition("/")[:2])
        for path in ranked[limits.SNAPSHOT_FILES :]
    )
    skipped += [SkippedFile(path, _TOO_MANY, is_past_limit=True) for path in dict.fromkeys(surplus)]
    files, room = [], limits.SNAPSHOT_BYTES
    for file in sorted((f for f in found if isinstance(f, SavedFile)), key=lambda f: f.size):
        if (room := room - file.size) < 0:
            skipped.append(SkippedFile(file.path, _TOO_MUCH, is_past_limit=True))
        else:
            files.append(file)
    files.sort(key=lambda file: file.path)
    return Inventory(taken_at, checkout, status, index.submodules, files, skipped)


def capture(
    inventory: Inventory, contents: Contents, previous: WorkSnapshot | None = None
) -> WorkSnapshot:
    """Store the files' contents, and return the manifest. Raise OSError if they cannot be stored.

    A file that has not changed since `previous` is not read again.
    """
    top, files = inventory.checkout.top, []
    skipped = [*inventory.skipped, *_submodules_at_work(inventory)]
    unchanged = _settled_files(previous, top)
    for file in inventory.files:
        if file.kind == manifest.DELETED:
            files.append(file)
        elif (digest := unchanged.get(file)) and contents.has(digest):
            files.append(replace(file, digest=digest))
        elif isinstance(read := _read(top, file), SkippedFile):
            skipped.append(read)
        else:
            content, changed_at = read
            digest = contents.add(content)
            files.append(replace(file, digest=digest, size=len(content), changed_at=changed_at))
    return WorkSnapshot(
        taken_at=inventory.taken_at,
        repo=inventory.checkout.root,
        worktree=top,
        branch=inventory.status.branch,
        head=inventory.status.head,
        runs={},
        files=files,
        skipped=skipped,
    )


def _submodules_at_work(inventory: Inventory) -> Iterator[SkippedFile]:
    """`git status` passes over their files, which a snapshot must not seem to show as clean."""
    for path in inventory.submodules:
        inner = checkout_at(os.path.join(inventory.checkout.top, path))
        if inner is None or path in inventory.status.paths:
            continue
        try:
            if working_tree.status(inner.top).paths:
                yield SkippedFile(f"{path}/", "is a submodule with uncommitted work")
        except RefusedError:
            yield SkippedFile(f"{path}/", "is a submodule that git cannot read")


def _settled_files(previous: WorkSnapshot | None, top: str) -> dict[SavedFile, str | None]:
    """Leave out a file so new then that another change could have left it the same times."""
    if previous is None or previous.worktree != top:
        return {}
    settled_by = previous.taken_at - _COARSEST_CLOCK_SECONDS
    settled = (file for file in previous.files if file.changed_at < settled_by)
    return {replace(file, digest=None): file.digest for file in settled}


def _describe(
    top: str, path: str, change: working_tree.Uncommitted
) -> SavedFile | SkippedFile | None:
    if change.is_repository:
        return SkippedFile(path, NESTED_REPOSITORY)
    if not manifest.is_safe_path(path):
        return SkippedFile(path, "has a name that git cannot track")
    try:
        found = os.lstat(os.path.join(top, path)) if change.present else None
    except (FileNotFoundError, NotADirectoryError):
        found = None
    except OSError as error:
        return _unreadable(path, error)
    if found is None or stat.S_ISDIR(found.st_mode):
        deleted = SavedFile(path, manifest.DELETED, _deleted_by(top, path))
        return deleted if change.in_head else None
    if found.st_size > limits.FILE_BYTES:
        return SkippedFile(path, _TOO_LARGE, is_past_limit=True)
    is_executable = found.st_mode & stat.S_IXUSR if HAS_EXECUTABLE_BIT else change.is_executable
    kind = manifest.EXECUTABLE if is_executable else manifest.FILE
    return SavedFile(
        path,
        manifest.SYMLINK if stat.S_ISLNK(found.st_mode) else kind,
        _changed_at(found),
        added=not change.in_head,
        size=found.st_size,
        permissions=found.st_mode & 0o777,
    )


def _read(top: str, file: SavedFile) -> tuple[bytes, float] | SkippedFile:
    """Return a file's content, and when it last changed, which may have been during the read."""
    path = os.path.join(top, file.path)
    try:
        if file.kind == manifest.SYMLINK:
            return os.fsencode(os.readlink(path)), _changed_at(os.lstat(path))
        with open_regular(path, beneath=top) as opened:
            content = opened.read(file.size + 1)
            changed_at = _changed_at(os.fstat(opened.fileno()))
    except OSError as error:
        return _unreadable(file.path, error)
    if len(content) > file.size:
        return SkippedFile(file.path, "was being written")
    return content, changed_at


def _hidden_changes(
    top: str, unwatched: dict[str, str]
) -> Iterator[tuple[str, working_tree.Uncommitted]]:
    """Yield the changed files that git was told not to look at. A sparse checkout lacks most."""
    for path, blob in unwatched.items():
        with suppress(OSError), open_regular(os.path.join(top, path)) as file:
            header = b"blob %d\0" % os.fstat(file.fileno()).st_size
            begun = hashlib.new("sha1" if len(blob) == 40 else "sha256", header)
            if hashlib.file_digest(file, begun.copy).hexdigest() != blob:
                yield path, working_tree.Uncommitted(in_head=True, present=True)


def _deleted_by(top: str, path: str) -> float:
    """Return a time by which a file had gone: the last change of the nearest folder above it."""
    while path:
        path = path.rpartition("/")[0]
        with suppress(OSError):
            return _changed_at(os.lstat(os.path.join(top, path)))
    return time.time()


def _changed_at(found: os.stat_result) -> float:
    # On Windows, `st_ctime` is when the file was created.
    return max(found.st_ctime, found.st_mtime) if platform == "win32" else found.st_ctime


def _unreadable(path: str, error: OSError) -> SkippedFile:
    return SkippedFile(path, f"cannot be read ({error.strerror})")
