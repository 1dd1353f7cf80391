"""The main job, end to end. `.ci/packages` runs this against each installed copy too."""

from tests.support import claude, codex


def test_list_read_hover_search_restore_and_export(home, serve):
    home.install("claude", "codex")
    repository = home.repository()
    worktree = home.worktree(repository, "trees/coupons", "coupons")
    session = claude.Session(home, worktree, branch="coupons").prompt("Add coupons").reply("Done.")
    # Enough output for a worker process to be started.
    session.shell("cat log", "line\n" * 600_000 + "a quagga")
    thread = codex.Session(home, repository).prompt("Count the stock").reply("Two.").compress()
    home.git(repository, "worktree", "remove", worktree)

    assert home.runside("--version").stdout.startswith("runside")
    server = serve(repository)
    runs = server.runs(scope="workspace")
    states = {name: run["resume"]["state"] for name, run in runs.items()}
    assert states == {session.id: "restorable", thread.id: "ready"}
    assert server.said(thread.id) == [("prompt", "Count the stock"), ("reply", "Two.")]

    log = {"uri": "file:///agent.log", "languageId": "log", "version": 1, "text": session.id}
    server.notify("textDocument/didOpen", textDocument=log)
    start = {"line": 0, "character": 0}
    card = server.request("textDocument/hover", textDocument={"uri": log["uri"]}, position=start)
    assert "Add coupons" in card["contents"]["value"]

    [hit] = server.request("runside/search", query="quagga", deep=True)["hits"]
    assert hit["run"]["id"] == session.id
    assert "Add coupons" in home.runside(cwd=repository).stdout
    assert "<html" in home.runside("export", thread.id, "--format", "html").stdout
    assert session.id in home.runside("resume", session.id, "--print", "--yes").stdout
    assert home.git(worktree, "branch", "--show-current") == "coupons"
