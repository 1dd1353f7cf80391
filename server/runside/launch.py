"""`python -m runside.launch TICKET`, which an editor types into the user's own shell.

The process has that shell's environment, and becomes the agent that the ticket describes.
"""

import sys
from contextlib import suppress

from runside.system.host import Host
from runside.system.launch import become, with_variables
from runside.system.programs import find_on_path, with_interpreter
from runside.system.tickets import redeem

_ECHO_LIMIT = 200


def main() -> None:
    try:
        [path] = sys.argv[1:]
        ticket = redeem(path)
    except (OSError, TypeError, ValueError):
        sys.exit("runside: This line starts an agent only once. Start it again from your editor.")
    host = with_variables(Host.current(), ticket.env)
    on_path = ticket.name and find_on_path(ticket.name, host)
    program = on_path or ticket.fallback
    if not program:
        sys.exit(f"runside: {ticket.name} is not on this shell's PATH.")
    with suppress(UnicodeError):  # The terminal's encoding may lack a character.
        print(_echo([program, *ticket.args]))
    try:
        become([program, *ticket.args], ticket.cwd, with_interpreter(program, host), host)
    except OSError as error:
        sys.exit(f"runside: {program!r} cannot be started in {ticket.cwd!r}: {error.strerror}.")


def _echo(command: list[str]) -> str:
    """The typed line does not show the command, so this does, with nothing to drive a terminal."""
    text = "".join(each if each.isprintable() else " " for each in " ".join(command))
    return text if len(text) <= _ECHO_LIMIT else f"{text[:_ECHO_LIMIT]}..."


if __name__ == "__main__":
    main()
