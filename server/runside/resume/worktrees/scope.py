"""Whether a run is the workspace's: in its folders, or in a worktree of their repositories."""

from collections.abc import Sequence

from runside.git.layout import Checkout
from runside.resume.worktrees import present
from runside.resume.worktrees.known import KnownRepositories
from runside.resume.worktrees.locate import locate
from runside.resume.worktrees.origin import find_origin
from runside.resume.worktrees.paths import is_folder
from runside.resume.worktrees.recorded import RecordedLocation
from runside.system.paths import within


class Scope:
    def __init__(
        self, workspace: Sequence[str], checkouts: Sequence[Checkout], known: KnownRepositories
    ) -> None:
        self._git, self._known = known.git, known
        self._folders = [known.git.identity(folder) for folder in workspace]
        self._roots = {known.git.identity(checkout.root) for checkout in checkouts}
        self._common_folders = {checkout.common_folder for checkout in checkouts}

    def includes(self, run: RecordedLocation) -> bool:
        if run.folder is None:
            return run.repo is None or self._has(run.repo)
        if run.chosen and self._has(run.chosen.folder):
            return True
        seen = run.remembered
        remembered = self._known.repository_of(seen) if seen else None
        if (
            seen
            and remembered
            and self._git.identity(remembered.root) != self._git.identity(seen.repo)
        ):
            # Its old path may hold a new clone by now, or another project.
            there = self._git.repository_at(seen.repo) if self._has(seen.repo) else None
            is_cloned_again = there is not None and self._known.is_clone_of(there, seen)
            return is_cloned_again or self._has_repository(remembered)
        if self._has(run.folder) or self._has(run.repo):
            return True
        if remembered:
            return self._has_repository(remembered)
        if not self._known.snapshots:
            return False
        if not is_folder(run.folder):
            origin = find_origin(run.folder, run, self._known)
            return origin is not None and self._has_repository(origin.checkout)
        checkout = self._git.checkout(run.folder)
        may_be_replaced = run.predates_repository and run.commits
        if checkout and not (may_be_replaced or self._known.holds_home(checkout)):
            return self._has_repository(checkout)
        state = present.undoubted_state(run, self._known) or locate(run, self._known)
        return self._has(state.repo)

    def _has_repository(self, checkout: Checkout) -> bool:
        # With `--separate-git-dir`, a linked worktree has no way to tell where the root is.
        return checkout.common_folder in self._common_folders or self._has(checkout.root)

    def _has(self, path: str | None) -> bool:
        if path is None:
            return False
        identity = self._git.identity(path)
        return identity in self._roots or any(within(identity, top) for top in self._folders)
