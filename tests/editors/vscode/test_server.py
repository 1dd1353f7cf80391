import json
import sys

from tests.editors.vscode.launch import EXTENSION
from tests.support import claude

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


def test_a_missing_server_and_another_protocol_are_explained(code):
    code.configure({"runside.serverPath": "~/nowhere/runside"})
    code.sidebar.get_by_text("pipx install").wait_for()

    code.home.write("future", FUTURE_SERVER).chmod(0o755)
    code.configure({"runside.serverPath": "~/future"})
    code.toast("The server speaks protocol version 2").wait_for()
    code.sidebar.get_by_text("different versions").wait_for()
    code.configure({})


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
