"""The home page's one-click runs, and the run form."""

import re

from playwright.sync_api import expect

from tests.browser.shop import orders_csv, table, traces, wait_for, wait_for_charts


def test_one_click_shows_a_live_stream_with_the_papers_threshold_path_and_marks_an_event(server, page):
    page.goto(server.url)
    page.get_by_role("button", name="Watch a live stream").click()
    expect(page.locator("#status")).to_have_text("Live")
    wait_for_charts(page, points=2)
    assert {"maxUtil_L", "MIU_k", "minTopKUtil"} <= {trace["name"] for trace in traces(page, "threshold")}
    page.get_by_role("button", name="Promote").click()
    expect(page.locator("#chart-evolution .annotation")).to_have_count(1)
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("#status")).to_have_text("Paused")


def test_one_click_runs_the_papers_example(server, page):
    page.goto(server.url)
    page.get_by_role("button", name="Run The T-HUDS paper's example").click()
    expect(page.locator("#status")).to_have_text("Done")
    page.get_by_role("slider").press("Home")
    expect(page.locator("#period")).to_have_text("Window 0")
    assert table(page)[0] == ["b", "c", "d", "e"]
    expect(page.locator("#bundles .worth span").first).to_have_text("126")


def test_the_form_switches_presets_picks_items_and_shows_errors_beside_their_fields(server, page):
    page.goto(f"{server.url}/runs/new/{server.upload(orders_csv())}")
    page.get_by_role("radio", name="All itemsets").check()
    expect(page.get_by_label("Most items")).to_have_value("")
    page.get_by_role("radio", name=re.compile("^Bundles")).check()
    page.get_by_label("Fewest items").fill("5")
    page.get_by_text("Items and filters").click()
    page.get_by_label("With these items").fill("<B>X</B>")
    page.get_by_label("With these items").press("Enter")
    expect(page.get_by_role("button", name="Remove <b>x</b>", exact=True)).to_be_visible()
    page.get_by_label("Only where Store is").fill("South")
    page.get_by_role("button", name="Start run").click()

    expect(page.locator("#id_max_items_error")).to_contain_text("at least the minimum number of items, 5")
    expect(page.get_by_label("Most items")).to_be_focused()
    page.get_by_label("Fewest items").fill("2")
    page.locator("summary", has_text="Engine").click()
    page.get_by_role("radio", name=re.compile("^T-HUDS")).check()
    page.get_by_label("MIU_k").uncheck()
    page.get_by_role("button", name="Start run").click()

    wait_for(page, lambda: table(page))
    query = server.run(page.url.rsplit("/", 1)[1])["query"]
    assert (query["with_items"], query["where"]) == (["<b>x</b>"], {"Store": ["South"]})
    assert (query["engine"], query["strategies"]) == ("thuds", ["max-util", "last-window", "verify"])
