import time

from tests.support import claude, codex

DAY = 86400


def test_the_tree_lists_runs_and_their_helpers_as_they_appear(code):
    run = claude.Session(code.home, code.repo, start=time.time() - 5).prompt("Round the totals")
    run.helper("Find the callers").reply("Three callers.")
    old = codex.Session(code.home, code.repo, branch="tax", start=time.time() - DAY)
    old.prompt("Add the tax").reply("Added.")

    code.row("Yesterday").wait_for()
    code.row("Ready to resume").wait_for()
    code.row("Round the totals").locator(".monaco-tl-twistie").click()
    code.open_run("Find the callers").get_by_text("Three callers.").wait_for()

    code.command("runside: Group Runs By")
    code.pick("Branch")
    code.sidebar.get_by_text("tax", exact=True).wait_for()
    code.command("runside: Group Runs By")
    code.pick("Day")
    code.row("Yesterday").wait_for()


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
    assert code.row("Here with Codex").is_visible()

    code.command("runside: Filter Runs by Text")
    code.type("nothing like it")
    code.page.keyboard.press("Enter")
    code.sidebar.locator(".welcome-view").get_by_text("Clear Filters").click()
    code.row("Here with Claude").wait_for()


def test_a_long_list_comes_in_pages(code):
    for number in range(103):
        start = time.time() - 3600 - number * 10
        claude.Session(code.home, code.repo, start=start).prompt(f"Chore {number}.")
    code.open_run("Chore 0.")
    code.row("Chore 0.").click()
    code.page.keyboard.press("End")
    code.until(lambda: code.page.keyboard.press("End") or code.appears(code.row("3 left"), 1))
    code.row("Show more").click()
    code.until(lambda: code.page.keyboard.press("End") or code.appears(code.row("Chore 102."), 1))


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
    run = claude.Session(code.home, code.repo).prompt("A long haul")
    for number in range(500):
        run.reply("The marmalade is in the cupboard." if number == 400 else f"Step {number}.")
    run.shell("ls", "quince.txt")
    code.row("A long haul").wait_for()

    code.command("runside: Search Runs")
    code.type("marmalade")
    code.pick("is in the cupboard")
    transcript = code.transcript("A long haul")
    code.sees(transcript.locator("article[aria-current]").get_by_text("marmalade"))

    code.command("runside: Search Runs")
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
    code.until(lambda: code.page.evaluate("navigator.clipboard.readText()") == run.id)
