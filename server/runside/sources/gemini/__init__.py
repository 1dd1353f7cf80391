"""Gemini CLI."""

from runside.sources.gemini.source import Gemini

__all__ = ["Gemini"]
