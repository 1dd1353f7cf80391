import shutil
from contextlib import ExitStack
from subprocess import PIPE, Popen

import pytest

from tests.editors.vscode import launch
from tests.support.home import Home

# They are there from the start, so that the server watches them and no test waits for a scan.
STORES = (
    ".claude/projects",
    ".claude/sessions",
    ".codex/sessions",
    ".codex/archived_sessions",
    ".argonauts/state",
)
AGENTS = ("claude", "codex")


@pytest.fixture(scope="package")
def shared_window(tmp_path_factory):
    if missing := [name for name, found in launch.NEEDS.items() if not found]:
        pytest.skip(f"needs {', '.join(missing)}")
    from tests.editors.vscode.window import Window

    home = Home(tmp_path_factory.mktemp("vscode").resolve())
    home.env["TZ"] = launch.afternoon_zone()
    home.install(*AGENTS)
    for store in STORES:
        (home.path / store).mkdir(parents=True)
    with (
        launch.code_server(home, launch.build(home)) as address,
        launch.browser_page(home) as page,
    ):
        window = Window(page, home, home.repository())
        page.goto(f"{address}/?folder={window.repo}", wait_until="commit")
        window.enter(trust=True)
        window.sidebar.get_by_text("No agent has run").wait_for()
        yield window


@pytest.fixture
def code(shared_window, agent_process, tmp_path):
    """The one window, as if it were new. How each test left it is saved as a picture."""
    window, home = shared_window, shared_window.home
    yield window
    window.page.screenshot(path=tmp_path / "window.png")
    window.tidy()
    window.configure({})
    # A test that gave the server another path would otherwise restart it during the next one.
    window.until(window.server_process)
    for store in STORES:
        for path in list((home.path / store).rglob("*.json*")):
            path.unlink(missing_ok=True)
    home.install(*AGENTS)
    reset_repository(home, window.repo)
    window.sidebar.get_by_text("No agent has run").wait_for()
    window.clear_notifications()


def reset_repository(home, repo):
    """Leave only the first commit, on `main`, and no other worktree."""
    shutil.rmtree(home.path / "trees", ignore_errors=True)
    home.git(repo, "worktree", "prune")
    first = home.git(repo, "rev-list", "--max-parents=0", "HEAD")
    home.git(repo, "checkout", "--force", "-B", "main", first)
    home.git(repo, "clean", "--force", "-dx")
    branches = home.git(repo, "branch", "--format=%(refname:short)").split()
    if others := set(branches) - {"main"}:
        home.git(repo, "branch", "-D", *others)


@pytest.fixture
def agent_process():
    """Start a process that stands for an agent, and return its ID.

    It outlives the clean-up of `code`, or its end would be announced during the next test.
    """
    with ExitStack() as processes:

        def start():
            return processes.enter_context(Popen(["/bin/cat"], stdin=PIPE)).pid

        yield start
