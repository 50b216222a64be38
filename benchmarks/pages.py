"""What a visitor does on a page. The browser tests use these too."""

import re

from playwright.sync_api import Page, expect


def settled(page: Page) -> Page:
    """The share button is drawn last."""
    crash = page.get_by_test_id("stException")
    expect(page.get_by_role("button", name="Share").or_(crash).first).to_be_visible(timeout=180_000)
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached(timeout=180_000)
    assert not crash.count(), "the page crashed"
    expect(page.locator("body[data-listening]")).to_be_attached(timeout=180_000)
    return page


def choose(page: Page, area: str, name: str, option: str) -> None:
    box = settled(page).get_by_test_id(area).get_by_role("combobox", name=re.compile(f"{name}$"))
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    page.keyboard.press("Escape")


def type_into(page: Page, name: str, text: str) -> None:
    settled(page).get_by_role("textbox", name=name, exact=True).fill(text)
    page.keyboard.press("Tab")


def shared_link(page: Page) -> str:
    settled(page).get_by_role("button", name="Share").click()
    return page.get_by_test_id("stPopoverBody").locator("code").first.inner_text().strip()
