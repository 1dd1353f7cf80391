"""Guessing whether a session is open, for a CLI that keeps no lock and no pid."""

import os

from runside.model.run import Run
from runside.model.verdict import Needs
from runside.sources.base import list_folder
from runside.system.paths import identity
from runside.system.probe import Probe, Process

_CLOCK_SLACK = 2
"""Seconds by which a process's reported start can be off."""


def guessed_needs(run: Run, probe: Probe, program: str) -> Needs:
    """Return needs that say only what seems to have the run open.

    The run's own times count, not its file's: a file that was just copied or put back is not live.
    """
    unfinished = run.status == "interrupted"
    live = None
    if writer := _writer(run, probe, program):
        live = f"{program} process {writer.pid}"
    elif unfinished and probe.recent(run.updated_at):
        live = f"a {program} turn that was written to moments ago"
    return Needs(live=live, live_is_guess=True, status="running" if live and unfinished else None)


def _writer(run: Run, probe: Probe, program: str) -> Process | None:
    if run.cwd is None or run.updated_at is None:
        return None
    here = [
        process
        for process in probe.once(probe.processes, program)
        if process.cwd and probe.once(identity, process.cwd) == probe.once(identity, run.cwd)
    ]
    for process in here:
        if any(run.id in argument for argument in process.argv):
            return process
    # A process has one session open at a time, so the older ones that it wrote are closed.
    if (
        not here
        or run.path not in probe.once(_newest_first, os.path.dirname(run.path))[: len(here)]
    ):
        return None
    return next((p for p in here if p.started_at < run.updated_at + _CLOCK_SLACK), None)


def _newest_first(folder: str) -> list[str]:
    logs = [entry.path for entry in list_folder(folder, []) if entry.name.endswith(".jsonl")]
    return sorted(logs, key=_modified, reverse=True)


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0
