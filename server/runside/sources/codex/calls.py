"""Joining a tool call with its output, and with the items that say what it did."""

import re
from dataclasses import replace
from typing import Any

from runside.model.entry import Command, Entry, Plan, Tool
from runside.model.run import Store
from runside.sources.codex import changes, outputs
from runside.sources.shared import interactions
from runside.sources.shared.speech import content_images, content_text
from runside.sources.shared.tools import (
    as_text,
    decode_arguments,
    is_output_indexed,
    note_exit_code,
    tool_call,
    tool_outline,
)
from runside.sources.shared.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_nonempty_str,
    as_str,
    dig,
)
from runside.system.paths import from_uri

# Paginated and legacy files have a name each for these.
CHANGES = ("item:FileChange", "event:patch_apply_end")
_MCP_CALLS = ("item:McpToolCall", "event:mcp_tool_call_end")
_SPAWNS = ("item:SubAgentActivity", "event:collab_agent_spawn_end", "event:sub_agent_activity")
PROMPTS = ("item:UserMessage", "event:user_message")
PLAN = "item:Plan"

STARTS = frozenset(
    {
        *("response:function_call", "response:custom_tool_call", "response:local_shell_call"),
        *("response:web_search_call", "response:tool_search_call", PLAN, *CHANGES, *_MCP_CALLS),
    }
)
KINDS = STARTS | {
    *("response:function_call_output", "response:custom_tool_call_output"),
    *("response:tool_search_output", "item:CommandExecution", *_SPAWNS),
}

SCRIPT = "exec"
"""The tool that runs JavaScript. What it did is known only from the items that follow it."""

_OLD_WAIT = "wait"
"""The earlier name of `wait_agent`."""
_APPLIED = "Success. Updated the following files"
_STILL_RUNNING = re.compile(r"^Process running with session ID", re.MULTILINE)
_SCRIPT_COMMAND = re.compile(r"\btools\.(?:exec_command|shell)")
_UNREPORTED = Command(None, background=True)
"""A command that a script started. An item takes its place when it ends."""


class Call:
    def __init__(
        self, kind: str, item: Json, time: float | None, cwd: str | None, *, outline: bool
    ) -> None:
        """An `outline` need only have what the index keeps of the call."""
        name, arguments = _name_and_arguments(kind, item)
        self.tool: Tool = (tool_outline if outline else tool_call)(name, arguments)
        identity = as_nonempty_str(item.get("call_id"))
        self.entry = Entry("tool", "", time, self.tool, None, identity)
        self.index = 0
        self.is_mcp = (as_str(item.get("namespace")) or name).startswith("mcp__")
        self._patch_folder: str | None = None
        self._is_patch = name != SCRIPT and "*** Begin Patch" in self.tool.input
        self._ran_commands = False
        self._questions = as_dicts(arguments.get("questions")) if self.tool.questions else []
        self._reads_output = not outline or self._is_patch or is_output_indexed(self.tool)
        if name == SCRIPT and not outline:
            self.tool.commands = (_UNREPORTED,) * len(_SCRIPT_COMMAND.findall(self.tool.input))
        if self._is_patch:
            self.entry.part = cwd
            self._patch_folder = changes.within(cwd, dig(arguments, "workdir"))
        if not kind.startswith("response:") or kind == "response:web_search_call":
            self._complete(kind, item)

    def add(self, kind: str, payload: Json, store: Store) -> None:
        if kind.startswith("response:"):
            if self._reads_output:
                self._add_output(payload.get("output"), store)
        elif kind == "item:CommandExecution":
            self._add_command(payload)
        elif kind in CHANGES:
            self._add_change(payload)
        elif kind in _MCP_CALLS:
            self._add_mcp_result(payload)
        elif kind in PROMPTS:
            interactions.decide(self.tool, approved=True)
        else:
            self._lead_to(payload.get("agent_thread_id") or payload.get("new_thread_id"), store)

    def _complete(self, kind: str, item: Json) -> None:
        """Take a record that is a whole call by itself, which no output will follow."""
        self.tool.output = ""
        if kind in CHANGES:
            self._add_change(item)
        elif kind in _MCP_CALLS:
            self._add_mcp_result(item)
        elif kind == PLAN:
            self.tool.plan = Plan(self.tool.input)

    def _add_output(self, stored: Any, store: Store) -> None:
        tool = self.tool
        if type(stored) is list:
            self.entry.images = content_images(stored) or self.entry.images
        if self._ran_commands:
            self._append(content_text([p for p in as_dicts(stored) if not outputs.is_echo(p)]))
            return
        text = stored if type(stored) is str else content_text(dig(stored, "content") or stored)
        tool.output, tool.brief, code = outputs.read_output(text)
        if code is None and _STILL_RUNNING.search(text.partition("\nOutput:")[0]):
            tool.commands = tuple(replace(each, background=True) for each in tool.commands)
        if code or text.startswith("Script failed"):
            tool.failed = True
            note_exit_code(tool, code)
        elif self._is_patch and not tool.edits and not tool.failed:
            direct = tool.name == "apply_patch"
            if _APPLIED in tool.output or (direct and code == 0):
                tool.edits = changes.from_patch(tool.input, self._patch_folder)
            else:
                tool.failed = direct
        elif tool.questions:
            self._add_answers(dig(decode_arguments(text), "answers"))
        elif tool.todos and text == "Plan updated":
            tool.brief = ""
        elif tool.name == "spawn_agent":
            self._lead_to(dig(decode_arguments(text), "agent_id"), store)
        elif tool.category == "helper" or tool.name == _OLD_WAIT:
            report = decode_arguments(text)
            if type(report) is dict:
                tool.brief = as_text(report)  # In JSON, a helper's whole report is one line.

    def _add_answers(self, answers: Any) -> None:
        if type(answers) is dict:
            given = [dig(answers, as_str(asked.get("id")), "answers") for asked in self._questions]
            interactions.answer(self.tool, list(map(_own_words, given)))
            self.tool.brief = ""

    def _add_command(self, item: Json) -> None:
        if not self._ran_commands:
            self._ran_commands, self.tool.output, self.tool.brief = True, None, None
        self.tool.failed |= item.get("status") == "failed" or bool(item.get("exit_code"))
        command, output = outputs.command_and_output(item)
        self._append(f"$ {command}\n{output}".rstrip("\n"))
        commands = list(self.tool.commands)
        if _UNREPORTED in commands:
            commands.remove(_UNREPORTED)
        folder = as_str(item.get("cwd"))
        self.tool.commands = (*commands, Command(command, from_uri(folder) or folder or None))

    def _append(self, more: str) -> None:
        self.tool.output = "\n".join(filter(None, (self.tool.output, more)))

    def _add_change(self, item: Json) -> None:
        if item.get("status", "completed") != "completed" or item.get("success") is False:
            self.tool.failed = True
            return
        recorded = as_dict(item.get("changes"))
        if self._is_patch and recorded:
            self.tool.edits = ()  # Those read from the patch itself have less context.
        for path, change in recorded.items():
            self.tool.edits += changes.from_change(path, as_dict(change))

    def _add_mcp_result(self, item: Json) -> None:
        result = dig(item, "result", "Ok") or item.get("result")
        error = dig(item, "error", "message") or dig(item, "result", "Err")
        content, structured = dig(result, "content"), dig(result, "structuredContent")
        self.tool.failed = bool(error or dig(result, "isError") or item.get("status") == "failed")
        self.tool.output = as_str(error) or content_text(content) or as_text(structured or "")
        self.entry.images = content_images(content)

    def _lead_to(self, helper: Any, store: Store) -> None:
        if as_nonempty_str(helper):
            self.entry.child = store.key(helper)


def _own_words(answers: Any) -> list[str]:
    """An answer that the person typed is a tagged note, after an option that says so."""
    words = [as_str(answer).removeprefix("user_note: ") for answer in as_list(answers)]
    return [answer for answer in words if answer != "None of the above"] or words


def _name_and_arguments(kind: str, item: Json) -> tuple[str, Any]:
    if kind in CHANGES:
        return "apply_patch", None
    if kind == PLAN:
        return "plan", as_str(item.get("text"))
    if kind in _MCP_CALLS:
        invocation = as_dict(item.get("invocation")) or item
        name = f"mcp__{as_str(invocation.get('server'))}__{as_str(invocation.get('tool'))}"
        return name, invocation.get("arguments")
    given = item.get("arguments") or item.get("input") or item.get("action")
    return as_nonempty_str(item.get("name")) or kind.partition(":")[2], decode_arguments(given)
