"""`runside pick`. The screen is imported on first use, since prompt_toolkit is slow to import."""

import sys
from typing import Any

import click

from runside.api import operations
from runside.api.types.runs import ListParams
from runside.cli.exits import Exit
from runside.cli.listing import explain_emptiness
from runside.cli.options import filter_options, limit_option
from runside.cli.output import print_command
from runside.cli.session import finish_indexing, session

_PATIENCE = 3.0


@click.command()
@click.argument("query", required=False, default="")
@filter_options
@limit_option(1000)
@click.pass_context
def pick(ctx: click.Context, query: str, filters: dict[str, Any], limit: int) -> None:
    """Choose a run by fuzzy search, with a preview. Then read, diff or resume it.

    In a pipe, Enter prints the run's key instead, as in `runside export $(runside pick)`.
    """
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise click.UsageError("It needs a terminal. A script can use `runside list --json`.")
    from runside.cli.picker.screen import Picker

    wanted = ListParams(**filters, sessions=True, group_by="day", limit=limit or sys.maxsize)
    is_piped = not sys.stdout.isatty()
    with session(watch=True) as service:
        finish_indexing(service, _PATIENCE)
        page = operations.list_runs(service, wanted)
        if not page.runs:
            explain_emptiness(service, wanted)
            sys.exit(Exit.NO)
        choice = Picker(service, wanted, page, query, only_choose=is_piped).run()
    if choice is None:
        sys.exit(Exit.INTERRUPTED)
    if is_piped:
        print_command(choice.key)
        return
    program = ctx.find_root().command
    assert isinstance(program, click.Group)
    command = program.get_command(ctx, choice.command)
    assert command is not None
    ctx.invoke(command, run=choice.key)
