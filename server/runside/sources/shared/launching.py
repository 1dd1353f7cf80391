"""Pointing a CLI at a run, and at the store that holds it."""

import re
from pathlib import Path

from runside.system.probe import Probe

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def store_variable(probe: Probe, store: str, variable: str, default: str) -> dict[str, str]:
    """Return the environment for a store: empty if the CLI would look there in any terminal."""
    host = probe.host
    is_usual = Path(store) == host.home / default == host.folder(variable, default)
    return {} if is_usual else {variable: store}
