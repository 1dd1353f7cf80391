"""Following, keys, focus and reloads: what needs real layout and a real window."""

import os

from tests.support import claude

FIRST_IN_VIEW = """() => {
    const edge = document.querySelector("main").getBoundingClientRect().top + 20;
    const entries = [...document.querySelectorAll("article")];
    return +entries.find((entry) => entry.getBoundingClientRect().bottom > edge).dataset.index;
}"""
FOCUSED = "+document.activeElement.closest('article')?.dataset.index"


def long_run(code, title, steps=600):
    run = claude.Session(code.home, code.repo).prompt(title)
    for number in range(1, steps):
        run.reply(f"Step {number}.")
    return run


def stored_entry(code, title):
    """Return the entry that a run's saved bookmark is at. Earlier tests have left theirs too."""
    histories = code.stored("readingHistory")
    visits = {visit.get("tabTitle"): visit for history in histories for visit in history}
    return visits.get(title, {}).get("bookmark", {}).get("anchor", {}).get("entry")


def test_following_outlasts_the_terminal_panel_and_a_burst(code):
    run = long_run(code, "Keep up", 40).held_by(os.getpid())
    code.status_bar.get_by_text("1 busy").wait_for()
    transcript = code.open_run("Keep up")
    code.sees(transcript.get_by_text("Step 39."))

    code.command("Terminal: Create New Terminal")
    code.terminal.wait_for()
    code.sees(transcript.get_by_text("Step 39."))
    for number in range(700):
        run.reply(f"Burst {number}.")
    code.sees(transcript.get_by_text("Burst 699."))

    transcript.locator("main").hover()
    code.page.mouse.wheel(0, -600)
    transcript.get_by_role("button", name="Follow the run").wait_for()
    run.reply("One more.").reply("And another.")
    transcript.get_by_role("button", name="2 new entries").click()
    code.sees(transcript.get_by_text("And another."))
    run.reply("Still following.")
    code.sees(transcript.get_by_text("Still following."))


def test_a_rewind_leaves_what_is_being_read_in_view(code):
    run = claude.Session(code.home, code.repo).title("Stay put").prompt("Hello").reply("Hello.")
    run.prompt("Count")
    for number in range(60):
        run.reply(f"Step {number}.")
    transcript = code.open_run("Stay put")
    transcript.get_by_text("Step 59.").wait_for()
    transcript.get_by_text("Step 20.").evaluate("(text) => text.scrollIntoView()")
    before = transcript.evaluate(FIRST_IN_VIEW)

    run.rewind().prompt("Never mind").reply("As you like.")
    transcript.get_by_role("button", name="3 new entries").wait_for()
    assert transcript.evaluate(FIRST_IN_VIEW) == before


def test_j_and_k_start_from_what_is_in_view(code):
    long_run(code, "Walk about")
    transcript = code.open_run("Walk about")
    keyboard = code.page.keyboard
    transcript.locator("article.prompt").click()
    keyboard.press("j")
    assert transcript.evaluate(FOCUSED) == 1

    keyboard.press("PageDown")
    code.until(lambda: transcript.evaluate(FIRST_IN_VIEW) > 5)
    keyboard.press("j")
    assert transcript.evaluate(FOCUSED) > 5

    keyboard.press("End")
    code.until(lambda: transcript.evaluate(FOCUSED) == 599)
    keyboard.press("k")
    assert transcript.evaluate(FOCUSED) == 598
    code.sees(transcript.get_by_text("Step 598."))


def test_the_slider_moves_with_each_arrow_key(code):
    long_run(code, "Slide along")
    transcript = code.open_run("Slide along")
    slider = transcript.get_by_role("slider")
    for position in range(2, 6):
        slider.press("ArrowRight")
        code.until(lambda at=position: transcript.evaluate(FIRST_IN_VIEW) == at - 1)
        transcript.get_by_text(f"{position} of 600", exact=True).wait_for()

    transcript.get_by_role("button", name="Go to the end").click()
    code.sees(transcript.get_by_text("Step 599."))
    for position in range(599, 595, -1):
        slider.press("ArrowLeft")
        transcript.get_by_text(f"{position} of 600", exact=True).wait_for()


def test_the_focus_stays_on_an_entry_after_show_all(code):
    run = claude.Session(code.home, code.repo).prompt("Show me")
    run.shell("make", "passed\n" * 1000 + "the very end").reply("Done.")
    transcript = code.open_run("Show me")
    transcript.get_by_role("button", name="Bash").click()
    transcript.get_by_role("button", name="Show all").press("Enter")
    transcript.get_by_text("the very end").wait_for()
    assert transcript.evaluate(FOCUSED) == 1


def test_a_reload_keeps_the_position_and_the_one_tab(code):
    long_run(code, "Read halfway")
    claude.Session(code.home, code.repo).prompt("Something else")
    transcript = code.open_run("Read halfway")
    transcript.get_by_role("slider").fill("400")
    code.sees(transcript.get_by_text("Step 400."))
    code.until(lambda: stored_entry(code, "Read halfway") == 400)

    code.reload()
    transcript = code.transcript("Read halfway")
    code.sees(transcript.get_by_text("Step 400."))
    assert transcript.evaluate(FIRST_IN_VIEW) == 400
    code.open_run("Something else")
    assert code.tab("").count() == 1

    # VS Code does not hand a restored tab to the extension while another is in front of it.
    code.open_file("README.md")
    code.reload()
    transcript = code.open_run("Read halfway")
    code.sees(transcript.get_by_text("Step 400."))
    code.until(lambda: code.tab("").count() == 2)
    assert not code.tab("Something else").count()
