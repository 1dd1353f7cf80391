"""Building the extension, and running it in code-server and Chromium on loopback."""

import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.home import RUNSIDE, eventually

CHECKOUT = Path(__file__).parents[3]
EXTENSION = CHECKOUT / "editor-extensions" / "vscode"
PATH = os.environ.get("PATH", "")
CODE_SERVER = shutil.which("code-server")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NPM = shutil.which("npm")
NEEDS = {
    "code-server": CODE_SERVER,
    "chromium": CHROMIUM,
    "playwright": importlib.util.find_spec("playwright"),
    "`npm ci` in editor-extensions/vscode": NPM and (EXTENSION / "node_modules").is_dir(),
}

SETTINGS = {
    # With the AI features on, it would take the place of the box that opens the palette.
    "chat.agentsControl.enabled": "hidden",
    "chat.disableAIFeatures": True,
    "editor.cursorBlinking": "solid",
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "always",
    "telemetry.telemetryLevel": "off",
    # The terminal's text is then in the DOM.
    "terminal.integrated.gpuAcceleration": "off",
    "update.mode": "none",
    # A page that is still loading can take the focus, which would close a picker.
    "workbench.quickOpen.closeOnFocusLost": False,
    # Without a GPU, animations take most of the browser's time.
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def afternoon_zone():
    """Name a time zone in which it is now about 3 p.m., and so hours from a change of date."""
    return f"Etc/GMT{(time.gmtime().tm_hour - 15 + 12) % 24 - 12:+d}"


def build(home):
    """Build the .vsix, with no network."""
    env = home.env | {"PATH": PATH, "npm_config_offline": "true"}
    folder = home.path / "wheel"
    _run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], env, CHECKOUT)
    _run([NPM, "run", "package", "--", *folder.iterdir()], env, cwd=EXTENSION)
    return EXTENSION / "runside.vsix"


@contextmanager
def code_server(home, vsix, *, server=RUNSIDE, settings=None):
    """Yield the address of a VS Code that has the extension, and any server on its PATH."""
    if server:
        (home.bin / "runside").symlink_to(server)
    home.write("vscode/User/settings.json", SETTINGS | (settings or {}))
    home.write("vscode/Machine/settings.json", {})
    # VS Code takes its PATH from a login shell.
    home.write(".profile", f"PATH='{home.bin}'\n")
    data, log = home.path / "vscode", home.path / "code-server.log"
    env = home.env | {"EXTENSIONS_GALLERY": "{}", "SHELL": "/bin/bash"}
    argv = [*_program(), "--user-data-dir", data, "--extensions-dir", data / "extensions"]
    _run([*argv, "--install-extension", vsix], env)
    argv += ["--bind-addr", "127.0.0.1:0", "--auth", "none"]
    argv += ["--disable-telemetry", "--disable-update-check", "--disable-proxy"]
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(argv, env=env, cwd=home.path, start_new_session=True, **streams)
    try:
        yield eventually(lambda: re.search(r"http://127\.0\.0\.1:[1-9]\d*", log.read_text()), 180)[
            0
        ]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def browser_page(home):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=CHROMIUM_FLAGS, env=home.env | {"PATH": PATH}
        )
        context = browser.new_context(
            viewport={"width": 1360, "height": 860},
            locale="en-US",
            permissions=["clipboard-read", "clipboard-write"],
        )
        yield context.new_page()
        browser.close()


def _program():
    """Go round conda-forge's wrapper, which needs a full PATH and splits arguments at spaces."""
    prefix = Path(CODE_SERVER).resolve().parents[1]
    entry = prefix / "share/code-server/out/node/entry.js"
    return [prefix / "bin/node", entry] if entry.exists() else [CODE_SERVER]


def _run(argv, env, cwd=None):
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run(argv, env=env, cwd=cwd, timeout=600, **streams)
    assert done.returncode == 0, done.stdout + done.stderr
