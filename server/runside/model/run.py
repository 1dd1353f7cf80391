"""A run as its store records it."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

from runside.model.frozen import frozen
from runside.model.patterns import lazy_pattern

Kind = Literal["run", "session", "helper"]
Status = Literal["running", "done", "failed", "cancelled", "interrupted", "paused", "unknown"]
ActivityState = Literal["busy", "waiting", "idle"]

KEY = lazy_pattern(r"[a-z-]+-[0-9a-f]{16}")
"""The form of what `Store.key` returns."""


@frozen
class Store:
    """One folder in which a source keeps runs."""

    source: str
    path: str
    listed: bool = True
    """False for an orchestrator's private CLI home, whose runs are reached by links alone."""
    origin: str | None = None
    """Set on a copy of kept runs: the store they came from, whose keys they share."""

    def key(self, name: str) -> str:
        """Return the key of the run with this name, which must be unique within the store."""
        identity = f"{self.origin or self.path}\0{name}".encode(errors="replace")
        return f"{self.source}-{blake2b(identity, digest_size=8).hexdigest()}"


@frozen
class Tokens:
    """`input` leaves out the cached part, and `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )


class Usage(NamedTuple):
    """What one API response used, or a whole step where a store records nothing finer."""

    id: str | None
    """The same in every fork and copy that repeats the response. None if nothing identifies it."""
    time: float | None
    model: str | None
    tokens: Tokens
    cost_usd: float | None = None
    """Only a cost that the store records."""
    in_link: bool = False
    """An orchestrator's figure for work that the linked conversation records too."""
    cache_write_1h: int = 0
    """The part of `tokens.cache_write` that is kept for an hour, at a higher price."""


class RunningCost(NamedTuple):
    """What a store says that a run and its helpers have cost so far."""

    usd: float
    since: float | None
    """When the count began. A fork that carries on its source's count has the same time."""
    written_at: float


@frozen
class Activity:
    """What a run is doing while something has it open."""

    state: ActivityState
    reason: str | None = None
    """What it waits for, such as `approval` or `an answer`."""
    since: float | None = None
    guessed: bool = False
    pids: tuple[int, ...] = ()
    """The processes that have it open, where there can be several. The state is the first's."""


@frozen
class DeletedRun:
    """A run that its CLI's history of prompts names, but whose transcript is gone."""

    id: str
    title: str | None
    cwd: str | None
    updated_at: float | None
    explanation: str
    """Plain sentences on what may have deleted it, and how to keep others."""


@frozen
class Snapshots:
    """Git trees of the whole worktree, which the agent saved in a git folder of its own."""

    git_dir: str
    first: str
    """Before the run's first step."""
    last: str
    """After its last step, or before that step if it never ended."""
    last_at: float | None = field(default=None, compare=False)


@frozen
class Link:
    """The CLI conversation behind an orchestrator's session."""

    source: str
    id: str
    store: str | None = None
    """The only store to look in, when the orchestrator moved the CLI's home."""
    path: str | None = None
    """How the path of the file to prefer ends, when several hold this ID."""
    exact: bool = False
    """No other file than that will do."""


@dataclass(slots=True)
class Run:
    """One node of the tree. What the store does not record is None."""

    store: Store
    key: str
    id: str
    path: str
    kind: Kind = "run"
    parent: str | None = None
    link: Link | None = None
    claims: tuple[Link, ...] = ()
    """Further conversations that this session's orchestrator holds, though they list alone."""
    title: str | None = None
    status: Status = "unknown"
    """What it is when nothing has it open. `Needs.status` overrides it while something does."""
    cwd: str | None = None
    repo: str | None = None
    """The main checkout, only where the store itself names it."""
    worktree: str | None = None
    """The root of the worktree that holds `cwd`, only where the store names it."""
    branch: str | None = None
    commit: str | None = None
    has_moved: bool = False
    """It began in another folder. `commit` was recorded there, so `cwd` may never have had it."""
    project_id: str | None = None
    """The agent's own ID for the repository, which outlasts a rename.

    It is a digest of the remote's URL, or else the root commit. The agent leaves it in the
    repository's git folder, in a file named after the source, such as `.git/opencode`.
    """
    snapshots: Snapshots | None = None
    agent: str | None = None
    model: str | None = None
    started_at: float | None = None
    forked_at: float | None = None
    """When it was copied from another run, if `started_at` is still that run's."""
    updated_at: float | None = None
    last_message: str | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    running_costs: tuple[RunningCost, ...] = ()
    """The oldest first, where a store records no cost for each response."""
    rewound: tuple[range, ...] = ()
    """The entries that rewinds left behind, in order. Each stretch is followed by its notice."""
    handed_from: str | None = None
    """The ID or key of the run that a handoff started this one from."""
    hit_limit: bool = False
    """Its last turn failed on a limit of rate or usage."""
    details: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    """The little that its own source wants back in `needs` or `spellings`. Never shown."""

    @property
    def source(self) -> str:
        return self.store.source

    @property
    def shown_agent(self) -> str:
        """Who did the work, as rows show it."""
        return self.agent or self.source

    def is_rewound(self, entry: int) -> bool:
        return any(entry in stretch for stretch in self.rewound)


@frozen
class Spelling:
    """A way that a run's ID gets printed. It starts and ends with an ASCII letter or digit."""

    text: str
    cue: str | None = None
    """For a short or repeating spelling, a pattern that the text before it must end with.

    Such a spelling counts for the workspace's own runs only.
    """


@frozen
class Problem:
    """Something that could not be read. `line` counts from 0."""

    path: str
    message: str
    line: int | None = None
