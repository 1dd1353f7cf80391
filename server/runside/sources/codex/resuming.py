"""Whether a thread is loaded now, whether its files are all there, and its commands."""

import os
from functools import partial

from runside.model.run import Run, Store
from runside.model.verdict import Launch, Needs, Refusal
from runside.sources.codex import archive
from runside.sources.codex.layout import Layout
from runside.sources.shared.launching import UUID, store_variable
from runside.system.probe import Probe

VARIABLE = "CODEX_HOME"
DEFAULT_STORE = ".codex"
LOCKS = "thread-writer-locks"


def needs(run: Run, probe: Probe) -> Needs:
    found, store = Needs(), run.store.path
    if run.facts["generation"] == "bare":
        message = "Codex no longer reads files of this age; export it and start a new thread."
        found.impossible = Refusal("cli-cannot-resume", message)
        return found
    if not UUID.fullmatch(run.id):
        # Given anything else, Codex silently starts a new thread.
        message = "Codex resumes by thread ID; name this file after its ID again."
        found.refusal = Refusal("no-session", message)
        return found
    _note_liveness(found, run, probe)
    env = probe.once(store_variable, probe, store, VARIABLE, DEFAULT_STORE)
    found.launch = Launch("codex", ("resume", run.id), env)
    found.fork = Launch("codex", ("fork", run.id), env)
    found.elsewhere = Launch("codex", ("resume", run.id, "-C", "{folder}"), env)
    found.missing = _missing(run, probe)
    if "archived" in run.facts:
        found.unarchive = archive.moves(store, run.facts["archived"])
        found.on_unarchive = partial(archive.update_index, probe.host, store, found.unarchive)
    return found


def _note_liveness(found: Needs, run: Run, probe: Probe) -> None:
    locked = probe.locked(os.path.join(run.store.path, LOCKS, f"{run.id}.lock"))
    if locked:
        found.live = "a Codex process"
    elif locked is None or run.facts["generation"] == "legacy":
        found.live_is_guess = True
        found.live = "a process that wrote to it just now" if probe.recent(run.updated_at) else None
    if found.live and run.status == "interrupted":
        found.status = "running"


def _missing(run: Run, probe: Probe) -> str | None:
    """Codex moves and compresses files, so one that is not where it was is looked for by its ID."""
    if not _is_written(run.path) and not _is_elsewhere(run, probe):
        return run.path
    for rollout, relative, _ in run.facts.get("bases", ()):
        path = relative and os.path.join(run.store.path, relative)
        if not _is_written(path) and rollout not in _layout(run.store, probe).rollouts:
            return path or f"the rollout {rollout}"
    return None


def _is_elsewhere(run: Run, probe: Probe) -> bool:
    """Say whether its file has been compressed, expanded or taken out of the archive."""
    filename = os.path.basename(run.path).removesuffix(".zst")
    return any(
        os.path.basename(rollout.path).startswith(filename) and _is_written(rollout.path)
        for rollout in _layout(run.store, probe).threads.get(run.id, ())
        if not rollout.archived
    )


def _layout(store: Store, probe: Probe) -> Layout:
    return probe.once(Layout, store)


def _is_written(path: str | None) -> bool:
    try:
        return bool(path and os.stat(path).st_size)
    except OSError:
        return False
