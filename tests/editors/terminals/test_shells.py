"""An agent gets what the user's own shell has in its folder."""

import os
import subprocess

import pytest

from tests.support.claude import Session
from tests.support.client import ResponseError
from tests.support.home import eventually

HOSTILE = 'it\'s $(touch pwned) `touch pwned`; "x" \\ ’ %PATH% !! * \n\x03\r-'

POSIX = 'export KEY=global RC=read PATH="$HOME/rc/bin:$PATH"\n'
RC_FILES = {
    "bash": (".bashrc", POSIX + 'eval "$(direnv hook bash)"'),
    "zsh": (".zshrc", POSIX + 'eval "$(direnv hook zsh)"'),
    "fish": (
        ".config/fish/config.fish",
        "set -x KEY global; set -x RC read; set -x PATH ~/rc/bin $PATH; direnv hook fish | source",
    ),
    "pwsh": (
        ".config/powershell/profile.ps1",
        """$env:KEY = 'global'; $env:RC = 'read'; $env:PATH = "$HOME/rc/bin:$env:PATH"
        function prompt {
            $changes = direnv export json | ConvertFrom-Json -AsHashtable
            foreach ($name in $changes.Keys) { Set-Item "env:$name" $changes[$name] }
            '> '
        }""",
    ),
}


@pytest.fixture
def run(editor):
    return Session(editor.home, editor.repo).prompt("Fix the cart").reply("Later.")


@pytest.mark.parametrize("shell", RC_FILES)
def test_the_rc_file_and_direnv_give_the_variables_and_the_program(editor, run, shell):
    home, repo = editor.home, editor.repo
    home.write(*RC_FILES[shell])
    agent = editor.install("project/bin")
    home.write(repo / ".envrc", f"export KEY=project PYTHONPATH=$PWD\nPATH_add {agent.parent}\n")
    subprocess.run([editor.program("direnv"), "allow", repo], env=home.env, check=True)
    for module in ("json", "runside"):
        home.write(repo / f"{module}.py", "raise SystemExit('The project was imported.')")
    assert editor.ask("checkResume", run=run.id)["reason"] == "cli-missing"

    seen = editor.launched(editor.resume(run, shell))
    assert (seen["program"], seen["args"]) == (str(agent), ["--resume", run.id])
    assert (seen["env"]["RC"], seen["env"]["KEY"]) == ("read", "project")


@pytest.mark.parametrize("shell", RC_FILES)
def test_nothing_in_a_command_or_typed_early_becomes_shell_code(editor, shell):
    home = editor.home
    home.write(".zshrc", "")  # Or zsh offers to write one.
    editor.install("path")
    folder = home.write(f"{HOSTILE}/file", "").parent
    # runside's own paths are typed, so they have to be quoted.
    home.env["TMPDIR"] = str(home.write("it's $(a) \\\\ ’ !b/file", "").parent)
    editor.client = editor.serve()

    prepared = {"command": ["claude", HOSTILE, ""], "cwd": str(folder), "env": {"X": HOSTILE}}
    terminal = editor.start(prepared, shell, before_prompt=lambda early: early.press("touch pwned"))
    seen = editor.launched(terminal)
    assert (seen["args"], seen["cwd"], seen["env"]["X"]) == ([HOSTILE, ""], str(folder), HOSTILE)
    assert not list(home.path.rglob("pwned"))


def test_the_shell_chooses_among_installed_programs_unless_the_settings_do(editor, run):
    editor.home.write(".bashrc", POSIX)
    editor.install(".nvm/versions/node/v99/bin")
    editor.install(".nvm/versions/node/v99/bin", "node")
    in_use, chosen = editor.install("rc/bin"), editor.install("chosen")
    seen = editor.launched(editor.resume(run))
    assert seen["program"] == str(in_use)
    assert ".nvm" not in seen["env"]["PATH"]

    editor.client = editor.serve(settings={"programs": {"claude": str(chosen)}})
    assert editor.launched(editor.resume(run))["program"] == str(chosen)


def test_a_program_that_the_shell_lacks_is_started_with_its_own_node(editor, run):
    agent = editor.install(".nvm/versions/node/v99/bin")
    editor.install(agent.parent, "node")
    seen = editor.launched(editor.resume(run))
    assert seen["program"] == str(agent)
    assert seen["env"]["PATH"].endswith(f":{agent.parent}")


def test_a_list_learns_of_a_program_that_only_the_rc_file_knows(editor, run):
    editor.home.write(".bashrc", POSIX)
    editor.install("rc/bin")
    editor.client = editor.serve(shell=editor.program("bash"))
    eventually(lambda: editor.client.runs()[run.id]["resume"]["state"] == "ready")


def test_a_client_can_name_its_shell_after_it_has_started(editor, run):
    editor.home.write(".bashrc", POSIX)
    editor.install("rc/bin")
    assert editor.client.runs()[run.id]["resume"]["state"] == "blocked"
    settings = {"runsideShell": editor.program("bash")}
    editor.client.notify("workspace/didChangeConfiguration", settings=settings)
    eventually(lambda: editor.client.runs()[run.id]["resume"]["state"] == "ready")


def test_no_shell_is_started_while_every_program_is_found(editor, run):
    editor.home.write(".bashrc", "touch ~/started")
    editor.install("path")
    editor.client = editor.serve(shell=editor.program("bash"))
    editor.client.runs()
    assert editor.ask("checkResume", run=run.id, shell="bash")["state"] == "ready"
    assert not (editor.home.path / "started").exists()


def test_an_rc_file_cannot_point_the_agent_at_another_store(editor, run):
    editor.home.write(".bashrc", "export CLAUDE_CONFIG_DIR=~/work CODEX_HOME=~/other")
    editor.install("path")
    env = editor.launched(editor.resume(run))["env"]
    assert "CLAUDE_CONFIG_DIR" not in env
    assert "CODEX_HOME" in env


def test_an_empty_variable_is_removed_only_if_it_is_the_commands(editor):
    editor.home.write(".bashrc", "export REMOVED=set KEPT=")
    editor.install("path")
    prepared = {"command": ["claude"], "cwd": str(editor.repo), "env": {"REMOVED": ""}}
    env = editor.launched(editor.start(prepared, "bash"))["env"]
    assert (env.get("REMOVED"), env.get("KEPT")) == (None, "")


def test_a_question_in_the_rc_file_is_left_to_the_user(editor, run):
    editor.home.write(".bashrc", "read -s -p 'Passphrase: ' KEY; export KEY")
    editor.install("path")

    def answer(terminal):
        terminal.wait_for_text("Passphrase:")
        terminal.press("sesame\r")

    assert editor.launched(editor.resume(run, before_prompt=answer))["env"]["KEY"] == "sesame"


def test_an_error_stays_on_the_screen_and_the_line_works_only_once(editor, run):
    editor.home.write("path/claude", "#!/bin/sh\necho A typo in the config; exit 1").chmod(0o755)
    terminal = editor.resume(run)
    terminal.wait_for_text("A typo in the config")
    terminal.wait_for_text("starts an agent only once", pressing=terminal.line + "\r")
    assert editor.locate(run, terminal)["pid"] is None


def test_a_shell_that_ends_is_reported(editor, run):
    editor.home.write(".bashrc", "exit")
    editor.install("path")
    with pytest.raises(ResponseError, match="ended before the agent could start"):
        editor.resume(run)


@pytest.mark.parametrize("bad", [{"command": ["a\0"]}, {"command": "a"}, {"env": {"A=": "b"}}])
def test_a_bad_command_is_refused(editor, bad):
    good = {"command": ["a"], "cwd": "/", "shell": "sh", "terminal": os.getpid()}
    with pytest.raises(ResponseError, match=f"`{next(iter(bad))}` must be"):
        editor.ask("prepareLaunch", **good | bad)
