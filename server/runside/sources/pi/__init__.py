"""The pi coding agent, and its fork omp."""

from runside.sources.pi.source import Pi

__all__ = ["Pi"]
