"""The files and commits that a run's details list. It takes no file's content, so it is quick."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace

from runside.catalog.commits import MAY_WRITE
from runside.git import commits
from runside.model.entry import Commit
from runside.model.errors import RefusedError
from runside.resume import Survey
from runside.system.paths import identity, within
from runside.work.family import Family
from runside.work.history import History, history_of
from runside.work.shell.calls import touched

_log = logging.getLogger(__name__)


def files_and_commits(family: Family, survey: Survey) -> tuple[list[str], list[Commit]]:
    """Return absolute paths, and commits. If git fails, the transcripts alone answer."""
    history, committed = None, []
    try:
        history = history_of(family, survey) if family.may_have_committed else None
        committed = list(_committed_files(history)) if history else []
    except RefusedError as error:
        _log.debug("git could not tell a run's commits: %s", error)
    edited = (edit.path for edit in family.edits if not edit.run.is_rewound(edit.entry))
    paths = dict.fromkeys([*edited, *_shell_files(family, survey)])
    seen = set(map(identity, paths)) if committed else set()
    files = [*paths, *dict.fromkeys(path for path in committed if identity(path) not in seen)]
    return files, _commits(family, history)


def listed_commits(family: Family, history: History) -> list[Commit]:
    shown = family.tree.shown(family.run).key
    return [
        Commit(
            each.sha, each.branch, each.subject, each.entry, None if each.run == shown else each.run
        )
        for each in history.commits
    ]


def _commits(family: Family, history: History | None) -> list[Commit]:
    """A commit that was reported keeps its short name, and is listed even if git has lost it."""
    shown = family.tree.shown(family.run).key
    reported = [
        commit if member.key == shown else replace(commit, run=member.key)
        for member in family.members
        for commit in family.tree.commits.get(member.key, ())
    ]
    if history is None:
        return reported

    def as_reported(sha: str) -> Commit | None:
        return next((commit for commit in reported if sha.startswith(commit.sha)), None)

    known = {as_reported(each.sha) for each in (*history.commits, *history.dropped)}
    found = [as_reported(commit.sha) or commit for commit in listed_commits(family, history)]
    return [commit for commit in reported if commit not in known] + found


def _shell_files(family: Family, survey: Survey) -> Iterator[str]:
    """Leave out what is outside the run's checkout, which is mostly scratch files.

    A call that has no result yet may be waiting for approval, so it does not count.
    """
    for member, _, entry in family.commands(MAY_WRITE):
        if entry.tool and entry.tool.output is not None and member.cwd and not entry.rewound:
            top = survey.git.identity(survey.locate(member).worktree or member.cwd)
            inside = (
                path for path in touched(entry.tool, member.cwd) if within(identity(path), top)
            )
            yield from (path for path in inside if not os.path.isdir(path))


def _committed_files(history: History) -> Iterator[str]:
    for steps in commits.steps(history.repo, history.parents).values():
        for step in steps:
            yield os.path.normpath(os.path.join(history.worktree or history.repo, step.path))
