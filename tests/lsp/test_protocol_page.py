"""docs/protocol.md says what the code does."""

import re
from pathlib import Path
from typing import get_args

import attrs
import pytest

from runside.lsp import params
from runside.lsp.plain import COMMANDS
from runside.lsp.protocol import VERSION
from runside.lsp.requests import REQUESTS
from runside.model.errors import Reason
from tests.support.claude import Session

PAGE = (Path(__file__).parents[2] / "docs/protocol.md").read_text()


def table(heading, number=0):
    """Return the cells of each row of a table under a heading."""
    section = re.split(r"\n#+ ", PAGE.partition(f"# {heading}\n")[2])[0]
    rows = re.findall(r"(?m)(?:^\|.*\n)+", section)[number].splitlines()[2:]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def names(heading):
    return {name for row in table(heading) for name in quoted(row[0])}


def camel_case(fields):
    return {re.sub("_(.)", lambda found: found[1].upper(), field.name) for field in fields}


def keys(value):
    """Return the keys of an object and of the first of each of its lists of hits."""
    nested = (value[name][0] for name in ("hits", "matches", "sources") if name in value)
    return set(value).union(*nested)


def test_the_names():
    assert f'{{"version": {VERSION}}}' in PAGE
    assert names("Requests") == set(REQUESTS)
    assert names("Options") == camel_case(attrs.fields(params.Options))
    assert names("Errors") == set(get_args(Reason))
    commands = {quoted(row[0])[0]: tuple(quoted(row[1])) for row in table("Standard LSP", 1)}
    assert commands == {name: arguments for name, (arguments, *_) in COMMANDS.items()}


@pytest.mark.parametrize("row", table("Requests"), ids=lambda row: row[0])
def test_the_parameters(row):
    fields = attrs.fields(REQUESTS[quoted(row[0])[0]][0])
    filters = names("Filters") if "filters" in row[1] else set()
    assert set(quoted(row[1])) | filters == camel_case(fields)
    required = camel_case(field for field in fields if field.default is attrs.NOTHING)
    assert set(re.findall(r"\*\*`(\w+)`", row[1])) == required


def test_the_results(home, serve):
    home.install("claude")
    root = home.repository()
    path = home.write(root / "cart.py", "tax = 1\n")
    session = Session(home, root).prompt("Add the tax").write_file(path, "tax = 1\n")
    client = serve(root)
    client.request("runside/sync")
    given = {"run": session.id, "query": "tax", "text": session.id, "uri": path.as_uri()}
    results = {method: client.request(method, **given) for method in REQUESTS}

    for method, _, result in table("Requests"):
        if result.startswith("`{"):
            assert set(re.findall(r"\w+", quoted(result)[0])) == keys(results[method.strip("`")])
    assert names("Run") == set(results["runside/getRun"])
    assert names("Entry") == set(results["runside/openTranscript"]["entries"][0])
    assert names("Verdict") == set(results["runside/checkResume"])
    assert names("Kept run") == set(results["runside/keepRun"])
