"""What a thread is doing, whether its files are all there, and the commands that resume it."""

import os
from dataclasses import replace
from functools import partial

from runside.model.run import Activity, DeletedRun, Run, Store
from runside.model.verdict import Launch, Needs, Refusal
from runside.sources.base import list_folder
from runside.sources.codex import DEFAULT_STORE, VARIABLE, archive
from runside.sources.codex.layout import Layout
from runside.sources.reading import Reading
from runside.sources.shared import liveness
from runside.sources.shared.history import HistoryLine, deleted_runs
from runside.sources.shared.launching import UUID, missing, store_variable
from runside.sources.shared.values import as_str, unix_time
from runside.sources.shared.waiting import APPROVAL, PLAN_APPROVAL, activity_of
from runside.system.probe import Probe

LOCKS = "thread-writer-locks"

_ID_VARIABLE = "CODEX_THREAD_ID"
_UNASKED_CALL_SECONDS = 2
"""A patch, a harmless command or an MCP call that needs no approval is mostly over by then."""


def needs(run: Run, probe: Probe) -> Needs:
    if run.facts["generation"] == "bare":
        message = (
            "An early release of Codex wrote this thread, in a format that Codex can no longer"
            " resume. Export it, and give the export to a new thread."
        )
        return Needs(impossible=Refusal("cli-cannot-resume", message))
    if not UUID.fullmatch(run.id):
        # Given anything else, Codex silently starts a new thread.
        message = (
            f"Codex finds a thread by its file's name, and {run.path} is not named after a thread"
            " ID. Rename the file so that it ends in the id from its first line, then .jsonl."
        )
        return Needs(refusal=Refusal("no-session", message))
    found, store = _liveness(run, probe), run.store.path
    env = store_variable(probe, store, VARIABLE, DEFAULT_STORE)
    found.launch = Launch("codex", ("resume", run.id), env)
    found.fork = Launch("codex", ("fork", run.id), env)
    found.elsewhere = Launch("codex", ("resume", run.id, "-C", "{folder}"), env)
    found.fork_elsewhere = Launch("codex", ("fork", run.id, "-C", "{folder}"), env)
    found.missing = _missing_file(run, probe)
    if "archived" in run.facts:
        found.unarchive = archive.moves(store, run.facts["archived"])
        found.on_unarchive = partial(archive.update_index, probe.host, store, found.unarchive)
    return found


def activity(run: Run, probe: Probe) -> Activity | None:
    found = activity_of(run, _liveness(run, probe), records_every_wait=True)
    since = run.facts.get("may_need_approval_since")
    if found and found.state == "busy" and since and probe.now - since > _UNASKED_CALL_SECONDS:
        return Activity("waiting", APPROVAL, since, guessed=True)
    if found and (proposed := run.facts.get("plan_proposed_at")):
        # Codex asks once the turn is over, and declining leaves no record.
        return Activity("waiting", PLAN_APPROVAL, proposed, guessed=True)
    # Approving a command leaves no record, so one that now runs looks like one that waits.
    return replace(found, guessed=True) if found and found.reason == APPROVAL else found


def open_ids(store: Store, probe: Probe) -> list[str]:
    locks = list_folder(os.path.join(store.path, LOCKS), [])
    return [
        *(lock.name.removesuffix(".lock") for lock in locks),
        probe.host.env.get(_ID_VARIABLE, ""),
    ]


def holders(store: Store, probe: Probe) -> set[int] | None:
    """Return the processes that have a thread of this store open.

    Return None if one cannot be named, as on macOS, which does not say whose a `flock` is.
    """
    locks = [lock.path for lock in list_folder(os.path.join(store.path, LOCKS), [])]
    named = {lock: probe.lock_holders(lock) for lock in locks}
    if any(not pids and probe.locked(lock) for lock, pids in named.items()):
        return None
    return {pid for pids in named.values() for pid in pids}


def deleted(store: Store, prefix: str) -> list[DeletedRun]:
    lines = (
        HistoryLine(
            as_str(line.get("session_id")),
            as_str(line.get("text")),
            None,
            unix_time(line.get("ts")),
        )
        for line, _ in Reading().records(os.path.join(store.path, "history.jsonl"))
    )
    explanation = (
        "Codex deletes no thread by itself, so `codex delete` or another program removed its file."
        " To hold on to others, use `runside keep`."
    )
    return deleted_runs(lines, prefix, explanation)


def _liveness(run: Run, probe: Probe) -> Needs:
    lock = os.path.join(run.store.path, LOCKS, f"{run.id}.lock")
    found = liveness.by_lock(lock, "a Codex process", run, probe, id_variable=_ID_VARIABLE)
    may_not_lock = run.facts["generation"] == "legacy"
    return liveness.by_recent_writing(run, probe) if may_not_lock and not found.live else found


def _missing_file(run: Run, probe: Probe) -> str | None:
    """Codex moves and compresses files, so one that is not where it was is looked for by its ID."""
    if missing(run.path) and not _is_elsewhere(run, probe):
        return run.path
    for rollout, relative, _ in run.facts.get("bases", ()):
        path = relative and os.path.join(run.store.path, relative)
        if (not path or missing(path)) and rollout not in _layout(run.store, probe).rollouts:
            return path or f"the rollout {rollout}"
    return None


def _is_elsewhere(run: Run, probe: Probe) -> bool:
    """Say whether its file has been compressed, expanded or taken out of the archive."""
    filename = os.path.basename(run.path).removesuffix(".zst")
    return any(
        os.path.basename(rollout.path).startswith(filename) and not missing(rollout.path)
        for rollout in _layout(run.store, probe).threads.get(run.id, ())
        if not rollout.archived
    )


def _layout(store: Store, probe: Probe) -> Layout:
    return probe.once(Layout, store)
