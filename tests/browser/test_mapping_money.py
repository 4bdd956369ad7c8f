"""A vendor's export and the questions about money, on the mapping page."""

import pytest

from tests.browser.test_uploading import accept, choose
from tests.miner.readers import invented_orders
from tests.miner.readers import vendor_exports as vendors

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_recognised_export_says_so_and_cancelled_orders_can_be_counted(page, server):
    orders = invented_orders.make_orders(2, 20)
    page.goto(server.url)
    choose(page, "orders_export.csv", vendors.shopify(orders))
    expect(page.locator("#baskets")).to_contain_text("Recognised: Shopify orders export")
    expect(page.get_by_label("Kind of export")).to_have_value('"shopify"')
    page.get_by_text("Returns, dates and numbers").click()
    page.get_by_label("Cancelled orders").select_option(label="Count as sales")
    expect(page.locator("#baskets")).not_to_contain_text("are left out")
    accept(page)
    assert server.get("/api/datasets")["datasets"][0]["total"] == float(invented_orders.revenue(orders))


def test_questions_about_money_are_answered_in_turn(page, server):
    page.goto(server.url)
    rows = b"1,Tea,9,1.00,EUR\n1,Mug,8,0,EUR\n2,Tea,480,0,JPY\n"
    choose(page, "orders.csv", b"order,item,net price,discount,currency\n" + rows)
    page.locator("#obstacle").get_by_role("button", name="EUR").click()
    page.locator("#obstacle").get_by_role("button", name="Yes, it has").click()
    expect(page.locator("#baskets")).to_contain_text("not in EUR")
    accept(page)
    assert server.get("/api/datasets")["datasets"][0]["total"] == 17
