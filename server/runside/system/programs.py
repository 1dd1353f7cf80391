"""Finding a program where people install it, which an editor's PATH often leaves out."""

import os
import shutil
from collections.abc import Iterator
from sys import platform

from runside.system.host import Host

_IN_HOME = (
    ".local/bin",
    "bin",
    ".claude/local",
    ".opencode/bin",
    ".cargo/bin",
    ".bun/bin",
    ".volta/bin",
    ".npm-global/bin",
    ".local/share/pnpm",
    ".local/share/mise/shims",
    ".local/share/fnm/aliases/default/bin",
    ".asdf/shims",
)
_IN_WINDOWS_HOME = ("AppData/Roaming/npm", "AppData/Local/Microsoft/WinGet/Links", "scoop/shims")
_HOMEBREW = {
    "darwin": ("/opt/homebrew/bin", "/usr/local/bin"),
    "linux": ("/home/linuxbrew/.linuxbrew/bin",),
}


def find_program(name: str, host: Host) -> str | None:
    """Return the absolute path of a program, given by that path or by a bare name."""
    endings = host.env.get("PATHEXT", ".EXE;.CMD;.BAT").lower().split(";") if host.windows else [""]
    if os.path.splitext(name)[1].lower() in endings:
        endings = [""]
    if os.path.isabs(name):
        return shutil.which(name)
    for folder in _folders(host):
        for ending in endings:
            if found := shutil.which(os.path.join(folder, name + ending)):
                return found
    return None


def _folders(host: Host) -> Iterator[str]:
    # A relative entry would let a repository's own files name the program.
    yield from filter(os.path.isabs, host.env.get("PATH", "").split(os.pathsep))
    for folder in _IN_HOME + (_IN_WINDOWS_HOME if host.windows else ()):
        yield os.path.join(host.home, folder)
    yield from map(str, sorted(host.home.glob(".nvm/versions/node/*/bin"), reverse=True))
    yield from _HOMEBREW.get(platform, ())
