from tests.support import claude

TOTAL = "def total(prices):\n    return round(sum(prices) * vat_rate(), 2)\n"


def record(code, branch):
    """A run that committed one file, and left another uncommitted in a worktree that is gone."""
    home = code.home
    tree = home.worktree(code.repo, f"trees/{branch}", branch)
    run = claude.Session(home, tree, branch=branch).title("Totals").prompt("Add VAT to the total")
    home.write(tree / f"{branch}.py", TOTAL)
    sha = home.commit(tree, "Charge VAT")
    run.write_file(f"{branch}.py", TOTAL)
    run.shell("git commit -am 'Charge VAT'", f"[{branch} {sha[:7]}] Charge VAT")
    run.edit("README.md", "# src/shop\n", "# The shop, with VAT\n")
    home.git(code.repo, "worktree", "remove", tree)
    code.row("Totals").wait_for()


def test_a_runs_changes_open_in_the_multi_file_diff_editor(code):
    record(code, "till")
    code.click_row("not landed")
    code.details("Totals").get_by_role("button", name="Show Changes").click()
    code.tab("Totals · not landed").wait_for()
    for text in ("vat_rate", "The shop, with VAT", "# src/shop"):
        code.page.locator(".multiDiffEditor .view-line").filter(has_text=text).first.wait_for()


def test_a_squash_shows_in_the_row_and_leads_back_to_the_run(code):
    record(code, "basket")
    code.row("not landed").wait_for()
    code.home.git(code.repo, "merge", "--squash", "basket")
    code.home.git(code.repo, "commit", "-m", "VAT (#4)")
    code.row("partly landed").wait_for()
    code.command("runside: Runs Behind a Commit…")
    code.picker.get_by_text("Runs Behind a Commit", exact=True).wait_for()
    code.page.keyboard.press("Enter")
    note = code.transcript("Totals").locator("article[aria-current] .note")
    assert "holds the changes of the run's commit" in note.inner_text()


def test_a_commit_in_the_timeline_leads_to_its_run(code):
    record(code, "receipt")
    code.home.git(code.repo, "merge", "receipt")
    code.configure({"git.enabled": True})
    code.open_file("receipt.py")
    code.command("Explorer: Focus on Timeline View")
    try:
        code.menu("Charge VAT", "Runs Behind a Commit")
        note = code.transcript("Totals").locator("article[aria-current] .note")
        assert "The run made this commit" in note.inner_text()
    finally:
        code.page.locator('.activitybar a[aria-label^="runside"]').click()
