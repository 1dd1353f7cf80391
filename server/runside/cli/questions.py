"""Asking the person at the terminal. With nobody there, nothing is chosen or confirmed."""

import sys

import click

from runside.cli.exits import Exit
from runside.cli.output import note
from runside.model.verdict import Verdict


def confirm(action: str) -> None:
    """End the program unless a person says yes."""
    if not _is_interactive():
        note(f"runside: To {action.lower()}, add --yes.", "red")
    elif click.confirm(f"{action}?", err=True):
        return
    sys.exit(Exit.UNCONFIRMED)


def only_forks(verdict: Verdict) -> bool:
    return verdict.can_fork and verdict.state in ("working", "owned")


def choose_fork(verdict: Verdict) -> bool:
    if not only_forks(verdict) or not _is_interactive():
        return False
    note(verdict.message, "")
    if not click.confirm("Carry on in a copy of the conversation?", err=True):
        sys.exit(Exit.IN_USE)
    return True


def choose_offer(verdict: Verdict) -> str | None:
    if verdict.state != "blocked" or not verdict.offers or not _is_interactive():
        return None
    note(verdict.message, "")
    for number, offer in enumerate(verdict.offers, 1):
        note(f"{number}  {offer.message}", "", indent=2)
    note("0  Leave it as it is.", "", indent=2)
    choice: int = click.prompt("Which", 0, type=click.IntRange(0, len(verdict.offers)), err=True)
    if not choice:
        sys.exit(Exit.BLOCKED)
    return verdict.offers[choice - 1].id


def _is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
