"""Writing Copilot CLI sessions, event by event, as the real program does."""

import time
import uuid

import yaml

from tests.support.pi import iso

USAGE = {"inputTokens": 100, "outputTokens": 20, "cacheReadTokens": 10, "cacheWriteTokens": 0}


class Session:
    """Each call appends at once and can be chained. Events are a helper's while `agent` is set."""

    def __init__(self, home, cwd, *, branch="main", id=None, store=".copilot", old=False, **start):
        self.home, self.id, self.old = home, id or str(uuid.uuid4()), old
        self.clock, self.agent = time.time() - 3600, None
        self.folder = home.path / store / "session-state" / self.id
        self.path = home.write(self.folder / "events.jsonl", "")
        self._workspace = {"id": self.id, "cwd": str(cwd), "git_root": str(cwd), "branch": branch}
        self.describe()
        context = {"cwd": str(cwd), "gitRoot": str(cwd), "branch": branch, "headCommit": "c0ffee"}
        self.event("session.start", **{"version": 1, "context": context} | start)

    def describe(self, **fields):
        self.home.write(self.folder / "workspace.yaml", yaml.safe_dump(self._workspace | fields))
        return self

    def prompt(self, text, **fields):
        injected = f"<current_datetime>now</current_datetime>\n{text}"
        return self.event("user.message", content=text, transformedContent=injected, **fields)

    def reply(self, text, **fields):
        if self.old:
            fields["outputTokens"] = USAGE["outputTokens"]
        else:
            self.event("session.usage_record", usage=USAGE)
        return self.event("assistant.message", content=text, model="demo", **fields)

    def call(self, name, arguments, id="call"):
        self.reply("", toolRequests=[{"toolCallId": id, "name": name, "arguments": arguments}])
        return self.event("tool.execution_start", toolCallId=id, toolName=name, arguments=arguments)

    def result(self, text="", id="call", *, diff=None, **fields):
        result = {"content": text, "detailedContent": diff}
        data = {"toolCallId": id, "success": True, "result": result} | fields
        return self.event("tool.execution_complete", **data)

    def start_helper(self, helper_id, description, prompt):
        self.call("task", {"description": description, "prompt": prompt}, id=f"task-{helper_id}")
        self.agent = helper_id
        self.event("subagent.started", toolCallId=f"task-{helper_id}", agentName="explore")
        return self.prompt(prompt, source=f"agent-{self.id}")

    def end_helper(self, answer):
        call = f"task-{self.agent}"
        self.reply(answer).event("subagent.completed", toolCallId=call)
        self.agent = None
        return self.result(answer, id=call)

    def event(self, type, **data):
        self.clock += 1
        event = {"type": type, "data": data, "timestamp": iso(self.clock)}
        if self.agent and not self.old:
            event["agentId"] = self.agent
        elif self.agent and not type.startswith("subagent."):
            data["parentToolCallId"] = f"task-{self.agent}"
        self.home.append_lines(self.path, [event])
        return self
