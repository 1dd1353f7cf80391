"""The orchestrators' IDs are found as their logs, commits and terminals print them."""

from runside.catalog.mentions import Spellings
from runside.sources import source
from tests.support.argonauts import Journal
from tests.support.fractal import Tree
from tests.support.reading import read_all
from tests.support.rho import Session, Workflow, talk


def check(found, printed):
    """`printed` maps lines of text to the IDs of the runs that each one names."""
    runs = found.runs.values()
    spellings = Spellings((run.id, s) for run in runs for s in source(run.source).spellings(run))

    def named(line):
        return [name for _, _, names in spellings.find(line, lambda _: True) for name in names]

    assert {line: named(line) for line in printed} == printed


def test_argonauts(home):
    journal = Journal(home, "/src/shop", id="run-03").start()
    session = journal.session("s-002", "codex").cli("019a2f").id
    journal.carry_on("s-002", "019a30")
    printed = {
        "stopped · argonauts resume run-03": ["run-03"],
        "on argonauts/run-03/task-001": ["run-03"],
        "see run-03/s-002": [session],
        "Argonauts-Session: s-002": [session],
        "argonauts s-002": [session],
        "ARGONAUTS_SESSION=s-002": [session],
        "took codex:019a2f": [session],
        "argonauts resume conversation-001": [session],
        "part s-002 of run-031": [],
    }
    check(read_all("argonauts", home), printed)


def test_rho(home):
    session, workflow = Session(home, "/src/shop"), Workflow(home, "/src/shop")
    session.delegate("a1b2c3", talk("Look.", "Done."))
    workflow.attempt("s0.review")
    printed = {
        f"rho --resume {session.id}": [session.id],
        f"error: session '{session.id[:8]}' is open": [session.id],
        "agent a1b2c3 (explorer)": ["a1b2c3"],
        "rho attach a1b2c3": ["a1b2c3"],
        f"run id: {workflow.id}": [workflow.id],
        f"  {workflow.id[:8]}  restock": [workflow.id],
        f"workflow:{workflow.id}:s0.review:1": [f"{workflow.id}/s0.review/1"],
        "color: #a1b2c3": [],
    }
    check(read_all("rho", home), printed)


def test_fractal(home):
    tree = Tree(home, home.repository("shop"))
    node = tree.node("main.tax")
    old, new = node.run(), node.run(agent="grok")
    session = node.step("0b7e-4c11")
    printed = {
        "3f2a91c main.tax: iteration 1.1 (rates)": [new, old],
        "Timed out at iteration 2.1": [new],
        "Resuming run 1 where the pause left it": [old],
        "shop (main-tax): 1 windows": [new],
        "cd .worktrees/main.tax": [new],
        "session: 0b7e-4c11": [session],
        "version 1.1 took 2 tries": [],
    }
    check(read_all("fractal", home, tree.surroundings), printed)
