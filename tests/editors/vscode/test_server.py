import json
import re
import signal
import sys

import pytest

from tests.editors.vscode.launch import EXTENSION
from tests.support import claude
from tests.support.home import RUNSIDE

FUTURE_SERVER = f"""#!{sys.executable}
import json, sys
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    if "id" in message:
        result = {{"capabilities": {{"experimental": {{"runside": {{"version": 2}}}}}}}}
        body = json.dumps({{"jsonrpc": "2.0", "id": message["id"], "result": result}})
        print(f"Content-Length: {{len(body)}}\\r\\n\\r\\n{{body}}", end="", flush=True)
"""
SHORT_LIVED_SERVER = FUTURE_SERVER.replace('"version": 2', '"version": 1').replace(
    'if "id" in message:',
    'if "runside/" in message["method"]: break\n    if "id" in message:',
)


def test_a_killed_server_is_replaced_and_the_views_carry_on(code):
    run = claude.Session(code.home, code.repo).prompt("Outlive the server")
    transcript = code.open_run("Outlive the server")

    code.server_process().kill()
    run.reply("Still here.")
    claude.Session(code.home, code.repo).prompt("Born afterwards")
    transcript.get_by_text("Still here.").wait_for()
    code.row("Born afterwards").wait_for()
    assert not code.toast("").is_visible()

    replacement = code.server_process()
    code.command("runside: Restart Server")
    code.until(lambda: code.server_process() not in (None, replacement))
    code.until(lambda: not replacement.is_running())
    code.command("runside: Show Diagnostics")
    code.page.locator(".panel .view-line").get_by_text("fractal").first.wait_for()
    code.command("View: Toggle Panel Visibility")


def test_a_wrong_path_and_another_protocol_are_explained(code):
    code.configure({"runside.serverPath": "~/nowhere/runside"})
    code.sidebar.get_by_text("names no program").wait_for()
    assert not code.sidebar.get_by_text("needs its server").is_visible()

    code.home.write("future", FUTURE_SERVER).chmod(0o755)
    code.configure({"runside.serverPath": "~/future"})
    code.toast("The server speaks protocol version 2").wait_for()
    code.sidebar.get_by_text("different versions").wait_for()
    code.configure({})


def test_a_missing_server_is_given_its_path(code):
    claude.Session(code.home, code.repo).prompt("Found again")
    link = code.home.bin / "runside"
    moved = link.rename(code.home.path / "moved")
    try:
        code.command("runside: Restart Server")
        code.sidebar.get_by_text("needs its server").wait_for()
        code.sidebar.get_by_text("set its path", exact=True).click()
        code.type("~/nowhere")
        code.picker.get_by_text("There is no program at this path").wait_for()
        code.type("~/moved")
        code.picker.get_by_text("There is no program at this path").wait_for(state="hidden")
        code.page.keyboard.press("Enter")
        code.row("Found again").wait_for()
    finally:
        moved.rename(link)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (f"#!{sys.executable}\nimport lost_module", "No module named 'lost_module'"),
        ("#!/nowhere/python3", "the Python that it was installed with is gone"),
    ],
    ids=["module", "interpreter"],
)
def test_a_broken_installation_shows_its_own_error(code, program, cause):
    code.home.write("broken", program).chmod(0o755)
    code.configure({"runside.serverPath": "~/broken"})
    code.toast(cause).wait_for()
    code.sidebar.get_by_text("cannot start").wait_for()
    assert code.page.locator(".notification-toast").count() == 1


def test_a_server_that_hangs_is_reported_and_can_be_restarted(code):
    claude.Session(code.home, code.repo).prompt("Before the hang").helper("Scout")
    code.unfold("Before the hang")
    code.open_run("Scout")
    hung = code.server_process()
    hung.send_signal(signal.SIGSTOP)
    code.sidebar.get_by_text("is not answering").wait_for()
    hung.send_signal(signal.SIGCONT)
    code.sidebar.get_by_role("treeitem", name="Scout", selected=True).wait_for()
    code.toast("is not answering").wait_for(state="hidden")

    hung.send_signal(signal.SIGSTOP)
    code.command("runside: Refresh")
    code.command("runside: Restart Server")
    claude.Session(code.home, code.repo).prompt("After the hang")
    code.row("After the hang").wait_for()
    code.until(lambda: not hung.is_running())


def test_the_last_list_stands_in_while_the_server_starts(code, tmp_path):
    secret = "ghp_" + "a1B2" * 9
    claude.Session(code.home, code.repo).prompt(f"Rotate {secret}").reply("Rotated.")
    code.until(lambda: "Rotate" in str(code.stored("lastList.v1")))
    assert secret not in str(code.stored())

    # Only the server of the reloaded window is held back.
    hold = code.home.path / "hold"
    waiting = f'#!/bin/sh\nwhile [ -e "{hold}" ]; do /bin/sleep 0.1; done\nexec "{RUNSIDE}" "$@"'
    link = code.home.bin / "runside"
    code.home.write("held", waiting).chmod(0o755)
    hold.touch()
    try:
        link.unlink()
        link.symlink_to(code.home.path / "held")
        code.reload(until_listed=False)
        code.row("not yet updated").wait_for()
        code.page.screenshot(path=tmp_path / "stale.png")
        hold.unlink()
        code.row(re.compile("Rotate.*ready")).wait_for()
        code.sidebar.get_by_text("Updating…").wait_for(state="hidden")
    finally:
        link.unlink()
        link.symlink_to(RUNSIDE)
        code.command("runside: Restart Server")


def test_keeps_stopping_goes_away_after_a_good_restart(code):
    claude.Session(code.home, code.repo).prompt("Back for good")
    program = code.home.write("flaky", SHORT_LIVED_SERVER)
    program.chmod(0o755)
    code.configure({"runside.serverPath": "~/flaky"})
    notice = code.toast("keeps stopping")
    notice.wait_for()
    program.write_text(f'#!/bin/sh\nexec "{RUNSIDE}" "$@"')
    code.sidebar.get_by_role("button", name="Restart Server").click()
    code.row("Back for good").wait_for()
    notice.wait_for(state="hidden")


def test_the_users_settings_reach_the_server_and_a_repositorys_do_not(code):
    for store in ("mine", "theirs"):
        claude.Session(code.home, code.repo, store=store).prompt(f"Stored in {store}")

    def roots(store):
        return {"runside.sources": {"claude-code": {"roots": [f"~/{store}"]}}}

    theirs = roots("theirs") | {"runside.serverPath": "~/nowhere/runside"}
    planted = code.home.write(code.repo / ".vscode/settings.json", theirs)
    code.configure(roots("mine"))
    code.row("Stored in mine").wait_for()

    before = code.server_process()
    code.command("runside: Restart Server")
    code.until(lambda: code.server_process() not in (None, before))
    code.open_run("Stored in mine")
    assert not code.row("Stored in theirs").is_visible()
    planted.unlink()
    code.configure({})


def test_only_the_hover_on_code_can_be_set_by_a_repository():
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    settings = manifest["contributes"]["configuration"]["properties"]
    open_to_all = [name for name, setting in settings.items() if setting["scope"] != "machine"]
    assert open_to_all == ["runside.codeHover"]
