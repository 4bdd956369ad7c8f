"""Back, double clicks and pages that are left open: what is sent is what is shown, and what is shown is so."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.shop import orders_csv, table, wait_for

BUNDLES = {"k": 20, "batch": "1w", "window": 4, "min_items": 2, "max_items": 3}


@pytest.fixture(scope="module")
def dataset(server):
    return server.upload(orders_csv())


def runs(server):
    return len(server.get("/api/runs")["runs"])


def started(server, page):
    """The query of the Top earners of the run that the form starts."""
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("#status")).to_be_visible()
    opened = page.url.rsplit("/", 1)[1]
    return next(run["query"] for run in server.get("/api/runs")["runs"] if run["primary"] == opened)


def test_after_back_the_form_shows_what_it_will_send(server, dataset, page):
    page.goto(f"{server.url}/runs/new/{dataset}")
    page.get_by_text("Items and filters").click()
    page.get_by_label("Only where Store is").fill("South")
    page.get_by_label("Minimum baskets").fill("7")
    page.get_by_label("Unit").select_option("all")
    first = started(server, page)

    page.go_back()
    expect(page.get_by_role("button", name="Remove South")).to_be_visible()
    expect(page.get_by_label("Batches in a window")).to_be_hidden()
    expect(page.locator("#outline")).to_contain_text("One window")
    assert started(server, page) == first
    assert (first["where"], first["min_baskets"]) == ({"Store": ["South"]}, 7)


def test_a_typed_minimum_stays_even_if_it_equals_the_suggestion(server, dataset, page):
    page.goto(f"{server.url}/runs/new/{dataset}")
    expect(page.locator("#outline")).to_contain_text("13 windows")
    suggested = page.get_by_label("Minimum baskets").input_value()
    page.get_by_label("Minimum baskets").fill(suggested)
    page.get_by_label("Unit").select_option("all")
    expect(page.locator("#outline")).to_contain_text("One window")
    assert started(server, page)["min_baskets"] == int(suggested)


def test_the_suggested_minimum_follows_a_change_that_the_page_has_not_yet_shown(server, dataset, page):
    page.goto(f"{server.url}/runs/new/{dataset}")
    expect(page.locator("#outline")).to_contain_text("13 windows")
    suggested = int(page.get_by_label("Minimum baskets").input_value())
    page.route("**/outline", lambda route: route.fulfill(json={}))
    page.get_by_label("Unit").select_option("all")
    assert started(server, page)["min_baskets"] > suggested


def test_a_form_is_sent_once_however_often_its_button_is_pressed(server, dataset, page):
    page.goto(f"{server.url}/runs/new/{dataset}")
    sent = page.evaluate("""() => {
        let sent = 0;
        addEventListener("submit", (event) => { sent += !event.defaultPrevented; });
        for (const _ of [1, 2, 3]) document.querySelector(".start button").click();
        return sent;
    }""")
    assert sent == 1
    expect(page.locator("#status")).to_be_visible()


def test_a_double_click_starts_one_event_and_a_paused_shop_is_not_live(server, page):
    page.goto(server.url)
    before = runs(server)
    page.get_by_role("button", name="Watch a live stream").dblclick()
    expect(page.locator("#status")).to_have_text("Live")
    assert runs(server) == before + 1

    events = []
    page.on("request", lambda request: request.url.endswith("/events") and events.append(request))
    page.get_by_role("button", name="Promote").dblclick(delay=40)
    page.get_by_role("button", name="Pause shop").click()
    expect(page.locator("#status")).to_have_text("Shop paused")
    assert len(events) == 1


def test_a_deleted_run_no_longer_says_that_it_is_running(server, dataset, page, console_errors):
    run = server.start(dataset, pace=3600, **BUNDLES)
    page.goto(f"{server.url}/runs/{run}")
    expect(page.locator("#status")).to_have_text("Running")
    server.http.delete(f"/api/runs/{run}")
    expect(page.locator("#status")).to_have_text("Unavailable")
    expect(page.get_by_role("button", name="Pause")).to_be_hidden()
    page.close()
    console_errors[:] = [error for error in console_errors if "404" not in error]


def test_excluding_keeps_the_name_the_window_and_the_search(server, dataset, page):
    run = server.start(dataset, name="Spring", **BUNDLES)
    server.finish(run)
    page.goto(f"{server.url}/runs/{run}?window=3")
    page.get_by_label("Find an item").fill("=1")
    page.get_by_role("button", name="Exclude 007 and run again").first.click()
    expect(page.get_by_label("Limits in force")).to_contain_text("Without 007")
    expect(page.locator("h1")).to_have_text("Spring")
    expect(page.locator("#position")).to_contain_text("Window 3")
    expect(page.get_by_label("Find an item")).to_have_value("=1")


@pytest.mark.parametrize("width", [375, 1280, 1920])
def test_the_orders_exclude_buttons_are_in_sight(server, new_page, width):
    names = [f"WIDE HANGING MIRRORED WINDOW ORNAMENT NUMBER {number}" for number in range(4)]
    lines = [f"50000{order},2024-03-0{order} 10:00,{name},9000,19.95" for order in range(1, 5) for name in names]
    run = server.start(server.upload("\n".join(["order,date,item,quantity,price", *lines]).encode()), k=1)
    server.finish(run)
    page = new_page(viewport={"width": width, "height": 800})
    page.goto(f"{server.url}/runs/{run}/bundle?rank=1")
    assert page.locator("#orders .table-wrap").evaluate("wrap => wrap.scrollWidth <= wrap.clientWidth")


def test_on_a_phone_totals_stay_whole_and_the_cross_can_be_hit(server, new_page):
    lines = [f"{order},{item},1000,1234567.25" for order in range(9) for item in "ab"]
    run = server.start(server.upload("\n".join(["order,item,quantity,price", *lines]).encode()), k=3)
    page = new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.goto(f"{server.url}/runs/{run}")
    wait_for(page, lambda: table(page))
    expect(page.locator("#total")).to_contain_text(re.compile("^22,222,210,500"))
    lines = "dd => { const text = new Range(); text.selectNode(dd.firstChild); return text.getClientRects().length }"
    assert page.locator("#total").evaluate(lines) == 1
    cross = page.get_by_role("button", name="Exclude a and run again").first.bounding_box()
    assert min(cross["width"], cross["height"]) >= 32
