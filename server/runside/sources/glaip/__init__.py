"""The transcript cache of glaip's `aip` command."""

from runside.sources.glaip.source import Glaip

__all__ = ["Glaip"]
