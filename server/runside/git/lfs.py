"""Telling that a file under Git LFS is unchanged, without running its filter.

When git cannot trust a file's times, as after a checkout or a `touch`, it compares the content.
With filters off, it compares that with the pointer, and so calls every such file modified.
"""

import hashlib
import os
import time
from collections.abc import Mapping
from functools import lru_cache

from runside.git import blobs
from runside.git.layout import checkout_at
from runside.git.runner import git
from runside.model.patterns import lazy_pattern
from runside.system.files import Stamp, open_regular, stamp_of

_POINTER = lazy_pattern(rb"version \S+\noid sha256:([0-9a-f]{64})\nsize (\d{1,20})\n")
_COARSEST_TICK_SECONDS = 2


def unchanged(top: str, staged: Mapping[str, str]) -> list[str]:
    """Return the files that hold just what their pointers name. `staged` has their blobs."""
    checkout = checkout_at(top) if staged else None
    if checkout is None or not os.path.isdir(f"{checkout.common_folder}/lfs"):
        return []
    question = b"".join(os.fsencode(path) + b"\0" for path in staged)
    said = git(top, "check-attr", "-z", "--stdin", "filter", stdin=question).split("\0")
    paths = [path for path, name in zip(staged, said[2::3], strict=True) if name == "lfs"]
    pointers = blobs.read_small(top, {staged[path] for path in paths}, 1024)
    return [path for path in paths if _matches(os.path.join(top, path), pointers.get(staged[path]))]


def _matches(path: str, pointer: bytes | None) -> bool:
    named = _POINTER.fullmatch(pointer or b"")
    if named is None:
        return False
    try:
        found = os.stat(path)
        if found.st_size != int(named[2]):
            return False
        # A second write within the file system's tick would leave the stamp as it is.
        is_settled = time.time() - max(found.st_mtime, found.st_ctime) > _COARSEST_TICK_SECONDS
        digest = _known_digest(path, stamp_of(found)) if is_settled else _digest(path)
    except OSError:
        return False
    return digest == named[1].decode()


@lru_cache(maxsize=4096)
def _known_digest(path: str, _stamp: Stamp) -> str:
    """The files are large, and every status names them again, since it never updates the index."""
    return _digest(path)


def _digest(path: str) -> str:
    with open_regular(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
