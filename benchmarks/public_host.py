"""A public host under a memory cap, with the worst inputs that it allows from three visitors at once.

python -m benchmarks.public_host
"""

import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.dashboard import APP, opened, peak_megabytes
from benchmarks.measuring import report
from benchmarks.pages import choose, settled
from benchmarks.processes import hosted
from nshot.drafts.draft import Demonstration, Draft
from nshot.formats.limits import PUBLIC
from nshot.tasks import TaskData, get_task

CAP = 2_400_000_000
UPLOAD_BYTES = 10**6
"""The upload box counts a megabyte so."""
PROMPTS = 4
SECONDS_BETWEEN_PROMPTS = 20
HOUR = 3_600_000
SECONDS_WAITING = """button => new Promise(resolve => {
    let waited = 0, began = false, started = false;
    const watch = () => {
        const now = performance.now(), running = document.querySelector("[data-test-script-state=running]");
        if (document.body.textContent.includes("Waiting for the model") && !started) waited = now - clicked;
        else if (waited) started = true;
        began ||= Boolean(running);
        began && !running ? resolve(waited / 1000) : setTimeout(watch, 200);
    };
    const clicked = performance.now();
    button.click();
    watch();
})"""
"""Clicks Run, and gives the time until the first wait for the model ends."""


def largest_table(words: list[str]) -> pd.DataFrame:
    """The most rows and classes, with texts that fill the largest file. A few rows have no label."""
    generator, length = random.Random(0), UPLOAD_BYTES // PUBLIC.rows - 11
    texts = [" ".join(generator.choices(words, k=length))[:length] for _ in range(PUBLIC.rows)]
    labels = [f"class {row % PUBLIC.classes}" if row >= 10 else "" for row in range(PUBLIC.rows)]
    return pd.DataFrame({"text": texts, "label": labels})


def heaviest_prompt(words: list[str], number: int) -> Draft:
    """Near both limits: on the prompt's tokens, and on those of the whole request. The other methods answer too."""
    generator, labels = random.Random(number), tuple(f"kind {letter}" for letter in "abcdefghij")
    shown = [Demonstration(text=" ".join(generator.choices(words, k=36)), answer=label) for label in labels * 4]
    text = " ".join(generator.choices(words, k=125))
    return Draft(labels=labels, demonstrations=tuple(shown), text=text, calibrate=True, prototypes=True)


def visited(browser: Browser, url: str) -> Page:
    """The browser shares the server's cores here, and would spend much of one on the spinners."""
    page = settled(opened(browser, url))
    page.add_style_tag(content="* { animation: none !important; transition: none !important } img { display: none }")
    return page


def uploaded(browser: Browser, url: str, file: Path) -> Page:
    page = visited(browser, f"{url}/your-data")
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_role("button", name="Compare methods")).to_be_visible(timeout=60_000)
    return settled(page)


def kill_above_the_cap(server: subprocess.Popen) -> None:
    """As a container's limit does. The app is not told of it."""
    while server.poll() is None:
        if psutil.Process(server.pid).memory_info().rss > CAP:
            server.kill()
        time.sleep(0.05)


def seconds_until_idle(server: subprocess.Popen) -> float:
    started = time.perf_counter()
    while psutil.Process(server.pid).cpu_percent(interval=0.5) > 10:
        pass
    return time.perf_counter() - started


def measure(browser: Browser, folder: Path) -> dict[str, float]:
    words = " ".join(example.text for example in TaskData(get_task("banking77")).queries("en")).split()
    words = [word for word in words if word.isascii() and word.isalpha()]
    table = largest_table(words)
    table.to_csv(folder / "largest.csv", index=False)
    table.assign(**{f"more {n}": n for n in range(40)}).to_excel(folder / "widest.xlsx", index=False)

    with hosted(APP, {}) as (url, server):
        threading.Thread(target=kill_above_the_cap, args=[server], daemon=True).start()
        comparing, predicting = (uploaded(browser, url, folder / name) for name in ("largest.csv", "widest.xlsx"))
        choose(predicting, "stMain", "Method", "TF-IDF")
        started = time.perf_counter()
        comparing.get_by_role("button", name="Compare methods").click()
        expect(comparing.get_by_text("Reading the texts")).to_be_visible(timeout=300_000)
        settled(predicting).get_by_role("button", name="Predict").click()

        waits, answers = [], []
        for number in range(PROMPTS):
            with visited(browser, f"{url}/playground?prompt={heaviest_prompt(words, number).packed()}") as page:
                clicked = time.perf_counter()
                waits.append(page.get_by_role("button", name="Run").evaluate(SECONDS_WAITING))
                answers.append(time.perf_counter() - clicked)
                expect(page.locator(".st-key-answer-prototypes")).to_be_visible()
                time.sleep(SECONDS_BETWEEN_PROMPTS)
                print(f"A prompt waited {waits[-1]:.1f} s, and took {answers[-1]:.1f} s.", file=sys.stderr)
        with predicting.expect_download(timeout=HOUR):
            predicting.get_by_role("button", name="Download .xlsx").click(timeout=HOUR)
        expect(comparing.locator(".scatterlayer .point").first).to_be_attached(timeout=HOUR)
        compared = time.perf_counter() - started

        leaving = uploaded(browser, url, folder / "largest.csv")
        leaving.get_by_role("button", name="Compare methods").click()
        expect(leaving.get_by_text("Reading the texts")).to_be_visible(timeout=300_000)
        leaving.close()
        return {
            "Longest wait for a prompt to start, s": max(waits),
            "Longest time to its last answer, s": max(answers),
            "The largest comparison, s": compared,
            "From leaving the page to an idle server, s": seconds_until_idle(server),
            "Peak MB": peak_megabytes(server),
        }


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report([{"measure": name, "value": value} for name, value in measure(browser, Path(folder)).items()])


if __name__ == "__main__":
    main()
