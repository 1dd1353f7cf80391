import re
import time

from tests.support import argonauts, claude, codex

DAY = 86400


def test_the_tree_lists_runs_and_their_helpers_as_they_appear(code):
    run = claude.Session(code.home, code.repo, start=time.time() - 5).prompt("Round the totals")
    run.helper("Find the callers").reply("Three callers.")
    old = codex.Session(code.home, code.repo, branch="tax", start=time.time() - DAY)
    old.prompt("Add the tax").reply("Added.")

    code.heading("Yesterday", 1).wait_for()
    code.row("ready").wait_for()
    code.unfold("Round the totals")
    code.open_run("Find the callers").get_by_text("Three callers.").wait_for()

    code.group_by("Branch")
    code.heading("tax", 1).wait_for()
    code.group_by("Day")
    code.heading("Yesterday", 1).wait_for()


def test_filters_and_scope_choose_what_is_listed(code):
    claude.Session(code.home, code.repo).prompt("Here with Claude").reply("Done.")
    codex.Session(code.home, code.repo).prompt("Here with Codex").reply("Done.")
    claude.Session(code.home, code.home.path / "elsewhere").prompt("Far away").reply("Done.")
    code.row("Here with Claude").wait_for()
    code.row("Here with Codex").wait_for()
    assert not code.row("Far away").is_visible()

    code.command("runside: Show Runs of All Workspaces")
    code.row("Far away").wait_for()
    code.command("runside: Show Runs of This Workspace")
    code.row("Far away").wait_for(state="hidden")

    code.command("runside: Filter Runs…")
    code.pick("codex")
    code.picker.get_by_role("button", name="OK").click()
    code.row("Here with Claude").wait_for(state="hidden")
    code.row("Here with Codex").wait_for()

    code.command("runside: Filter Runs by Text…")
    code.type("nothing like it")
    code.page.keyboard.press("Enter")
    code.sidebar.locator(".welcome-view").get_by_text("Clear Filters").click()
    code.row("Here with Claude").wait_for()


def test_filters_and_the_picker_see_an_orchestrators_sessions(code):
    conversation = claude.Session(code.home, code.repo).prompt("Dust the shelf").reply("Dusted.")
    journal = argonauts.Journal(code.home, code.repo).start("Spring cleaning")
    journal.session(role="duster").prompt("Dust the shelf").cli(conversation.id).end()
    journal.finish()
    code.until(lambda: code.row_labels()[1:] == ["Spring cleaning"])

    code.command("runside: Filter Runs…")
    code.pick("claude-code")
    code.picker.get_by_role("button", name="OK").click()
    code.row("duster").wait_for()
    assert not code.row("Spring cleaning").is_visible()
    code.command("runside: Clear Filters")

    code.command("runside: Open Run…")
    code.choice("Spring cleaning").wait_for()
    code.type("duster")
    # The unfiltered list has the session too, but a click on it as it is replaced would be lost.
    code.choice("Spring cleaning").wait_for(state="hidden")
    code.pick("duster")
    code.transcript("duster").get_by_text("Dust the shelf").wait_for()


def test_a_run_can_be_renamed_pinned_and_hidden(code):
    claude.Session(code.home, code.repo, start=time.time() - DAY).prompt("fix it pls").reply("So.")
    code.menu("fix it pls", "Rename")
    code.type("Rounding bug")
    code.page.keyboard.press("Enter")
    code.menu("Rounding bug", "Pin")
    code.until(lambda: code.row_labels() == ["Pinned", "Rounding bug"])

    code.menu("Rounding bug", "Hide")
    code.row("Rounding bug").wait_for(state="hidden")
    code.toast("Hid “Rounding bug”").get_by_role("button", name="Undo").click()
    code.menu("Rounding bug", "Hide")
    code.row("Rounding bug").wait_for(state="hidden")
    code.sidebar.get_by_text("filter for hidden runs", exact=True).click()
    code.type("hidden")
    code.pick("show hidden runs")
    code.picker.get_by_role("button", name="OK").click()
    code.menu("Rounding bug", "Unhide")
    code.row("hidden").wait_for(state="hidden")
    code.command("runside: Clear Filters")
    code.open_run("Rounding bug")
    code.details("Rounding bug").get_by_role("button", name="Unpin").click()
    code.until(lambda: code.row_labels() == ["Yesterday", "Rounding bug"])


def test_a_helper_offers_only_what_it_can_do(code):
    run = claude.Session(code.home, code.repo).prompt("Delegate")
    run.helper("Look it up").reply("Found.")
    code.unfold("Delegate")
    code.open_run("Look it up")
    assert not code.details("Look it up").get_by_role("button", name="Keep a copy").count()
    code.open_menu("Look it up", "Export")
    assert not code.menu_items.filter(has_text=re.compile("Keep|Resume|Fork")).count()
    code.close_menu()


def test_a_long_list_comes_in_pages(code):
    for number in range(103):
        start = time.time() - 3600 - number * 10
        claude.Session(code.home, code.repo, start=start).prompt(f"Chore {number}.")
    last = claude.Session(code.home, code.repo, branch="old", start=time.time() - 9 * DAY)
    last.prompt("Long ago")
    tree = code.sidebar.get_by_role("tree")
    code.group_by("Branch")
    code.heading("main", 103).wait_for()
    code.sidebar.locator('[aria-level="1"][aria-setsize="2"]').first.wait_for()
    code.row("Chore 0.").wait_for()

    tree.press("End")
    code.click_row("3 left")
    code.row("Chore 100.").wait_for()
    tree.press("End")
    code.row("Chore 102.").wait_for()
    code.unfold("old 1")
    code.until(lambda: tree.press("End") or code.row("Long ago").is_visible())
    code.group_by("Day")
    code.heading("main", 103).wait_for(state="hidden")


def test_the_picker_takes_a_pasted_id_from_any_workspace(code):
    claude.Session(code.home, code.repo).prompt("The newest one here").reply("Done.")
    far = claude.Session(code.home, code.home.path / "elsewhere").prompt("Pasted from afar")
    code.row("The newest one here").wait_for()

    code.command("runside: Open Latest Run")
    code.transcript("The newest one here")
    code.command("runside: Open Run…")
    code.type(f"session_id={far.id}")
    code.pick("Pasted from afar")
    code.transcript("Pasted from afar")
    assert code.page.locator(".tabs-container .tab").count() == 1


def test_search_jumps_to_the_entry(code):
    run = claude.Session(code.home, code.repo).prompt("Go")
    for number in range(500):
        run.reply("The marmalade is in the cupboard." if number == 400 else f"Step {number}.")
    # The title comes last, so its row shows that all before it has been read.
    run.shell("ls", "quince.txt").title("A long haul")
    code.row("A long haul").wait_for()

    code.command("runside: Search Runs…")
    code.type("marmalade")
    code.pick("is in the cupboard")
    transcript = code.transcript("A long haul")
    code.sees(transcript.locator("article[aria-current]").get_by_text("marmalade"))

    code.command("runside: Search Runs…")
    code.type("quince")
    code.choice("Nothing matches").wait_for()
    code.picker.get_by_role("button", name="Include tool output").click()
    code.pick("quince.txt")
    code.sees(transcript.locator("article[aria-current]").get_by_text("quince.txt"))


def test_export_masks_secrets_and_copy_gives_the_id(code):
    secret = "sk-ant-api03-" + "a1B2" * 12
    run = claude.Session(code.home, code.repo).prompt("Rotate the key").reply(f"It was {secret}.")
    destination = code.home.path / "shared.md"

    code.menu("Rotate the key", "Export")
    code.pick("Markdown")
    code.pick("Mask secrets")
    code.choice("README.md").wait_for()
    code.type(str(destination))
    code.picker.get_by_role("button", name="OK").click()
    code.toast("Exported to").wait_for()
    assert "It was" in destination.read_text()
    assert secret not in destination.read_text()

    code.menu("Rotate the key", "Copy ID")
    code.until(lambda: code.clipboard() == run.id)
