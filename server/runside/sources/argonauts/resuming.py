"""Argonauts' own rules for carrying a run or one of its sessions on, in its own order."""

import os
from typing import NamedTuple

from runside.model.run import Run
from runside.model.verdict import Caution, Launch, Needs, Refusal
from runside.sources.argonauts.agents import CLIS
from runside.sources.argonauts.state import ENDED
from runside.sources.base import is_safe_id
from runside.sources.shared.launching import store_variable
from runside.sources.shared.liveness import recorded_pid, still_running
from runside.system.probe import Probe

HOME_VARIABLE = "ARGONAUTS_HOME"
DEFAULT_HOME = ".argonauts"

_STARTING_SECONDS = 10
_NEW_RUN = "start a new run in Argonauts"
_OVER = {
    "merged": "was merged and is over; use /follow-up in Argonauts to build on it",
    "abandoned": f"was abandoned, with its branches; {_NEW_RUN}",
    "branch_left": f"is over, with its work on a branch; resume one of its sessions or {_NEW_RUN}",
    "pull_request": f"is over and became a pull request; resume one of its sessions or {_NEW_RUN}",
    "failed": f"failed for good; resume one of its sessions or {_NEW_RUN}",
}
_NOT_ENDED = {"waiting": "is waiting", "crashed": "was interrupted"}


class _Host(NamedTuple):
    """Whether a run's host process is there."""

    live: bool
    guessed: bool


def needs(run: Run, probe: Probe) -> Needs:
    run_id, state = run.id.partition("/")[0], run.facts["state"]
    host = probe.once(_host, os.path.dirname(run.path), state == "never_started", probe)
    found = Needs(live_is_guess=host.guessed)
    if state == "unreadable":
        message = (
            f"Whether run {run_id} has ended cannot be told from {run.path}; "
            "mend that file, or ask `argonauts status`."
        )
        found.impossible = Refusal("run-state-unknown", message)
    if host.live and (run.kind == "run" or run.facts["open"]):
        found.live = f"the host of Argonauts run {run_id}"
        if run.kind != "run" or state in ("crashed", "never_started"):
            found.status = "running"
    if run.kind == "run":
        found.refusal = _run_refusal(run, probe)
        found.launch = Launch("argonauts", ("resume", run.id), _env(run, probe))
        found.missing = None if os.path.exists(run.path) else run.path
    elif run.kind == "session":
        found.held = _claim(run_id, state, host.live)
        found.refusal = _session_refusal(run)
        found.restorable = run.branch is not None
        if not found.refusal:
            _add_launches(found, run, probe)
            found.cautions = _cautions(run)
    return found


def _host(folder: str, unstarted: bool, probe: Probe) -> _Host:
    locked = probe.locked(os.path.join(folder, "run_host.lock"))
    if unstarted and not locked and _just_asked_for(folder, probe):
        return _Host(live=True, guessed=True)
    if locked is None:
        pid_file = os.path.join(folder, "run_host.pid")
        return _Host(still_running(recorded_pid(pid_file), pid_file, probe), guessed=True)
    return _Host(locked, guessed=False)


def _just_asked_for(folder: str, probe: Probe) -> bool:
    try:
        written = os.stat(os.path.join(folder, "start.json")).st_mtime
    except OSError:
        return False
    return abs(probe.now - written) < _STARTING_SECONDS


def _run_refusal(run: Run, probe: Probe) -> Refusal | None:
    state = run.facts["state"]
    if state in _OVER:
        return Refusal("run-over", f"Run {run.id} {_OVER[state]}.")
    if state == "from_another_build":
        message = f"Another build of Argonauts wrote run {run.id}; use that build, or {_NEW_RUN}."
        return Refusal("other-version", message)
    if state == "never_started":
        return Refusal("never-started", f"Run {run.id} never started; {_NEW_RUN}.")
    if not is_safe_id(run.id):
        message = f"The name {run.id!r} would not pass as a run ID; pick the run in Argonauts."
        return Refusal("corrupt", message)
    if probe.host.env.get("ARGONAUTS_SESSION"):
        message = "Argonauts does not resume inside one of its own sessions; use another terminal."
        return Refusal("inside-session", message)
    return None


def _claim(run_id: str, state: str, live: bool) -> Refusal | None:
    """A session that ended is not free yet: the run's next round goes on in it."""
    if live:
        message = f"Argonauts holds run {run_id} now; join it with `argonauts resume {run_id}`."
        return Refusal("run-held", message)
    if state in ENDED:
        return None
    message = (
        f"Argonauts run {run_id} {_NOT_ENDED.get(state, 'has not ended')} and may go on in this "
        f"session; finish or stop it first, with `argonauts resume {run_id}`."
    )
    return Refusal("run-not-ended", message)


def _session_refusal(run: Run) -> Refusal | None:
    agent, way_out = run.agent or "Its agent", "its transcript can be read, but not carried on"
    if run.facts["endpoint"]:
        message = f"{agent} is a model endpoint, which keeps no session; {way_out}."
        return Refusal("no-session", message)
    if not run.facts["cli_session"]:
        return Refusal("no-session", f"{agent} left no session for {run.id}; {way_out}.")
    usable = all(map(is_safe_id, run.id.split("/")))
    if not run.link and not (run.facts["carries_on"] and usable):
        message = (
            f"The journal names no command that resumes {agent}; "
            f"if its profile has one, `argonauts resume {run.id}` uses it."
        )
        return Refusal("cli-cannot-resume", message)
    return None


def _add_launches(found: Needs, run: Run, probe: Probe) -> None:
    """Give the commands where those of the linked conversation would not do."""
    if not run.link:
        # The journal has the very command, but a project's own settings may have named it.
        found.launch = Launch("argonauts", ("resume", run.id), _env(run, probe), run.facts["root"])
    elif run.agent == "codex" and run.facts["local_flags"]:
        args = (*run.facts["local_flags"], run.link.id)
        found.launch = Launch("codex", ("resume", *args))
        found.fork = Launch("codex", ("fork", *args))
        found.elsewhere = Launch("codex", ("resume", *args, "-C", "{folder}"))


def _cautions(run: Run) -> list[Caution]:
    if not run.link:
        message = (
            f"runside cannot see whether {run.agent} is installed and still has this session; "
            "Argonauts will try it."
        )
        return [Caution("unchecked-cli", message)]
    cautions, usual, used = [], CLIS[run.agent or ""].program, run.facts["program"]
    if used and used != usual:
        message = f"Argonauts ran it with {used}; set `programs.{usual}` to resume with the same."
        cautions.append(Caution("other-program", message))
    if run.facts["local_flags"] and run.agent != "codex":
        message = f"Argonauts set {usual} up for a local model, which this command does not do."
        cautions.append(Caution("local-model", message))
    return cautions


def _env(run: Run, probe: Probe) -> dict[str, str]:
    return store_variable(probe, run.store.path, HOME_VARIABLE, DEFAULT_HOME)
