"""The agent CLIs that Argonauts drives and that runside can read."""

from typing import NamedTuple

from runside.model.run import Link
from runside.sources.base import is_safe_id


class Cli(NamedTuple):
    source: str
    program: str


CLIS = {
    "claude-code": Cli("claude-code", "claude"),
    "codex": Cli("codex", "codex"),
    "opencode": Cli("opencode", "opencode"),
    "antigravity-cli": Cli("antigravity", "agy"),
}


def link(worker: str, cli_session: str | None) -> Link | None:
    """Return the conversation behind a worker, which is `agent` or `agent/model`."""
    cli = CLIS.get(worker.partition("/")[0])
    if cli and cli_session and is_safe_id(cli_session):
        return Link(cli.source, cli_session)
    return None
