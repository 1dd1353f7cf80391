"""Writing an Argonauts run's journal, event by event."""

import time
from datetime import UTC, datetime

from tests.support.home import json_lines

PROJECT = "shop-0123456789ab"


class Journal:
    """Each call appends a line at once, a second after the last, and can be chained."""

    def __init__(self, home, root, *, id="run-20260105-090000-0a1b", store=".argonauts"):
        self.home, self.root, self.id = home, str(root), id
        self.clock = time.time() - 7200
        self.store = home.path / store
        self.project = self.store / "state" / PROJECT
        self.folder = self.project / "runs" / id
        self.path, self.lock = self.folder / "events.jsonl", self.folder / "run_host.lock"
        self.worktrees = self.store / "worktrees" / PROJECT / id
        self.folder.mkdir(parents=True)

    def ask(self, request="Sort the shelf"):
        """Write the file that comes before the journal."""
        asked = {"run": self.id, "request": {"request": request}, "repo_root": self.root}
        return self.home.write(self.folder / "start.json", asked)

    def start(self, request="Sort the shelf", **fields):
        usual = {"request": request, "title": request, "workflow": "crew", "repo_root": self.root}
        return self.event("run/started", usual | fields, format=2)

    def run(self, event, **fields):
        return self.event(f"run/{event}", fields)

    def finish(self, outcome="stopped"):
        return self.run("finished", outcome=outcome)

    def task(self, task, folder=None, title="Tidy up"):
        """Record a task with its worktree, and return that worktree's path and branch."""
        path, branch = self.worktrees / (folder or task), f"argonauts/{self.id}/{folder or task}"
        self.event("task/created", {"id": task, "title": title}, task_id=task)
        self.event("task/worktree", {"path": str(path), "branch": branch}, task_id=task)
        return path, branch

    def session(self, key="s-001", worker="claude-code/opus", *, task=None, **fields):
        started = {"worker": worker, "kind": "cli", "role": "worker"} | fields
        return Session(self, key, task).event("session/started", **started)

    def carry_on(self, key, cli_session, conversation="conversation-001", worker="claude-code"):
        """Record a conversation with the main agent that carries a session on."""
        base = self.project / "conversation" / conversation
        self.home.write(f"{base}.json", {"worker": worker, "cli_session": cli_session})
        self.home.write(f"{base}.place.json", {"agent": {"run": self.id, "session": key}})

    def event(self, tag, data, **envelope):
        family, _, inner = tag.partition("/")
        self.clock += 1
        stamp = datetime.fromtimestamp(self.clock, UTC).isoformat().replace("+00:00", "Z")
        kind = {"type": family, "data": {"type" if family == "agent" else "event": inner} | data}
        return self.append(json_lines([{"ts": stamp, "run_id": self.id, "kind": kind} | envelope]))

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self


class Session:
    def __init__(self, journal, key, task):
        self.journal, self.id = journal, f"{journal.id}/{key}"
        self._envelope = {"session": key} | ({"task_id": task} if task else {})

    def prompt(self, *parts, cwd=None, **launch):
        launch["cwd"] = str(cwd or self.journal.root)
        return self.event("session/input", launch=launch, parts=[{"text": p} for p in parts])

    def cli(self, cli_session):
        return self.event("session/cli_session", id=cli_session)

    def reply(self, text, parent=None):
        return self.event("agent/message", text=text, parent=parent)

    def call(self, id, name, input=None, parent=None):
        return self.event("agent/tool_started", id=id, name=name, input=input, parent=parent)

    def answer(self, id, output="", ok=True):
        return self.event("agent/tool_finished", id=id, ok=ok, output=output)

    def helper(self, id, status, **fields):
        update = {"id": id, "kind": "subagent", "status": status}
        return self.event("agent/subagent", update=update | fields)

    def end(self, why="completed", **fields):
        return self.event("session/ended", reason={"why": why}, **fields)

    def event(self, tag, /, **data):
        self.journal.event(tag, data, **self._envelope)
        return self
