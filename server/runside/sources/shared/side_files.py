"""Small files that discovery has to look into, each parsed again only when it has changed."""

import os
from functools import lru_cache
from typing import Any

from runside.sources.shared.documents import optional_json, read_text
from runside.sources.shared.values import Json, table

_REMEMBERED = 16_384
_LINE_LENGTH = 4096


def side_table(path: str, *, beneath: str | None = None) -> Json:
    """Return a JSON object, empty when it is missing or damaged. Do not change it."""
    stamp = _stamp(path)
    return _table(path, beneath, stamp) if stamp else {}


def side_line(path: str, *, beneath: str | None = None) -> str | None:
    """Return a file's first line, stripped, or None when it cannot be read."""
    stamp = _stamp(path)
    return _line(path, beneath, stamp) if stamp else None


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@lru_cache(maxsize=_REMEMBERED)
def _table(path: str, beneath: str | None, _stamp: Any) -> Json:
    return table(optional_json(path, beneath=beneath))


@lru_cache(maxsize=_REMEMBERED)
def _line(path: str, beneath: str | None, _stamp: Any) -> str | None:
    try:
        return read_text(path, beneath=beneath).lstrip()[:_LINE_LENGTH].partition("\n")[0].strip()
    except (OSError, ValueError):
        return None
