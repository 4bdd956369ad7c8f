"""The bundle, comparison and structure pages and the report, with item names that look like markup or formulas."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

NAMES = ["007", "<b>x</b>", "=1+1"]
BUNDLE = " + ".join(NAMES)
LINES = [
    f"<i>{order}</i>,{item},{900 if order == 11 else 1 + order % 3},2.50"
    for order in range(12)
    for item in [*NAMES[order % 2 * (order < 9) :], "tea"][: 4 - (order == 11)]
]


@pytest.fixture(scope="module")
def run(server):
    content = "\n".join(["order,item,quantity,price", *LINES]).encode()
    run = server.start(server.upload(content), k=5, batch=2, window=3)
    server.finish(run)
    return f"{server.url}/runs/{run}"


def test_from_a_bundle_on_without_its_largest_order(page, run):
    page.goto(f"{run}/bundle?rank=1")
    expect(page.locator("h1")).to_have_text(BUNDLE)
    expect(page.locator("#items tbody a")).to_have_text(NAMES)
    expect(page.locator("#driven")).to_contain_text("order <i>11</i> gives 6,750.00")

    page.get_by_role("button", name="Exclude this order and run again").click()
    expect(page.get_by_text("Without order <i>11</i>")).to_be_visible()
    assert not page.url.startswith(run)


def test_a_click_on_the_history_opens_that_window(page, run):
    page.goto(f"{run}/bundle?item=007&item=tea")
    box = page.locator("#history .point").nth(1).bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 3)
    expect(page.locator("#history .hoverlayer")).to_contain_text("This bundle")
    page.mouse.click(box["x"] + 3, box["y"] + 3)
    expect(page.locator("#windows [aria-current]")).to_contain_text("Window 1")


def test_one_click_excludes_an_item(page, run):
    page.goto(f"{run}/bundle?window=0&rank=1")
    page.get_by_role("button", name="Exclude <b>x</b> and run again").click()
    expect(page.get_by_text("Without <b>x</b>")).to_be_visible()


def test_engines_are_started_overlaid_and_cleared(page, run):
    page.goto(f"{run}/engines")
    page.locator("[value=thuds]").check()
    page.locator("[value=thuds-2]").check()
    page.get_by_role("button", name="Run and compare").click()
    expect(page.get_by_text("same in 4 windows")).to_have_count(2, timeout=240_000)
    expect(page.locator("#verdict")).to_contain_text("The answers agree")
    expect(page.locator("[data-chart=time] .legendtext")).to_have_text(["Closure", "T-HUDS", "T-HUDS_2"])

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear the comparison").click()
    expect(page.locator("#scoreboard tbody tr")).to_have_count(1)


def test_a_node_shows_its_values_when_pointed_at(page, run):
    page.goto(f"{run}/structure?window=0")
    page.locator(".node", has_text="<b>x</b>").first.hover(timeout=240_000)
    expect(page.get_by_role("tooltip")).to_contain_text("<b>x</b>")
    expect(page.get_by_role("tooltip")).to_contain_text("Prefix utility")

    page.get_by_label("Structure").select_option("lattice")
    expect(page.locator("h1")).to_have_text("Subset-Lattice")
    page.locator(".node", has_text="007").first.focus(timeout=240_000)
    expect(page.get_by_role("tooltip")).to_contain_text(BUNDLE)


def test_the_report_draws_itself_with_no_network(new_page, server, run, tmp_path):
    saved = tmp_path / "report.html"
    saved.write_bytes(server.http.get(f"{run}/export.html").content)
    page, asked = new_page(offline=True), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(saved.as_uri())

    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.get_by_role("cell", name=BUNDLE, exact=True)).to_be_visible()
    expect(page.locator(".legendtext").first).to_have_text(BUNDLE)
    assert asked == [saved.as_uri()]


@pytest.mark.parametrize("path", ["bundle?rank=1", "compare", "engines", "structure"])
def test_a_page_fits_a_phone(new_page, run, path):
    page = new_page(viewport={"width": 375, "height": 740})
    page.goto(f"{run}/{path}", wait_until="networkidle")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
