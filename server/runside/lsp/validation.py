"""Turning JSON into typed parameters without coercion, naming the one that is wrong."""

import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar, get_args, get_origin

from cattrs import BaseValidationError, Converter, transform_error
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcInvalidParams

from runside.lsp import params
from runside.sources import NAMES
from runside.system.paths import from_uri, is_absolute

T = TypeVar("T")


class _ExpectedError(ValueError):
    """Its message completes "must be"."""


def structure(converter: Converter, raw: Any, kind: type[T], name: str = "params") -> T:
    """Return `raw` as an instance of an attrs class, or raise InvalidParams."""
    if raw in _NOT_GIVEN:
        raw = {}
    if not isinstance(raw, dict):
        raise JsonRpcInvalidParams(f"`{name}` must be an object.")
    if kind.__module__ == params.__name__:
        raw = {key: value for key, value in raw.items() if value not in _NOT_GIVEN}
    try:
        return converter.structure(raw, kind)
    except BaseValidationError as error:
        faults = (fault.rpartition(" @ $") for fault in transform_error(error, "$", _describe))
        sentences = [f"`{_camel_case(path[1:]) or name}` {fault}." for fault, _, path in faults]
        raise JsonRpcInvalidParams(" ".join(sentences)) from None


def strict_converter() -> Converter:
    converter = converters.get_converter()
    for kind, (expected, test) in _RULES.items():
        converter.register_structure_hook(kind, _checked(expected, test))
    converter.register_structure_hook(params.Moment, _moment)
    converter.register_structure_hook(params.FilePath, _file_path)
    converter.register_structure_hook(types.ClientCapabilities, _capabilities)
    converter.register_structure_hook(types.CodeActionContext, _action_context)
    # Nothing is traced, and VS Code has a level that the specification lacks.
    converter.register_structure_hook(types.TraceValue, lambda *_: types.TraceValue.Off)
    converter.register_structure_hook_factory(
        _made_from(Literal), lambda kind: _one_of(get_args(kind))
    )
    converter.register_structure_hook(params.SourceName, _one_of(NAMES))

    def items(value: Any, kind: Any) -> tuple[Any, ...]:
        if not isinstance(value, list):
            raise _ExpectedError("a list")
        return tuple(converter.structure(item, get_args(kind)[0]) for item in value)

    # Left to itself, cattrs takes a string for a list of its letters.
    converter.register_structure_hook_func(_made_from(tuple), items)
    return converter


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)


def _made_from(generic: object) -> Callable[[Any], bool]:
    def test(kind: object) -> bool:
        return get_origin(kind) is generic

    return test


def _describe(error: BaseException, kind: type | None) -> str:
    if isinstance(error, _ExpectedError):
        return f"must be {error}"
    if isinstance(error, KeyError):
        return "is required"
    return f"is not valid ({error})" if isinstance(error, ValueError) else "is missing or misplaced"


def _checked(expected: str, test: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    def hook(value: Any, _: Any) -> Any:
        if not test(value):
            raise _ExpectedError(expected)
        return value

    return hook


def _one_of(names: Collection[str]) -> Callable[[Any, Any], Any]:
    return _checked(f"one of {', '.join(names)}", lambda value: value in names)


def _between(least: int, most: int) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and least <= value <= most


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value.strip() != "" and "\0" not in value


def _moment(value: Any, _: Any) -> float:
    try:
        moment = datetime.fromisoformat(value.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (AttributeError, OverflowError, ValueError):
        raise _ExpectedError("an RFC 3339 time, such as 2026-03-01T09:00:00Z") from None


def _file_path(value: Any, _: Any) -> str:
    path = from_uri(value) if isinstance(value, str) else None
    if not path or "\0" in path:
        raise _ExpectedError("a file: URI")
    return path


def _capabilities(raw: Any, _: Any) -> types.ClientCapabilities:
    """Take the three that matter here, so that an odd spelling of another refuses no editor."""

    def given(kind: type, *path: str) -> Any:
        value = raw
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else kind()

    encodings = list(map(str, given(list, "general", "positionEncodings")))
    hover = types.HoverClientCapabilities(
        content_format=given(list, "textDocument", "hover", "contentFormat")
    )
    progress = given(bool, "window", "workDoneProgress")
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=encodings or None),
        text_document=types.TextDocumentClientCapabilities(hover=hover),
        window=types.WindowClientCapabilities(work_done_progress=progress),
    )


def _action_context(raw: Any, _: Any) -> types.CodeActionContext:
    """Leave out the diagnostics, which are other servers' and may be spelled in any way."""
    return types.CodeActionContext(diagnostics=[], only=raw.get("only"))


_NOT_GIVEN: tuple[Any, ...] = (None, {}, [])
_LARGEST = 2**53

_RULES: dict[Any, tuple[str, Callable[[Any], Any]]] = {
    str: ("a string", lambda value: isinstance(value, str)),
    bool: ("true or false", lambda value: isinstance(value, bool)),
    int: ("an integer", _between(-_LARGEST, _LARGEST)),
    params.Count: ("an integer, 0 or more", _between(0, _LARGEST)),
    params.PageSize: (f"an integer from 0 to {params.MAX_PAGE}", _between(0, params.MAX_PAGE)),
    params.RunName: ("a run's key, its ID, a prefix of that, or `latest`", _is_text),
    params.Destination: ("an absolute path", lambda value: _is_text(value) and is_absolute(value)),
    params.Table: ("an object", lambda value: isinstance(value, dict)),
}
