"""Rho's rules for resuming each of the four things that it stores."""

import os
from collections.abc import Callable

from runside.model.run import Run
from runside.model.verdict import Caution, Launch, Needs, Refusal
from runside.sources.base import is_safe_id
from runside.sources.rho.sessions import NEWEST_FORMAT
from runside.sources.rho.state import ACTIVE
from runside.sources.shared.launching import store_variable
from runside.sources.shared.liveness import by_lock
from runside.sources.shared.values import Json
from runside.system.probe import Probe

HOME_VARIABLE = "RHO_HOME"
DEFAULT_HOME = ".rho"

_TRUST_VARIABLE = "RHO_TRUST_PROJECT_AGENTS"
_PLAN_AGAIN = "plan and run the workflow again"


def _session(run: Run, probe: Probe) -> Needs:
    needs = _liveness(_session_lock(run.id, run.path), run, probe)
    agent = run.facts["agent"]
    if run.facts["format"] is None or not is_safe_id(run.id):
        message = f"{run.path} has no readable header, so Rho cannot open it; start a new session."
        needs.refusal = Refusal("corrupt", message)
    elif not agent or not is_safe_id(agent):
        message = f"Session {run.id} does not name its agent, so Rho refuses it; start a new one."
        needs.refusal = Refusal("no-agent", message)
    choice = () if agent in (None, "default") else ("--agent", agent)
    needs.launch = Launch("rho", ("--resume", run.id, *choice), _env(run, probe))
    needs.missing = None if os.path.exists(run.path) else run.path
    if limit := _version_limit(run.facts):
        needs.cautions.append(Caution("version-dependent", limit))
    return needs


def _version_limit(facts: Json) -> str | None:
    version = facts["format"] or 0
    if version > NEWEST_FORMAT:
        return f"It has session format {version}, which only a Rho that writes it can resume."
    if facts["saved_by_3"]:
        return "Rho 3 saved it, and earlier versions refuse it."
    if version == NEWEST_FORMAT:
        return f"It has session format {version}, which needs a late Rho 2 or Rho 3."
    if version <= 3:
        return f"It has session format {version}, which Rho 3 refuses."
    return None


def _delegated(run: Run, probe: Probe) -> Needs:
    parent, parent_path = run.facts["parent"], run.facts["parent_path"]
    needs = Needs()
    if run.status == "interrupted" and parent_path:
        needs = _liveness(_session_lock(parent, parent_path), run, probe)
    if run.kind != "helper":
        way_out = f"watch it with `rho attach {run.id}`"
        if run.link:
            way_out = f"resume its Claude Code session, {run.link.id}"
        message = f"Rho cannot resume a delegated run; {way_out}."
        needs.impossible = Refusal("cli-cannot-resume", message)
    return needs


def _attempt(run: Run, probe: Probe) -> Needs:
    run_id = run.id.partition("/")[0]
    driver = _liveness(_workflow_lock(run, run_id), run, probe)
    needs = Needs(impossible=_unknown_state(run, run_id), live_is_guess=driver.live_is_guess)
    if driver.live and run.facts["open"]:
        needs.live, needs.status = driver.live, "running"
    if driver.live:
        message = f"Rho is driving workflow run {run_id}; wait until it completes, or cancel it."
        needs.held = Refusal("run-held", message)
    elif run.facts["lifecycle"] != "completed":
        message = f"Workflow run {run_id} has not completed and still owns it; resume that run."
        needs.held = Refusal("run-not-ended", message)
    if not run.link:
        message = f"An attempt keeps no session of its own; check its workflow run, {run_id}."
        needs.refusal = Refusal("no-session", message)
    return needs


def _workflow(run: Run, probe: Probe) -> Needs:
    facts, needs = run.facts, _liveness(_workflow_lock(run, run.id), run, probe)
    needs.status = "running" if needs.live and facts["lifecycle"] in ACTIVE else None
    if facts["manifest_version"] == 1:
        message = f"Rho 2.15 and later refuse run {run.id}; use an older Rho, or {_PLAN_AGAIN}."
        needs.impossible = Refusal("other-version", message)
    needs.impossible = needs.impossible or _unknown_state(run, run.id)
    # A folder made again is another folder to a plan that pinned it.
    needs.restorable = not _pins_a_folder(facts)
    needs.refusal = _workflow_refusal(run, probe)
    needs.missing = None if os.path.exists(run.path) else run.path
    args = ["workflow", "resume", run.id]
    if facts["lifecycle"] == "needs_recovery" or facts["continued"] or facts["restarted"]:
        args.append("--recover-uncertain")
        needs.cautions = _recovery_cautions(facts)
    trust = {_TRUST_VARIABLE: "1"} if facts["untrusted"] else {}
    needs.launch = Launch("rho", tuple(args), _env(run, probe) | trust)
    return needs


def _workflow_refusal(run: Run, probe: Probe) -> Refusal | None:
    facts = run.facts
    if _pins_a_folder(facts) and run.cwd and not os.path.isdir(run.cwd):
        message = f"{run.cwd} is gone, and Rho accepts no other folder for it; {_PLAN_AGAIN}."
        return Refusal("folder-gone", message)
    if facts["lifecycle"] == "completed" and facts["outcome"] != "cancellation":
        message = (
            f"Run {run.id} completed with {facts['outcome']}, and a resume repeats no node; "
            "run the workflow again."
        )
        return Refusal("run-over", message)
    for pinned in facts["frozen"]:
        if not probe.once(_unchanged, pinned["path"], pinned["id"], pinned["size"]):
            message = f"{pinned['path']} has changed since the run was planned; {_PLAN_AGAIN}."
            return Refusal("plan-changed", message)
    if not facts["intact"]:
        message = (
            f"The graph of run {run.id} is damaged or is not the one agreed to; {_PLAN_AGAIN}."
        )
        return Refusal("corrupt", message)
    if facts["untrusted"] and probe.host.env.get(_TRUST_VARIABLE) != "1":
        message = (
            f"Node {facts['untrusted'][0]} uses an agent that the project defines; "
            f"set {_TRUST_VARIABLE}=1 if you trust it."
        )
        return Refusal("trust-required", message)
    return None


def _pins_a_folder(facts: Json) -> bool:
    return any(pinned["size"] is None for pinned in facts["frozen"])


def _unchanged(path: str, platform_id: str, size: int | None) -> bool:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return False
    if platform_id.startswith("unix:") and platform_id != f"unix:{found.st_dev}:{found.st_ino}":
        return False
    return size in (None, found.st_size)


def _recovery_cautions(facts: Json) -> list[Caution]:
    words = [
        "--recover-uncertain is your word that no process of the interrupted run is still alive; "
        "neither Rho nor runside can prove that."
    ]
    if facts["continued"]:
        words.append(f"Goes on where it stopped: {', '.join(facts['continued'])}.")
    if facts["restarted"]:
        words.append(f"Starts over: {', '.join(facts['restarted'])}.")
    cautions = [Caution("recover-uncertain", " ".join(words), confirm=True)]
    if facts["uncertain_under_2"]:
        message = "Rho 2 left these attempts unfinished, and Rho 3 cannot recover them."
        cautions.append(Caution("version-dependent", message))
    return cautions


def _unknown_state(run: Run, run_id: str) -> Refusal | None:
    if not (path := run.facts["unreadable"]):
        return None
    message = f"The state of workflow run {run_id} cannot be told from {path}; ask Rho about it."
    return Refusal("run-state-unknown", message)


def _liveness(lock: str, run: Run, probe: Probe) -> Needs:
    return by_lock(lock, "a Rho process", run, probe)


def _session_lock(session_id: str, path: str) -> str:
    workspace, file = os.path.split(path)
    if file == "session.jsonl":
        workspace = os.path.dirname(workspace)
    return os.path.join(workspace, f".{session_id}.active.lock")


def _workflow_lock(run: Run, run_id: str) -> str:
    return os.path.join(run.store.path, "workflows", "runs", run_id, "mutation.lock")


def _env(run: Run, probe: Probe) -> dict[str, str]:
    return store_variable(probe, run.store.path, HOME_VARIABLE, DEFAULT_HOME)


NEEDS: dict[str, Callable[[Run, Probe], Needs]] = {
    "session": _session,
    "delegated": _delegated,
    "workflow": _workflow,
    "attempt": _attempt,
}
