"""Opening other programs' files without hanging on them or being led astray."""

import errno
import os
import stat
from pathlib import PurePath
from typing import BinaryIO

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def open_regular(path: str, *, beneath: str | None = None) -> BinaryIO:
    """Open a regular file for reading, or raise OSError.

    With `beneath`, the file must lie in that folder with no link on the way from there.
    """
    if "\0" in path:
        raise OSError(errno.EINVAL, "not a valid path", path)
    descriptor = os.open(path, _READ) if beneath is None else _open_beneath(path, beneath)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", path)
    return os.fdopen(descriptor, "rb", buffering=1 << 16)


def _open_beneath(path: str, folder: str) -> int:
    parts = PurePath(os.path.relpath(path, folder)).parts
    if not parts or ".." in parts:
        raise OSError(errno.EINVAL, f"not inside {folder}", path)
    for depth in range(len(parts)):
        if os.path.islink(os.path.join(folder, *parts[: depth + 1])):
            raise OSError(errno.ELOOP, f"{parts[depth]} is a link, which is not followed", path)
    if os.open not in os.supports_dir_fd:
        return os.open(path, _READ)
    # Step by step, so that a link put in place since the look above is not followed either.
    descriptor = os.open(folder, _READ)
    for part in parts:
        try:
            inner = os.open(part, _READ | os.O_NOFOLLOW, dir_fd=descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
        finally:
            os.close(descriptor)
        descriptor = inner
    return descriptor
