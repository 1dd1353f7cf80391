"""GitHub Copilot CLI."""

from runside.sources.copilot.source import Copilot

__all__ = ["Copilot"]
