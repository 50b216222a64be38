"""How long a visitor waits for each batch of suggested rows, on 5,000 unlabelled texts.

python -m benchmarks.labelling_page
"""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.measuring import report
from benchmarks.pages import settled
from benchmarks.processes import hosted
from nshot import paths
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

ROWS, BATCHES = 5000, 6


def seconds_to_a_batch(page: Page, button: str) -> float:
    settled(page).wait_for_timeout(1000)
    started = time.perf_counter()
    page.get_by_role("button", name=button).click()
    deadline = started + 300
    while not page.locator("li.open").count() and time.perf_counter() < deadline:  # `expect` polls too seldom
        page.wait_for_timeout(30)
    return time.perf_counter() - started


def measure(page: Page, file: Path, categories: list[str]) -> dict[str, float]:
    settled(page).locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("textbox", name="Categories").fill("\n".join(categories))
    page.keyboard.press("Tab")
    first, later = seconds_to_a_batch(page, "Suggest rows"), []
    for number in range(1, BATCHES + 1):
        page.get_by_role("button", name="Confirm the rest").click()
        expect(page.get_by_text(f"{10 * number} rows have a label")).to_be_visible()
        later.append(seconds_to_a_batch(page, "Next batch"))
    return {"categories": len(categories), "first s": first, "later, median s": median(later), "longest s": max(later)}


def main() -> None:
    """HWU64's requests, with their 18 domains and then their 64 intents as the categories."""
    data, rows = TaskData(get_task("hwu64")), []
    texts = [example.text for example in sample_queries(data.split("en", "train"), ROWS)]
    for categories in (sorted({label.partition("_")[0] for label in data.labels}), list(data.labels)):
        with (
            tempfile.TemporaryDirectory() as folder,
            hosted(paths.HOME / "app.py", {"NSHOT_MODE": "local", "NSHOT_RESULTS": folder}) as (url, _),
            sync_playwright() as playwright,
        ):
            pd.DataFrame({"text": texts}).to_csv(file := Path(folder, "requests.csv"), index=False)
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"{url}/your-data")
            rows.append(measure(page, file, categories))
    report(rows)


if __name__ == "__main__":
    main()
