"""A run as one HTML page that has no script and loads nothing."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from runside.model.entry import Entry
from runside.model.results import RunView
from runside.model.run import Problem
from runside.render import summary
from runside.render.words import printable

_PARSED_LENGTH = 200_000  # A longer message is a pasted log, and would take seconds to parse.
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://", "mailto:"))


_PARSER = _Parser("js-default", {"breaks": True}).disable("image")


def page(run: RunView, entries: Iterable[Entry], problems: Sequence[Problem]) -> Iterator[str]:
    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined
    )
    environment.filters.update(printable=printable, prose=_prose, diff_lines=_diff_lines)
    folder = files(__package__)
    return environment.from_string(folder.joinpath("page.html").read_text("utf-8")).generate(
        style=Markup(folder.joinpath("page.css").read_text("utf-8")),
        summary=summary,
        run=run,
        entries=entries,
        problems=problems,
    )


def _prose(text: str) -> Markup:
    if len(text) > _PARSED_LENGTH:
        return Markup("<pre>{}</pre>").format(printable(text))
    return Markup(_PARSER.render(printable(text)))


def _diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    for line in printable(diff).split("\n"):
        yield _DIFF_CLASSES.get(line[:1], "context"), line
