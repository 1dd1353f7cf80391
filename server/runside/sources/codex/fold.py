"""Folding a thread's rollouts into its run."""

import os
import re
from collections import deque
from collections.abc import Callable
from typing import Any

from runside.model.entry import Entry, Image, Span
from runside.model.run import Run, Status
from runside.sources.base import Unit
from runside.sources.codex import calls, entries
from runside.sources.codex.meta import ThreadMeta, read_meta
from runside.sources.codex.open_calls import OpenCalls
from runside.sources.codex.replay import Replay
from runside.sources.codex.usage import Responses
from runside.sources.log import MALFORMED, Fold
from runside.sources.reading import Reading
from runside.sources.shared.folders import is_inside
from runside.sources.shared.speech import (
    CANCELLED,
    COMPACTED,
    FAILED,
    content_images,
    content_text,
    paragraphs,
)
from runside.sources.shared.usage import Counts
from runside.sources.shared.values import Json, as_count, as_nonempty_str, dig, iso_time

# Speech is stored twice: as the person saw it, and with injected text as the model did.
# Bare files have only the second.
_SPEECH = {
    "paginated": {
        *("item:UserMessage", "item:AgentMessage", "item:Reasoning"),
        *("response:agent_message", "event:error", "compacted"),
    },
    "legacy": {
        *("event:user_message", "event:agent_message", "event:agent_reasoning"),
        "event:agent_reasoning_raw_content",
        *("response:agent_message", "event:error", "compacted"),
    },
    "bare": {"response:message", "response:reasoning"},
}
_ASIDES = {"response:message", "item:CommandExecution"}
_CWD = re.compile(r"<environment_context>.*?<cwd>(.+?)</cwd>", re.S)
_OWN_WORKTREE = re.compile(r"[\\/]worktrees[\\/][0-9a-f]{4}[\\/][^\\/]+")
_PROMPTS = 1024
"""How many turns a rollback can undo."""


class ThreadFold(Fold):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self._key = unit.store.key(unit.name)
        self._generation = "legacy"
        self._file = -1
        self._replay: Replay | None = None
        self._meta: ThreadMeta | None = None
        self._cwd: str | None = None
        self._model: str | None = None
        self._title: str | None = None
        self._started: Any = None
        self._updated: Any = None
        self._status: Status = "unknown"
        self._in_turn = False
        self._summarised = False
        self._turn_started: float | None = None
        self._approval_policy: object = None
        self._images_sent: tuple[tuple[Image, ...], Span] | None = None
        self._responses = Responses()
        self._calls = OpenCalls(unit.store)
        self._prompts: deque[int] = deque(maxlen=_PROMPTS)

    def begin(self, reading: Reading) -> None:
        for rollout, relative, end in self.unit.hints.get("bases", ()):
            if relative is None:
                message = f"Its earlier turns are missing: they were in the rollout {rollout}."
                reading.complain(self.unit.path, message)
            else:
                self._take_earlier_file(relative, end, reading)
        for relative in self.unit.hints.get("bypassed", ()):
            self._take_earlier_file(relative, 0, reading)

    def _take_earlier_file(self, relative: str, end: int, reading: Reading) -> None:
        """Take a rollout up to an ordinal. If it is this thread's own, the rest was rewound."""
        path, transcript = (
            os.path.join(self.unit.store.path, relative),
            reading.transcript(self._key),
        )
        is_own, kept = self.unit.name in os.path.basename(relative), None
        for record, span in reading.records(path):
            if kept is None and as_count(record.get("ordinal")) >= end:
                if not is_own:
                    return
                kept = transcript.total, self._model, self._status
            try:
                self.take(record, span, reading)
            except MALFORMED as error:
                reading.skip_record(path, error)
        if kept and kept[0] < transcript.total:
            start, self._model, self._status = kept
            self._rewind(start, reading)

    def introduced(self, reading: Reading) -> bool:
        return bool(self._prompts or (self._meta and self._meta.task and self._model))

    def take(self, record: Json, span: Span, reading: Reading) -> None:
        kind, payload = entries.unwrap(record)
        if self._replay and span[0] == self._file and self._replay.includes(kind, payload, record):
            if kind == "event:token_count":
                self._responses.from_total(payload)  # The helper's total goes on from this one.
            return
        self._replay, self._updated = None, record.get("timestamp") or self._updated
        if span[0] != self._file:
            self._open_file(kind, payload, record, span, reading)
        if handler := _HANDLERS.get(kind):
            handler(self, payload, reading)
        elif kind in _SPEECH[self._generation] or (kind in _ASIDES and self._is_aside(payload)):
            self._say(kind, payload, record, span, reading)
        elif kind in calls.KINDS:
            transcript = reading.transcript(self._key)
            self._calls.take(kind, payload, record, span, self._cwd, transcript)
        elif kind == "response:message" and payload.get("role") == "user":
            images = content_images(payload.get("content"))
            self._images_sent = (images, span) if images else None

    def _is_aside(self, payload: Json) -> bool:
        """Say whether it is the person's own `!command`, or a helper's report in a legacy file."""
        if payload.get("role") == "user" and self._generation == "legacy":
            return content_text(payload.get("content")).startswith(entries.ASIDES)
        return payload.get("source") == "user_shell"

    def _open_file(
        self, kind: str, payload: Json, record: Json, span: Span, reading: Reading
    ) -> None:
        """Only the first record describes a file. If that was lost, go by the look of the next."""
        self._file = span[0]
        meta = payload if kind in ("session_meta", "bare_meta") else {}
        if meta.get("history_mode") == "paginated" or (not meta and "ordinal" in record):
            self._generation = "paginated"
        else:
            self._generation = "bare" if kind == "bare_meta" else "legacy"
        self._cwd = as_nonempty_str(meta.get("cwd")) or self._cwd
        if meta.get("id") != self.unit.name and reading.files[self._file] != self.unit.path:
            return  # It belongs to the thread that this one was forked from.
        self._started = self._started or meta.get("timestamp") or self._updated
        before, self._meta = self._meta, read_meta(meta)
        if before and before.forked_from:
            self._meta = self._meta._replace(forked_from=before.forked_from)
        if self._meta.is_helper:
            self._replay = Replay(self.unit.name, meta, iso_time(record.get("timestamp")))

    def _say(self, kind: str, payload: Json, record: Json, span: Span, reading: Reading) -> None:
        entry = entries.speech(kind, payload, record)
        if entry is None:
            injected = content_text(payload.get("content")) if self._generation == "bare" else ""
            if cwd := _CWD.search(injected):
                self._cwd = cwd[1]
            return
        entry.spans, transcript = (span,), reading.transcript(self._key)
        if entry.images and self._images_sent and len(entry.images) == len(self._images_sent[0]):
            entries.add_image_bytes(entry, self._images_sent[0])
            entry.spans += (self._images_sent[1],)
        index = transcript.add(entry)
        self._summarised = kind == "compacted"
        if entry.kind == "prompt":
            self._prompts.append(index)
            self._status, self._turn_started, self._images_sent = "interrupted", entry.time, None
            self._calls.take_prompt(kind, entry.text, span, transcript)
            self._responses.new_turn()
        elif entry.kind == "reply" and not self._in_turn:
            self._status = "done"  # Old releases do not mark where a turn starts and ends.

    def _notice(self, message: str, reading: Reading) -> None:
        reading.transcript(self._key).add(Entry("notice", message, iso_time(self._updated)))

    def _rewind(self, start: int, reading: Reading) -> None:
        reading.transcript(self._key).rewind(start, iso_time(self._updated))
        self._calls, self._in_turn = OpenCalls(self.unit.store), False

    def _spend(self, response: tuple[str | None, Counts] | None, reading: Reading) -> None:
        if response:
            ledger = reading.transcript(self._key).usage
            ledger.add_counts(response[0], self._updated, self._model, response[1])

    def _on_meta(self, meta: Json, reading: Reading) -> None:
        self._responses.take_meta(meta)

    def _on_count(self, event: Json, reading: Reading) -> None:
        self._spend(self._responses.from_total(event), reading)

    def _on_usage(self, payload: Json, reading: Reading) -> None:
        self._spend(self._responses.from_record(payload), reading)

    def _on_context(self, context: Json, reading: Reading) -> None:
        self._cwd = as_nonempty_str(context.get("cwd")) or self._cwd
        self._model = as_nonempty_str(context.get("model")) or self._model
        self._approval_policy = context.get("approval_policy")

    def _on_settings(self, event: Json, reading: Reading) -> None:
        self._cwd = as_nonempty_str(dig(event, "thread_settings", "cwd")) or self._cwd

    def _on_start(self, event: Json, reading: Reading) -> None:
        self._status, self._in_turn = "interrupted", True
        self._turn_started = iso_time(self._updated)

    def _on_end(self, event: Json, reading: Reading) -> None:
        error = event.get("error")
        self._status, self._in_turn = "failed" if error else "done", False
        if error:
            self._notice(paragraphs(FAILED, dig(error, "message") or error), reading)

    def _on_abort(self, event: Json, reading: Reading) -> None:
        self._status, self._in_turn = "cancelled", False
        self._notice(CANCELLED, reading)

    def _on_rollback(self, event: Json, reading: Reading) -> None:
        turns = min(as_count(event.get("num_turns")), len(self._prompts))
        if turns:
            self._rewind(min(self._prompts.pop() for _ in range(turns)), reading)

    def _on_compaction(self, event: Json, reading: Reading) -> None:
        if not self._summarised:
            self._notice(COMPACTED, reading)
        self._summarised = False

    def _on_rename(self, event: Json, reading: Reading) -> None:
        if event.get("thread_id", self.unit.name) == self.unit.name:
            self._title = as_nonempty_str(event.get("thread_name"))

    def runs(self, reading: Reading) -> list[Run]:
        unit, meta, is_bare = self.unit, self._meta, self._generation == "bare"
        if meta is None:
            return []
        first_prompt = reading.transcript(self._key).first_prompt
        task = None if first_prompt else meta.task
        # The branch was recorded at the start, so it says nothing of a folder chosen later.
        has_moved = meta.cwd is not None and not is_inside(self._cwd, meta.cwd)
        details = {"Version": meta.version, "Forked from": meta.forked_from}
        details |= {"Role": meta.role, "Name": meta.nickname}
        details["Started in"] = meta.cwd if has_moved else None
        run = Run(
            store=unit.store,
            key=self._key,
            id=unit.name,
            path=unit.path,
            kind="helper" if meta.is_helper else "run",
            parent=unit.store.key(meta.parent) if meta.parent else None,
            title=unit.hints.get("title") or self._title or meta.chore or task,
            status="unknown" if is_bare else self._status,
            cwd=self._cwd,
            worktree=self._own_worktree(),
            branch=None if has_moved else meta.branch,
            commit=meta.commit,
            has_moved=has_moved,
            agent=unit.store.source,
            model=self._model,
            started_at=iso_time(self._started),
            updated_at=(None if is_bare else iso_time(self._updated)) or unit.modified,
            details={label: value or "" for label, value in details.items()},
            facts=self._facts(),
        )
        is_listed = not ((meta.chore and not meta.parent) or meta.only_makes_title(first_prompt))
        reading.unlisted = [] if is_listed else [run]
        return [run] if is_listed else []

    def _facts(self) -> Json:
        hints = self.unit.hints
        facts: Json = {hint: hints[hint] for hint in ("bases", "archived") if hint in hints}
        if self._status == "interrupted":
            facts["turn"] = self._calls.turn(self._turn_started)
            facts["may_need_approval_since"] = self._calls.may_need_approval_since(
                self._turn_started, self._approval_policy
            )
        elif self._status == "done" and (proposed := self._calls.plan_proposed_at):
            facts["plan_proposed_at"] = proposed
        return facts | {"generation": self._generation}

    def _own_worktree(self) -> str | None:
        store, cwd = self.unit.store.origin or self.unit.store.path, self._cwd or ""
        found = _OWN_WORKTREE.match(cwd, len(store)) if cwd.startswith(store) else None
        return cwd[: found.end()] if found else None


_HANDLERS: dict[str, Callable[[ThreadFold, Json, Reading], None]] = {
    "turn_context": ThreadFold._on_context,
    "event:task_started": ThreadFold._on_start,
    "event:task_complete": ThreadFold._on_end,
    "event:turn_aborted": ThreadFold._on_abort,
    "event:thread_rolled_back": ThreadFold._on_rollback,
    "event:context_compacted": ThreadFold._on_compaction,
    "item:ContextCompaction": ThreadFold._on_compaction,
    "event:thread_name_updated": ThreadFold._on_rename,
    "event:thread_settings_applied": ThreadFold._on_settings,
    "session_meta": ThreadFold._on_meta,
    "event:token_count": ThreadFold._on_count,
    "token_usage_record": ThreadFold._on_usage,
}
