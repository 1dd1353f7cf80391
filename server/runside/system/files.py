"""Opening other programs' files without hanging on them or being led astray."""

import errno
import os
import stat
from io import BufferedReader, FileIO
from pathlib import PurePath

from runside.system.sharing import open_to_read

HAS_EXECUTABLE_BIT = os.name != "nt"
"""On Windows, Python makes one up from the name's ending, and git keeps the committed one."""

_JUNCTION = 0xA000_0003

Stamp = tuple[int, int, int, int]


def stamp_of(found: os.stat_result) -> Stamp:
    """Return a value that changes when a file, or a folder's listing, does.

    It takes both times: a program can set `st_mtime` back, and on Windows `st_ctime` is the time
    of creation.
    """
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def open_regular(path: str, *, beneath: str | None = None) -> BufferedReader:
    """Open a regular file for reading, or raise OSError.

    With `beneath`, the file must lie in that folder with no link on the way from there.
    """
    return BufferedReader(FileIO(_open_checked(path, beneath)), 1 << 16)


def read_start(path: str, size: int) -> bytes:
    """Return a regular file's first bytes, in half the time that `open_regular` would take."""
    descriptor = _open_checked(path, None)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def _open_checked(path: str, beneath: str | None) -> int:
    if "\0" in path:
        raise OSError(errno.EINVAL, "not a valid path", path)
    descriptor = open_to_read(path) if beneath is None else _open_beneath(path, beneath)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", path)
    return descriptor


def _open_beneath(path: str, folder: str) -> int:
    try:
        parts = PurePath(os.path.relpath(path, folder)).parts
    except ValueError:  # It is on another drive.
        parts = ()
    if not parts or ".." in parts:
        raise OSError(errno.EINVAL, f"not inside {folder}", path)
    for depth in range(len(parts)):
        if _is_link(os.path.join(folder, *parts[: depth + 1])):
            raise OSError(errno.ELOOP, f"{parts[depth]} is a link, which is not followed", path)
    if os.open not in os.supports_dir_fd:
        return open_to_read(path)
    # Step by step, so that a link put in place since the look above is not followed either.
    descriptor = open_to_read(folder)
    for part in parts:
        try:
            inner = os.open(part, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
        finally:
            os.close(descriptor)
        descriptor = inner
    return descriptor


def _is_link(path: str) -> bool:
    """A Windows junction leads elsewhere as a symbolic link does, and needs no privilege."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) == _JUNCTION
