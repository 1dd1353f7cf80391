"""A launch ticket: the file through which a command reaches a terminal without meeting its shell.

It is used once, so a line in the shell's history cannot start an agent that nobody checked.
"""

import json
import os
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from runside.model.frozen import frozen
from runside.system.host import private_folder


@frozen
class LaunchTicket:
    name: str | None
    """The program to look for on the shell's PATH. None if the user's settings give its path."""
    fallback: str | None
    """The program to run if that finds nothing."""
    args: list[str]
    cwd: str
    env: dict[str, str]
    """The variables to set. One that is empty is removed."""
    run: str | None
    """The key of the run that it resumes."""
    notes: str
    """The folder in which to note that this process was started for that run."""


def issue(ticket: LaunchTicket) -> str:
    """Write a ticket that only its owner can read, and return its path."""
    descriptor, path = tempfile.mkstemp(prefix="runside-")
    with os.fdopen(descriptor, "w", encoding="ascii") as file:
        json.dump(asdict(ticket), file)
    return path


def redeem(path: str) -> LaunchTicket:
    """Read a ticket and delete it. A file that is no ticket is left alone."""
    ticket = LaunchTicket(**json.loads(Path(path).read_bytes()))
    if ticket.run:  # First, so that at every moment the ticket or the note shows the launch.
        with suppress(OSError):  # A full disk should not stop the agent.
            (private_folder(Path(ticket.notes)) / str(os.getpid())).write_text(ticket.run, "utf-8")
    os.unlink(path)
    return ticket
