"""What has a session open and what it is doing, from the note that each process keeps of itself."""

import os
from dataclasses import replace

from runside.model.run import Activity, Run, Store
from runside.model.verdict import Needs
from runside.sources.base import list_folder
from runside.sources.shared.documents import optional_json
from runside.sources.shared.liveness import by_caller, by_recent_writing
from runside.sources.shared.values import (
    Json,
    as_count,
    as_dict,
    as_nonempty_str,
    as_str,
    unix_time,
)
from runside.sources.shared.waiting import ANSWER, APPROVAL, DIALOG, PLAN_APPROVAL, activity_of
from runside.system.probe import Probe

_ID_VARIABLE = "CLAUDE_CODE_SESSION_ID"
_MENU = "dialog open"
_WAITING_FOR = {
    "permission prompt": APPROVAL,
    "input needed": ANSWER,
    _MENU: DIALOG,
}


def liveness(run: Run, probe: Probe) -> Needs:
    notes, is_unknown = _holders(run, probe)
    if notes:
        busy = run.kind == "helper" or _is_in_turn(notes[0])
        pid = as_count(notes[0]["pid"])
        return Needs(live=f"process {pid}", live_pid=pid, status="running" if busy else None)
    if not is_unknown:
        return Needs()
    return by_caller(run, probe, _ID_VARIABLE) or by_recent_writing(run, probe)


def activity(run: Run, probe: Probe) -> Activity | None:
    notes, _ = _holders(run, probe)
    if not notes:
        return activity_of(run, liveness(run, probe))
    pids = tuple(as_count(note["pid"]) for note in notes)
    return replace(_noted_activity(run, notes[0]), pids=pids)


def open_ids(store: Store, probe: Probe) -> list[str]:
    return [*probe.once(_process_notes, store.path), probe.host.env.get(_ID_VARIABLE, "")]


def has_note(store: str, pid: int) -> bool:
    """Say whether a process has opened a session. Its note is not read: it may be half written."""
    return os.path.exists(os.path.join(store, "sessions", f"{pid}.json"))


def _noted_activity(run: Run, note: Json) -> Activity:
    state, since = note.get("status"), unix_time(note.get("statusUpdatedAt"), 1000)
    if run.kind == "helper":
        # The note is its session's, and does not say which of them waits.
        return Activity("busy", since=run.started_at, guessed=state == "waiting")
    if state == "waiting":
        noted = as_nonempty_str(note.get("waitingFor"))
        reason = _WAITING_FOR.get(noted or "", noted)
        # The note calls a plan a permission prompt too.
        is_plan = reason == APPROVAL and "proposes_plan" in run.facts
        return Activity("waiting", PLAN_APPROVAL if is_plan else reason, since)
    # With `shell` the turn is over, but a command that it left in the background still runs.
    if state in ("busy", "idle", "shell"):
        return Activity("busy" if state == "busy" else "idle", since=since)
    return Activity("busy" if run.status == "interrupted" else "idle", guessed=True)


def _holders(run: Run, probe: Probe) -> tuple[list[Json], bool]:
    """Return the notes of the processes that have a run open, and whether one may do so unseen.

    A session can be open in several terminals. The one that most needs the person comes first.
    """
    notes, is_unknown = probe.once(_process_notes, run.store.path), bool(run.facts.get("old"))
    holders = []
    for note in notes.get(run.facts.get("session", run.id), ()):
        alive = _is_alive(note, run.store.path, probe)
        if alive and _is_part_of(run, note):
            holders.append(note)
        is_unknown |= alive is None
    return sorted(holders, key=_urgency, reverse=True), is_unknown


def _urgency(note: Json) -> tuple[bool, bool, float]:
    changed_at = unix_time(note.get("statusUpdatedAt"), 1000) or 0
    return _is_in_turn(note), note.get("status") == "waiting", changed_at


def _is_in_turn(note: Json) -> bool:
    """A note tells of an open menu only between turns. During one it goes on saying `busy`."""
    return note.get("status") in ("busy", "waiting") and note.get("waitingFor") != _MENU


def _process_notes(store: str) -> dict[str, list[Json]]:
    """Map each session to what the processes that opened it said of themselves."""
    notes: dict[str, list[Json]] = {}
    for entry in list_folder(os.path.join(store, "sessions"), []):
        if entry.name.endswith(".json"):
            note = as_dict(optional_json(entry.path))
            notes.setdefault(as_str(note.get("sessionId")), []).append(note)
    return notes


def _is_alive(note: Json, store: str, probe: Probe) -> bool | None:
    """Say whether a note's process still runs, or None if that cannot be seen from here.

    A killed process leaves its note behind, and another process may have its pid by now.
    """
    domain, pid = note.get("pidDomain"), as_count(note.get("pid"))
    if domain and probe.once(probe.pid_domain) not in (domain, None):
        return None
    if not domain and not probe.sees_users_of(os.path.join(store, "sessions", f"{pid}.json")):
        return None
    if note.get("procStart") and (ticks := probe.start_ticks(pid)):
        return ticks == str(note["procStart"])
    process = probe.process(pid)
    if process is None:
        return False
    noted = unix_time(note.get("startedAt") or note.get("updatedAt"), 1000)
    return None if noted is None else process.started_before(noted)


def _is_part_of(run: Run, note: Json) -> bool:
    """A helper is live only if it is unfinished, and not from before its session was resumed."""
    if run.kind != "helper":
        return True
    opened = unix_time(note.get("startedAt"), 1000) or 0
    return run.status == "interrupted" and (run.updated_at or 0) >= opened
