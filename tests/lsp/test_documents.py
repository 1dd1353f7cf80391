import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from runside.lsp.documents import Document

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
TEXT = st.text("ab é漢🚀\n\f\u2028", max_size=30)


def position(text, offset, encoding):
    codec, width = CODECS[encoding]
    *above, last = text[:offset].split("\n")
    return types.Position(line=len(above), character=len(last.encode(codec)) // width)


def change(start, end, text):
    span = types.Range(start=start, end=end)
    return types.TextDocumentContentChangePartial(range=span, text=text)


@given(TEXT, st.sampled_from(list(CODECS)), st.lists(st.tuples(st.integers(), st.integers(), TEXT)))
def test_edits_give_the_text_that_the_editor_has(text, encoding, edits):
    document = Document(text, encoding)
    for one, other, typed in edits:
        start, end = sorted(offset % (len(text) + 1) for offset in (one, other))
        document.edit(change(position(text, start, encoding), position(text, end, encoding), typed))
        text = text[:start] + typed + text[end:]
    assert document.lines == text.split("\n")


def test_lines_end_where_editors_end_them():
    assert Document("a\r\nb\rc\fd\u2028e\n", "utf-16").lines == ["a", "b", "c\fd\u2028e", ""]


def test_an_edit_past_the_end_appends():
    document, beyond = Document("one", "utf-8"), types.Position(line=9, character=0)
    document.edit(change(beyond, beyond, "\ntwo"))
    assert document.lines == ["one", "two"]


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 3), ("utf-16", 2), ("utf-32", 1)])
def test_a_position_inside_a_character_means_that_character(encoding, units):
    assert Document("", encoding).column("a🚀b", units) == 1
