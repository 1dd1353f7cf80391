"""Cutting an entry down to what a page may carry."""

from dataclasses import replace

from runside.model.entry import Edit, Entry, Tool
from runside.model.results import EntryView


def clipped(index: int, entry: Entry, max_chars: int) -> EntryView:
    """Cut each text of an entry at `max_chars`. The entry itself may be cached, so it is copied."""
    tool = entry.tool and _clipped_tool(entry.tool, max_chars)
    if tool is entry.tool and len(entry.text) <= max_chars:
        return EntryView(index, entry)
    return EntryView(index, replace(entry, text=entry.text[:max_chars], tool=tool), clipped=True)


def _clipped_tool(tool: Tool, most: int) -> Tool:
    details = tool.details or {}
    texts = [tool.input, tool.output or "", *(edit.diff for edit in tool.edits), *details.values()]
    if max(map(len, texts)) <= most:
        return tool
    return replace(
        tool,
        input=tool.input[:most],
        output=tool.output and tool.output[:most],
        edits=tuple(Edit(edit.path, edit.diff[:most]) for edit in tool.edits),
        details=tool.details and {label: value[:most] for label, value in details.items()},
    )
