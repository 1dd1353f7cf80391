"""Bounding what a reader remembers, so that a file of any length is read in flat memory."""

from itertools import islice
from typing import Any


def forget_oldest(memory: dict[Any, Any], keep: int) -> None:
    """Drop all but the items that were added last, once there are twice as many."""
    if len(memory) > 2 * keep:
        for key in list(islice(memory, len(memory) - keep)):
            del memory[key]
