"""From the form to an offer: the two tabs, the notices, the map and the track record."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.shop import answer, table, wait_for
from tests.planted import CUP, LONG, TEA, orders_csv

WEEKLY = {"k": 10, "batch": "1w", "window": 2, "min_items": 2, "max_items": 3}
SENTENCE = re.compile(r"Confirmed\s*in \d+ baskets; (\d+|under 1) by chance")


@pytest.fixture(scope="module")
def dataset(server):
    return server.upload(orders_csv(bulk=1700))


def first_row(page):
    return page.locator("#bundles tbody tr").first


def test_an_upload_opens_on_bought_together_and_leads_to_an_offer(server, page, dataset):
    page.goto(f"{server.url}/runs/new/{dataset}")
    page.get_by_label("Pace").select_option("0")
    page.get_by_role("button", name="Start run").click()
    expect(page.locator(".tabs [aria-current]")).to_contain_text("Bought together")
    expect(page.locator("#status")).to_have_text("Done")
    expect(first_row(page)).to_contain_text(SENTENCE)
    expect(first_row(page)).to_contain_text(re.compile(r"next window: \d+ to \d+"))
    expect(page.locator("#track")).to_contain_text("Confirmed rows100%")
    assert table(page)[0] == sorted(LONG)
    assert "Lift" not in page.locator("#results").inner_text()

    page.get_by_role("slider").press("Home")
    period = wait_for(page, lambda: "Window 0" in page.inner_text("#position") and page.inner_text("#period"))
    page.get_by_role("link", name="Top earners").click()
    expect(page.locator(".tabs [aria-current]")).to_contain_text("Top earners")
    expect(page.locator("#period")).to_have_text(period)
    expect(first_row(page)).to_contain_text(SENTENCE)
    page.go_back()

    expect(page.locator("#rings circle")).to_have_count(3)
    page.locator("#rings li").get_by_role("link", name=CUP).click()
    expect(page.locator("h1")).to_have_text(CUP)
    expect(page.locator("#offers tbody tr", has_text=TEA)).to_contain_text("Confirmed")


def test_a_guest_finds_any_item_from_a_run_that_stored_no_chance(server, page, dataset):
    server.finish(run := server.start(dataset, **WEEKLY))
    page.goto(server.post(f"/api/runs/{run}/share")["url"])
    expect(page.locator("#bundles")).to_contain_text(SENTENCE)
    page.get_by_label("Find an item").fill("filler 29")
    page.get_by_role("link", name="among all items").click()
    page.locator("#offer-list").get_by_role("link", name="Filler 29").click()
    expect(page.locator("#offers")).to_contain_text("Nothing is confirmed")


def test_one_notice_names_a_dominant_order_and_excludes_it(server, page, dataset):
    server.finish(run := server.start(dataset, **WEEKLY))
    page.goto(f"{server.url}/runs/{run}")
    expect(page.locator("#one-order")).to_contain_text(re.compile(r"One order, N1700, .* in 10 rows"))
    page.get_by_role("button", name="Exclude this order").dblclick()
    expect(page.get_by_label("Limits in force")).to_contain_text("Without order N1700")
    expect(first_row(page).locator(".next")).to_be_visible()
    expect(page.locator("#one-order")).to_be_hidden()


def test_where_nothing_is_confirmed_one_click_starts_a_run_that_confirms(server, page):
    thin = server.upload(orders_csv(weeks=30, a_week=25, planted=0.06))
    server.finish(run := server.start(thin, **WEEKLY | {"rank": "excess", "window": 1}))
    page.goto(f"{server.url}/runs/{run}?window=8")
    expect(page.locator("#nothing")).to_contain_text("Nothing is confirmed")
    expect(page.locator("#map")).to_be_hidden()
    page.get_by_role("button", name="Use a window of").click()
    expect(page.locator("#bundles")).to_contain_text(SENTENCE)
    expect(page.locator("#nothing")).to_be_hidden()


def test_a_finished_run_opens_on_its_last_full_window(server, page, dataset):
    *_, full, partial = server.finish(run := server.start(dataset, **WEEKLY | {"batch": 400}))
    assert partial["partial"]
    page.goto(f"{server.url}/runs/{run}")
    wait_for(page, lambda: table(page) == answer(full))
    page.get_by_role("button", name="Later window").click()
    expect(page.locator("#window-kind")).to_have_text("Partial window")
    page.get_by_role("button", name="Last full window").click()
    expect(page.locator("#window-kind")).to_be_hidden()


@pytest.mark.parametrize("width", [360, 1280])
def test_long_names_take_two_lines_and_the_pages_fit(server, page, dataset, width):
    server.finish(run := server.start(dataset, **WEEKLY, rank="excess"))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{server.url}/runs/{run}")
    expect(first_row(page).locator(".next")).to_be_visible()
    assert len({item.bounding_box()["y"] for item in first_row(page).locator(".item").all()}) <= 2
    assert page.evaluate("document.documentElement.scrollWidth") == width
    first_row(page).get_by_role("link", name=TEA).click()
    expect(page.locator("#offers table")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
