"""From a run's feed to a comparison, and on through its form."""

import re

import pytest

from benchmarks.comparison_trials import WEEK
from miner.simulate import Event, Shop

expect = pytest.importorskip("playwright.sync_api").expect

PAIR = "<b>Nappies</b> + Baby wipes"


@pytest.fixture(scope="module")
def dataset(server):
    shop = Shop("steady", items=60, events=[Event("promotion", 5, 2 * WEEK, 3 * WEEK)])
    return server.upload(b"".join(shop.csv(3 * WEEK)).replace(b"Nappies", b"<b>Nappies</b>"))


def test_the_feed_tells_of_a_promotion_and_leads_to_the_comparison(server, page, dataset):
    run = server.start(dataset, k=5, batch="1w", window=1, pace=3600)
    server.reach(run, 1)
    page.goto(f"{server.url}/runs/{run}?notify=1")
    expect(page.locator("#movers-note")).to_contain_text("no earlier window")
    server.post(f"/api/runs/{run}/pace", pace=0)
    expect(page.locator("#toasts")).to_contain_text(f"{PAIR} rose.")
    expect(page.locator("#movers li")).to_have_text([re.compile(r"Rose.*Nappies.*Bought together more")])

    page.get_by_role("link", name="Compare in full").click()
    expect(page.locator("h1")).to_have_text("20 to 26 Jan 2025 against 13 to 19 Jan 2025")
    expect(page.locator("#movers .ytick", has_text=PAIR)).to_be_visible()
    page.locator("#bundles").get_by_role("link", name=PAIR).click()
    expect(page.locator("h1")).to_have_text(PAIR)


def test_the_form_keeps_its_state_through_back_and_reload(server, page, dataset):
    page.goto(f"{server.url}/datasets/{dataset}")
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.locator("#headline")).to_have_text("Confirmed: 1 bundle rose.")

    page.get_by_label("Narrow side B by").select_option("weekday")
    page.locator("input#b_values").fill("saturday")
    page.get_by_label("Side A", exact=True).select_option("rest")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("h1")).to_contain_text("against every weekday but Saturday")
    page.reload()
    expect(page.locator("[data-side=b] .chip")).to_contain_text(re.compile("saturday", re.I))
    page.go_back()
    expect(page.locator("#headline")).to_have_text("Confirmed: 1 bundle rose.")
    expect(page.get_by_label("Narrow side B by")).to_have_value("")

    page.get_by_role("link", name="Promotion").click()
    page.locator("input#promoted").fill("baby wipes")
    page.get_by_label("From").fill("2025-01-20")
    page.locator("[name=b_last]").fill("2025-01-26")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#headline")).to_contain_text("more in revenue than the period before would suggest")
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML report").click()
    download.value.save_as(report := download.value.path().with_suffix(".html"))
    page.goto(report.as_uri())
    expect(page.locator(".ytick", has_text=PAIR)).to_be_visible()
