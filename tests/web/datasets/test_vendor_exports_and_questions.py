"""Profiles, cancelled orders and the currency question through the HTTP API."""

from tests.miner.readers import invented_orders
from tests.miner.readers import vendor_exports as vendors

ORDERS = invented_orders.make_orders(2, 20)
TWO_CURRENCIES = b"order,item,price,currency\n1,Tea,6,EUR\n1,Mug,10,EUR\n2,Tea,480,JPY\n"


def test_a_recognised_export_says_so_and_its_cancelled_orders_can_be_kept(api):
    dataset = api.upload({"orders.csv": vendors.shopify(ORDERS)})
    assert dataset["mapping"]["profile"] == "shopify"
    assert "Shopify orders export" in dataset["notes"][0]
    assert dataset["total"] == float(invented_orders.revenue(order for order in ORDERS if order.is_sale))
    assert api.remap(dataset, cancelled="keep")["total"] == float(invented_orders.revenue(ORDERS)) > dataset["total"]


def test_the_currency_is_asked_for_and_another_is_not_appended(api):
    dataset = api.upload({"orders.csv": TWO_CURRENCIES})
    assert dataset["question"]["option"] == "currency"
    assert [choice["value"] for choice in dataset["question"]["choices"]] == ["EUR", "JPY"]
    assert api.remap(dataset, currency="EUR")["total"] == 16
    assert (
        api.upload({"more.csv": b"order,item,price,currency\n3,Tea,6,EUR\n4,Tea,480,JPY\n"}, to=dataset)["total"] == 22
    )


def test_a_file_of_line_totals_is_appended_to_unit_prices(api):
    dataset = api.upload({"january.csv": b"order,item,qty,unit price\n1,Tea,2,3\n1,Mug,1,10\n"})
    assert api.upload({"february.csv": b"order,item,qty,line total\n2,Tea,3,9\n"}, to=dataset)["total"] == 25


def test_either_answer_about_an_amount_that_ignores_the_quantity_is_taken(api):
    lines = b"order,item,qty,amount\n" + b"".join(b"%d,Tea,%d,3\n" % (number, number) for number in range(1, 9))
    for choice, revenue in (("amount", 108), ("", 24)):
        dataset = api.upload({"orders.csv": lines})
        assert dataset["question"]["option"] == "price"
        assert api.remap(dataset, price=choice)["total"] == revenue
