"""Whether changes are in a repository's default branch, however they got there.

A rebase, a cherry-pick and a squash all make new commits, and a squash may follow other edits of
the same files. So the question is put to each file: did it ever become what the work made of it,
or gain and lose the same lines? Once it has, later edits do not undo that, but a revert does.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from runside.git import blobs, commits, git, reflog
from runside.git.blobs import Blob
from runside.git.commits import CommitInfo, FileStep
from runside.model.errors import RefusedError
from runside.model.work import Landed

_USUAL_NAMES = ("main", "master", "trunk", "default", "mainline", "develop", "development", "dev")
_USUAL_REMOTES = ("upstream", "origin")
_REVERT = "^(revert[ :(!]|this reverts commit |reverts [^ ]*#)"
_VERSIONS_COMPARED = 100
"""Work lands soon after it was done, so only a file's first versions since then are read."""
_TELLING_BYTES = 16
"""Fewer changed bytes than this may turn up in an unrelated commit by chance."""


class DefaultBranch(NamedTuple):
    name: str
    tips: tuple[str, ...]
    """Of the local branch and of its namesakes on the project's remotes. Any of them counts."""


class FileChange(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None


class LineChange(NamedTuple):
    """The lines that a file gained and lost, wherever in it they are."""

    added: Counter[bytes]
    removed: Counter[bytes]

    @classmethod
    def between(cls, old: Blob | None, new: Blob | None) -> "LineChange":
        before, after = _lines(old), _lines(new)
        return cls(after - before, before - after)

    @property
    def size(self) -> int:
        return sum(len(line.strip()) * count for side in self for line, count in side.items())

    def shared_with(self, other: "LineChange") -> "LineChange":
        return LineChange(self.added & other.added, self.removed & other.removed)


def default_branch(repo: str) -> DefaultBranch | None:
    """Return the branch that a remote's HEAD names, or else the one with a usual name.

    Failing both, it is the one that the main checkout is on. Beside `origin` or `upstream`, other
    remotes are taken for forks and servers to deploy to.
    """
    fields = "--format=%(refname) %(objectname) %(symref) %(if)%(HEAD)%(then)*%(end)"
    said = git(repo, "for-each-ref", fields, "refs/heads/", "refs/remotes/")
    rows = [row.split(" ") for row in said.split("\n") if row]
    tips = {ref: commit for ref, commit, _, _ in rows}
    known = sorted({ref.split("/")[2] for ref in tips if ref.startswith("refs/remotes/")})
    remotes = [remote for remote in _USUAL_REMOTES if remote in known] or known
    folders = ["refs/heads/", *(f"refs/remotes/{remote}/" for remote in remotes)]
    targets = {ref: target for ref, _, target, _ in rows}
    current = [ref.removeprefix(folders[0]) for ref, _, _, is_head in rows if is_head]
    named = [targets.get(f"{folder}HEAD", "").removeprefix(folder) for folder in folders[1:]]
    for name in (*named, *_USUAL_NAMES, *current):
        if found := [tips[folder + name] for folder in folders if folder + name in tips]:
            return DefaultBranch(name, tuple(dict.fromkeys(found)))
    return None


@lru_cache(maxsize=1024)
def _commits_landed(repo: str, head: str, default: DefaultBranch) -> Landed:
    ahead = commits.walk(repo, [head, *(f"^{tip}" for tip in default.tips)], "--topo-order")
    return _judge_commits(repo, head, ahead, default) if ahead else "yes"


def _judge_commits(
    repo: str, head: str, ahead: Sequence[CommitInfo], default: DefaultBranch
) -> Landed:
    fork = fork_of(ahead)
    plain = {each.sha: next(iter(each.parents), None) for each in ahead if len(each.parents) < 2}
    pieces = list(commits.steps(repo, plain).values())
    net = pieces[0] if len(ahead) == len(plain) == 1 else commits.steps(repo, {head: fork})[head]
    branch = BranchFiles(
        repo, default, fork, {step.path for each in (net, *pieces) for step in each}
    )
    if not branch.is_touched:
        return "no"
    whole, *parts = loaded(repo, [net, *pieces])
    return branch.judge(whole, parts[::-1])


def fork_of(ahead: Sequence[CommitInfo]) -> str | None:
    """Given a branch's own commits, newest first, return the newest that it shares with another."""
    own = {commit.sha for commit in ahead}
    return next((parent for each in ahead for parent in each.parents if parent not in own), None)


def commits_landed(repo: str, head: str, default: DefaultBranch) -> Landed | None:
    """Say whether all that leads up to a commit has landed, or None if git cannot tell."""
    try:
        return _commits_landed(repo, head, default)
    except RefusedError:
        return None


def branch_landed(repo: str, name: str, head: str, default: DefaultBranch) -> Landed | None:
    """Do as `commits_landed` does, and also notice a revert of a branch that was merged."""
    try:
        return _branch_landed(repo, name, head, default)
    except RefusedError:
        return None


@lru_cache(maxsize=1024)
def _branch_landed(repo: str, name: str, head: str, default: DefaultBranch) -> Landed:
    landed, since = _commits_landed(repo, head, default), [*default.tips, f"^{head}"]
    if landed != "yes" or not (reverting := reverts(repo, since)):
        return landed
    # After a merge, only the reflog tells which commits were the branch's own.
    entries = commits.reflog(repo, f"refs/heads/{name}")
    made = [each.commit for each in entries if reflog.makes_commit(each.action)]
    if not made:
        return landed
    recent = commits.walk(repo, [head], "--topo-order", f"--max-age={made[0].committed_at}")
    own = [each for each in recent if any(map(each.is_rewrite_of, made))]
    if not own or not _paths(repo, own) & _paths(repo, commits.look_up(repo, reverting)):
        return landed
    return _judge_commits(repo, head, own, default)


def _paths(repo: str, changing: Iterable[CommitInfo]) -> set[str]:
    steps = commits.steps(repo, {each.sha: next(iter(each.parents), None) for each in changing})
    return {step.path for each in steps.values() for step in each}


def reverts(repo: str, revisions: Iterable[str]) -> set[str]:
    """Return the commits of a range whose messages say that they revert others."""
    options = ("--extended-regexp", "--regexp-ignore-case", f"--grep={_REVERT}")
    return {commit.sha for commit in commits.walk(repo, revisions, *options)}


def loaded(repo: str, groups: Sequence[Sequence[FileStep]]) -> list[list[FileChange]]:
    """Read the files on both sides of some commits' steps."""
    read = blobs.read(repo, (side for group in groups for _, *sides in group for side in sides))
    return [[FileChange(path, read[old], read[new]) for path, old, new in each] for each in groups]


class BranchFiles:
    """What the default branch has done to some files since the commit that work started from."""

    def __init__(
        self, repo: str, default: DefaultBranch, base: str | None, paths: Iterable[str]
    ) -> None:
        self._repo = repo
        self._steps: dict[str, list[FileStep]] = {path: [] for path in paths}
        revisions = [*default.tips, *([f"^{base}"] if base else [])]
        found = commits.steps_in(repo, revisions, self._steps) if self._steps else []
        for _, step in found:
            self._steps.get(step.path, []).append(step)
        self.is_touched = any(self._steps.values())
        reverting = reverts(repo, revisions) if found else set()
        self._reverts = {step for sha, step in found if sha in reverting}
        self._changes: dict[str, list[FileChange]] | None = None

    def has_touched(self, path: str) -> bool:
        return bool(self._steps[path])

    def judge(self, net: Sequence[FileChange], pieces: Sequence[Sequence[FileChange]]) -> Landed:
        """Judge work by its net change, as a squash has it, and by its pieces, oldest first."""
        files = [self._share(change) for change in net]
        whole_pieces = [all(self._share(each) == 1 for each in piece) for piece in pieces if piece]
        if whole_pieces and all(whole_pieces):
            return "yes"
        if all(share == 1 for share in files):
            return "partly" if self._stops_short(net, pieces) else "yes"
        return "partly" if any(whole_pieces) or any(share > 0.5 for share in files) else "no"

    def _stops_short(
        self, net: Sequence[FileChange], pieces: Sequence[Sequence[FileChange]]
    ) -> bool:
        """Say whether the branch has an earlier version of a file, and lacks what came after.

        The net change cannot show that if the later pieces only took something back or moved it.
        """
        by_path: dict[str, list[FileChange]] = {}
        for change in (change for piece in pieces for change in piece):
            by_path.setdefault(change.path, []).append(change)
        for change in net:
            if any(each.new == change.new for each in self._changes_of(change.path)):
                by_path.pop(change.path, None)
        for path, ours in by_path.items():
            versions = [change.new for change in ours]
            moves = (each for each in ours if not any(LineChange.between(each.old, each.new)))
            if any(self._keeps_order(path, each.old, versions[-1]) for each in moves):
                return True
            landed = [each.new for each in self._changes_of(path) if each.new in versions]
            if landed and self._share(FileChange(path, landed[-1], versions[-1])) < 1:
                later = ours[versions.index(landed[-1]) + 1 :]
                if any(self._share(change) < 1 for change in later):
                    return True
        return False

    def _keeps_order(self, path: str, old: Blob | None, new: Blob | None) -> bool:
        """Say whether the branch has had a file's lines in their old order, and never the new."""
        theirs = (each.new for each in self._changes_of(path))
        fits = {(_same_order(each, old), _same_order(each, new)) for each in theirs}
        return (True, False) in fits and (False, True) not in fits

    def _share(self, change: FileChange) -> float:
        """Return how much of a file's change the branch has made too, from 0 to 1."""
        theirs = self._since_revert(change)
        if any(each.new == change.new for each in theirs):
            return 1
        if not (theirs and change.new):
            return 0
        if change.old and change.old.mode != change.new.mode:
            if all(each.new is None or each.new.mode != change.new.mode for each in theirs):
                return 0
            if change.old.data == change.new.data:
                return 1
        wanted = LineChange.between(change.old, change.new)
        single = [LineChange.between(each.old, each.new) for each in theirs]
        if wanted.size < _TELLING_BYTES:
            return any(wanted) and wanted in single
        so_far = [LineChange.between(theirs[0].old, each.new) for each in theirs[1:]]
        return max(wanted.shared_with(each).size for each in (*single, *so_far)) / wanted.size

    def _since_revert(self, change: FileChange) -> list[FileChange]:
        """Return the branch's changes of a file, after the last revert that took this one back."""
        theirs = self._changes_of(change.path)
        pairs = list(enumerate(zip(self._steps[change.path], theirs, strict=False)))
        for number, (step, revert) in reversed(pairs) if self._reverts else ():
            if step in self._reverts:
                made = LineChange.between(change.old, change.new)
                undone = made.shared_with(LineChange.between(revert.new, revert.old))
                if revert.new == change.old or 2 * undone.size > made.size:
                    return theirs[number + 1 :]
        return theirs

    def _changes_of(self, path: str) -> list[FileChange]:
        if self._changes is None:
            groups = [steps[:_VERSIONS_COMPARED] for steps in self._steps.values()]
            self._changes = dict(zip(self._steps, loaded(self._repo, groups), strict=True))
        return self._changes[path]


def _same_order(one: Blob | None, other: Blob | None) -> bool:
    """Compare the order of the lines that each of two files has exactly once."""
    counts, other_counts = _lines(one), _lines(other)
    shared = {line for line, count in counts.items() if count == other_counts[line] == 1}
    # A Counter keeps its keys in the order in which it met them.
    return [*filter(shared.__contains__, counts)] == [*filter(shared.__contains__, other_counts)]


@lru_cache(maxsize=4)
def _lines(blob: Blob | None) -> Counter[bytes]:
    return Counter(blob.data.splitlines() if blob else ())
