"""Draw the icon, the walkthrough's pictures and the README's screenshot again.

Run `python -m tests.editors.vscode.pictures` with code-server and Chromium on the PATH.
"""

import shutil
import tempfile
from pathlib import Path

from tests.editors.vscode import demo, launch
from tests.editors.vscode.window import Window
from tests.support.home import Home

MEDIA = launch.EXTENSION / "media"
SETTINGS = {
    "workbench.colorTheme": "Dark Modern",
    "workbench.layoutControl.enabled": False,
}


def main():
    # Its path shows in the pictures, so it has a plain name.
    path = Path(tempfile.gettempdir(), "demo")
    path.mkdir()
    try:
        home = Home(path)
        home.env["TZ"] = launch.afternoon_zone()
        with demo.shop(home) as repo, launch.browser_page(home) as page:
            draw_icon(page)
            with launch.code_server(home, launch.build(home), settings=SETTINGS) as address:
                page.goto(f"{address}/?folder={repo}", wait_until="commit")
                draw_window(Window(page, home, repo))
    finally:
        shutil.rmtree(path)


def draw_icon(page):
    page.set_content((MEDIA / "icon.svg").read_text())
    page.locator("svg").screenshot(path=MEDIA / "icon.png", omit_background=True)


def draw_window(code):
    page = code.page
    page.set_viewport_size({"width": 1500, "height": 890})
    code.enter(trust=True)
    code.status_bar.get_by_text("1 waiting · 2 busy").wait_for()
    runs, details = (code.sidebar.locator(".pane").nth(number) for number in (0, 1))
    side, top = code.sidebar.bounding_box(), details.bounding_box()["y"]
    drag(page, (side["x"] + side["width"], 400), (500, 400))
    drag(page, (250, top), (250, 342))

    transcript = code.open_run(demo.TITLE)
    code.details(demo.TITLE).get_by_role("button", name="Restore and Resume").wait_for()
    transcript.get_by_text("divmod").wait_for()
    code.click_row(demo.TITLE)
    code.clear_notifications()
    code.point_away()
    page.wait_for_timeout(3000)  # For scroll bars to fade.

    page.screenshot(path=launch.CHECKOUT / "docs/screenshot.png")
    parts = {"runs": runs, "details": details, "transcript": page.locator(".editor-container")}
    for name, part in parts.items():
        part.screenshot(path=MEDIA / "walkthrough" / f"{name}.png")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


if __name__ == "__main__":
    main()
