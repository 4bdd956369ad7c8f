"""Next month's file, in Chromium, on the one-process server and on Redis and PostgreSQL with a separate worker."""

import re

import pytest

from tests.exports import HEADER, MARCH

expect = pytest.importorskip("playwright.sync_api").expect

MAY = HEADER.replace(b"Quantity", b"Zorp") + b"A5,2025-05-02 09:00,Tea,4,3.00,\n"


def file(name, content):
    return {"name": name, "mimeType": "text/csv", "buffer": content}


def test_a_file_is_imported_and_another_mapped_appended_replaced_and_removed(page, each_mode):
    page.goto(each_mode.url)
    page.set_input_files("#upload input", file("march.csv", MARCH))
    page.click("#accept")
    page.wait_for_url(re.compile("/runs/new/"))
    page.goto(each_mode.url + each_mode.get("/api/datasets")["datasets"][0]["url"])

    page.set_input_files("#upload input", file("may.csv", MAY))
    expect(page.locator("#obstacle")).to_contain_text("may.csv has no column Quantity")
    page.locator("#obstacle").get_by_role("button", name="Zorp").click()
    expect(page.locator("#baskets tbody .num")).to_have_text(["12"])
    page.reload()
    expect(page.locator("#baskets tbody .num")).to_have_text(["12"])
    page.click("#accept")
    expect(page.locator("#added")).to_contain_text(re.compile(r"Added may.csv.*\+1 basket,.*\+12.00 in revenue", re.S))

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Replace may.csv").click()
    chooser.value.set_files(file("mended.csv", MAY.replace(b"Zorp", b"Qty").replace(b"Tea,4", b"Tea,5")))
    expect(page.locator("#baskets tbody .num")).to_have_text(["15"])
    page.click("#accept")
    expect(page.locator("#added")).to_contain_text("mended.csv replaced may.csv")
    expect(page.locator(".stats")).to_contain_text("46.50")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove mended.csv").click()
    expect(page.locator("#added")).to_contain_text("−15.00")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("The dataset is deleted")).to_be_visible()
    assert not list(each_mode.home.glob("datasets/*"))
