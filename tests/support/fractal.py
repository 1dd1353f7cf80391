"""A fractal tree in a real repository."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

from runside.model.repository import Repository, Surroundings, Worktree

_ENDS = "status, exit_code, metadata, started_at, ended_at"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA user_version = 3;
CREATE TABLE nodes (node_id INTEGER PRIMARY KEY, node, title, status);
CREATE TABLE runs (run_id INTEGER PRIMARY KEY, node, parent_run_id, agent, max_cost, {_ENDS});
CREATE TABLE iters (iter_id INTEGER PRIMARY KEY, node, run_id, iter, agent, session, {_ENDS});
CREATE TABLE steps (step_id INTEGER PRIMARY KEY, node, iter_id, run_id, step, step_name, agent,
    model, session, cost, approved, {_ENDS});
CREATE TABLE events (event_id INTEGER PRIMARY KEY, node, run_id, event, metadata);
CREATE TABLE signals (signal_id INTEGER PRIMARY KEY, node, run_id, signal);
"""


class Tree:
    def __init__(self, home, repository, *, root="main", project="."):
        self.home, self.repository, self.project = home, repository, project
        self.folder = repository / project / ".fractal" / root
        self.database = self.folder / ".db"
        self._clock = datetime.now(UTC) - timedelta(hours=2)
        home.write(self.folder / "config.json", {"user": True, "root": root})
        ignored = ".worktrees\n.status\n.session\n.pgid\n.headless\n.codex\n.omp\n.opencode\n"
        home.write(repository / ".git" / "info" / "exclude", ignored)
        with closing(sqlite3.connect(self.database)) as database:
            database.executescript(_SCHEMA)

    @property
    def surroundings(self):
        listing = self.home.git(self.repository, "worktree", "list", "--porcelain")
        blocks = [block.split("\n") for block in listing.split("\n\n")]
        worktrees = [
            Worktree(path.removeprefix("worktree "), branch.partition("refs/heads/")[2], None)
            for path, _, branch, *_ in blocks
        ]
        return Surroundings((), (Repository(str(self.repository), tuple(worktrees)),))

    def node(self, branch, status="completed", *, title="Restock", committed=True):
        node = Node(self, branch)
        self.home.worktree(self.repository, node.worktree, branch)
        self.home.write(self.repository / ".worktrees" / ".project" / branch, f"{self.project}\n")
        self.home.write(node.folder / "config.json", {"title": title})
        self.home.write(node.folder / ".headless", "")
        if committed:
            self.home.commit(node.worktree, f"{branch}: iteration 1.1")
        self.insert("nodes", node=branch, title=title)
        return node.status(status)

    def insert(self, table, **row):
        if table in ("runs", "iters", "steps"):
            self._clock += timedelta(seconds=1)
            row = {"started_at": f"{self._clock:%Y-%m-%dT%H:%M:%S}.000Z"} | row
        marks = ", ".join("?" * len(row))
        return self.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values()
        )

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.database)) as database, database:
            return database.execute(statement, values).lastrowid


class Node:
    def __init__(self, tree, branch):
        self.tree, self.branch = tree, branch
        self.worktree = tree.repository / ".worktrees" / branch
        self.folder = self.worktree / tree.project / ".fractal" / branch

    def status(self, status):
        self.tree.home.write(self.folder / ".status", f"{status}\n")
        self.tree.execute("UPDATE nodes SET status = ? WHERE node = ?", status, self.branch)
        return self

    def run(self, status="completed", agent="claude", **columns):
        """Record a run with one iteration, and return its ID. Later steps go into it."""
        common = {"node": self.branch, "agent": agent, "status": status}
        run = self.tree.insert("runs", **common | columns)
        iteration = self.tree.insert("iters", run_id=run, iter=1, **common)
        self._place = {"node": self.branch, "run_id": run, "iter_id": iteration, "agent": agent}
        return f"{self.branch}#{run}"

    def step(self, session, status="completed", **columns):
        """Record a step, and return the ID of its session."""
        usual = {"step": 1, "step_name": "WORK", "session": session, "status": status}
        self.tree.insert("steps", **self._place | usual | columns)
        return f"{self.branch}#{self._place['run_id']}/{session}"

    def remove(self):
        self.tree.home.git(self.tree.repository, "worktree", "remove", "--force", self.worktree)

    @contextmanager
    def looping(self):
        """Keep a process group alive in the loop's place."""
        argv = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True) as loop:
            self.tree.home.write(self.folder / ".pgid", f"{loop.pid}\n")
            yield loop
