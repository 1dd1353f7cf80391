"""A session from `initialize` to `exit`: workspace, settings and what the server sends unasked."""

import threading
import time
from collections.abc import Mapping
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from runside.api.masks import masked
from runside.api.parsing import ParameterError, parse
from runside.api.types import runs
from runside.lsp import id_features, requests, run_actions
from runside.lsp.options import Options
from runside.lsp.progress import IndexingProgress
from runside.lsp.server import Server
from runside.lsp.startup import start_service, workspace_of
from runside.model.results import Attention
from runside.model.run import Problem
from runside.render import summary
from runside.service import Service
from runside.system.paths import from_uri
from runside.system.probe import Probe

RUNS_CHANGED = "runside/runsChanged"
ATTENTION = "runside/attention"

_CLIENT_POLL_SECONDS = 2
_CLEAN_UP_AFTER_SECONDS = 3


def create_server(service: Service | None) -> Server:
    """`service` is given if it was started already, for the `initialize` that is to come."""
    server = Server()
    settings = _EditorSettings(server)
    if service:
        server.attach(service)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        _initialize(server, params)
        settings.apply(server.options.settings)

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        window = server.client_capabilities.window
        if window and window.work_done_progress:
            server.service.progress.subscribe(IndexingProgress(server).update)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_workspace(_: types.DidChangeWorkspaceFoldersParams) -> None:
        uris = server.workspace.folders
        server.service.set_workspace([path for uri in uris if (path := from_uri(uri))])

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configure(params: types.DidChangeConfigurationParams) -> None:
        # Several editors send this at every start, with nothing of ours in it.
        given = params.settings if isinstance(params.settings, dict) else {}
        if "runside" in given:
            settings.apply(given["runside"] or {})
        if isinstance(shell := given.get("runsideShell"), str) and shell:
            server.service.terminals.use_shell(shell)

    @server.feature(types.EXIT)
    def exit_now(_: None) -> None:
        server.stop()

    requests.register(server)
    id_features.register(server)
    return server


def _initialize(server: Server, params: types.InitializeParams) -> None:
    try:
        server.options = parse(params.initialization_options, Options, "initializationOptions")
    except ParameterError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    given = server.protocol.fm.converter.unstructure(params)
    if server.is_attached:  # Perhaps for an earlier `initialize`, which was refused.
        server.service.set_workspace(workspace_of(given))
    else:
        server.attach(start_service(given))
    if server.options.shell:
        server.service.terminals.use_shell(server.options.shell)
    if not server.options.shim:
        run_actions.register(server)
    # The root stays in the workspace when folders are added to it later.
    if not params.workspace_folders and (root := server.workspace.root_uri):
        server.workspace.add_folder(types.WorkspaceFolder(uri=root, name="root"))

    def announce(keys: list[str]) -> None:
        server.loop.call_soon_threadsafe(server.protocol.notify, RUNS_CHANGED, {"keys": keys})

    def call_for_attention(news: Attention) -> None:
        params = runs.Attention.json(runs.Notice(news, summary.news(masked(news))))
        server.loop.call_soon_threadsafe(server.protocol.notify, ATTENTION, params)

    server.service.changes.subscribe(announce)
    server.service.attention.subscribe(call_for_attention)
    if params.process_id is not None:
        _exit_with(server, params.process_id)
    threading.Timer(_CLEAN_UP_AFTER_SECONDS, server.transcript_files.remove_abandoned).start()


class _EditorSettings:
    """Hands an editor's settings to the service, and shows each fault in them once."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._shown: list[Problem] = []

    def apply(self, overrides: Any) -> None:
        if not isinstance(overrides, Mapping):
            self._server.show_message(
                "runside's settings must be an object.", types.MessageType.Warning
            )
            return
        problems = masked(self._server.service.configure(overrides))
        for problem in problems:
            if problem not in self._shown:
                message = f"runside, in {problem.path}: {problem.message}"
                self._server.show_message(message, types.MessageType.Warning)
        self._shown = problems


def _exit_with(server: Server, pid: int) -> None:
    """Stop when the client's process ends, even if another still holds its end of the pipe."""
    host = server.service.host

    def watch(seen: bool) -> None:
        # A process that was never seen is in another container, and not gone.
        while True:
            time.sleep(_CLIENT_POLL_SECONDS)
            if (probe := Probe(host)).start_ticks(pid) or probe.process(pid):
                seen = True
            elif seen:
                server.stop()
            else:
                return

    # This first look needs no psutil, whose import would hold up the first list.
    seen = Probe(host).start_ticks(pid) is not None
    threading.Thread(target=watch, args=(seen,), daemon=True).start()
