"""runside: your coding agents' runs, in the editor."""

__version__ = "0.1.0"
