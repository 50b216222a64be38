"""The dashboard in Chromium, against a minimal app: cold start, a filter change, memory, and twenty visitors.

python -m benchmarks.dashboard
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.compute as pc
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.measuring import report
from benchmarks.pages import settled
from benchmarks.processes import hosted
from nshot import paths
from nshot.drafts.draft import presets
from nshot.store import files

APP, MINIMAL = paths.HOME / "app.py", Path(__file__).with_name("minimal_app.py").resolve()
SHOTS = "shots?task=sib200&language=de"
EXPLORE = {
    "Overview": "?language=de",
    "Shots": SHOTS,
    "Baselines": "baselines?language=de",
    "Examples": "examples?language=de",
    "Analysis": "analysis?language=de",
}
PAGES = ("", SHOTS, "baselines", "examples", "analysis")
COLD_STARTS, VISITORS, PROMPTING = 3, 20, 3
CLICK_TO_LAST_CHANGE = """option => new Promise(resolve => {
    const started = performance.now();
    let changed;
    const main = document.querySelector("[data-testid=stMain]");
    const observer = new MutationObserver(() => changed = performance.now());
    observer.observe(main, {subtree: true, childList: true, characterData: true});
    const isQuiet = () => performance.now() - (changed ?? started) > 1500;
    const isIdle = () => isQuiet() && document.querySelector("[data-test-script-state=notRunning]");
    const watch = () => isIdle() ? resolve(((changed ?? NaN) - started) / 1000) : setTimeout(watch, 100);
    option.click();
    watch();
})"""
"""Gives the time until all of the page has been drawn again."""


def opened(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(300_000)
    page.goto(url)
    return page


def cold_start(browser: Browser, script: Path, path: str) -> float:
    started = time.perf_counter()
    with hosted(script, {}) as (url, _), opened(browser, f"{url}/{path}") as page:
        page.wait_for_selector(".scatterlayer .point", state="attached")
        return time.perf_counter() - started


def filter_change(browser: Browser, script: Path, path: str, variables: dict[str, str]) -> float:
    """The median of adding each of three languages for the first time."""
    with hosted(script, variables) as (url, _), opened(browser, f"{url}/{path}") as page:
        page.wait_for_selector(".js-plotly-plot .main-svg", state="attached")
        times = []
        for name in ("French", "Spanish", "Swahili"):
            page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")
            page.wait_for_timeout(1000)
            page.get_by_test_id("stSidebar").get_by_role("combobox", name="Language").first.fill(name)
            option = page.get_by_role("option", name=name, exact=True).element_handle()
            times.append(page.evaluate(CLICK_TO_LAST_CHANGE, option))
            page.keyboard.press("Escape")
        return float(median(times))


def write_copies(folder: Path, count: int) -> None:
    """The shipped runs again, as other tasks' and without their examples, which these pages do not read."""
    for path in files.listing(paths.SHIPPED):
        runs = files.read(path)
        runs = runs.set_column(
            runs.schema.get_field_index("outcomes"), "outcomes", pa.nulls(len(runs), runs["outcomes"].type)
        )
        for number in range(count):
            copy = runs
            for name in ("run_id", "result_id", "task"):
                renamed = pc.binary_join_element_wise(runs[name], str(number), "-")
                copy = copy.set_column(runs.schema.get_field_index(name), name, renamed)
            files.write(copy, folder)


def peak_megabytes(server: subprocess.Popen) -> float:
    """Linux keeps the peak. Elsewhere, it is the present size."""
    status = Path(f"/proc/{server.pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return float(psutil.Process(server.pid).memory_info().rss / 1e6)


def load(browser: Browser) -> list[dict[str, Any]]:
    with hosted(APP, {}) as (url, server):
        for path in PAGES:
            settled(opened(browser, f"{url}/{path}")).close()
        browsing = peak_megabytes(server)

        draft = next(draft for draft in presets().values() if draft.labels)
        marks = [f"visitor{number}" for number in range(PROMPTING)]
        drafts = [draft.model_copy(update={"text": f"{draft.text} {mark}", "prototypes": True}) for mark in marks]
        prompting = [settled(opened(browser, f"{url}/playground?prompt={own.packed()}")) for own in drafts]
        others = [opened(browser, f"{url}/{PAGES[n % len(PAGES)]}") for n in range(VISITORS - PROMPTING)]
        for page in prompting:
            page.get_by_role("button", name="Run").click()
        for page in others:
            page.evaluate("location.reload()")
        for page in prompting:
            expect(page.locator(".st-key-answer-prototypes")).to_be_visible(timeout=300_000)
        errors = leaks = 0
        for number, page in enumerate([*prompting, *others]):
            errors += settled(page).locator("[data-testid=stException], [data-testid=stAlertContentError]").count()
            leaks += sum(mark in page.content() for n, mark in enumerate(marks) if n != number)
        return [
            {"measure": "Peak MB, browsing", "value": browsing},
            {"measure": f"Peak MB, {VISITORS} visitors of whom {PROMPTING} prompt", "value": peak_megabytes(server)},
            {"measure": "Errors shown", "value": errors},
            {"measure": "Pages with another visitor's input", "value": leaks},
        ]


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        os.environ["NSHOT_RESULTS"] = str(Path(folder, "none"))
        write_copies(Path(folder), 9)
        apps = {"minimal": (MINIMAL, ""), "Overview": (APP, ""), "Shots": (APP, SHOTS)}
        rounds = [{name: cold_start(browser, *app) for name, app in apps.items()} for _ in range(COLD_STARTS)]
        cold = {name: median(times[name] for times in rounds) for name in apps}
        least = filter_change(browser, MINIMAL, "", {})
        pairs = {
            **{f"Cold start, {name}": (cold[name], cold["minimal"]) for name in ("Overview", "Shots")},
            **{f"Filter change, {n}": (filter_change(browser, APP, path, {}), least) for n, path in EXPLORE.items()},
            "Shots, with ten times the results": (filter_change(browser, APP, SHOTS, {"NSHOT_RESULTS": folder}), least),
        }
        report([{"measure": name, "nshot s": a, "minimal s": b, "ratio": a / b} for name, (a, b) in pairs.items()])
        report(load(browser))


if __name__ == "__main__":
    main()
