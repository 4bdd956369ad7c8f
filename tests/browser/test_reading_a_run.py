"""The run page's table, timeline, charts and notices."""

import re

import pytest
from playwright.sync_api import expect

from miner.simulate import Shop
from tests.browser.shop import AWKWARD, answer, orders_csv, table, traces, wait_for, wait_for_charts

BUNDLES = {"k": 20, "batch": "1w", "window": 4, "min_items": 2, "max_items": 3}


@pytest.fixture(scope="module")
def dataset(server):
    return server.upload(orders_csv())


@pytest.fixture
def open_run(server, dataset, page):
    def start_and_open(address="", **settings):
        run = server.start(dataset, **BUNDLES | settings)
        server.reach(run, 1 if settings.get("pace") else float("inf"))
        page.goto(f"{server.url}/runs/{run}{address}")
        expect(page.locator("#timeline")).to_be_visible()
        return run

    return start_and_open


def test_the_table_sorts_searches_and_groups_and_the_address_keeps_the_view(server, page, open_run):
    last = server.windows(open_run())[-1]
    page.get_by_role("button", name="Baskets").click()
    assert table(page) == [row["items"] for row in sorted(last["itemsets"], key=lambda row: -row["baskets"])]
    page.get_by_label("Find an item").fill("007")
    found = table(page)
    assert sorted(found) == sorted(items for items in answer(last) if "007" in items)

    expect(page).to_have_url(re.compile("q=007"))
    page.reload()
    wait_for(page, lambda: table(page) == found)

    page.get_by_label("Find an item").fill("")
    page.get_by_label("Group overlapping").check()
    leaders = [item for row in table(page) for item in row]
    assert len(leaders) == len(set(leaders))
    while (closed := page.get_by_role("button", name=re.compile(r"Show \d+ overlapping"))).count():
        closed.first.click()
    assert sorted(table(page)) == sorted(answer(last))


def test_the_keyboard_rewinds_and_the_link_opens_the_same_window(server, page, open_run):
    windows = server.windows(open_run())
    page.get_by_role("slider").press("Home")
    page.get_by_role("slider").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"window=1$"))
    page.reload()
    wait_for(page, lambda: table(page) == answer(windows[1]))
    page.get_by_role("button", name="Last window").press("Enter")
    wait_for(page, lambda: table(page) == answer(windows[-1]))


def test_a_held_view_and_its_zoom_stay_while_the_run_goes_on(server, page, open_run):
    run = open_run(pace=3600)
    wait_for_charts(page)
    page.get_by_role("button", name="Hold view").click()
    area = page.locator("#chart-threshold .nsewdrag")
    area.drag_to(area, source_position={"x": 100, "y": 20}, target_position={"x": 101, "y": 90}, force=True, steps=5)
    axis = page.locator("#chart-threshold")
    zoomed = wait_for(page, lambda: axis.evaluate("chart => !chart.layout.yaxis.autorange && chart.layout.yaxis.range"))

    server.post(f"/api/runs/{run}/pace", pace=0)
    windows = server.finish(run)
    wait_for_charts(page, points=len(windows))
    assert table(page) == answer(windows[0])
    assert axis.evaluate("chart => chart.layout.yaxis.range") == zoomed


def test_names_are_shown_as_typed_in_limits_table_feed_notifications_and_charts(server, page, open_run):
    run = open_run("?top=3&notify=1", pace=3600, with_items=["<b>x</b>"], without_items=AWKWARD[1:])
    wait_for_charts(page)
    page.get_by_text("Entered and left the top").click()
    server.post(f"/api/runs/{run}/pace", pace=0)
    expect(page.locator("#toasts")).to_contain_text(re.compile(r"<b>x</b> \+ Product . (rose|fell|entered)"))
    expect(page.locator("#feed")).to_contain_text("<b>x</b> + Product")
    expect(page.get_by_label("Limits in force")).to_contain_text("Without =1+1, 007, %{y} &amp; co")
    assert not page.locator("main b", has_text="x").count()

    open_run(with_items=["<b>x</b>", "%{y} &amp; co"])
    wait_for_charts(page)
    page.evaluate("Plotly.Fx.hover('chart-evolution', [{curveNumber: 0, pointNumber: 12}])")
    expect(page.locator("#chart-evolution .hovertext")).to_contain_text("%{y} &amp; co + <b>x</b>")


def test_one_click_excludes_an_item_and_runs_again(server, page, open_run):
    run = open_run()
    page.get_by_role("button", name="Exclude 007 and run again").first.click()
    expect(page.get_by_label("Limits in force")).to_contain_text("Without 007")
    wait_for(page, lambda: table(page))
    assert run not in page.url
    assert not any("007" in row for row in table(page))


def test_a_row_leads_to_its_bundle_and_a_notice_says_when_one_order_drives_it(page, open_run):
    open_run(batch=1, window=1, k=1, where={"Store": ["North"]})
    expect(page.locator("#one-order")).to_contain_text("in row 1")
    [items] = table(page)
    page.locator("#bundles .worth").click()
    for item in items:
        expect(page.locator("h1")).to_contain_text(item)


def test_an_empty_answer_names_the_limit_to_loosen_and_leads_to_it(page, open_run):
    open_run(min_baskets=5000)
    expect(page.locator("#no-bundles")).to_contain_text("Lower the minimum of 5,000 baskets.")
    wait_for(page, lambda: traces(page, "tree"))
    page.get_by_role("link", name="Loosen the limits").click()
    expect(page.get_by_label("Minimum baskets")).to_have_value("5000")


@pytest.mark.parametrize(
    ("address", "settings", "label", "note"),
    [
        ("?window=1", {"batch": 1000, "window": 1}, "Partial window", "The data ends"),
        ("?window=1", {"batch": "12h", "window": 1}, "Empty window", "No baskets"),
        ("", {"batch": "2mo", "window": 1, "engine": "lattice", "max_nodes": 2}, "Incomplete window", "max_nodes"),
    ],
)
def test_unusual_windows_are_labelled(page, open_run, address, settings, label, note):
    open_run(address, **settings)
    expect(page.locator("#window-kind")).to_have_text(label)
    expect(page.locator("#window-note")).to_contain_text(note)
    expect(page.locator("#no-bundles")).to_be_hidden()


def test_an_open_page_catches_up_after_the_server_is_killed(server, page, open_run, console_errors):
    run = open_run(pace=3600)
    wait_for_charts(page)
    server.web.kill()
    expect(page.locator("#offline")).to_be_visible()
    server.web.start()
    server.web.wait_until(server.health)
    server.post(f"/api/runs/{run}/pace", pace=0)
    windows = server.finish(run)
    wait_for_charts(page, points=len(windows))
    wait_for(page, lambda: table(page) == answer(windows[-1]))
    expect(page.locator("#offline")).to_be_hidden()
    console_errors[:] = [error for error in console_errors if "ERR_" not in error]


def test_a_run_is_cancelled_and_deleted_from_its_page(server, page, open_run):
    run = open_run(pace=3600)
    page.on("dialog", lambda question: question.accept())
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Cancel run").click()
    expect(page.locator("#status")).to_have_text("Cancelled")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Delete run").click()
    expect(page).to_have_url(f"{server.url}/")
    assert server.http.get(f"/api/runs/{run}").status_code == 404


def test_an_answer_too_large_to_push_still_arrives_and_is_drawn_a_page_at_a_time(server, page):
    dataset = server.upload(b"".join(Shop().csv(600)))
    run = server.start(dataset, k=3000, batch=200, window=1, pace=3600)
    page.goto(f"{server.url}/runs/{run}")
    expect(page.locator("#bundles tbody tr")).to_have_count(100)
    server.post(f"/api/runs/{run}/pace", pace=0)
    expect(page.locator("#position")).to_contain_text("Window 2")
    page.get_by_role("button", name="Show more (100 of 3,000 shown)").click()
    expect(page.locator("#bundles tbody tr")).to_have_count(200)


def test_the_page_fits_a_phone(page, open_run):
    page.set_viewport_size({"width": 360, "height": 740})
    open_run()
    wait_for_charts(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#bundles").evaluate("table => table.scrollWidth <= table.parentElement.clientWidth")
