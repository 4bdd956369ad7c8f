"""From a new connection to a dataset that keeps itself up to date, in Chromium."""

from playwright.sync_api import expect

from tests import stores


def test_a_local_user_connects_a_database_maps_it_and_pulls_more(page, server, tmp_path):
    database = stores.SQLite(tmp_path)
    database.run("CREATE TABLE sales (order_id, sold_at, product, price)")
    database.insert("sales", [("A1", "2025-03-01 09:00", "Tea", 3), ("A1", "2025-03-01 09:00", "Jam", 4)])
    page.goto(f"{server.url}/sources/new")
    page.get_by_role("link", name="Add a connection").click()
    page.fill("#connection-name", "till")
    page.fill("#connection-address", database.address)
    page.get_by_role("button", name="Add connection").click()
    page.get_by_role("link", name="Pull from till").click()

    page.get_by_label("Query").fill("SELECT * FROM sales;")
    page.get_by_label("Cursor column").fill("sold")
    page.get_by_role("button", name="Pull and check the columns").click()
    expect(page.locator(".errorlist")).to_contain_text("order_id, sold_at, product, price")
    page.get_by_label("Cursor column").fill("sold_at")
    page.get_by_role("button", name="Pull and check the columns").click()
    expect(page.locator("#baskets")).to_contain_text("Jam")
    dataset = page.url.removesuffix("/mapping")
    page.click("#accept")
    page.wait_for_url("**/runs/new/*")

    page.goto(dataset)
    panel = page.locator("#source-panel")
    expect(panel).to_contain_text("Every hour")
    database.insert("sales", [("A2", "2025-03-02 10:00", "Tea", 3)])
    page.get_by_role("button", name="Pull now").click()
    expect(panel).to_contain_text("Added 1 line and 1 basket, worth 3")
    expect(page.locator(".card.stats")).to_contain_text("from 3 lines")

    with database.outage():
        page.get_by_role("button", name="Pull now").click()
        expect(panel).to_contain_text("Cannot connect to till")
    panel.get_by_role("link", name="Settings").click()
    page.get_by_label("Pull", exact=True).select_option("1d")
    page.get_by_role("button", name="Save").click()
    expect(panel).to_contain_text("Every day")
    panel.get_by_role("button", name="Pause").click()
    expect(panel).to_contain_text("Paused")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Disconnect").click()
    expect(panel).to_have_count(0)
    expect(page.locator(".card.stats")).to_contain_text("from 3 lines")
