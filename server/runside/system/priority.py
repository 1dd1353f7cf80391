"""Keeping background work out of a person's way."""

import os
from sys import platform

_BELOW_NORMAL_PRIORITY_CLASS = 0x4000


def yield_to_others() -> None:
    """Lower this process's claim on the processor."""
    if platform == "win32":
        import psutil

        psutil.Process().nice(_BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
