"""One repository's branches and worktrees, and the further questions that git is asked of it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from runside.git import layout
from runside.git.runner import SilenceError, git
from runside.git.worktrees import is_draft
from runside.model.errors import RefusedError
from runside.model.repository import Repository, Worktree
from runside.system.paths import identity

_OBJECT_ID = re.compile(r"[0-9a-f]{7,64}")


class Snapshot:
    """What git said at one moment, in two calls. With a `failure`, nothing is known."""

    def __init__(self, checkout: layout.Checkout) -> None:
        self.root = checkout.root
        self.common_folder = checkout.common_folder
        self.failure: str | None = None
        self.branches: dict[str, str] = {}
        worktrees: tuple[Worktree, ...] = ()
        self._objects: dict[str, str | None] = {}
        # Before git is asked, so that a change in between shows as a change.
        self._watch = layout.Watch(self.common_folder)
        try:
            self.branches, worktrees = self._read_branches(), self._read_worktrees()
        except RefusedError as error:
            self.failure = str(error)
        self.repository = Repository(self.root, worktrees)
        self.worktrees = {identity(worktree.path): worktree for worktree in worktrees}
        held = ((tree.branch or layout.suspended_branch(tree.path), tree) for tree in worktrees)
        self.holders = {branch: worktree for branch, worktree in held if branch}

    def is_current(self) -> bool:
        return self._watch.is_unchanged()

    def has_shape_of(self, other: "Snapshot") -> bool:
        """Say whether the two differ at most in where their branches point."""
        return (
            self.branches.keys() == other.branches.keys()
            and self.worktrees.keys() == other.worktrees.keys()
            and self.holders.keys() == other.holders.keys()
        )

    def commit(self, name: str | None, also: Callable[[], Iterable[str]] = tuple) -> str | None:
        """Return the full ID of a commit that is here. `also` will be asked next, so ask now."""
        if name is None or not _OBJECT_ID.fullmatch(name):
            return None
        question = f"{name}^{{commit}}"
        if question not in self._objects:
            self._ask({question, *(f"{n}^{{commit}}" for n in also() if _OBJECT_ID.fullmatch(n))})
        return self._objects.get(question)

    def tracks(self, commit: str, path: str) -> bool:
        """Say whether a commit holds a file or folder, named from the top with `/`."""
        question = f"{commit}:{path}"
        if question not in self._objects and path.isprintable():
            self._ask({question})
        return self._objects.get(question) is not None

    def remote_tips(self, branch: str) -> dict[str, str]:
        """Map each remote-tracking branch of this name to its commit."""
        remotes = self._refs("refs/remotes/")
        return {name: tip for name, tip in remotes.items() if name.partition("/")[2] == branch}

    def latest(self, commits: Iterable[str]) -> set[str]:
        """Return those of some commits that none of the others builds on."""
        return set(git(self.root, "merge-base", "--independent", *commits).split())

    def _ask(self, questions: set[str]) -> None:
        asked = [question for question in questions if question not in self._objects]
        answers = [""] * len(asked)
        if self.failure is None:
            lines = "".join(f"{question}\n" for question in asked).encode()
            try:
                said = git(self.root, "cat-file", "--batch-check=%(objectname)", stdin=lines)
                answers = said.splitlines()
            except RefusedError as error:
                self.failure = str(error)
        for question, answer in zip(asked, answers, strict=False):
            self._objects[question] = answer if _OBJECT_ID.fullmatch(answer) else None

    def _refs(self, prefix: str) -> dict[str, str]:
        listing = git(self.root, "for-each-ref", "--format=%(objectname) %(refname)", prefix)
        pairs = (line.partition(" ") for line in listing.split("\n") if line)
        return {name.removeprefix(prefix): commit for commit, _, name in pairs}

    def _read_branches(self) -> dict[str, str]:
        # `refs/heads/--force` is a valid ref, but git does not take it for a branch.
        return {name: tip for name, tip in self._refs("refs/heads/").items() if name[0] != "-"}

    def _read_worktrees(self) -> tuple[Worktree, ...]:
        try:
            listing, end = git(self.root, "worktree", "list", "--porcelain", "-z"), "\0"
        except SilenceError:
            raise
        except RefusedError:
            listing, end = git(self.root, "worktree", "list", "--porcelain"), "\n"  # Before 2.36.
        worktrees = [_worktree(entry.split(end)) for entry in listing.split(end * 2) if entry]
        own = identity(self.root), identity(self.common_folder)
        if not worktrees or identity(worktrees[0].path) not in own:
            # git passes over a damaged repository, and answers for the one around it.
            raise RefusedError("git-failed", f"git does not take {self.root} for a repository")
        linked = (worktree for worktree in worktrees[1:] if not is_draft(worktree))
        # For a submodule, git gives the git folder in place of the main checkout.
        return (replace(worktrees[0], path=self.root), *linked)


def uncommitted(top: str) -> list[str]:
    """Return the changed and untracked files of a checkout, named from its top."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return [entry[3:] for entry in git(top, "status", *options).split("\0") if entry]


def _worktree(lines: list[str]) -> Worktree:
    fields = {name: value for name, _, value in (line.partition(" ") for line in lines)}
    head = fields.get("HEAD", "")
    return Worktree(
        path=fields.get("worktree", ""),
        branch=fields.get("branch", "").removeprefix("refs/heads/") or None,
        head=head if head.strip("0") else None,
        locked=fields.get("locked"),
    )
