import pytest


@pytest.fixture
def shop(home):
    home.install("claude", "codex")
    return home.repository()


@pytest.fixture
def tree(home, shop):
    """A worktree on `feat/gifts`, one commit ahead of `main`."""
    path = home.worktree(shop, "wt/gifts", "feat/gifts")
    home.write(path / "pkg/gifts.py", "WRAP = True\n")
    home.commit(path, "Wrap gifts")
    return path
