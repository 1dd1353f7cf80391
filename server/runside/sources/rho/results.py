"""What `result.json` says of a delegated run or an attempt."""

from runside.model.run import Link, Run, Tokens
from runside.sources.base import is_safe_id
from runside.sources.shared.values import Json, count, name, number, text, unix_time

_AGENTS = {"claude-cli": "claude-code", "claude_cli": "claude-code"}


def apply(run: Run, result: Json, usage: Json) -> None:
    """Fill a run in from its result, and from the last `usage` of its journal."""
    runtime = name(result.get("runtime")) or "rho"
    run.agent = _AGENTS.get(runtime, runtime)
    native = text(result.get("runtime_session_id") or result.get("claude_session_id"))
    if run.agent == "claude-code" and is_safe_id(native):
        run.link = Link("claude-code", native)
    run.title = name(result.get("title")) or run.title
    run.model = name(result.get("model"))
    run.started_at = unix_time(result.get("started_at"))
    run.updated_at = unix_time(result.get("finished_at")) or run.updated_at
    run.tokens, run.cost_usd = tokens(result, usage), number(result.get("total_cost_usd"))
    run.details |= {
        "Agent": text(result.get("agent_id")),
        "Error": text(result.get("error")),
        "Journal incomplete": text(result.get("attachment_error")),
    }


def tokens(result: Json, usage: Json) -> Tokens | None:
    """Only the journal tells cached input apart, but it may have stopped early."""
    complete = usage and count(usage.get("output_tokens")) >= count(result.get("output_tokens"))
    figures = usage if complete else result
    fields = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    if all(figures.get(field) is None for field in fields):
        return None
    return Tokens(*(count(figures.get(field)) for field in fields))
