"""Scanning the stores' raw bytes, to find the few records that a deep search has to parse."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from runside.sources.shared.jsonl import open_log

_CHUNK = 1 << 20
_OVERLAP = 1024
_PLAIN = re.compile(r"[A-Za-z0-9_.-]{3,}")


class Needle:
    """A piece of a query in the forms that JSON may have stored it in."""

    def __init__(self, words: Sequence[str]) -> None:
        # RE2 ignores case at the speed of memory, and lets other threads run meanwhile.
        import re2

        piece = max(_PLAIN.findall(" ".join(words)) or words, key=len)[:40]
        options = re2.Options()
        options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, False
        pattern = re.escape(piece) if _PLAIN.fullmatch(piece) else "".join(map(_forms, piece))
        self._search = re2.compile(pattern.encode(), options).search

    def offsets(self, path: str) -> Iterator[int]:
        """Yield where it is in a file, at least once for each line that has it."""
        with suppress(OSError), open_log(path) as file:
            base, tail = 0, b""
            while chunk := file.read(_CHUNK):
                # The seam by itself, which saves copying each chunk.
                if tail:
                    yield from self._find(tail + chunk[:_OVERLAP], base - len(tail))
                yield from self._find(chunk, base)
                base, tail = base + len(chunk), chunk[-_OVERLAP:]

    def _find(self, data: bytes, base: int) -> Iterator[int]:
        at = 0
        while found := self._search(data, at):
            yield base + found.start()
            if not (at := data.find(b"\n", found.end()) + 1):
                return


def _forms(character: str) -> str:
    forms = []
    for variant in {character, character.lower(), character.upper()}:
        units = variant.encode("utf-16-be").hex(" ", 2).split()
        forms.append("".join(rf"\x{byte:02x}" for byte in variant.encode()))
        forms.append("".join(rf"\\+u{unit}" for unit in units))
    return rf"\\*(?:{'|'.join(forms)})"
