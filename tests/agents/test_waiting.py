"""The real CLIs, seen waiting for the person by a server that is told nothing."""

import json
import re
import sys
import time
from datetime import datetime

import pytest

from tests.agents.clis import ClaudeCode, Codex
from tests.agents.model import Call
from tests.agents.project import PROMPT
from tests.support.home import eventually

QUESTION = {
    "question": "How long do coupons last?",
    "header": "Expiry",
    "multiSelect": False,
    "options": [{"label": "A week", "description": "7"}, {"label": "A month", "description": "30"}],
}
SHOP_SERVER = """
from mcp.server import MCPServer
server = MCPServer("shop")
server.tool("refund")(lambda: "Refunded.")
server.run()
"""


def news(project):
    found = project.client.received("runside/attention")
    return found["event"], found["run"]


def ask_before_commands(project):
    path = project.home.path / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["permissions"] |= {"defaultMode": "default", "allow": []}
    project.home.write(path, settings)


class WritePlan(Call):
    """Claude Code shows a plan only from a file, whose random name it gives to the model."""

    def __init__(self, turn):
        self.id, self._turn = "call_write_plan", turn

    @property
    def tool(self):
        path = re.search(r"/[^\s\\]+/plans/[\w-]+\.md", self._turn.received)[0]
        return "Write", {"file_path": path, "content": "Add coupons."}


@pytest.mark.parametrize("cli", [ClaudeCode])
@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (("Bash", {"command": "touch coupons.txt"}), "approval"),
        (("AskUserQuestion", {"questions": [QUESTION]}), "an answer"),
        (("ExitPlanMode", {}), "approval of a plan"),
    ],
    ids=["command", "question", "plan"],
)
def test_claude_code_waits_and_then_finishes(project, tool, reason):
    ask_before_commands(project)
    turn, options = project.model.expect(PROMPT, tool=tool), []
    if tool[0] == "ExitPlanMode":
        turn.calls.insert(0, WritePlan(turn))
        options.append("--permission-mode=plan")
    with project.agent.begin(project.worktree, turn, *options) as terminal:
        terminal.wait(lambda: turn.received)
        event, run = news(project)
        # `since` is by Claude Code's own clock. `pytest -rP` shows how late the news was.
        since = datetime.fromisoformat(run["activity"]["since"]).timestamp()
        print(f"Told {time.time() - since:.2f} s after it began to wait.")
        assert (event, run["activity"]["guessed"]) == ("waiting", False)
        terminal.wait(lambda: status_of(project) == f"waiting for {reason}")

        # It ignores keys for a moment after a dialog opens, so that nobody approves by accident.
        terminal.wait(lambda: turn.answered or terminal.press("\r"))
        event, run = news(project)
        assert (event, run["statusText"]) == ("finished", "idle")

    eventually(lambda: status_of(project) == "done")


@pytest.mark.parametrize("cli", [Codex])
@pytest.mark.parametrize("is_patch", [False, True], ids=["command", "patch"])
def test_codex_is_guessed_to_wait_for_approval_and_fails_when_killed(project, is_patch):
    escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    command = "exec_command", {"cmd": "touch a.txt", **escalated}
    patch = project.agent.write_file(project.worktree / "a.txt", "Coupons")
    turn = project.model.expect(PROMPT, tool=patch if is_patch else command)
    options = "--ask-for-approval=on-request", "--sandbox=read-only"
    with project.agent.begin(project.worktree, turn, *options) as terminal:
        terminal.wait_for_text("Would you like to")
        event, run = news(project)
        assert (event, run["statusText"]) == ("waiting", "probably waiting for approval")

    event, run = news(project)
    assert (event, run["activity"], run["status"]) == ("failed", None, "interrupted")


@pytest.mark.parametrize("cli", [Codex])
def test_codex_is_guessed_to_wait_for_approval_of_an_mcp_tool(project):
    server = project.home.write("shop_server.py", SHOP_SERVER)
    project.agent.run(project.worktree, "mcp", "add", "shop", "--", sys.executable, str(server))
    turn = project.model.expect(PROMPT, tool=("refund", {}, "mcp__shop"))
    options = "--ask-for-approval=on-request", "-c", "mcp_servers.shop.required=true"
    with project.agent.begin(project.worktree, turn, *options) as terminal:
        terminal.wait_for_text("Allow")
        event, run = news(project)
        assert (event, run["statusText"]) == ("waiting", "probably waiting for approval")

        terminal.wait(lambda: turn.answered or terminal.press("\r"))
        assert "Refunded." in turn.received
        assert news(project)[0] == "finished"


@pytest.mark.parametrize("cli", [Codex])
def test_codex_is_guessed_to_wait_for_approval_of_a_plan(project):
    greeting = project.model.expect("Hello there", reply="Ready now.")
    turn = project.model.expect(PROMPT, reply="<proposed_plan>\nAdd coupons.\n</proposed_plan>")
    with project.agent.begin(project.worktree, greeting) as terminal:
        terminal.wait_for_text(greeting.reply)
        terminal.wait_for_text(PROMPT, pressing=f"/plan {PROMPT}")
        # It takes an Enter that comes right after the text for part of a paste.
        terminal.wait(lambda: turn.answered or terminal.press("\r") or time.sleep(0.5))
        terminal.wait_for_text("Implement this plan")
        eventually(lambda: news(project)[0] == "waiting")  # The greeting may have "finished".
        assert status_of(project) == "probably waiting for approval of a plan"


def status_of(project):
    (run,) = project.client.request("runside/listRuns")["runs"]
    return run["statusText"]
