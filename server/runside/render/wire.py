"""The model as the protocol spells it: plain dicts, and their encoding as JSON."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson

from runside.masking import mask
from runside.model.entry import Commit, Tool
from runside.model.errors import RefusedError
from runside.model.results import (
    EntryView,
    Export,
    FileHit,
    KeptRun,
    Report,
    RunPage,
    RunView,
    SearchHit,
    SearchPage,
    SourceReport,
    TranscriptPage,
)
from runside.model.run import Problem, Run
from runside.model.verdict import Caution, Prepared, Verdict

Json = dict[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")
_masked = lru_cache(maxsize=1024)(mask)  # The rows of a list repeat a few messages.


def dumps(
    value: Any, *, indent: bool = False, default: Callable[[Any], Any] | None = None
) -> bytes:
    """Encode as UTF-8 JSON. Bytes of a file name that are not text become U+FFFD."""
    option = orjson.OPT_INDENT_2 if indent else 0
    try:
        return orjson.dumps(value, default, option)
    except TypeError:
        mended = default and (lambda other: encodable(default(other)))
        return orjson.dumps(encodable(value), mended, option)


def encodable(value: Any) -> Any:
    """Return a copy without what orjson refuses: surrogates, and integers beyond 64 bits."""
    match value:
        case str():
            return _SURROGATE.sub("\ufffd", value)
        case int() if value.bit_length() > 63:
            return None
        case dict():
            return {encodable(str(name)): encodable(item) for name, item in value.items()}
        case list() | tuple():
            return [encodable(item) for item in value]
    return value


@lru_cache(maxsize=4096)  # A list is asked for again and again.
def timestamp(moment: float | None) -> str | None:
    if moment is None:
        return None
    try:
        return f"{datetime.fromtimestamp(moment, UTC).isoformat('T', 'milliseconds')[:-6]}Z"
    except (OverflowError, OSError, ValueError):
        return None


def run(view: RunView) -> Json:
    stored, head = view.run, view.verdict
    link, tokens = stored.link, stored.tokens
    fields: Json = {
        "key": stored.key,
        "source": stored.store.source,
        "id": stored.id,
        "kind": stored.kind,
        "parent": view.parent,
        "children": view.children,
        "link": link and {"source": link.source, "id": link.id, "key": view.link_key},
        "owner": view.owner,
        "title": stored.title,
        "status": view.status,
        "cwd": stored.cwd,
        "repo": view.repo,
        "branch": view.branch,
        "agent": stored.agent,
        "model": stored.model,
        "startedAt": timestamp(stored.started_at),
        "updatedAt": timestamp(view.updated_at),
        "lastMessage": stored.last_message,
        "tokens": tokens
        and {
            "input": tokens.input,
            "output": tokens.output,
            "cacheRead": tokens.cache_read,
            "cacheWrite": tokens.cache_write,
        },
        "costUsd": stored.cost_usd,
        "path": stored.path,
        "details": stored.details,
        "resume": head and _head(head),
        "kept": view.kept,
    }
    if view.files is not None:
        fields["files"] = view.files
    if view.commits is not None:
        fields["commits"] = [_commit(commit) for commit in view.commits]
    return fields


def entry(view: EntryView) -> Json:
    stored = view.entry
    return {
        "index": view.index,
        "time": timestamp(stored.time),
        "kind": stored.kind,
        "text": stored.text,
        "clipped": view.clipped,
        "tool": stored.tool and _tool(stored.tool),
        "child": stored.child,
        "markdown": view.markdown,
    }


def verdict(judged: Verdict) -> Json:
    return {
        **_head(judged),
        "checks": [{"name": c.name, "ok": c.ok, "detail": c.detail} for c in judged.checks],
        "warnings": _warnings(judged.warnings),
        "offers": [{"id": offer.id, "message": offer.message} for offer in judged.offers],
        "command": judged.command,
        "cwd": judged.cwd,
        "env": judged.env,
        "canFork": judged.can_fork,
    }


def problem(found: Problem) -> Json:
    return {"path": found.path, "line": found.line, "message": mask(found.message)}


def run_page(page: RunPage) -> Json:
    return {"runs": list(map(run, page.runs)), "total": page.total, "indexing": page.indexing}


def transcript_page(page: TranscriptPage) -> Json:
    return {
        "run": run(page.run),
        "entries": list(map(entry, page.entries)),
        "total": page.total,
        "revision": page.revision,
        "problems": list(map(problem, page.problems)),
    }


def search_page(page: SearchPage) -> Json:
    return {"hits": list(map(_search_hit, page.hits)), "indexing": page.indexing}


def file_hits(hits: Iterable[FileHit]) -> Json:
    return {"hits": list(map(_file_hit, hits))}


def prepared(launch: Prepared) -> Json:
    return {
        "command": launch.command,
        "cwd": launch.cwd,
        "env": launch.env,
        "restored": launch.restored,
        "warnings": _warnings(launch.warnings),
    }


def report(status: Report) -> Json:
    return {
        "sources": list(map(_source, status.sources)),
        "indexing": status.indexing,
        "problems": list(map(problem, status.problems)),
    }


def kept_run(kept: KeptRun) -> Json:
    return {
        "key": kept.key,
        "source": kept.source,
        "id": kept.id,
        "title": kept.title,
        "bytes": kept.size,
        "keptAt": timestamp(kept.kept_at),
        "pinned": kept.pinned,
        "originalGone": kept.original_gone,
    }


def export(made: Export) -> Json:
    if made.path is not None:
        return {"path": made.path}
    return {"text": made.text, "suggestedName": made.suggested_name}


def refusal(error: RefusedError) -> Json:
    data: Json = {"reason": error.reason}
    if error.candidates is not None:
        data["candidates"] = list(map(_candidate, error.candidates))
    if error.verdict is not None:
        data["verdict"] = verdict(error.verdict)
    return data


def _head(judged: Verdict) -> Json:
    return {"state": judged.state, "reason": judged.reason, "message": _masked(judged.message)}


def _candidate(stored: Run) -> Json:
    return {
        "key": stored.key,
        "source": stored.source,
        "id": stored.id,
        "title": stored.title,
        "cwd": stored.cwd,
        "updatedAt": timestamp(stored.updated_at),
    }


def _commit(commit: Commit) -> Json:
    return {
        "sha": commit.sha,
        "branch": commit.branch,
        "subject": commit.subject,
        "entry": commit.entry,
    }


def _tool(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "category": tool.category,
        "input": tool.input,
        "output": tool.output,
        "failed": tool.failed,
        "edits": [{"path": edit.path, "diff": edit.diff} for edit in tool.edits],
        "durationMs": tool.duration_ms,
        "details": tool.details,
    }


def _warnings(cautions: Iterable[Caution]) -> list[Json]:
    return [{"code": c.code, "message": c.message, "confirm": c.confirm} for c in cautions]


def _search_hit(hit: SearchHit) -> Json:
    def units(end: int) -> int:
        return len(hit.snippet[:end].encode("utf-16-le", "surrogatepass")) // 2

    return {
        "run": run(hit.run),
        "entry": hit.entry,
        "kind": hit.kind,
        "time": timestamp(hit.time),
        "snippet": hit.snippet,
        "matches": [[units(start), units(end)] for start, end in hit.matches],
    }


def _file_hit(hit: FileHit) -> Json:
    return {
        "run": run(hit.run),
        "entry": hit.entry,
        "prompt": hit.prompt,
        "time": timestamp(hit.time),
        "evidence": hit.evidence,
        "diff": hit.diff,
    }


def _source(source: SourceReport) -> Json:
    return {
        "name": source.name,
        "roots": source.roots,
        "runs": source.runs,
        "bytes": source.size,
        "details": source.details,
        "problems": list(map(problem, source.problems)),
    }
