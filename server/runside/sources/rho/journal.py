"""The display journal of a delegated run or an attempt: streamed text and tool cards."""

import re
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from runside.model.entry import Edit, Entry, EntryKind, Tool
from runside.sources.shared.tools import as_text, category
from runside.sources.shared.values import Json, dig, items, name, table, tables, text
from runside.system.paths import join

_SEVERAL_FILES = re.compile(r"\d+ files")
_DIFF_SIGNS = {"added": "+", "removed": "-", "context": " "}


class Journal:
    def __init__(self, records: Iterable[Json], cwd: str | None) -> None:
        self.entries: list[Entry] = []
        self.ended = False
        self.usage: Json = {}
        self._cwd = cwd
        self._step_start = 0
        self._pieces: dict[EntryKind, tuple[Entry, list[str]]] = {}
        self._calls: dict[str | None, Entry] = {}
        for record in records:
            if handler := self._HANDLERS.get(text(record.get("type"))):
                handler(self, record.get("data"))
        self._close_text()
        self.entries = [entry for entry in self.entries if entry.tool or entry.text.strip()]

    def _close_text(self) -> None:
        for entry, pieces in self._pieces.values():
            entry.text = "".join(pieces)
        self._pieces = {}

    def _stream(self, kind: EntryKind, piece: Any) -> None:
        if kind not in self._pieces:
            self.entries.append(Entry(kind))
            self._pieces[kind] = self.entries[-1], []
        self._pieces[kind][1].append(text(piece))

    def _step(self, _: Any) -> None:
        self._close_text()
        self._step_start, self.ended = len(self.entries), False

    def _prompt(self, data: Any) -> None:
        self.entries.append(Entry("prompt", text(data)))
        self._step(None)

    def _retry(self, _: Any) -> None:
        """The provider's stream starts over, so only the calls that finished remain of the step."""
        self._pieces = {}
        step = self.entries[self._step_start :]
        dropped = {id(entry) for entry in step if not entry.tool or entry.tool.output is None}
        self.entries[self._step_start :] = [entry for entry in step if id(entry) not in dropped]
        self._calls = {key: call for key, call in self._calls.items() if id(call) not in dropped}

    def _announce(self, data: Any, *, finished: bool = False) -> None:
        self._close_text()
        key = name(dig(data, "key"))
        if key not in self._calls:
            self.entries.append(Entry("tool"))
            self._calls[key] = self.entries[-1]
        entry = self._calls[key]
        entry.tool = _tool(table(data), entry.tool, self._cwd, finished)
        if finished and key is None:
            del self._calls[key]

    def _end(self, words: str) -> None:
        self._close_text()
        self.entries.append(Entry("notice", words))
        self.ended = True

    def _count(self, data: Any) -> None:
        self.usage = table(data) or self.usage

    _HANDLERS: ClassVar[dict[str, Callable[["Journal", Any], None]]] = {
        "prompt": _prompt,
        "step_started": _step,
        "assistant_text_delta": lambda self, data: self._stream("reply", data),
        "reasoning_delta": lambda self, data: self._stream("thinking", data),
        "provider_stream_reset": _retry,
        "tool_started": _announce,
        "tool_updated": _announce,
        "tool_finished": lambda self, data: self._announce(data, finished=True),
        "completed": lambda self, _: self._end(""),
        "cancelled": lambda self, _: self._end("It was cancelled."),
        "failed": lambda self, data: self._end(f"It failed: {text(data) or 'no reason given'}"),
        "usage": _count,
    }


def _tool(data: Json, earlier: Tool | None, cwd: str | None, finished: bool) -> Tool:
    if card := table(data.get("card")):
        return _from_card(card, cwd, finished)
    # Early journals have bare lines, and later ones may end a call with a message.
    lines = [text(line) for line in items(data.get("display_lines"))]
    first, _, rest = (lines[0] if lines else "message").strip().partition(" ")
    tool = earlier or Tool(first or "tool", category(first), rest)
    if finished:
        tool.output = "\n".join(lines[1:]) if lines else as_text(data.get("message") or "")
        tool.failed = data.get("ok") is False
    return tool


def _from_card(card: Json, cwd: str | None, finished: bool) -> Tool:
    header, status = table(card.get("header")), card.get("status")
    if header.get("kind") == "shell":
        tool_name = "powershell" if header.get("prompt") == "PS" else "bash"
    else:
        tool_name = name(header.get("verb")) or name(header.get("identity")) or "tool"
    subject = text(header.get("primary") or header.get("command") or header.get("detail"))
    tool = Tool(tool_name, category(tool_name), subject, failed=status in ("error", "interrupted"))
    body = "\n".join(map(_body_line, items(dig(card, "body", "lines"))))
    if finished or status != "running":
        tool.output = "\n".join(filter(None, [*map(_fact, tables(card.get("facts"))), body]))
    edited = status == "ok" and card.get("family") == "file_diff" and name(header.get("primary"))
    if edited and not _SEVERAL_FILES.fullmatch(subject):
        diff = f"@@\n{body}" if body and dig(card, "body", "kind") == "diff" else ""
        tool.edits = (Edit(join(cwd, subject), diff),)
    return tool


def _body_line(line: Any) -> str:
    if type(line) is not dict:
        return text(line)
    return _DIFF_SIGNS.get(text(line.get("kind")), "@@ ") + text(line.get("text"))


def _fact(fact: Json) -> str:
    if "label" in fact:
        return f"{as_text(fact['label'])}: {as_text(fact.get('value'))}"
    if "text" in fact:
        return text(fact["text"])
    return ", ".join(f"{key}: {as_text(value)}" for key, value in fact.items() if key != "kind")
