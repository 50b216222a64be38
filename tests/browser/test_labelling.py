import csv
import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.pages import settled, type_into
from nshot import paths
from tests import toy

pytestmark = pytest.mark.slow

CATEGORIES = ["kkkk", "qqqq", "wwww", "xxxx", "zzzz"]
NAMES = "Categories, one on each line. A description may follow a colon and a space"


@pytest.fixture
def spreadsheet(tmp_path):
    texts = [f"{word} {word} <b>{n}" for n in range(12) for word in CATEGORIES]
    pd.DataFrame({"Message": texts, "Channel": ["mail", "chat"] * 30}).to_excel(tmp_path / "mail.xlsx", index=False)
    return tmp_path / "mail.xlsx"


def upload(page, file, number=0):
    settled(page).locator("input[type=file]").nth(number).set_input_files(file)


def press(page, name):
    settled(page).get_by_role("button", name=name).click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def test_from_five_names_through_labelling_and_a_reload_to_a_saved_classifier(public_site, visit, spreadsheet):
    page, elsewhere = visit(f"{public_site}/your-data"), []
    page.on("request", lambda own: own.url.startswith("https://") and elsewhere.append(own.url))
    upload(page, spreadsheet)
    type_into(page, NAMES, "\n".join(CATEGORIES))
    expect(page.get_by_text("0 labelled rows, and 60 without")).to_be_visible()
    press(page, "Suggest rows")
    expect(page.locator("li.open")).to_have_count(10)
    expect(page.locator("li.open").first).to_contain_text("<b>")
    for key in ["Delete", *["Enter"] * 10]:  # the last one asks for the next batch
        page.keyboard.press(key)
    expect(page.get_by_text("9 rows have a label, 9 of them typed here. 50 texts are left")).to_be_visible()

    expect(page.locator("li.open")).to_have_count(10)
    corrected, added = page.locator(".rows .text").all_inner_texts()[:2]
    wrong = next(name for name in CATEGORIES if name not in corrected)
    page.locator(".rows select").first.select_option(wrong)
    page.locator(".rows select").nth(1).focus()
    page.keyboard.type("+other\n")
    page.get_by_role("button", name="Confirm the rest").click()
    page.reload()  # without waiting for the server to hear of those labels

    expect(page.get_by_text("19 rows have a label")).to_be_visible()
    expect(page.get_by_role("textbox", name=NAMES)).to_have_value("\n".join(CATEGORIES))
    labelled = pd.read_excel(downloaded(page, "Download the file with your labels")).set_index("Message")["label"]
    assert (labelled.count(), labelled[corrected], labelled[added]) == (19, wrong, "other")

    press(page, "Close mail.xlsx")
    expect(page.get_by_role("button", name="Use a sample")).to_be_visible()
    upload(page, spreadsheet)
    expect(page.get_by_text("19 rows have a label")).to_be_visible()
    settled(page).wait_for_function("sessionStorage.getItem('nshot-file')")
    page.reload()
    press(page, "Check the labels")
    doubt = page.locator(".rows li", has_text=corrected)
    expect(doubt).to_contain_text(f"Now: {wrong}")
    doubt.get_by_role("button", name="Confirm").click()
    press(page, "Predict")
    expect(page.get_by_text("Predicted 41 rows")).to_be_visible()
    rows = list(csv.DictReader(downloaded(page, "Download .csv").read_text("utf-8-sig").splitlines()))
    assert all(bool(row["label"]) != bool(row["prediction"]) for row in rows)
    assert [row["label"] for row in rows if row["Message"] == corrected] == [corrected[:4]]

    predicted = {row["Message"]: row["prediction"] for row in rows if row["prediction"]}
    program = "import sys, nshot; print(*nshot.Classifier.load(sys.argv[1]).predict(sys.argv[2:]))"
    command = [sys.executable, "-c", program, downloaded(page, "Download the classifier"), *predicted]
    assert subprocess.check_output(command, text=True).split() == list(predicted.values())
    assert not elsewhere
    assert not paths.local_results().exists()
    assert not paths.checkpoints().exists()


SLOW_CONNECTION = """
const send = WebSocket.prototype.send;
let queue = Promise.resolve();
WebSocket.prototype.send = function (message) {
  queue = queue.then(() => send.call(this, message)).then(() => new Promise((done) => setTimeout(done, 1500)));
};
window.everythingIsSent = () => queue;
"""


def test_on_a_slow_connection_the_categories_outlast_closing_the_file(public_site, visit, spreadsheet):
    page = visit(f"{public_site}/your-data")
    upload(page, spreadsheet)
    type_into(page, NAMES, "\n".join(CATEGORIES))
    page.wait_for_function("localStorage.getItem('nshot-labels-1:mail.xlsx') && sessionStorage.getItem('nshot-file')")
    page.reload()
    press(page, "Close mail.xlsx")
    expect(page.get_by_role("button", name="Use a sample")).to_be_visible()
    page.evaluate(f"() => {{ {SLOW_CONNECTION} }}")
    upload(page, spreadsheet)
    expect(page.get_by_text("0 labelled rows, and 60 without")).to_be_visible()
    page.evaluate("everythingIsSent()")
    expect(settled(page).get_by_text("0 labelled rows, and 60 without")).to_be_visible()
    expect(page.get_by_role("textbox", name=NAMES)).to_have_value("\n".join(CATEGORIES))


def test_in_local_mode_labels_outlast_the_server_and_the_browser(host, visit, spreadsheet):
    with host(NSHOT_MODE="local") as (url, _):
        page = visit(f"{url}/your-data")
        upload(page, spreadsheet)
        type_into(page, NAMES, ", ".join(CATEGORIES))
        press(page, "Suggest rows")
        page.get_by_role("button", name="Confirm the rest").click()
        expect(page.get_by_text("10 rows have a label")).to_be_visible()
    with host(NSHOT_MODE="local") as (url, _):
        page = visit(f"{url}/your-data")
        upload(page, spreadsheet)
        expect(page.get_by_text("10 rows have a label")).to_be_visible()
        press(page, "Start again")
        page.get_by_role("button", name="Erase my labels").click()
        expect(page.get_by_role("textbox", name=NAMES)).to_have_value("")
        settled(page).reload()
        expect(page.get_by_role("button", name="Close mail.xlsx")).to_be_visible()
        expect(settled(page).get_by_role("textbox", name=NAMES)).to_have_value("")


def test_work_survives_an_upload_and_another_page_but_new_texts_go_with_their_file(public_site, visit):
    page = visit(f"{public_site}/your-data")
    upload(page, toy.tickets(count=45))
    press(page, "Compare methods")
    page.locator("input[type=file]").nth(1).set_input_files(toy.write("new.csv", "Text\nzzzz fresh\n"))
    expect(page.get_by_text("reaches an accuracy of 100.0")).to_be_visible()
    press(page, "Predict")
    press(page, "Measure the accuracy")
    expect(page.get_by_text("90% has been reached")).to_be_visible()
    settled(page).get_by_role("link", name="Methods").click()
    expect(page.get_by_role("heading", name="Methods", exact=True)).to_be_visible()
    settled(page).get_by_role("link", name="Your data").first.click()
    for kept in ("reaches an accuracy of 100.0", "90% has been reached", "Predicted 1 row"):
        expect(page.get_by_text(kept)).to_be_visible()

    upload(page, toy.tickets("other.csv", count=6))
    expect(page.get_by_text("6 labelled rows in 3 classes")).to_be_visible()
    expect(settled(page).get_by_text("zzzz fresh")).to_have_count(0)
    upload(page, {"name": "photo.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"})
    expect(page.get_by_role("alert")).to_contain_text("photo.png")


def test_a_category_that_a_file_cannot_hold_is_pointed_out(public_site, visit, spreadsheet):
    page = visit(f"{public_site}/your-data")
    upload(page, spreadsheet)
    type_into(page, NAMES, "billing\ndelivery\nbilling, other")
    expect(page.get_by_role("alert").filter(has_text="Rename")).to_contain_text("billing, other")
    type_into(page, NAMES, "billing\ndelivery\nother billing")
    expect(settled(page).get_by_role("alert")).to_have_count(0)


def test_typed_labels_outlast_changes_to_the_categories_and_follow_a_renaming(public_site, visit, spreadsheet):
    page = visit(f"{public_site}/your-data")
    upload(page, spreadsheet)
    type_into(page, NAMES, "\n".join([*CATEGORIES, "chat: it is also a channel"]))
    press(page, "Suggest rows")
    page.locator(".rows select").first.focus()
    page.keyboard.type("+kkkk, qqqq\n")
    page.get_by_role("button", name="Confirm the rest").click()
    expect(page.get_by_role("alert").filter(has_text="Rename")).to_contain_text("'kkkk, qqqq'")

    press(page, "Rename or merge a category")
    page.get_by_test_id("stPopoverBody").get_by_role("combobox").fill("kkkk, q")
    page.get_by_role("listbox").get_by_role("option", name="kkkk, qqqq").click()
    page.get_by_role("textbox", name="Its new name").fill("Chat")
    page.get_by_role("button", name="Rename it in every row").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.press("Escape")
    type_into(page, NAMES, "")
    expect(page.get_by_text("Rows that you labelled also have 'chat'")).to_be_visible()
    expect(settled(page).get_by_text("10 rows have a label, 10 of them typed here")).to_be_visible()
