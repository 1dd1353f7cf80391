"""Telling whether a file is its owner's alone."""

import os
from sys import platform


def is_private(path: str) -> bool:
    """Say whether this user owns a file that is closed to others. Windows has no such bits."""
    if platform == "win32":
        return True
    found = os.lstat(path)
    return found.st_uid == os.geteuid() and not found.st_mode & 0o077
