import re
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import nshot
from benchmarks.pages import choose, settled, shared_link

pytestmark = pytest.mark.slow


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_every_page_opens_and_a_phone_needs_no_sideways_scrolling(public_site, visit):
    for path in ("", "shots", "baselines", "examples", "analysis", "methods", "playground", "your-data", "run"):
        page = settled(visit(f"{public_site}/{path}", width=390))
        if path not in ("methods", "playground", "your-data", "run"):
            expect(page.locator(".gtitle").first).to_be_visible()
        expect(page.get_by_test_id("stException").or_(page.get_by_role("dialog"))).to_have_count(0)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth"), path
        fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
        icons = page.locator("link[rel*=icon]").evaluate_all("links => links.map(link => link.href)")
        assert all(url.startswith((public_site, "data:")) for url in fetched + icons)
        page.close()


def test_filters_survive_a_change_of_page_and_a_shared_link_opens_the_same_view_on_a_cold_server(host, visit):
    with host(NSHOT_PUBLIC_URL="https://example.org/") as (url, _):
        page = visit(f"{url}/baselines")
        rivals = page.locator(".legendtext").filter(has_text=re.compile("XLM|LASER|LaBSE"))
        expect(rivals).to_contain_text(["XLM (MLM+TLM)", "XLM (MLM)", "LASER", "LaBSE", "XLM-R"])
        choose(page, "stSidebar", "Language", "Swahili")
        expect(page.locator(".sheet thead")).not_to_contain_text("German")
        page.get_by_role("link", name="Shots").click()
        expect(page).to_have_url(re.compile(r"/shots\?.*language=sw"))
        choose(page, "stMain", "Calibration", "Batch")
        expect(page.locator(".legend").first).to_contain_text("batch calibration")
        table, link = settled(page).locator(".sheet").last.text_content(), urlsplit(shared_link(page))
    assert link.netloc == "example.org"
    assert "show=sib200" in link.query
    with host() as (url, _):
        page = visit(f"{url}{link.path}?{link.query}&model=gone")
        expect(page.locator(".sheet").last).to_have_text(table)
        expect(page.get_by_role("alert")).to_contain_text("“gone” is unknown")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_the_methods_share_a_chart_and_every_export_downloads(public_site, visit):
    page = settled(visit(f"{public_site}/shots?task=sib200&language=de&language=sw"))
    expect(page.locator(".annotation-text")).to_have_text(["German", "Swahili"])
    for system in ("Prompting with", "QuickFit with", "Prototypes with", "(trained on 701 English examples)"):
        expect(page.locator(".legend")).to_contain_text(system)
    expect(page.locator(".st-key-table-paired-tests")).to_contain_text("Significant")

    table, figure = page.locator(".st-key-table-scores"), page.locator(".st-key-figure-shots")
    starts = {"CSV": b"\xef\xbb\xbfLanguage,", "Markdown": b"**Topic (SIB-200)", "LaTeX": rb"\begingroup"}
    for name, start in starts.items():
        assert downloaded(page, table.get_by_role("button", name=name)).startswith(start)
    image = downloaded(page, figure.get_by_role("button", name="SVG")).decode()
    assert all(words in image for words in ("Swahili", "Topic (SIB-200)", "♠ trained with bitext"))
    alone = visit("about:blank")
    alone.set_content(image)
    frame = alone.locator("svg").first.bounding_box()
    entries = [entry.bounding_box() for entry in alone.locator(".legendtext").all()]
    assert len(entries) == page.locator(".legendtext").count()
    assert all(above["y"] + above["height"] <= below["y"] + 1 for above, below in pairwise(entries))
    for side, size in (("x", "width"), ("y", "height")):
        assert all(entry[side] + entry[size] <= frame[side] + frame[size] for entry in entries)
    assert downloaded(page, figure.get_by_role("button", name="PNG")).startswith(b"\x89PNG")


def test_a_score_leads_to_its_command_its_examples_and_its_prompt_in_the_playground(real_data, public_site, visit):
    page = settled(visit(f"{public_site}/shots?task=sst2&model=openai-community/gpt2&shots=1"))
    page.locator(".scatterlayer .point").first.click(force=True)
    expect(page.locator(".st-key-picked")).to_contain_text("nshot run --method in-context --task sst2")
    page.get_by_role("link", name="See its examples").click()
    expect(page.locator(".gtitle").first).to_contain_text("Confusion matrix")
    expect(page.locator(".st-key-table-errors")).to_contain_text("Confidence")
    opener = page.get_by_role("link", name="Open in playground")
    expect(opener).to_be_visible()
    prompt = settled(page).get_by_test_id("stCode").last.text_content()
    opener.click()
    expect(page.locator(".st-key-shots-2").get_by_test_id("stCode")).to_have_text(prompt)


def test_an_open_dashboard_shows_a_new_run_and_warns_that_colleagues_would_not(local_site, visit, tiny_gpt):
    page = visit(f"{local_site}/baselines?task=word-translation&shots=0")
    expect(settled(page).locator(".sheet")).to_contain_text("GPT-2")
    nshot.run(method="in-context", task="word-translation", model=tiny_gpt, languages="de", limit=3)
    expect(page.locator(".sheet")).to_contain_text("tiny-gpt")
    shared_link(page)
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("nshot publish")
