"""The dashboard behaves as a website does."""

import gzip
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

import nshot
from benchmarks.pages import choose, settled
from nshot import paths
from nshot.store.catalogue import open_catalogue
from nshot.tasks import sources
from tests import tiny, toy
from tests.conftest import DATASETS, stored

pytestmark = pytest.mark.slow


def test_each_action_makes_one_entry_in_the_history_and_back_and_forward_restore_it(public_site, visit):
    page = visit(public_site)

    def title():
        return page.locator(".gtitle").first

    def go_to(name):
        return lambda: settled(page).get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()

    expect(title()).to_have_text("Topic (SIB-200) in Swahili")
    entries = settled(page).evaluate("history.length")
    assert entries == 2  # a new tab's blank page, and this one
    steps = [
        (None, "Topic (SIB-200) in Swahili"),
        (lambda: choose(page, "stMain", "Task", "Emotion"), "Emotion in English"),
        (go_to("Shots"), "Topic (SIB-200): score by"),
        (lambda: choose(page, "stSidebar", "Task", "Part of speech"), "Part of speech (UD): score by"),
        (go_to("Overview"), "Emotion in English"),
    ]
    for action, shown in steps[1:]:
        action()
        expect(title()).to_contain_text(shown)
        expect(page).to_have_url(re.compile("group=none"))
        assert settled(page).evaluate("history.length") == (entries := entries + 1)
    for move, order in (("back", steps[-2::-1]), ("forward", steps[1:])):
        for _, shown in order:
            settled(page).evaluate(f"history.{move}()")
            expect(title()).to_contain_text(shown)
    assert settled(page).evaluate("history.length") == entries


def test_each_finding_opens_its_own_number_and_keeps_the_visitors_filters(public_site, visit):
    page = settled(visit(f"{public_site}/?language=de"))
    cards = page.locator(".st-key-findings h4")
    expect(cards).to_have_count(4)
    for number, figure in enumerate(cards.all_inner_texts()):
        settled(page).get_by_role("link", name="See the results").nth(number).click()
        expect(page.locator(".st-key-difference")).to_contain_text(figure.strip())
        expect(page.get_by_test_id("stSidebar")).to_contain_text("German")
        settled(page).go_back()
        expect(cards).to_have_count(4)


def test_a_clicked_score_opens_in_view_and_again_after_it_is_closed(public_site, visit):
    page = settled(visit(f"{public_site}/?task=ud-pos"))
    for _ in range(2):
        cell = settled(page).locator(".st-key-figure-languages-by-tasks .textpoint").last
        expect(page.get_by_role("dialog")).to_have_count(0)
        page.wait_for_timeout(1000)  # plotly attaches its listeners after it draws
        cell.click(force=True)
        expect(page.locator(".st-key-picked")).to_be_in_viewport()
        page.keyboard.press("Escape")


def test_an_error_opens_in_the_playground_with_its_answer_or_says_what_differs(real_data, host, visit, tmp_path):
    causal = tiny.language_model(tmp_path / "causal", "gpt2", window=512)
    other = tiny.encoder_decoder(tmp_path / "t5")
    short = {"directive": "", "template": "{text}?", "separator": " # ", "shots": 0, "limit": 12}
    nshot.run(method="in-context", task="trec", model=[causal, other], **short)
    models = tmp_path / "causal", tmp_path / "t5"
    with host(NSHOT_MODELS=",".join(map(str, models))) as (url, _):
        page = visit("about:blank")
        for result in stored(origin="local"):
            page.goto(f"{url}/examples?result={result.result_id}&calibration={result.system.calibration}")
            row = settled(page).locator(".st-key-table-errors tbody tr").nth(1)
            expect(row).to_be_visible()
            query, _, predicted, confidence = row.locator("td").all_inner_texts()
            row.click()
            dialog = page.get_by_role("dialog")
            expect(dialog).to_contain_text(query)
            if result.system.calibration == "batch":
                expect(dialog).to_contain_text("the playground gives the uncalibrated answer")
                continue
            expect(dialog).to_contain_text("It gives the same answer")
            dialog.get_by_role("link", name="Open in playground").click()
            expect(page.get_by_role("textbox", name="Query", exact=True)).to_have_value(query)
            settled(page).get_by_role("button", name="Run").click()
            word = result.method.prompt_of(open_catalogue().provenance(result.result_id).spec.options).word(predicted)
            expect(page.locator(".st-key-answer-0")).to_have_text(word)
            shown = page.locator(".st-key-shots-0").get_by_text(re.compile(rf"^{word}: \d+%")).inner_text()
            assert float(shown.split()[-1].rstrip("%")) == pytest.approx(float(confidence), abs=1)
        page.goto(f"{url}/examples?show=sst2")
        settled(page).locator(".st-key-table-errors tbody tr").first.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("does not offer SmolLM2")


class StandInForGitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        _, owner, repository, _commit, path = self.path.split("/", 4)
        content = gzip.decompress(Path(DATASETS, "github", owner, repository, f"{path}.gz").read_bytes())
        self.send_response(200)
        self.end_headers()
        self.wfile.write(content)


def test_the_texts_are_downloaded_on_a_click(real_data, host, visit, tmp_path, monkeypatch):
    [pin] = sources.pins("emotion", "en", "test")
    with HTTPServer(("127.0.0.1", 0), StandInForGitHub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        variables = {"NSHOT_GITHUB": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        with host(NSHOT_DATA=str(tmp_path / "empty"), **variables) as (url, _):
            page = settled(visit(f"{url}/examples?show=emotion"))
            expect(page.locator(".st-key-table-errors")).not_to_contain_text("feel")
            assert not (tmp_path / "empty").exists()
            page.get_by_role("button", name="Download the texts").click()
            expect(page.locator(".st-key-table-errors")).to_contain_text("feel")
        server.shutdown()
    assert (tmp_path / "empty" / "github" / pin.repo / f"{pin.path}.gz").is_file()


def test_typing_just_after_a_rows_button_is_kept(public_site, visit):
    page = settled(visit(f"{public_site}/playground"))
    query = page.get_by_role("textbox", name="Query", exact=True)
    for button in (
        page.get_by_role("button", name="↑").last,
        page.get_by_role("button", name="Add", exact=False).first,
    ):
        before = query.input_value()
        button.click()
        query.press("End")
        query.press_sequentially(" und mehr", delay=120)
        query.blur()
        expect(settled(page).locator(".st-key-shots-0")).to_contain_text(f"{before} und mehr =>")


def test_an_empty_view_leads_to_a_run_that_outlasts_its_tab_and_ends_in_a_chart(local_site, visit):
    toy.mldoc()
    page = settled(visit(f"{local_site}/shots?task=mldoc&language=de&method=tf-idf&shots=4"))
    page.get_by_role("link", name="Run this").click()
    expect(page.get_by_role("heading", name="Run")).to_be_visible()
    settled(page).get_by_role("button", name="What is stored").click()
    expect(page.get_by_text("Of these 3 runs, 0 are stored already.")).to_be_visible()
    assert not paths.local_results().exists()
    settled(page).get_by_role("button", name="Start").click()
    expect(page.locator(".st-key-job")).to_be_visible()
    page.close()

    page = visit(f"{local_site}/run")
    expect(page.locator(".st-key-job")).to_contain_text("Runs: 3 computed")
    settled(page).get_by_role("link", name="See the results").click()
    expect(page.locator(".legend").first).to_contain_text("TF-IDF with character n-grams")
    expect(page.locator(".gtitle").first).to_contain_text("MLDoc")
