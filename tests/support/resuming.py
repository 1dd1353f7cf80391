"""The resume layer over a made-up home, called as the service calls it."""

import os
import shlex
import sys
from dataclasses import replace

import pytest

from runside.model.entry import Commit
from runside.model.errors import RefusedError
from runside.model.repository import Surroundings
from runside.model.run import Problem
from runside.resume import Resumer, Subject
from runside.settings import Settings
from runside.sources import source
from runside.system.host import OwnFolders
from tests.support import codex
from tests.support.home import GIT, needs_posix
from tests.support.reading import read_all, read_unit


class Window:
    """One runside process. Runs are named by the builder that wrote them."""

    def __init__(self, home, *workspace, **settings):
        self.home, self.workspace = home, [str(folder) for folder in workspace]
        self.folders = OwnFolders.current()
        self.resumer = Resumer(home.host, self.folders, Settings(**settings))
        self.runs, self.known, self.commits = {}, frozenset(), {}
        self.scan()

    def scan(self):
        self.runs = {}
        for store in self.resumer.keeping.stores():
            for unit in source(store.source).discover(store, Surroundings()):
                assert not isinstance(unit, Problem)
                self.runs |= {run.id: run for run in read_unit(unit).runs}
        for name in ("claude-code", "codex"):
            self.runs |= read_all(name, self.home).runs
        self.known = frozenset(filter(None, (run.cwd for run in self.runs.values())))
        return self

    def amend(self, session, **fields):
        """Make a run as a store with other habits would record it."""
        self.runs[session.id] = replace(self.runs[session.id], **fields)
        return self

    def made(self, session, *commits, branch="feat/gifts"):
        """Say that a run reported these commits, as the index would."""
        reported = [Commit(commit[:7], branch, "Work", 0) for commit in commits]
        self.commits = self.commits | {self.runs[session.id].key: reported}
        return self

    def survey(self, fresh=True):
        return self.resumer.survey(
            self.workspace, self.known, fresh=fresh, runs=self.runs.values, commits=self.commits
        )

    def subject(self, session, **relatives):
        return Subject(self.runs[session.id], **relatives)

    def listing(self):
        survey = self.survey(fresh=False)
        return {id: survey.judge(Subject(run)) for id, run in self.runs.items()}

    def check(self, session, **relatives):
        """Return the fresh verdict, once a list is seen to agree with it."""
        subject = self.subject(session, **relatives)
        listed = self.survey(fresh=False).judge(subject).verdict
        verdict = self.survey().judge(subject).verdict
        assert outcome(listed) == outcome(verdict), (listed.message, verdict.message)
        return verdict

    def location(self, session):
        return self.survey(fresh=False).locate(self.runs[session.id])

    def here(self, session):
        return self.survey(fresh=False).in_workspace(self.runs[session.id])

    def prepare(self, session, fork=False, accept=None, worktree_only=False, **relatives):
        subject = self.subject(session, **relatives)
        return self.resumer.prepare(
            self.survey, subject, fork=fork, accept=accept, worktree_only=worktree_only
        )

    def update(self):
        self.resumer.update(self.survey(fresh=False), list(self.runs.values()))
        return self

    def keep(self, session):
        return self.resumer.keeping.keep(self.survey(), self.subject(session))


def ran_in(home, folder, branch="feat/gifts", **options):
    return codex.Session(home, folder, branch=branch, **options).prompt("Go").reply("Done")


def outcome(verdict):
    return verdict.state, verdict.reason


def codes(verdict):
    return [warning.code for warning in verdict.warnings]


def offered(verdict):
    return [offer.id for offer in verdict.offers]


def refusal(window, run, **options):
    with pytest.raises(RefusedError) as refused:
        window.prepare(run, **options)
    return refused.value


def wrap_git(home, script):
    """Put a shell script before git on the PATH. It goes on to the real git unless it exits."""
    needs_posix("a shell script in the place of git")
    (home.bin / "git").unlink(missing_ok=True)
    text = f'#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\nexec {GIT} "$@"\n'
    home.write(home.bin / "git", text).chmod(0o755)


def log_git(home):
    """Return a function that gives the calls to git since it was last called."""
    log = home.write("git.log", "")
    wrap_git(home, f'echo "$*" >> {shlex.quote(str(log))}')

    def calls():
        lines = log.read_text().splitlines()
        log.write_text("")
        return lines

    return calls


def forked(action):
    """Start `action` in a process group of its own, and return a function that waits for it."""
    needs_posix("fork")
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            os.setsid()
            action()
            status = 0
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(status)
    return lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
