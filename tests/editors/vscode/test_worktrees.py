from contextlib import ExitStack

import pytest

from tests.support.claude import Session


@pytest.fixture
def show_worktrees(code):
    """Give the Runs view's room to the Worktrees view, which starts collapsed."""

    def toggle(before):
        for name, expanded in (("Worktrees", before), ("Runs", not before)):
            state = f'.pane-header[aria-expanded="{str(expanded).lower()}"]'
            code.sidebar.locator(state).filter(has_text=name).locator(".twisty-container").click()

    yield lambda: toggle(before=False)
    toggle(before=True)


def test_a_worktree_is_removed_after_a_question_and_comes_back(code, show_worktrees):
    home = code.home
    home.write(code.repo / ".git/info/exclude", ".env\n")
    home.worktree(code.repo, "trees/spare", "spare")
    folder = home.worktree(code.repo, "trees/vouchers", "vouchers")
    notes = home.write(folder / "notes.md", "by hand")
    home.write(folder / ".env", "TOKEN=1")
    Session(home, folder, branch="vouchers").prompt("Print them").reply("Begun.")
    code.row("Print them").wait_for()

    show_worktrees()
    code.row("spare, safe to remove").wait_for()
    code.menu("vouchers, uncommitted work · 1 run", "Remove Worktree")
    assert "deleted for good: .env" in code.dialog.inner_text()
    code.dialog.get_by_role("button", name="Cancel").click()
    assert notes.exists()

    code.menu("vouchers, uncommitted work", "Remove Worktree")
    code.dialog.get_by_role("button", name="Remove").click()
    done = code.toast("saved 1 uncommitted file")
    code.row("Removed").wait_for()
    assert not folder.exists()
    done.get_by_role("button", name="Undo").click()
    code.row("vouchers, uncommitted work").wait_for()
    assert notes.read_text() == "by hand"

    code.command("runside: Delete Snapshots…")
    code.pick("saved at its removal")
    code.picker.get_by_role("button", name="OK").click()
    assert "the only copy" in code.dialog.inner_text()
    code.dialog.get_by_role("button", name="Delete").click()
    code.toast("Deleted 1 snapshot").wait_for()


def test_snapshots_are_offered_once(code):
    from tests.editors.vscode.window import Window

    home, offer = code.home, "can save each agent's uncommitted files"
    # The browser holds what has been offered, so a new one is a new user.
    with code.page.context.browser.new_context(locale="en-US") as browser, ExitStack() as undo:
        fresh = Window(browser.new_page(), home, code.repo)
        fresh.page.goto(code.page.url, wait_until="commit")
        fresh.enter(trust=True)
        folder = home.worktree(code.repo, "trees/offered", "offered")
        undo.callback(home.git, code.repo, "worktree", "remove", folder)
        Session(home, folder, branch="offered").prompt("Work apart").reply("Begun.")
        fresh.toast(offer).get_by_role("button", name="Turn On").click()
        fresh.until(lambda: any(home.path.glob(".local/share/runside/snapshots/runs/*/*.json")))
        undo.callback(home.runside, "snapshots", "delete", "--all", "--yes")

        code.configure({})  # Undo "Turn On", which would keep the offer away by itself.
        fresh.until(lambda: any(fresh.stored("snapshotsOffered")))
        fresh.reload()
        Session(home, folder, branch="offered").prompt("Work again").reply("Begun.")
        fresh.row("Work again").wait_for()
        assert not fresh.appears(fresh.toast(offer))
