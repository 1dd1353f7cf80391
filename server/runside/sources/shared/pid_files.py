"""Telling whether the number in a pid file still means the process that wrote it."""

import os

from runside.sources.shared.side_files import side_line
from runside.system.probe import Probe, Process

_SLACK_SECONDS = 1


def recorded_pid(path: str, *, beneath: str | None = None) -> int | None:
    line = side_line(path, beneath=beneath) or ""
    return int(line) if line.isascii() and line.isdigit() and len(line) <= 10 else None


def predates(process: Process, path: str) -> bool:
    """Say whether a process is old enough to have written a file. If not, its pid was reused."""
    try:
        return process.started_at <= os.stat(path).st_mtime + _SLACK_SECONDS
    except OSError:
        return False


def still_running(pid: int | None, recorded_in: str, probe: Probe) -> bool:
    process = probe.process(pid) if pid else None
    return process is not None and predates(process, recorded_in)
