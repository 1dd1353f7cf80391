"""The two pipes to the client."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

_LENGTH = re.compile(rb"content-length:\s*(\d{1,10})\s*$", re.IGNORECASE)


def claim_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Return stdin and stdout on descriptors of their own.

    Otherwise a stray `print` would land in the protocol, and a child process could eat requests.
    """
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return pipes


def read_bodies(pipe: BinaryIO) -> Iterator[bytes]:
    """Yield the body of each message until the pipe ends."""
    length = None
    while header := pipe.readline():
        if found := _LENGTH.search(header):
            length = int(found[1])
        elif length is not None and header.isspace():
            yield pipe.read(length)
            length = None
