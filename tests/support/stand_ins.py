"""Live processes that go by an agent's name."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running(home, program, cwd, *args):
    """Keep a script of that name running in a folder, and yield its process."""
    script = home.write(f"scripts/{program}", "import sys\nprint(flush=True)\nsys.stdin.read()")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script, *args], cwd=cwd, **pipes) as process:
        process.stdout.readline()
        yield process
