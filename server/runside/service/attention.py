"""Telling the person that a run has begun to wait for them, has finished or has failed."""

import time
from contextlib import suppress
from threading import Timer

from runside.catalog.tree import Tree
from runside.model.errors import CancelledError, RefusedError
from runside.model.results import Attention, AttentionEvent, RunView
from runside.model.run import Activity, Run
from runside.model.topic import Topic
from runside.resume.verdict.subject import needs_of
from runside.service.activity import Transition
from runside.service.context import Context
from runside.sources.shared.waiting import DIALOG

_LAST_WRITE_SECONDS = 0.5
"""An agent says that it is idle a moment before it writes how its turn ended."""
_GUESS_SECONDS = 3.0
"""A guessed wait is often a command that a rule approved, and that will soon be over."""
_EXIT_SECONDS = 3.0
"""A process that ends this soon after its last reply ended by itself, whatever it left undone."""


class AttentionNotifier:
    def __init__(self, context: Context) -> None:
        self.events: Topic[Attention] = Topic()
        self._context, self._started_at = context, time.time()
        self._pending: dict[str, Timer] = {}

    def note(self, transitions: list[Transition]) -> None:
        """Take what has changed. This never waits."""
        closed = {key for key, before, now in transitions if _lost_its_process(before, now)}
        for transition in transitions:
            if (delay := self._delay(transition)) is not None:
                if earlier := self._pending.get(transition.key):
                    earlier.cancel()
                timer = Timer(delay, self._announce, [transition, closed])
                self._pending[transition.key] = timer
                timer.daemon = True
                timer.start()

    def _delay(self, transition: Transition) -> float | None:
        """Return how long to let a change settle, or None if it is no news."""
        _, before, now = transition
        if now and now.reason == DIALOG and before:
            # The person has opened it, either just now or during a turn that has ended behind it.
            return _LAST_WRITE_SECONDS if _is_in_turn(before) else None
        if now and now.state == "waiting":
            # A wait from before runside started is in the list, but it has not just begun.
            is_new = before is not None or (now.since or 0) > self._started_at
            is_same = before and (before.state, before.since) == (now.state, now.since)
            return (_GUESS_SECONDS if now.guessed else 0) if is_new and not is_same else None
        return _LAST_WRITE_SECONDS if _is_in_turn(before) and not _is_in_turn(now) else None

    def _announce(self, transition: Transition, closed: set[str]) -> None:
        """`closed` are the runs that were closed in the middle of a turn at the same moment."""
        self._pending.pop(transition.key, None)
        with suppress(RefusedError, CancelledError):  # The run has gone, or runside is closing.
            snapshot, run = self._context.read(transition.key, None)
            if run.key in snapshot.tree.owners or snapshot.is_hidden(run):
                return  # A conversation's news comes as its session's.
            view = snapshot.view(run)
            needs = needs_of(snapshot.subject(run), snapshot.survey.probe)
            # A guess that a run is open just expires, perhaps in the middle of a long command.
            is_lost = _lost_its_process(transition.before, view.activity)
            has_died = is_lost and not needs.live_is_guess
            event = _event(transition, view, has_died)
            if event == "finished" and has_died and _lost_a_helper(run, snapshot.tree, closed):
                event = "failed"
            if event:
                self.events.publish(Attention(event, view, snapshot.is_here(run)))


def _is_in_turn(activity: Activity | None) -> bool:
    return activity is not None and activity.state != "idle" and activity.reason != DIALOG


def _lost_its_process(before: Activity | None, now: Activity | None) -> bool:
    """Say whether the process that was in a turn has left the run, which others may keep open."""
    if before is None or not _is_in_turn(before):
        return False
    return now is None or (bool(before.pids) and before.pids[0] not in now.pids)


def _lost_a_helper(run: Run, tree: Tree, closed: set[str]) -> bool:
    """Say whether a run was busy only through a background helper, which died with it."""
    if time.time() - (run.updated_at or 0) < _EXIT_SECONDS:
        return False
    return any(
        child.key in closed and child.kind == "helper" and child.status == "interrupted"
        for child in tree.children(run)
    )


def _event(transition: Transition, view: RunView, has_died: bool) -> AttentionEvent | None:
    """Return the news, if what the transition showed still holds."""
    _, before, then = transition
    has_ended = has_died or view.status != "interrupted"
    ended_behind_menu = _is_in_turn(before) and not _is_in_turn(then) and has_ended
    if then and then.state == "waiting" and not ended_behind_menu:
        return "waiting" if view.activity and view.activity.state == "waiting" else None
    if _is_in_turn(view.activity) or view.run.kind == "helper":
        return None
    if view.status == "failed" or (view.status == "interrupted" and has_died):
        return "failed"
    # An orchestrator has many sessions, and the person waits only for the whole.
    return "finished" if view.status == "done" and view.parent is None else None
