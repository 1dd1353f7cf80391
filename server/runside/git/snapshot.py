"""One repository's branches and worktrees, and the further questions that git is asked of it."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from runside.git import layout, reflog
from runside.git.queries import refs
from runside.git.runner import git
from runside.git.worktrees import is_draft
from runside.model.errors import RefusedError
from runside.model.repository import Repository, Worktree
from runside.system.paths import identity, precomposed, real

_OBJECT_ID = re.compile(r"[0-9a-f]{7,64}")


class Snapshot:
    """What git said at one moment, in two calls. With a `failure`, nothing is known."""

    def __init__(self, checkout: layout.Checkout, previous: "Snapshot | None" = None) -> None:
        self.root = checkout.root
        self.common_folder = checkout.common_folder
        self.id = layout.checkout_id(self.common_folder)
        self.failure: str | None = None
        self.branches: dict[str, str] = {}
        self.is_bare = False
        worktrees: tuple[Worktree, ...] = ()
        self._objects: dict[str, str | None] = {}
        self._visited: dict[str, frozenset[str]] = {}
        # Made before git is asked, so that a change while git answers is noticed later.
        self._watch = layout.Watch(self.common_folder)
        try:
            self.branches, worktrees = self._read_branches(), self._read_worktrees()
        except RefusedError as error:
            self.failure = str(error)
        self.repository = Repository(self.root, worktrees)
        self.worktrees = {identity(worktree.path): worktree for worktree in worktrees}
        held = ((tree.branch or tree.suspended_branch, tree) for tree in worktrees)
        self.holders = {branch: worktree for branch, worktree in held if branch}
        """The worktree that has each branch checked out."""
        self._by_git_folder = {worktree.git_folder: worktree for worktree in worktrees}
        # Renames are slow to read, and there is no new one while the names stay the same.
        same_names = previous is not None and previous.branches.keys() == self.branches.keys()
        self._renames: dict[str, str] | None = (
            previous._renames if previous and same_names else None
        )

    @cached_property
    def remote_id(self) -> str | None:
        return layout.remote_id(self.common_folder)

    @property
    def root_is_unknown(self) -> bool:
        """After `--separate-git-dir`, only the main checkout itself tells where it is."""
        return self.root == self.common_folder and not self.is_bare

    def is_project(self, agent: str, project_id: str) -> bool:
        """Say whether an agent's ID for a project is in its marker file, or names the remote."""
        return project_id in (layout.read_marker(self.common_folder, agent), self.remote_id)

    def is_current(self) -> bool:
        return self._watch.is_unchanged()

    def has_shape_of(self, other: "Snapshot") -> bool:
        """Say whether the two differ at most in where their branches point."""
        return (
            self.id == other.id
            and self.branches.keys() == other.branches.keys()
            and self.worktrees.keys() == other.worktrees.keys()
            and self.holders.keys() == other.holders.keys()
        )

    def entry_of(self, checkout: layout.Checkout) -> Worktree | None:
        """Return git's entry for a checkout, even if the entry still has an earlier path."""
        return self._by_git_folder.get(checkout.git_folder)

    def entry_with_id(self, id: str | None) -> Worktree | None:
        return next((tree for tree in self.repository.worktrees if id and tree.id == id), None)

    def current_name(self, branch: str) -> str:
        """Follow `git branch -m` from a name that no branch has any more."""
        if branch in self.branches or not self.branches:
            return branch
        if self._renames is None:
            self._renames = reflog.renames(self.root)
        return self._renames.get(branch, branch)

    def had_checked_out(self, top: str, branch: str) -> bool:
        """Say whether the checkout at `top` was ever on a branch, as far as its reflog tells."""
        if top not in self._visited:
            self._visited[top] = reflog.visited_branches(top)
        return branch in self._visited[top]

    def commit(self, name: str | None, also: Callable[[], Iterable[str]] = tuple) -> str | None:
        """Return the full ID of a commit that is here.

        If git has to be asked, the commits that `also` gives are looked up in the same call.
        """
        question = f"{name}^{{commit}}"
        if name and question not in self._objects and _OBJECT_ID.fullmatch(name):
            self._ask({question, *(f"{n}^{{commit}}" for n in also() if _OBJECT_ID.fullmatch(n))})
        return self._objects.get(question)

    def was_asked_about(self, name: str) -> bool:
        """Say whether `commit` can answer without git."""
        return f"{name}^{{commit}}" in self._objects or not _OBJECT_ID.fullmatch(name)

    def tracks(self, commit: str, path: str) -> bool:
        """Say whether a commit holds a file or folder, named from the top with `/`."""
        question = f"{commit}:{precomposed(path)}"
        if question not in self._objects and path.isprintable():
            self._ask({question})
        return self._objects.get(question) is not None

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

    def _read_branches(self) -> dict[str, str]:
        # `refs/heads/--force` is a valid ref, but git does not take it for a branch.
        return {name: tip for name, tip in refs(self.root, "refs/heads/").items() if name[0] != "-"}

    def _read_worktrees(self) -> tuple[Worktree, ...]:
        listing, end = git(self.root, "worktree", "list", "--porcelain"), "\n"
        entries = layout.entries_by_path(self.common_folder)
        # Only a path with a line break in it needs `-z`, which git has had only since 2.36.
        if any("\n" in path for path in (self.root, *entries)):
            listing, end = git(self.root, "worktree", "list", "--porcelain", "-z"), "\0"
        worktrees = [_worktree(entry.split(end)) for entry in listing.split(end * 2) if entry]
        own = identity(self.root), identity(self.common_folder)
        if not worktrees or identity(worktrees[0].path) not in own:
            # git passes over a damaged repository, and answers for the one around it.
            raise RefusedError("git-failed", f"git does not take {self.root} for a repository")
        self.is_bare = "bare" in listing.partition(end * 2)[0].split(end)
        linked = (
            _with_git_folder(worktree, entries.get(real(worktree.path), ""))
            for worktree in worktrees[1:]
            if not is_draft(worktree)
        )
        # For a submodule, git gives the git folder in place of the main checkout.
        main = _with_git_folder(replace(worktrees[0], path=self.root), self.common_folder)
        return (main, *linked)


def _with_git_folder(worktree: Worktree, git_folder: str) -> Worktree:
    suspended = None if worktree.branch else layout.suspended_branch(git_folder)
    id = layout.checkout_id(git_folder)
    # git lists a lock only since 2.31, and until 2.36 only with its reason quoted.
    reason = layout.lock_reason(git_folder) if git_folder else None
    locked = worktree.locked if reason is None else reason.strip()
    return replace(
        worktree, git_folder=git_folder, id=id, suspended_branch=suspended, locked=locked
    )


def _worktree(lines: list[str]) -> Worktree:
    fields = {name: value for name, _, value in (line.partition(" ") for line in lines)}
    head = fields.get("HEAD", "")
    return Worktree(
        path=fields.get("worktree", "").replace("/", os.sep),
        branch=fields.get("branch", "").removeprefix("refs/heads/") or None,
        head=head if head.strip("0") else None,
        locked=fields.get("locked"),
    )
