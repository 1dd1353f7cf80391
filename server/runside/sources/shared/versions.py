"""What to say of a store that a later release wrote."""

from runside.model.verdict import Caution

NEEDS_NEWER_PROGRAM = Caution(
    "version-dependent", "It is in a newer format, which the installed program may not read."
)


def newer_than_known(version: object) -> str:
    """Return the problem with a file of an unknown version, which is read all the same."""
    return f"Its version, {version}, is newer than runside knows. Parts of it may be missing."
