"""Time runside beside agentsview and the floor, on Linux: `python -m tests.benchmarks`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import measures
from tests.benchmarks.corpus import write_corpus
from tests.benchmarks.subjects import Agentsview, Runside
from tests.support.home import Home

PEER = "agentsview==0.46.1"
KEPT = Path(__file__).parents[2] / ".tools/benchmarks"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--alone", action="store_true", help="leave agentsview out")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    programs = [Runside]
    if not options.alone:
        Agentsview.program = install_peer()
        programs.append(Agentsview)
        if not options.offline:
            start_again_with_loopback_alone()

    home, giant_home = Home(KEPT / f"{options.runs}-{options.megabytes}"), Home(KEPT / "giant")
    largest = write_corpus(home, options.runs, options.megabytes)
    giant = write_corpus(giant_home, 1, 200)
    print(f"Floor: {measures.floor_seconds(home):.2f} s\n", flush=True)
    rows = {}
    for program in programs:
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            for name, figure in (
                *measures.on_corpus(program, home, Path(first), options.runs, largest),
                *measures.on_giant(program, giant_home, Path(second), giant),
            ):
                digits = 0 if figure >= 20 else 1 if figure >= 2 else 2
                rows.setdefault(name, []).append(f"{figure:,.{digits}f}")
    print("| |", " | ".join(program.name for program in programs), "|")
    print("|---|" + "--:|" * len(programs))
    for name, figures in rows.items():
        print(f"| {name} |", " | ".join(figures), "|")


def install_peer():
    program = KEPT / "peer/agentsview/bin/agentsview"
    if not program.exists():
        install = ["pip", "install", "--quiet", "--target", KEPT / "peer", PEER]
        subprocess.run([sys.executable, "-m", *install], check=True)
    return program


def start_again_with_loopback_alone():
    again = [sys.executable, "-m", "tests.benchmarks", *sys.argv[1:], "--offline"]
    script = 'ip link set lo up && exec "$@"'
    os.execvp("unshare", ["unshare", "-rn", "sh", "-c", script, "sh", *again])


if __name__ == "__main__":
    main()
