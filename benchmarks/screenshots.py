"""Makes the screenshots in docs/images from the shipped results.

python -m benchmarks.screenshots
"""

import shutil
import tempfile

from playwright.sync_api import sync_playwright

from benchmarks.pages import settled
from benchmarks.processes import hosted
from nshot import paths

VIEWS = {"overview": "", "shots": "shots?task=sib200&language=de&language=sw", "your-data": "your-data"}


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as nothing_local,
        hosted(paths.HOME / "app.py", {"NSHOT_RESULTS": nothing_local}) as (url, _),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path in VIEWS.items():
            page = browser.new_page(viewport={"width": 1440, "height": 1050})
            page.goto(f"{url}/{path}")
            if name == "your-data":
                settled(page).get_by_text("Use a sample").click()
                page.get_by_role("button", name="Suggest rows").click()
                page.wait_for_selector("li.open", timeout=300_000)
                for _ in range(3):
                    page.keyboard.press("Enter")
                settled(page).get_by_role("heading", name="2. Categories").evaluate("own => own.scrollIntoView()")
            else:
                page.wait_for_selector(".legend", timeout=60_000)
            settled(page).wait_for_timeout(1500)
            page.screenshot(path=paths.HOME / "docs" / "images" / f"{name}.png")


if __name__ == "__main__":
    main()
