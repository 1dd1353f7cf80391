"""Finding the call that a later record belongs to."""

from typing import Any

from runside.model.entry import Span
from runside.model.patterns import lazy_pattern
from runside.model.run import Store
from runside.sources.codex.calls import CHANGES, PLAN, PROMPTS, SCRIPT, STARTS, Call
from runside.sources.reading import Transcript
from runside.sources.shared.bounded import forget_oldest
from runside.sources.shared.values import (
    Json,
    iso_time,
)
from runside.sources.shared.waiting import APPROVAL, Turn, reason_to_wait

_OPEN_CALLS = 128
_APPROVALS = ("implement the plan", "please implement this plan")
_FORCED_REMOVAL = lazy_pattern(r"(?<![\w.-])rm +-\w*f")
"""Codex asks before such a command even where the sandbox would allow it."""


class OpenCalls:
    """The calls that later records may add to."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[Any, Call] = {}
        self._script: Call | None = None
        self._plan: Call | None = None

    @property
    def plan_proposed_at(self) -> float | None:
        """The time of a plan that no prompt has followed."""
        return self._plan.entry.time if self._plan else None

    def take(
        self, kind: str, payload: Json, record: Json, span: Span, cwd: str | None, into: Transcript
    ) -> None:
        if call := self._find(kind, payload):
            self._add(call, kind, payload, span, into)
        elif kind in STARTS:
            call = Call(kind, payload, iso_time(record.get("timestamp")), cwd, outline=True)
            call.entry.spans = (span,)
            call.index = into.add(call.entry)
            if call.tool.output is None:
                self._waiting[_call_id(payload)] = call
                forget_oldest(self._waiting, _OPEN_CALLS)
            if call.tool.name == SCRIPT:
                self._script = call
            elif kind == PLAN:
                self._plan = call

    def take_prompt(self, kind: str, words: str, span: Span, into: Transcript) -> None:
        """Codex records a plan's approval only as the prompt that it then sends for the person."""
        plan, self._plan = self._plan, None
        if plan and kind in PROMPTS and words[:100].lower().startswith(_APPROVALS):
            self._add(plan, kind, {}, span, into)

    def turn(self, started: float | None) -> Turn:
        """Say what the turn that is under way waits for, going by its latest open call."""
        if (call := self._latest(started)) is None:
            return Turn(started)
        reason = APPROVAL if "require_escalated" in call.tool.input else reason_to_wait(call.tool)
        return Turn(call.entry.time, reason) if reason else Turn(started)

    def may_need_approval_since(self, started: float | None, policy: object) -> float | None:
        """Return the time of an open call that the approval policy may be holding up."""
        call = self._latest(started)
        if call is None or policy in (None, "never"):
            return None
        is_checked_command = call.tool.category == "shell" and (
            policy == "untrusted" or _FORCED_REMOVAL.search(call.tool.input)
        )
        # Codex asks before any MCP tool that its server does not mark as harmless.
        may_ask = is_checked_command or call.tool.category == "edit" or call.is_mcp
        return call.entry.time if may_ask else None

    def _latest(self, started: float | None) -> Call | None:
        call = next(reversed(self._waiting.values()), None)
        # A call from an earlier turn was cut off, and waits for nobody.
        return call if call and (call.entry.time or 0) >= (started or 0) else None

    def _add(self, call: Call, kind: str, payload: Json, span: Span, into: Transcript) -> None:
        call.add(kind, payload, self._store)
        call.entry.spans += (span,)
        into.put(call.index, call.entry)

    def _find(self, kind: str, payload: Json) -> Call | None:
        if kind.startswith("response:"):
            return None if kind in STARTS else self._waiting.pop(payload.get("call_id"), None)
        direct = self._waiting.get(_call_id(payload) or payload.get("event_id"))
        if kind == "item:CommandExecution":
            # A direct call's output says it all. A script's command can end after the script does.
            return None if direct else self._script
        if kind in CHANGES:
            return direct or self._script or next(reversed(self._waiting.values()), None)
        return None if kind == PLAN else direct


def _call_id(payload: Json) -> Any:
    return payload.get("call_id") or payload.get("id")
