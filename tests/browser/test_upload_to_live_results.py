"""The main job as a newcomer does it, on the one-process server and on Redis."""

import re

from playwright.sync_api import expect

from tests.browser.shop import AWKWARD, CHARTS, answer, orders_csv, table, traces, wait_for, wait_for_charts


def test_an_upload_becomes_a_table_and_three_charts_that_change_without_a_reload(each_mode, page):
    page.goto(each_mode.url)
    page.locator("input[type=file]").first.set_input_files(
        {"name": "orders.csv", "mimeType": "text/csv", "buffer": orders_csv()}
    )
    page.get_by_role("button", name="Import and set up a run").click()
    expect(page.get_by_role("radio", name="Bundles")).to_be_checked()
    expect(page.locator("#outline")).to_have_text("13 windows of about 392 baskets.")
    page.get_by_label("Pace").select_option("3")
    page.get_by_role("button", name="Start run").click()
    page.wait_for_url(re.compile(r"/runs/[^/]+$"))
    run = page.url.rsplit("/", 1)[1]
    # However slow this machine is, the run must not finish before the page has been read once.
    each_mode.post(f"/api/runs/{run}/pace", pace=3600)

    wait_for_charts(page)
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("#status")).to_have_text("Paused")
    page.evaluate("window.neverReloaded = true")
    first_table, first_charts = table(page), [traces(page, chart) for chart in CHARTS]
    page.get_by_label("Pace").select_option("0")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#status")).to_have_text("Done")

    windows = each_mode.windows(run)
    wait_for_charts(page, points=13)
    wait_for(page, lambda: table(page) == answer(windows[-1]))
    assert page.evaluate("window.neverReloaded")
    assert table(page) != first_table
    assert all(traces(page, chart) != before for chart, before in zip(CHARTS, first_charts, strict=True))
    assert traces(page, "threshold")[0]["y"] == [window["threshold"] for window in windows]
    assert traces(page, "tree")[0]["y"] == [window["candidates"] for window in windows]
    expect(page.locator("#covered")).to_contain_text(f"{windows[-1]['covered']:,.2f}")
    expect(page.locator("#period")).to_have_text("25 Mar – 21 Apr 2024")

    page.get_by_role("link", name="Top earners").click()
    expect(page.locator(".tabs [aria-current]")).to_contain_text("Top earners")
    windows = each_mode.finish(page.url.rsplit("/", 1)[1])
    wait_for_charts(page, points=13)
    wait_for(page, lambda: table(page) == answer(windows[-1]))
    assert traces(page, "tree")[0]["y"] == [window["tree_nodes"] for window in windows]
    assert set(AWKWARD) <= {item for row in table(page) for item in row}
