"""What git knows, asked through GitPython's command runner. Knows nothing of runs."""

from runside.git.runner import git, version

__all__ = ["git", "version"]
