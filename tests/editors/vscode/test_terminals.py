"""The agent's terminal: its environment, its errors, and finding it again."""

from contextlib import suppress

import psutil
import pytest

from tests.agents.clis import ClaudeCode
from tests.agents.model import Model
from tests.editors.rc_file import move_to_rc_file
from tests.support import claude, codex

WAITS = '#!/bin/sh\necho $$ >> "$HOME/pids"\necho the agent is back\nread line\n'


@pytest.fixture
def real_claude(code):
    """The real Claude Code, whose program, address and key only `.bashrc` knows of."""
    home, model = code.home, Model()
    (home.bin / "claude").unlink()
    agent = ClaudeCode(home, model, [code.repo])
    agent.record(code.repo, "Plan the coupons", reply="Coupons expire after a week.")
    program, rc = move_to_rc_file(agent)
    yield agent
    # They must not write to the store while the window is being tidied.
    left = running(code)
    for process in left:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(left)
    model.close()
    rc.unlink()
    program.unlink()
    home.install("claude")


def running(code):
    """Return the processes of `real_claude`."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.name() == "claude" and process.cwd() == str(code.repo):
                found.append(process)
    return found


def say(code, words):
    code.terminal.get_by_text("❯").last.wait_for()
    code.page.locator(".terminal-wrapper.active").click()
    code.page.keyboard.type(words)
    code.terminal.get_by_text(words).first.wait_for()
    code.page.keyboard.press("Enter")


def on_run(code, command, title):
    code.command(f"runside: {command}")
    code.pick(title)


def pids(code):
    return (code.home.path / "pids").read_text().split()


@pytest.fixture
def waiting_agent(code):
    (code.home.path / "pids").unlink(missing_ok=True)
    code.home.write(code.home.bin / "claude", WAITS)


def test_the_real_claude_code_has_the_rc_file_outlives_a_reload_and_may_move_on(code, real_claude):
    model, terminal = real_claude.model, code.terminal
    code.row("Plan the coupons").wait_for()
    on_run(code, "Resume in Terminal", "Plan the coupons")
    terminal.get_by_text("Coupons expire after a week.").wait_for()
    echo = real_claude.shell("echo $FROM_RC")
    turn = model.expect("Where are you", tool=echo, reply="By the till.")
    say(code, turn.prompt)
    terminal.get_by_text("By the till.").wait_for()
    assert "only in the rc file" in turn.received
    [first] = running(code)

    code.reload()
    terminal.get_by_text("By the till.").wait_for()
    code.command("Terminal: Create New Terminal")
    terminal.get_by_text("By the till.").wait_for(state="hidden")
    on_run(code, "Resume in Terminal", "Plan the coupons")
    terminal.get_by_text("By the till.").wait_for()
    assert running(code) == [first]

    say(code, "/clear")
    terminal.get_by_text("By the till.").wait_for(state="hidden")
    say(code, model.expect("Another topic", reply="A fresh start.").prompt)
    terminal.get_by_text("A fresh start.").wait_for()
    on_run(code, "Resume in Terminal", "Plan the coupons")
    terminal.get_by_text("By the till.").wait_for()
    assert len(running(code)) == 2


def test_a_new_window_finds_an_agent_that_only_the_rc_file_knows_of(code):
    home = code.home
    rc = home.write(".bashrc", "PATH=~/nvm:$PATH\n")
    program = home.write("nvm/claude", WAITS)
    program.chmod(0o755)
    home.uninstall("claude")
    try:
        claude.Session(home, code.repo).prompt("Under nvm").reply("Yes.")
        code.row("Under nvm").wait_for()
        code.reload()
        code.row("done, ready").wait_for()
    finally:
        rc.unlink()
        program.unlink()


def test_an_agent_that_exits_at_once_leaves_its_error(code):
    code.home.write(code.home.bin / "codex", "#!/bin/sh\necho Error loading config.toml; exit 1")
    codex.Session(code.home, code.repo).prompt("Misconfigured").reply("Later.")
    code.menu("Misconfigured", "Resume in Terminal")
    code.terminal.get_by_text("Error loading config.toml").wait_for()
    code.page.keyboard.type("echo still $((6 * 7))\n")
    code.terminal.get_by_text("still 42").wait_for()
    assert code.terminal.get_by_text("Error loading config.toml").is_visible()


def test_a_double_click_on_fork_starts_one_agent(code, waiting_agent):
    claude.Session(code.home, code.repo).prompt("Twins").reply("No.")
    code.open_run("Twins")
    code.details("Twins").get_by_role("button", name="Fork").dblclick()
    code.terminal.get_by_text("the agent is back").wait_for()
    assert code.page.locator(".terminal-wrapper").count() == 1
    assert len(pids(code)) == 1


def test_go_to_agent_finds_a_terminal_that_was_started_by_hand(code, waiting_agent, agent_process):
    code.command("Terminal: Create New Terminal")
    code.terminal.get_by_text("shop").first.wait_for()
    code.page.keyboard.type("claude\n")
    code.terminal.get_by_text("the agent is back").wait_for()
    claude.Session(code.home, code.repo).prompt("By hand").held_by(int(pids(code)[0]))
    code.command("Terminal: Create New Terminal")
    code.terminal.get_by_text("the agent is back").wait_for(state="hidden")
    code.row("By hand").wait_for()
    on_run(code, "Go to Agent", "By hand")
    code.terminal.get_by_text("the agent is back").wait_for()

    outside = agent_process()
    claude.Session(code.home, code.repo).prompt("Outside").held_by(outside)
    code.row("Outside").wait_for()
    on_run(code, "Go to Agent", "Outside")
    code.toast(f"The agent is process {outside}").wait_for()
