"""The language server. This module imports no pygls, so that indexing can start before it."""

import gc
import logging
import signal

from runside.lsp.stdio import claim_stdio


def serve() -> None:
    """Speak LSP over stdio until the client goes, then end the process."""
    incoming, outgoing = claim_stdio()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    gc.disable()  # Imports make many objects and no garbage.

    from runside.service import Service

    service = Service(watch=True)

    from runside.lsp.preload import preload_message_types

    preload_message_types()

    from runside.lsp.lifecycle import create_server

    server = create_server(service)
    gc.freeze()
    gc.set_threshold(20_000)  # Or a list of runs would be collected many times as it is made.
    gc.enable()
    server.run(incoming, outgoing)
