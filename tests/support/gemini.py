"""Writing Gemini CLI sessions, change by change, as the real program does."""

import json
import time
import uuid
from hashlib import sha256
from pathlib import Path

from tests.support.pi import iso

TOKENS = {"input": 100, "output": 20, "cached": 10, "thoughts": 5}
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"


class Session:
    """Each call appends at once, a second after the last, and can be chained."""

    def __init__(self, home, cwd, *, id=None, start=None, store=".gemini", parent=None, **header):
        self.home, self.cwd, self.id = home, str(cwd), id or str(uuid.uuid4())
        self.clock = time.time() - 3600 if start is None else start
        self.project = home.path / store / "tmp" / Path(cwd).name
        self.stem = f"session-{iso(self.clock)[:16].replace(':', '-')}-{self.id[:8]}"
        name = f"{parent.id}/{self.id}" if parent else self.stem
        self.path = self.project / "chats" / f"{name}.jsonl"
        self.messages = []
        times = {"startTime": iso(self.clock), "lastUpdated": iso(self.clock)}
        kind = "subagent" if parent else "main"
        self.header = {"sessionId": self.id, **times, "kind": kind} | header
        home.write(self.project / ".project_root", self.cwd)
        home.write_lines(self.path, [self.header])
        self.message("user", [{"text": "<session_context>\nThe date.\n</session_context>"}])

    def prompt(self, text):
        return self.message("user", [{"text": text}])

    def reply(self, text, **fields):
        return self.message("gemini", text, tokens=TOKENS, model="gemini-demo", **fields)

    def tool(self, name, args, output="", *, status="success", text="", **fields):
        """Write a message three times, as its call is made and ends. None leaves it unanswered."""
        message = self.reply(text).messages[-1]
        call = {"id": f"call-{message['id']}", "name": name, "args": args, "status": "scheduled"}
        self.change(message | {"toolCalls": [call]})
        if output is None:
            return self
        response = {"output" if status == "success" else "error": output}
        result = [{"functionResponse": {"name": name, "response": response}}]
        message["toolCalls"] = [call | {"status": status, "result": result} | fields]
        return self.change(message).message("user", result)

    def compress(self, summary, *kept):
        """Compact it, copying these turns, each a prompt and a reply, under new IDs."""
        originals = [message["id"] for message in self.messages]
        self.change({"$set": {"sessionId": self.id}})
        for asked, answered in ((summary, ACKNOWLEDGEMENT), *kept):
            self.prompt(asked).message("gemini", [{"text": answered}])
        return self.change({"$patch": {"removeIds": originals}}).message("info", "")

    def rewind_to(self, text):
        """Take back the latest prompt that reads so."""
        found = [message for message in self.messages if message["content"] == [{"text": text}]]
        return self.change({"$rewindTo": found[-1]["id"]})

    def message(self, type, content, **fields):
        self.clock += 1
        message = {"id": f"m{len(self.messages)}", "timestamp": iso(self.clock), "type": type}
        self.messages.append(message | {"content": content} | fields)
        return self.change(self.messages[-1]).change({"$set": {"lastUpdated": iso(self.clock)}})

    def change(self, record):
        self.home.append_lines(self.path, [record])
        return self

    def write_document(self, *, hashed=False):
        """Write it as it stands in the old layout too, and return that file."""
        hashed_folder = self.project.with_name(sha256(self.cwd.encode()).hexdigest())
        document = self.header | {"lastUpdated": iso(self.clock), "messages": self.messages}
        path = (hashed_folder if hashed else self.project) / "chats" / f"{self.stem}.json"
        return self.home.write(path, json.dumps(document, indent=2))
