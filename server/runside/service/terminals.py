"""Starting an agent in the user's own shell, and finding the terminal that it runs in."""

import os
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

from runside.model.errors import CancelledError, RefusedError
from runside.model.terminal import AgentLocation, Command
from runside.resume.agent_process import AgentProcess, drop_stale_notes, find_agent
from runside.resume.verdict.subject import needs_of, original
from runside.service.context import Context
from runside.sources import roots
from runside.sources.shared.launching import store_variables
from runside.system import shells, tickets, tmux
from runside.system.host import Host, OwnFolders
from runside.system.probe import Probe
from runside.system.processes import Relative, lineage, terminal_of

_PROMPT_SECONDS = 60
"""After this long the line is given anyway, since a shell may have its line editor turned off."""
_POLL_SECONDS = 0.05
_PENDING_SECONDS = 30
_GO_BETWEENS = {"sh", "bash", "zsh", "fish", "nu", "pwsh", "cmd", "login", "su", "sudo", "node"}
"""Processes that say nothing of which application a terminal belongs to."""


class _Issued(NamedTuple):
    path: str
    terminal: int
    at: float

    def is_pending(self) -> bool:
        """Say whether its shell has yet to run it. One whose line got lost soon stops counting."""
        return time.monotonic() - self.at < _PENDING_SECONDS and os.path.exists(self.path)


class TerminalOperations:
    def __init__(self, context: Context, host: Host, folders: OwnFolders) -> None:
        self._context, self._host = context, host
        self._notes = folders.cache / "launched"
        self._issued: dict[str, _Issued] = {}
        """The latest ticket of each run, by the run's key."""

    def use_shell(self, shell: str) -> None:
        self._context.resumer.shell_paths.use(shell)

    def launch_line(
        self,
        command: Command,
        *,
        shell: str,
        terminal: int,
        run: str | None = None,
        fork: bool = False,
        cancel: Event | None = None,
    ) -> str:
        """Wait for the prompt of the shell with the pid `terminal`, and return what to type.

        The line names only Python and a ticket, so nothing from a store passes through the shell.
        """
        ticket = self._ticket(command, run, fork=fork)
        self._wait_for_prompt(shell, terminal, cancel or Event())
        drop_stale_notes(self._notes, Probe(self._host))
        try:
            path = tickets.issue(ticket)
        except OSError as error:
            message = f"The agent's command cannot be written to a temporary file: {error}."
            raise RefusedError("io-failed", message) from error
        # -E and -P keep the project's PYTHONPATH and its own modules out of runside.
        words = [sys.executable, "-EPm", "runside.launch", path]
        if not all(map(str.isprintable, words)):
            os.unlink(path)
            message = f"A control character in {words!r} keeps it from being typed into a shell."
            raise RefusedError("unsupported", message)
        if ticket.run:
            self._issued[ticket.run] = _Issued(path, terminal, time.monotonic())
        return shells.typed_line(words, shell)

    def locate(
        self, run: str, terminals: Collection[int] = (), *, focus: bool = False
    ) -> AgentLocation:
        """`terminals` are the pids of the client's shells. `focus` lets tmux change panes."""
        found, snapshot = self._context.find(run, prefer_open=True), self._context.snapshot()
        while found.kind == "helper" and (parent := snapshot.tree.runs.get(found.parent or "")):
            found = parent
        subject, probe = snapshot.subject(found), Probe(self._host)
        issued = self._issued.get(subject.conversation.key)
        if issued and issued.terminal in terminals and issued.is_pending():
            return AgentLocation("The agent is starting in this window.", terminal=issued.terminal)
        needs = needs_of(subject, probe)
        if agent := find_agent(original(subject.conversation), needs, probe, self._notes):
            return self._location(agent, terminals, focus=focus)
        if not needs.live:
            return AgentLocation("No agent has this run open.", guessed=needs.live_is_guess)
        claim = "seems to be" if needs.live_is_guess else "is"
        message = f"It {claim} in use ({needs.live}), but runside cannot see in which terminal."
        return AgentLocation(message, guessed=needs.live_is_guess)

    def _ticket(self, command: Command, run: str | None, *, fork: bool) -> tickets.LaunchTicket:
        resumer, (program, *args) = self._context.resumer, command.command
        # The server's PATH is a stand-in for the shell's, which is about to be at hand.
        env = {name: value for name, value in command.env.items() if name != "PATH"}
        key = None
        if run:
            conversation = self._context.snapshot().subject(self._context.find(run)).conversation
            # An rc file may point the CLI at another store, in which it would not find this run.
            names = store_variables(partial(roots, conversation.source), self._host)
            env = {name: self._host.env.get(name, "") for name in names} | env
            key = None if fork else conversation.key
        name = Path(program).stem if self._host.windows else Path(program).name
        is_chosen = os.path.isabs(program) and program in resumer.settings.programs.values()
        return tickets.LaunchTicket(
            name=None if is_chosen else name,
            fallback=resumer.find_program(program),
            args=args,
            cwd=command.cwd,
            env=env,
            run=key,
            notes=str(self._notes),
        )

    def _wait_for_prompt(self, shell: str, pid: int, cancel: Event) -> None:
        deadline = time.monotonic() + _PROMPT_SECONDS
        while not shells.is_listening(shell, pid) and time.monotonic() < deadline:
            if Probe(self._host).process(pid) is None:
                raise RefusedError("io-failed", f"{shell} ended before the agent could start.")
            if cancel.wait(_POLL_SECONDS):
                raise CancelledError

    def _location(
        self, agent: AgentProcess, terminals: Collection[int], *, focus: bool
    ) -> AgentLocation:
        above = lineage(agent.pid)
        who = f"The agent {'is probably' if agent.guessed else 'is'} process {agent.pid}"
        found = AgentLocation(f"{who}, {_whereabouts(above)}.", agent.pid, agent.guessed)
        if terminal := _first_among(above, terminals):
            return replace(found, message=f"{who}, in this window.", terminal=terminal)
        pane = tmux.pane_of(above, self._host)
        if pane is None:
            return found
        found = replace(found, message=f"{who}, in tmux pane {pane.name}.", pane=pane.name)
        if focus:
            pane.select()
        clients = (each for pid in pane.client_pids() for each in lineage(pid))
        if terminal := _first_among(clients, terminals):
            return replace(found, terminal=terminal)
        if _first_among(lineage(os.getpid()), {pane.server_pid}):
            if focus:
                pane.switch_to()
            return replace(found, shown=focus)
        # tmux will not attach from within another tmux server while TMUX is set.
        attach = Command(pane.attach_command(), str(self._host.home), {"TMUX": ""})
        return replace(found, attach=attach)


def _first_among(processes: Iterable[Relative], pids: Collection[int]) -> int | None:
    return next((each.pid for each in processes if each.pid in pids), None)


def _whereabouts(above: Sequence[Relative]) -> str:
    device = terminal_of(above[0].pid) if above else None
    names = (each.name for each in above[1:] if each.pid > 1 and each.name != above[0].name)
    host = next((name for name in names if Path(name).stem not in _GO_BETWEENS), None)
    place = f"in the terminal {device}" if device else "in no terminal that runside can see"
    return f"{place}, under {host}" if host else place
