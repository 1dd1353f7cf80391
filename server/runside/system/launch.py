"""Handing the terminal to another program, or saying how to in this system's shell."""

import errno
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NoReturn

from runside.system import batch
from runside.system.host import Host
from runside.system.programs import find_on_path

_LONGEST_ARGUMENT = 30_000


def with_variables(host: Host, env: Mapping[str, str]) -> Host:
    """Set a command's variables, and remove those that it leaves empty."""
    merged = {**host.env, **env}
    return replace(host, env={name: value for name, value in merged.items() if env.get(name) != ""})


def become(command: Sequence[str], cwd: str, env: Mapping[str, str], host: Host) -> NoReturn:
    """Replace this process with a command. Raises OSError if that cannot start."""
    sys.stdout.flush()
    sys.stderr.flush()
    host = with_variables(host, {**env, "PWD": cwd})
    if host.windows:
        # There, exec returns to the shell at once. So wait, and leave Ctrl+C to the program.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(_call_on_windows(command, cwd, host))
    os.chdir(cwd)
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execvpe(command[0], list(command), host.env)


def _call_on_windows(command: Sequence[str], cwd: str, host: Host) -> int:
    # Given a bare name, Windows itself would try the current folder first.
    program = command[0] if os.path.isabs(command[0]) else find_on_path(command[0], host)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
    argv = [program, *command[1:]]
    if not batch.is_batch_file(program):
        return subprocess.call(argv, cwd=cwd, env=host.env)
    if cwd.startswith("\\\\"):  # cmd.exe would go to C:\Windows instead, and carry on there.
        raise OSError(errno.EINVAL, "a batch file needs a folder that has a drive letter")
    cmd = os.path.join(host.env.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    env = {**host.env, **batch.ONLY_THE_PATH}
    return subprocess.call(batch.command_line(argv), executable=cmd, cwd=cwd, env=env)


def fits_command_line(text: str, host: Host) -> bool:
    """On Windows a CLI is often a batch file, which takes only one short line."""
    return not host.windows and len(text.encode()) <= _LONGEST_ARGUMENT


def shell_line(command: Sequence[str], cwd: str, env: Mapping[str, str], host: Host) -> str:
    """Write a command for a POSIX shell, or on Windows for PowerShell."""
    if host.windows:
        if batch.is_batch_file(command[0]):  # PowerShell quotes only the words that have a space.
            command = [command[0], *map(batch.quoted, command[1:])]
            env = {**env, **batch.ONLY_THE_PATH}
        steps = [f"Set-Location -LiteralPath {powershell_quoted(cwd)} -ErrorAction Stop"]
        steps += [f"$env:{name} = {powershell_quoted(value)}" for name, value in env.items()]
        return "; ".join([*steps, f"& {' '.join(map(powershell_quoted, command))}"])
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in env.items())
    return f"cd {shlex.quote(cwd)} && {variables}{shlex.join(command)}"


def powershell_quoted(word: str) -> str:
    # PowerShell also ends a string at a typographic quote.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
