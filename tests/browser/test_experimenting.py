import csv
import re

import pytest
from playwright.sync_api import expect

import nshot
from benchmarks.pages import choose, settled, shared_link, type_into
from nshot import paths
from nshot.drafts.draft import Draft
from tests import toy
from tests.stand_in_server import running

pytestmark = pytest.mark.slow


def prompt_in(page, number):
    return page.locator(f".st-key-shots-{number}").get_by_test_id("stCode").last


def test_a_prompt_is_edited_answered_and_shared_in_any_script(public_site, visit, tiny_gpt, tiny_bert):
    page = visit(f"{public_site}/playground")
    expect(prompt_in(page, 2)).to_have_text(
        "Translate German to English\nLehrer => teacher\nSchule => school\nLernen =>"
    )
    settled(page).get_by_role("button", name="Paste").click()
    page.get_by_role("textbox", name="Demonstrations to add").fill("مدرسة\tschool")
    page.get_by_role("button", name="Add these").click()
    expect(prompt_in(page, 2)).to_contain_text("مدرسة => school")
    page.keyboard.press("Escape")
    settled(page).get_by_role("button", name="↑").nth(2).click()
    expect(prompt_in(page, 2)).to_contain_text("مدرسة => school\nSchule")
    type_into(page, "Labels", "teacher, school")
    type_into(page, "Query", "学校 <b>")
    expect(prompt_in(page, 0)).to_have_text("Translate German to English\n学校 <b> =>")
    settled(page).get_by_text("Compare with QuickFit").click()
    expect(page.get_by_role("heading", name="Prototypes")).to_be_visible()
    expect(page.locator(".st-key-meter")).to_contain_text("tokens in a window of 256")
    settled(page).get_by_role("button", name="Run").click()

    model = nshot.load_language_model(tiny_gpt)
    expect(page.locator(".st-key-answer-prototypes")).to_have_text(re.compile("teacher|school"))
    for number in range(3):
        teacher, school = model.loglikelihoods(
            [(prompt_in(page, number).text_content(), w) for w in (" teacher", " school")]
        )
        expect(page.locator(f".st-key-answer-{number}")).to_have_text("teacher" if teacher > school else "school")
    expect(page.locator(".gtitle").first).to_contain_text("as the shots grow")

    other = settled(visit(shared_link(page)))
    expect(prompt_in(other, 2)).to_have_text(prompt_in(page, 2).text_content())
    expect(other.locator(".st-key-answer-0")).to_have_count(0)
    expect(prompt_in(settled(visit(f"{public_site}/playground")), 0)).not_to_contain_text("学校")
    choose(other, "stMain", "Model", tiny_bert)
    settled(other).get_by_role("button", name="Run").click()
    expect(other.get_by_role("alert")).to_contain_text("is an encoder")


def test_a_public_host_keeps_to_its_models_sizes_and_request_cap(host, visit, tiny_gpt):
    with running(tiny_gpt) as server:
        endpoint = {"NSHOT_ENDPOINT": server.url, "NSHOT_ENDPOINT_MODELS": "big", "NSHOT_ENDPOINT_CAP": "3"}
        with host(**endpoint, NSHOT_API_KEY="sk-secret", no_proxy="127.0.0.1") as (url, _):
            page = visit(f"{url}/playground?prompt={Draft(text='a', model='/some/folder').packed()}")
            expect(page.get_by_role("alert")).to_contain_text("“/some/folder”, which is not listed here")
            type_into(page, "Query", "a" * 8001)
            expect(page.get_by_role("alert").last).to_contain_text("the limit here is 8,000")

            page = settled(visit(f"{url}/playground?prompt={Draft(text='a', model='server: big').packed()}"))
            assert not server.seen
            page.get_by_role("button", name="Run").click()
            expect(page.locator(".st-key-answer-0")).to_be_visible()
            other = settled(
                visit(f"{url}/playground?prompt={Draft(text='b', labels=('x', 'y'), model='server: big').packed()}")
            )
            other.get_by_role("button", name="Run").click()
            expect(other.get_by_role("alert")).to_contain_text("its 3 requests")
            assert len(server.seen) == 3
            assert not re.search(f"sk-secret|{server.server_port}/v1", other.content())

            page = settled(visit(f"{url}/your-data"))
            page.locator("input[type=file]").set_input_files(toy.write("big.csv", "text,label\n" + "a,b\n" * 3001))
            expect(page.get_by_role("alert")).to_contain_text("limit of 3,000 rows")


def test_a_german_excel_file_goes_from_upload_to_predictions_and_is_never_stored(public_site, visit):
    page = settled(visit(f"{public_site}/your-data"))
    page.locator("input[type=file]").set_input_files(toy.tickets())
    expect(page.get_by_text("30 labelled rows in 3 classes, and 2 without")).to_be_visible()
    expect(page.locator(".sheet")).to_contain_text("Rückgabe")
    choose(page, "stMain", "Label column", "Nr")
    expect(page.get_by_text("32 labelled rows in 32 classes")).to_be_visible()
    choose(page, "stMain", "Label column", "Kategorie")
    expect(page.get_by_text("30 labelled rows in 3 classes")).to_be_visible()

    settled(page).get_by_role("button", name="Compare methods").click()
    expect(page.get_by_text("reaches an accuracy of 100.0")).to_be_visible()
    expect(page.locator(".legend").first).to_contain_text("TF-IDF")
    settled(page).get_by_role("button", name="Predict").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .csv").click()
    assert download.value.suggested_filename == "tickets-predictions.csv"
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines(), delimiter=";"))
    assert [row[3] for row in (rows[0], *rows[-2:])] == ["prediction", "Rückgabe", "Zahlung"]
    assert len(rows) == 33
    assert not paths.local_results().exists()
    assert not paths.checkpoints().exists()
