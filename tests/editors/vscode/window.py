"""A VS Code window, driven as a person would drive it."""

import re
import time
from contextlib import contextmanager, suppress

import psutil
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect

from tests.editors.vscode import scripts
from tests.support.home import eventually

PATIENCE = 120
"""Seconds to wait for anything. Only a failure takes this long."""
START_UP = 300
NOWHERE = 250, 5
"""A spot in the title bar where the mouse brings nothing up."""


class Window:
    def __init__(self, page, home, repo):
        self.page, self.home, self.repo = page, home, repo
        page.set_default_timeout(PATIENCE * 1000)
        self.sidebar = page.locator(".part.sidebar")
        self.picker = page.locator(".quick-input-widget")
        self._input = self.picker.locator(".quick-input-box input")
        self.dialog = page.locator(".monaco-dialog-box")
        self.status_bar = page.locator(".part.statusbar")
        self.badge = page.locator('.activitybar .badge[aria-label^="runside"]')
        self.menu_items = page.locator(".monaco-menu").get_by_role("menuitem")
        self.terminal = page.locator(".terminal-wrapper.active .xterm-rows")
        self._grouping = "Day"

    def enter(self, *, trust):
        """Answer a new window's first question, and open the runside view."""
        answer = self.dialog.get_by_role("button", name="Yes, I trust" if trust else "No, I don")
        answer.click(timeout=START_UP * 1000)
        self.page.locator('.activitybar a[aria-label^="runside"]').click(timeout=START_UP * 1000)

    def tidy(self):
        self.page.mouse.move(*NOWHERE)
        if self.picker.is_visible():
            self._input.press("Escape")
        for _ in range(2):
            self.page.keyboard.press("Escape")
        # A test that fails half way must not leave the next ones another list.
        if self.sidebar.locator('.pane-header [aria-label="Clear Filters"]').count():
            self.command("runside: Clear Filters")
        if self.sidebar.locator(".pane-header", has_text="All workspaces").count():
            self.command("runside: Show Runs of This Workspace")
        if self._grouping != "Day":
            self.group_by("Day")
        if self.page.locator(".tabs-container .tab").count():
            self.command("View: Close All Editors")
        if self.page.locator(".terminal-wrapper").count():
            self.command("Terminal: Kill All Terminals")
            self.until(lambda: not self.page.locator(".terminal-wrapper").count())
        # The panel closes by itself with the last terminal, unless another view is in front.
        if self.page.locator(".part.panel .output-view").is_visible():
            self.command("View: Toggle Panel Visibility")
            self.page.locator(".part.panel").wait_for(state="hidden")

    def clear_notifications(self):
        # One that has left the screen by itself does not come back.
        if self.page.locator(".notification-toast").count():
            self.command("Notifications: Clear All Notifications")

    def reload(self, *, until_listed=True):
        # VS Code stores its tabs and terminals a moment after they change, and shows no sign of it.
        self.page.wait_for_timeout(1500)
        self._open_picker(">Developer: Reload Window")
        self.choice("Developer: Reload Window").wait_for()
        with self.page.expect_event("load", timeout=START_UP * 1000):
            self._input.press("Enter")
        if until_listed:
            self.sidebar.get_by_role("treeitem").first.wait_for(timeout=START_UP * 1000)
            self.row("not yet updated").wait_for(state="hidden")

    def stored(self, key=None):
        """Return the extension's saved states, one for each workspace and one for all.

        With a key, return its value in each state that has it.
        """
        states = self.page.evaluate(scripts.STORED)
        return [state[key] for state in states if key in state] if key else states

    def use_theme(self, name):
        self.command("Preferences: Color Theme")
        self.type(name)
        self._click_in_list(self._choices(name, whole_label=True), name)

    def configure(self, settings):
        """Replace the user's settings for the machine that the server runs on."""
        self.home.write("vscode/Machine/settings.json", settings)

    def command(self, title):
        self._quick_open(f">{title}", title)

    def group_by(self, grouping):
        self.command("runside: Group Runs By…")
        self.pick(grouping)
        self._grouping = grouping

    def open_file(self, name):
        self._quick_open(str(self.repo / name), name)
        self.tab(name).wait_for()

    def type(self, text):
        # A page that VS Code has just shown takes the focus late, and the keys with it.
        self.until(lambda: self._input.fill(text) or self._input.input_value() == text)

    def choice(self, text):
        return self._choices(text).first

    def top_choice(self):
        return self.picker.locator('.monaco-list-row[data-index="0"]')

    def pick(self, text):
        self._click_in_list(self._choices(text), text)

    def row(self, name):
        return self._rows(name).first

    def heading(self, label, count):
        """Return a group's row. As part of a name, "Yesterday" would match a run's time too."""
        return self.sidebar.get_by_role("treeitem", name=f"{label} {count}", exact=True).first

    def row_labels(self):
        """Return the labels of the rows in sight, from the top."""
        return self.sidebar.get_by_role("treeitem").evaluate_all(scripts.LABELS)

    def text_in_sight(self, row):
        """Return what the side bar's width leaves of a row's label and description."""
        return row.locator(".monaco-icon-label-container").evaluate(scripts.TEXT_IN_SIGHT)

    def count_redraws(self):
        """Start counting changes to the side bar's rows, and return a function that reads it."""
        self.sidebar.locator(".monaco-list-rows").evaluate_all(scripts.COUNT_REDRAWS)
        return lambda: self.page.evaluate("redraws")

    def click_row(self, name, part=":scope", **options):
        self._click_in_list(self._rows(name), name, part, **options)

    def unfold(self, row):
        self.click_row(row, ".monaco-tl-twistie.collapsible")

    def open_run(self, title):
        """Click a run in the tree, and return its transcript."""
        self.click_row(title)
        return self.transcript(title)

    def menu(self, row, item):
        self.open_menu(row, item)
        self.choose(item)

    def open_menu(self, row, item):
        """Right-click a row, once the server has said enough of its run for it to offer an item."""

        def offers():
            self.row(row).wait_for()
            redraws = self.count_redraws()
            self.click_row(row, button="right")
            # VS Code learns by a timer that the tree has lost the focus. If a row changes before
            # that, it gives the focus back, which closes the menu. Nothing else may close it.
            self.page.evaluate("new Promise((done) => setTimeout(done))")
            if not self.menu_items.count():
                assert redraws(), "the right click was lost"
                return False
            if self._menu_item(item).count():
                return True
            self.close_menu()
            return False

        self.until(offers)

    def close_menu(self):
        self.menu_items.first.hover()
        self.page.keyboard.press("Escape")
        self.menu_items.first.wait_for(state="hidden")
        self.page.mouse.move(*NOWHERE)

    def choose(self, item):
        # A menu ignores clicks for a moment after it opens, but not keys.
        self._menu_item(item).hover()
        self.page.keyboard.press("Enter")
        self.page.mouse.move(*NOWHERE)

    def tab(self, text):
        return self.page.locator(".tabs-container .tab").filter(has_text=text)

    def toast(self, text):
        return self.page.locator(".notification-toast").filter(has_text=text).first

    def tooltip(self, text):
        return self.page.locator(".monaco-hover:visible").filter(has_text=text).first

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def transcript(self, title):
        return self._page("transcript", title)

    def details(self, title):
        return self._page("details", title)

    def usage(self):
        return self._page("usage", "Usage")

    def line(self, text):
        return self.page.locator(".part.editor .view-line > span").filter(has_text=text).first

    def hover(self, target, text, inset=30):
        """Rest the mouse on something until a hover with this text shows, and return the hover."""
        card = self.tooltip(text)

        def shows():
            self.point_away()
            self.point_at(target, inset)
            return self.appears(card)

        self.until(shows)
        return card

    def point_at(self, target, inset):
        """Move the mouse to just inside the start of some text."""
        box = self.until(target.bounding_box)  # None while its line is being drawn again.
        self.page.mouse.move(box["x"] + inset, box["y"] + box["height"] / 2, steps=4)

    def point_away(self):
        self.page.mouse.move(*NOWHERE)
        self.tooltip("").wait_for(state="hidden")

    def click_in_place(self):
        self.page.mouse.down()
        self.page.mouse.up()

    @contextmanager
    def holding(self, key):
        self.page.keyboard.down(key)
        try:
            yield
        finally:
            self.page.keyboard.up(key)

    def until(self, condition):
        return eventually(condition, PATIENCE)

    def sees(self, locator):
        """Wait until something is scrolled into view."""
        expect(locator).to_be_in_viewport(timeout=PATIENCE * 1000)

    def sees_mark(self, transcript, text):
        """Wait until the current match is this text, and nothing hides either end of it."""
        self.until(lambda: transcript.evaluate(scripts.VISIBLE_MARK) == text)

    def appears(self, locator, seconds=4):
        deadline = time.monotonic() + seconds
        while not locator.is_visible() and time.monotonic() < deadline:
            self.page.wait_for_timeout(100)
        return locator.is_visible()

    def server_process(self):
        """Return the `runside serve` that this window started."""
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                ours = process.cmdline()[-2:] == [str(self.home.bin / "runside"), "serve"]
                if ours and process.parent().cmdline() != process.cmdline():
                    return process
        return None

    def _choices(self, text, *, whole_label=False):
        label = self.page.locator(".label-name", has_text=re.compile(f"^{re.escape(text)}$"))
        part = label if whole_label else self.page.get_by_text(text)
        # VS Code uses a row again for another item, and only hides the text that it has no use for.
        return self.picker.locator(".monaco-list-row").filter(has=part.filter(visible=True))

    def _menu_item(self, start):
        # As a plain text, "Pin" would match "Unpin" too.
        return self.menu_items.filter(has_text=re.compile(rf"^\s*{re.escape(start)}"))

    def _rows(self, name):
        return self.sidebar.get_by_role("treeitem", name=name)

    def _click_in_list(self, rows, text, part=":scope", **options):
        """Click the one row of a tree or picker that has this text, once.

        The order of rows in the page is not that on the screen, so of two matches either could be
        the first. When a list is drawn again, VS Code gives the element that Playwright has found
        to another row. Such a click is stopped before VS Code sees it. One that lands is never
        repeated.
        """

        def lands():
            expect(rows).to_have_count(1, timeout=PATIENCE * 1000)
            self.page.evaluate(scripts.GUARD_ROW, text)
            try:
                rows.first.locator(part).click(**options)
            finally:
                missed = self.page.evaluate("release()")
            return not missed

        self.until(lands)
        # A row that is drawn under a resting mouse gets a tooltip. That covers the rows below it,
        # and Playwright would wait for it to go without ever moving the mouse.
        self.page.mouse.move(*NOWHERE)

    def _open_picker(self, typed):
        # All pickers share one box, so text typed while one is closing would be lost with it.
        self.picker.wait_for(state="hidden")
        self.page.locator(".command-center-center").click()
        self.type(typed)

    def _quick_open(self, typed, label):
        self._open_picker(typed)
        self._click_in_list(self._choices(label, whole_label=True), label)
        self.until(lambda: not self.picker.is_visible() or self._input.input_value() != typed)

    def _page(self, name, title):
        def find():
            self.page.wait_for_timeout(100)
            for frame in self.page.frames:
                with suppress(PlaywrightError):
                    heading = frame.locator("#page h1:visible").filter(has_text=title)
                    if frame.title() == f"runside {name}" and heading.count():
                        return frame
            return None

        return self.until(find)
