"""The configurations in editor-extensions/plain-lsp, in real Helix and real Emacs."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.claude import Session
from tests.support.home import RUNSIDE, eventually

HELIX, TMUX, EMACS = map(shutil.which, ("hx", "tmux", "emacs"))
CONFIGS = Path(__file__).parents[2] / "editor-extensions/plain-lsp"

EMACS_JOURNEY = """
(progn
  (setq eglot-sync-connect 60)
  (find-file "ci.log")
  (run-hooks 'post-command-hook)
  (let (card)
    (set-window-buffer nil (current-buffer))
    (eglot-hover-eldoc-function (lambda (text &rest _) (setq card text)))
    (while (not card) (accept-process-output nil 0.1))
    (princ card))
  (save-current-buffer
    (xref-find-definitions "")
    (princ (buffer-string)))
  (let ((completing-read-function (lambda (_ runs &rest _) (caar (last runs)))))
    (runside-pick-run)
    (princ (buffer-string))))
"""


@pytest.fixture
def log(home):
    """A log that names one of two runs."""
    (home.bin / "runside").symlink_to(RUNSIDE)
    root = home.repository()
    Session(home, root, start=1e9).prompt("Print the receipt").reply("It prints.")
    session = Session(home, root).prompt("Fix the cart").shell("ls", "cart.py").reply("It adds up.")
    return home.write(root / "ci.log", f"{session.id} finished\n")


@pytest.fixture
def tmux(home):
    with TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.

        def run(*args):
            argv = [TMUX, "-S", f"{folder}/socket", *map(str, args)]
            return subprocess.run(argv, env=home.env, capture_output=True, text=True).stdout

        yield run
        run("kill-server")


@pytest.mark.skipif(not (HELIX and TMUX), reason="hx or tmux is not installed")
def test_helix_hovers_opens_and_picks(home, log, tmux):
    def sees(text):
        return text in tmux("capture-pane", "-p")

    def hovers():
        tmux("send-keys", "Space", "k")  # Again and again: it does nothing until the server is up.
        return sees("It adds up.")

    home.write(".config/helix/languages.toml", (CONFIGS / "helix/languages.toml").read_text())
    tmux("new-session", "-d", "-x", 160, "-y", 50, "-c", log.parent, HELIX, log)
    eventually(lambda: sees("finished"))
    eventually(hovers)
    tmux("send-keys", "g", "d")
    eventually(lambda: sees("cart.py"))
    tmux("send-keys", "Space", "S", "receipt")
    eventually(lambda: sees("It prints."))
    tmux("send-keys", "Enter")
    eventually(lambda: sees("print-the-receipt"))


@pytest.mark.skipif(not EMACS, reason="emacs is not installed")
def test_emacs_hovers_opens_and_picks(home, log):
    argv = [EMACS, "-Q", "--batch", "-l", CONFIGS / "emacs/runside-eglot.el"]
    done = subprocess.run(
        [*argv, "--eval", EMACS_JOURNEY],
        cwd=log.parent,
        env=home.env,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    card, opened, picked = done.stdout.split("- **ID:**")
    assert card.startswith("Fix the cart\n")
    assert "cart.py" in opened
    assert "It prints." in picked
