"""The parameters of runside's own requests. `validation` checks each type named here."""

from typing import Any, Literal, NewType

from attrs import Factory, frozen

from runside.model.results import ExportFormat, Filter, Scope
from runside.model.run import Status
from runside.model.verdict import State

MAX_PAGE = 1000

Count = NewType("Count", int)
PageSize = NewType("PageSize", int)
Moment = NewType("Moment", float)
RunName = NewType("RunName", str)
SourceName = NewType("SourceName", str)
Destination = NewType("Destination", str)
FilePath = NewType("FilePath", str)
Table = NewType("Table", dict[str, Any])


@frozen
class Options:
    """A client's `initializationOptions`."""

    settings: Table = Factory(lambda: Table({}))
    shim: bool = False
    transcript_scheme: Literal["runside"] | None = None
    command_links: bool = False


@frozen
class Nothing:
    pass


@frozen
class OneRun:
    run: RunName


@frozen(kw_only=True)
class _Filters:
    scope: Scope = "workspace"
    parent: RunName | None = None
    flat: bool = False
    sources: tuple[SourceName, ...] = ()
    status: tuple[Status, ...] = ()
    resume: tuple[State, ...] = ()
    since: Moment | None = None
    until: Moment | None = None

    def filter(self, query: str | None = None) -> Filter:
        return Filter(
            scope=self.scope,
            parent=self.parent,
            flat=self.flat,
            sources=self.sources,
            status=self.status,
            resume=self.resume,
            query=query,
            since=self.since,
            until=self.until,
        )


@frozen
class ListRuns(_Filters):
    query: str | None = None
    offset: Count = Count(0)
    limit: PageSize = PageSize(100)


@frozen
class Search(_Filters):
    query: str
    deep: bool = False
    offset: Count = Count(0)
    limit: Count = Count(50)


@frozen
class OpenTranscript(OneRun):
    offset: int = 0
    limit: Count = Count(200)
    max_chars: Count = Count(4000)
    markdown: bool = False


@frozen
class FindRuns:
    text: str


@frozen
class PrepareResume(OneRun):
    fork: bool = False
    accept: str | None = None


@frozen
class ExportRun(OneRun):
    format: ExportFormat = "markdown"
    redact: bool = True
    destination: Destination | None = None
    overwrite: bool = False


@frozen
class RunsForFile:
    uri: FilePath
    line: Count | None = None
    text: str | None = None
