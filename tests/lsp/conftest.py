from types import SimpleNamespace

import pytest

from tests.support.claude import Session
from tests.support.client import Client
from tests.support.home import Home


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """One server on two runs, for the tests that change nothing."""
    home = Home(tmp_path_factory.mktemp("shop").resolve() / "home")
    home.install("claude")
    root = home.repository()
    cart = Session(home, root, id="abcdef01-0000-4000-8000-000000000001")
    cart.prompt("Fix the cart").shell("ls", "cart.py").reply("The 🚀 total is right now.")
    lost = Session(home, home.path / "gone", id="abcdef01-0000-4000-8000-000000000002")
    lost.prompt("Lose the folder").reply("Done.")
    client = Client(root, home.env)
    client.request("runside/sync")
    yield SimpleNamespace(home=home, root=root, cart=cart, lost=lost, client=client)
    client.close()
