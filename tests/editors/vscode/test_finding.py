"""Find, search hits and Why This Line put the right words on screen."""

import pytest

from tests.support import claude

LINES = [f"price_{number} = {number} * vat_rate()" for number in range(400)]


def search(code, query, snippet):
    code.command("runside: Search Runs…")
    code.type(query)
    code.pick(snippet)


def test_a_search_hit_is_scrolled_into_view_wherever_it_lies(code):
    cells = [f"unbreakable_heading_{number}" for number in range(20)]
    table = "\n".join("|".join(row) for row in (cells, ["-"] * 20, [*cells[:-1], "walrus"]))
    run = claude.Session(code.home, code.repo).prompt("Hide and seek")
    run.write_file("prices.py", "\n".join(LINES)).reply(table)
    run.shell("echo " + "filler " * 100 + "narwhal")
    run.reply("A category.\n\n" + "Filler.\n\n" * 80 + "The cat is a **quick**\nhunter.")
    run.reply("See [the docs](https://docs.example/ocelot).")
    transcript = code.open_run("Hide and seek")
    transcript.get_by_role("button", name="Find in transcript").click()
    transcript.get_by_role("textbox", name="Find").fill("seek")
    code.sees_mark(transcript, "seek")

    for query, snippet, marked in [
        ("price_350", "price_350 = 350", "price_350"),
        ("walrus", "walrus", "walrus"),
        ("narwhal", "filler narwhal", "narwhal"),
        ("cat", "The cat is", "cat"),
        ('"quick hunter"', "The cat is", "quick\nhunter"),
        ("ocelot", "docs.example", "ocelot"),
    ]:
        search(code, query, snippet)
        code.sees_mark(transcript, marked)
        if query == "cat":
            code.sees(transcript.get_by_text("The cat is"))


def test_find_counts_what_is_shown(code):
    run = claude.Session(code.home, code.repo).prompt("Count the sheep")
    run.reply("A [black](https://farm.example/black-sheep) **sheep**.")
    run.shell("grep sheep", "black \x1b[31m\x1b[Ksheep\x1b[m\x1b[K")
    transcript = code.open_run("Count the sheep")
    transcript.get_by_role("button", name="Find in transcript").click()
    transcript.get_by_role("textbox", name="Find").fill("black sheep")
    transcript.get_by_text("1 of 2", exact=True).wait_for()
    code.page.keyboard.press("Enter")
    code.sees(transcript.locator(".output"))
    code.sees_mark(transcript, "black sheep")


def test_why_this_line_shows_the_line_on_a_bypassed_branch(code):
    run = claude.Session(code.home, code.repo).title("Prices").prompt("Hello").reply("Hello.")
    run.prompt("List the prices").write_file("prices.py", "\n".join(LINES)).reply("Listed.")
    run.rewind().prompt("Never mind").reply("As you like.")
    code.home.write(code.repo / "prices.py", "\n".join(LINES))
    transcript = code.open_run("Prices")
    transcript.get_by_role("button", name="Find in transcript").click()
    transcript.get_by_role("textbox", name="Find").fill("never mind")
    code.sees_mark(transcript, "Never mind")
    assert not transcript.get_by_text("Listed.").count()

    code.open_file("prices.py")
    code.command("Go to Line/Column...")
    code.type(":351")
    code.page.keyboard.press("Enter")
    code.command("runside: Why This Line?")
    transcript = code.transcript("Prices")
    code.sees_mark(transcript, LINES[350])
    code.sees(transcript.locator(".note").get_by_text("List the prices"))


def test_search_ranks_runs_and_has_the_exact_search_a_step_away(code):
    filler = "Permalinks are simple.\n\n" + "Filler.\n\n" * 80
    run = claude.Session(code.home, code.repo)
    run.prompt("Turkish titles make ugly addresses. Can you look?")
    run.reply(filler + "The permalink breaks because `toLowerCase` drops the dot.")
    run.prompt("Czech has the same trouble").reply("Fixed for both.")
    # The titles come last, so their rows show that all before them has been read.
    run.title("Slugs for Turkish posts")
    other = claude.Session(code.home, code.repo).prompt("Tidy up")
    other.shell("grep -r permalink src/sitemap.ts").reply("Each permalink is listed once now.")
    other.title("Tidy the sitemap")
    code.row("Tidy the sitemap").wait_for()
    code.row("Slugs for Turkish").wait_for()

    code.command("runside: Search Runs…")
    code.type("why were the czech permalinks breaking?")
    code.choice("«Czech» has the same").wait_for()
    assert "Slugs for Turkish posts" in code.top_choice().inner_text()
    code.pick("«permalink» «breaks»")
    transcript = code.transcript("Slugs for Turkish")
    code.sees_mark(transcript, "permalink")
    code.sees(transcript.get_by_text("drops the dot"))

    code.command("runside: Search Runs…")
    code.type("permalink")
    code.pick("Search for exactly these words")
    code.pick("Only one kind of entry")
    code.pick("Tool calls")
    code.choice("Other kinds of entry").wait_for()
    assert code.picker.get_by_text("src/sitemap.ts").first.is_visible()
    code.picker.get_by_text("exact words · only tool calls").wait_for()
    assert not code.picker.get_by_text("is listed once").is_visible()


def test_search_says_what_it_left_out(code):
    claude.Session(code.home, code.home.path / "elsewhere").prompt("A distant greengage")
    run = claude.Session(code.home, code.repo).prompt("Pick them")
    for number in range(70):
        run.reply(f"A damson, number {number}.")
    # A picker does not search again, so all must have been read. The title comes last.
    run.title("Many plums")
    code.row("Many plums").wait_for()

    code.command("runside: Search for Exact Words…")
    code.type("damson")
    code.choice("number 69.").wait_for()
    code.page.keyboard.press("ArrowUp")
    code.pick("These are the newest 50")
    code.choice("number 19.").wait_for()

    code.type("greengage")
    code.choice("Left out: tool output, other workspaces").wait_for()
    code.pick("Include all workspaces")
    code.choice("A distant greengage").wait_for()


@pytest.mark.parametrize("theme", ["Dark High Contrast", "Light High Contrast"])
def test_high_contrast_has_readable_marks_and_coloured_diffs(code, theme):
    claude.Session(code.home, code.repo).prompt("Squint").edit("README.md", "old", "new")
    transcript = code.open_run("Squint")
    code.use_theme(theme)
    transcript.locator("body.vscode-high-contrast, body.vscode-high-contrast-light").wait_for()

    def style(selector, name, pseudo=None):
        read = "(element, [name, pseudo]) => getComputedStyle(element, pseudo)[name]"
        return transcript.locator(selector).first.evaluate(read, [name, pseudo])

    backgrounds = {style(f".diff {line}", "backgroundColor") for line in (".added", ".removed")}
    assert len(backgrounds - {"rgba(0, 0, 0, 0)"}) == 2
    for mark in ("::highlight(match)", "::highlight(current)"):
        assert style(".verbatim", "color", mark) == "rgb(0, 0, 0)"
        assert style(".verbatim", "backgroundColor", mark).startswith("rgb(255, ")
    code.use_theme("Light Modern")
