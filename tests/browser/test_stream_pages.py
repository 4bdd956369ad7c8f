import json
import re
import shlex

from playwright.sync_api import expect


def start_run(page, server, **query):
    run = server.start(page.url.rsplit("/", 1)[1], **query)
    page.goto(server.url + server.run(run)["url"])


def test_a_configured_shop_shows_a_promotion_in_its_table_and_charts(page, server):
    page.goto(f"{server.url}/streams/new")
    page.get_by_label("Steady").check()
    page.get_by_label("Products", exact=True).fill("5")
    page.get_by_role("button", name="Create stream").click()
    expect(page.locator(".errorlist")).to_contain_text("from 20 to")
    page.get_by_label("Products", exact=True).fill("200")
    page.get_by_role("button", name="Create stream").click()
    expect(page.locator(".page-head")).to_contain_text("Steady · 200 products")

    stream = f"/api/streams/{page.url.rsplit('/', 1)[1]}"
    start_run(page, server, k=5, batch=500, window=2, min_items=2)
    best = page.locator("tbody tr").first
    expect(best).to_contain_text(re.compile("Espresso beans|Beef burgers"))
    page.get_by_role("button", name="Pause shop").click()
    expect(page.locator("#stream-state")).to_have_text("paused")
    page.get_by_label("Bundle for the event").select_option("Laundry day")
    page.get_by_role("button", name="Promote").click()
    expect(page.locator("#stream-events")).to_contain_text("Promotion: Laundry day, 20 s left")
    # At a tenth of the rate, the promotion outlasts any wait below.
    server.http.patch(stream, json={"paused": False, "rate": 100})
    expect(best).to_contain_text("Laundry pods")
    expect(page.locator(".annotation-text", has_text="Promotion: Laundry day").first).to_be_visible()


def test_the_curl_line_works_and_late_baskets_show_on_the_run(page, server):
    page.goto(f"{server.url}/streams/new?kind=pushed")
    page.get_by_role("button", name="Create stream").click()
    expect(page.locator("#stream-state")).to_have_text("waiting for the first basket")
    _, url, _, authorization, _, _, _, body = shlex.split(page.locator("#curl").inner_text().replace("\\\n", ""))
    headers = dict([authorization.split(": ")])
    assert [server.http.post(url, content=body, headers=headers).json()["accepted"] for _ in range(2)] == [1, 0]
    expect(page.locator("#stream-stats")).to_contain_text("Sent twice1")

    start_run(page, server, batch=2, window=1)
    expect(page.locator("#stream-stats")).to_contain_text("Next window1")
    late = {"time": "2020-01-01T10:00:00Z", "items": {"<b>Cake</b>": 40}}
    server.http.post(url, content=json.dumps(late), headers=headers)
    expect(page.locator("#stream-stats")).to_contain_text("Sent late1")
    expect(page.locator("tbody tr").first).to_contain_text("<b>Cake</b>")


def test_a_hidden_tab_does_not_keep_asking_after_its_stream(page, server):
    stream = server.post("/api/streams", kind="simulated", sleeps=True)
    asked = []
    page.on("request", lambda request: "/api/streams/" in request.url and asked.append(request.url))
    page.add_init_script("Object.defineProperty(document, 'hidden', {get: () => !window.shown})")
    page.clock.install()
    page.goto(server.url + stream["url"])
    page.clock.run_for(10_000)
    assert not asked
    page.evaluate("window.shown = true")
    expect(page.locator("#stream-state")).to_have_text("running")
    assert asked


def test_one_click_starts_a_demo_that_moves(page, server):
    page.goto(server.url)
    page.get_by_role("button", name="Watch a live stream").click()
    page.wait_for_url("**/runs/*")
    run = server.reach(page.url.rsplit("/", 1)[1], 1)
    assert (run["query"]["engine"], run["status"]) == ("thuds", "running")
    best = page.locator("tbody tr").first
    expect(best).to_contain_text(re.compile(r"\d"))
    expect(best).not_to_have_text(best.text_content())
