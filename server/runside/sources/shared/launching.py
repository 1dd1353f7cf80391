"""Pointing a CLI at the store that holds a run."""

from pathlib import Path

from runside.system.probe import Probe


def store_variable(probe: Probe, store: str, variable: str, default: str) -> dict[str, str]:
    """Return the environment for a store: empty if the CLI would look there in any terminal."""
    host = probe.host
    is_usual = Path(store) == host.home / default == host.folder(variable, default)
    return {} if is_usual else {variable: store}
