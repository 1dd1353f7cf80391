"""Whether a thread is loaded now, whether its files are all there, and its commands."""

import os
from functools import partial

from runside.model.run import Run, Store
from runside.model.verdict import Launch, Needs, Refusal
from runside.sources.codex import archive
from runside.sources.codex.layout import Layout
from runside.sources.shared import liveness
from runside.sources.shared.launching import UUID, missing, store_variable
from runside.system.probe import Probe

VARIABLE = "CODEX_HOME"
DEFAULT_STORE = ".codex"
LOCKS = "thread-writer-locks"


def needs(run: Run, probe: Probe) -> Needs:
    if run.facts["generation"] == "bare":
        message = "Codex no longer reads files of this age; export it and start a new thread."
        return Needs(impossible=Refusal("cli-cannot-resume", message))
    if not UUID.fullmatch(run.id):
        # Given anything else, Codex silently starts a new thread.
        message = "Codex resumes by thread ID; name this file after its ID again."
        return Needs(refusal=Refusal("no-session", message))
    found, store = _liveness(run, probe), run.store.path
    env = store_variable(probe, store, VARIABLE, DEFAULT_STORE)
    found.launch = Launch("codex", ("resume", run.id), env)
    found.fork = Launch("codex", ("fork", run.id), env)
    found.elsewhere = Launch("codex", ("resume", run.id, "-C", "{folder}"), env)
    found.missing = _missing_file(run, probe)
    if "archived" in run.facts:
        found.unarchive = archive.moves(store, run.facts["archived"])
        found.on_unarchive = partial(archive.update_index, probe.host, store, found.unarchive)
    return found


def _liveness(run: Run, probe: Probe) -> Needs:
    lock = os.path.join(run.store.path, LOCKS, f"{run.id}.lock")
    found = liveness.by_lock(lock, "a Codex process", run, probe)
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
