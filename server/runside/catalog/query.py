"""What a person typed into the search, as something to look for. Any input is a query."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from runside.catalog.words import UNSPACED, composed, fold, for_index
from runside.masking import mask
from runside.model.errors import RefusedError

QUERY_LIMIT = 2000

_TERM = re.compile(r'(?<!\S)"([^"]+)"(?!\S)|(\S+)')
_TOKEN = re.compile(r"[A-Za-z0-9\x80-\U0010ffff]+")
_LETTER = rf"[^\W_{UNSPACED}]"
_AROUND_A_WORD = "\"'`“”‘’()[]{},.;:!?"
_SNIPPET_BEFORE, _SNIPPET_LENGTH = 60, 200
_SECRET_REACH = 8000  # The start of a private key can lie this far back.

Range = tuple[int, int]


class Query:
    """Terms that must all be in one entry. Quotes make a phrase, and a last `*` a prefix."""

    def __init__(self, typed: str) -> None:
        if len(typed) > QUERY_LIMIT:
            raise RefusedError("too-large", f"A query has at most {QUERY_LIMIT} characters.")
        typed = composed(typed.encode(errors="replace").decode())
        self.words: list[str] = []
        """Each word as it was typed."""
        self._whole: list[re.Pattern[str]] = []
        self._anywhere: list[re.Pattern[str]] = []
        phrases = []
        for quoted, bare in _TERM.findall(typed.replace("\0", " ")):
            is_prefix = bare.endswith("*") and bool(bare.strip("*"))
            words = (bare.rstrip("*") if is_prefix else quoted or bare).split()
            words = [word.strip(_AROUND_A_WORD) or word for word in words]
            if not (words := [word for word in words if fold(word)]):
                continue
            self._add_patterns([fold(word) for word in words], is_prefix)
            self.words += words
            if tokens := _TOKEN.findall(for_index(" ".join(words))):
                phrases.append(f'"{" ".join(tokens)}"{" *" if is_prefix else ""}')
        self.expression = " ".join(phrases)
        """For FTS5. Empty when the query has no word that the index could hold."""

    def matches(self, text: str, *, anywhere: bool = False) -> bool:
        """With `anywhere`, a term may also be part of a longer word."""
        folded = fold(text)
        return all(term.search(folded) for term in (self._anywhere if anywhere else self._whole))

    def snippet(self, text: str, *, anywhere: bool) -> tuple[str, list[Range]]:
        """Return one masked line around the first match, and where the matches are in it."""
        at = next(iter(self._ranges(text, anywhere)), (0, 0))[0]
        start = max(0, at - _SECRET_REACH)
        near = " ".join(mask(text[start : at + _SNIPPET_LENGTH * 5]).split())
        ranges = self._ranges(near, anywhere)
        begin = max(0, ranges[0][0] - _SNIPPET_BEFORE) if ranges else 0
        if begin and (space := near.find(" ", begin, ranges[0][0])) >= 0:
            begin = space + 1
        end = begin + _SNIPPET_LENGTH
        lead = "…" if begin or start else ""
        line = lead + near[begin:end] + ("…" if end < len(near) else "")
        shift = len(lead) - begin
        return line, [(a + shift, min(b, end) + shift) for a, b in ranges if a < end]

    def _add_patterns(self, words: list[str], is_prefix: bool) -> None:
        # The index only knows words. Punctuation inside one is checked here.
        body = r"[\W_]+".join(map(re.escape, words))
        self._anywhere.append(re.compile(body))
        before = rf"(?<!{_LETTER})" if re.match(_LETTER, words[0]) else ""
        after = rf"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) and not is_prefix else ""
        self._whole.append(re.compile(before + body + after))

    def _ranges(self, text: str, anywhere: bool) -> list[Range]:
        folded = fold(text)
        terms = self._anywhere if anywhere else self._whole
        merged: list[Range] = []
        for start, end in sorted(found.span() for t in terms for found in t.finditer(folded)):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        if text.isascii():
            return merged
        # Folding can change a character's length.
        ends = list(accumulate(map(len, map(fold, text))))
        return [(bisect_right(ends, start), bisect_left(ends, end) + 1) for start, end in merged]
