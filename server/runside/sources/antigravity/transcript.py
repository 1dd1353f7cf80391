"""Turning steps into entries and a status."""

import re
from collections import deque
from collections.abc import Collection, Sequence

from runside.model.entry import Edit, Entry, EntryKind, Tool
from runside.model.run import Run, Status
from runside.sources.antigravity.steps import Call, Step
from runside.sources.shared import edits
from runside.sources.shared.tools import tool_call
from runside.sources.shared.values import Json, name, table, tables, text
from runside.system.paths import join

_EXIT_CODE = re.compile(r"The command (?:exited with|failed with exit) code:? (-?\d{1,10})")
_CHILD = re.compile(r'"conversationId":\s*"([0-9a-f-]{36})"')
_NOTICES = {"checkpoint": "The conversation was summarised.\n\n", "error": "Error: "}

_Waiting = tuple[Call, Entry, Tool]


def entries(run: Run, steps: Sequence[Step], rewinds: Collection[int]) -> list[Entry]:
    builder = _Builder(run)
    for step in steps:
        builder.take(step)
        if step.index in rewinds:
            builder.say("notice", "The conversation was rewound to here.", None)
    return builder.entries


def status(steps: Sequence[Step]) -> Status:
    """Checkpoints and system messages can follow a turn, and say nothing about it."""
    turn = [step for step in steps if step.kind in ("prompt", "reply", "result", "error")]
    if not turn:
        return "unknown"
    last = turn[-1]
    if last.kind == "error" or (last.kind == "reply" and last.state == "error"):
        return "failed"
    if last.state == "cancelled":
        return "cancelled"
    ended = last.kind == "reply" and last.state == "done" and not last.calls
    return "done" if ended else "interrupted"


class _Builder:
    def __init__(self, run: Run) -> None:
        self.entries: list[Entry] = []
        self._run = run
        self._by_id: dict[str, _Waiting] = {}
        self._in_order: deque[_Waiting] = deque()
        self._last_index: int | None = None

    def take(self, step: Step) -> None:
        first = self._last_index is None
        self._pass_gap(0 if self._last_index is None else step.index - self._last_index - 1)
        self._last_index = step.index
        if step.kind == "prompt" or (step.kind == "message" and first and self._run.parent):
            self.say("prompt", step.text, step.time)  # Since 1.4 a subagent's task is a message.
        elif step.kind == "reply":
            self._reply(step)
        elif step.kind == "result":
            self._result(step)
        elif step.kind in ("message", "checkpoint", "error"):
            said = step.text.strip() or step.error
            self.say("notice", _NOTICES.get(step.kind, "") + said, step.time)

    def say(self, kind: EntryKind, said: str, time: float | None) -> None:
        if said.strip():
            self.entries.append(Entry(kind, said.strip(), time))

    def _reply(self, step: Step) -> None:
        self.say("thinking", step.thinking, step.time)
        self.say("reply", step.text, step.time)
        self._in_order = deque(self._call(call, step.time) for call in step.calls)
        self._by_id |= {waiting[0].id: waiting for waiting in self._in_order if waiting[0].id}
        if step.error or step.state == "cancelled":
            said = f"Error: {step.error}" if step.state != "cancelled" else "Interrupted."
            self.say("notice", said, step.time)

    def _call(self, call: Call, time: float | None) -> _Waiting:
        tool = tool_call(call.name, call.arguments)
        self.entries.append(Entry("tool", time=time, tool=tool))
        return call, self.entries[-1], tool

    def _pass_gap(self, missing: int) -> None:
        """In the mirror, a call that failed can leave nothing but a gap."""
        for _ in range(min(missing, len(self._in_order))):
            call, _, tool = self._in_order.popleft()
            if not call.id:
                tool.output, tool.failed = "", True

    def _result(self, step: Step) -> None:
        waiting = self._answered_by(step)
        if waiting is None or step.state == "unfinished":
            return
        call, entry, tool = waiting
        tool.output = "\n".join(filter(None, (step.text.strip("\r\n"), step.error)))
        tool.failed = step.state != "done"
        code = _EXIT_CODE.search(step.text[:200]) if tool.category == "shell" else None
        if code and int(code[1]):
            tool.failed, tool.details = True, {"Exit code": code[1]}
        arguments = table(call.arguments)
        if (
            tool.category == "edit"
            and not tool.failed
            and (path := name(arguments.get("TargetFile")))
        ):
            tool.edits = (Edit(join(self._run.cwd, path), _diff(arguments, step.text)),)
        if tool.category == "helper":
            children = map(self._run.store.key, dict.fromkeys(_CHILD.findall(step.text)))
            entry.child = next(children, None)
            for child in children:
                self.entries.append(
                    Entry("notice", "Another subagent started.", step.time, child=child)
                )

    def _answered_by(self, step: Step) -> _Waiting | None:
        if step.answers and (waiting := self._by_id.pop(step.answers.id, None)):
            self._in_order = deque(other for other in self._in_order if other is not waiting)
            return waiting
        if self._in_order:
            return self._in_order.popleft()
        return self._call(step.answers, step.time) if step.answers else None


def _diff(arguments: Json, result: str) -> str:
    _, _, quoted = result.partition("[diff_block_start]")
    if "[diff_block_end]" in quoted:
        return edits.hunks(quoted.rpartition("[diff_block_end]")[0].strip("\n"))
    if "CodeContent" in arguments:
        return edits.written(text(arguments["CodeContent"]))
    return "\n".join(
        edits.replaced(text(chunk.get("TargetContent")), text(chunk.get("ReplacementContent")))
        for chunk in tables(arguments.get("ReplacementChunks")) or [arguments]
    )
