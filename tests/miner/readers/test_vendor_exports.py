"""Each vendor's export gives the shop's revenue with no options, however it was saved."""

import csv
import io
import json
import random
import re
from dataclasses import replace
from decimal import Decimal
from functools import partial

import pytest

from miner.readers import PROFILES, OptionError, ReadOptions, read
from tests.miner.readers import invented_orders
from tests.miner.readers import vendor_exports as vendors
from tests.miner.readers.plain import baskets, fates, noted, times, total

WRITERS = [
    ("shopify", vendors.shopify),
    ("shopify-api", vendors.shopify_api),
    ("square", vendors.square),
    ("square-api", vendors.square_api),
    ("woocommerce", vendors.woocommerce),
    ("woocommerce-webtoffee", vendors.webtoffee_packed),
    ("woocommerce-webtoffee", vendors.webtoffee_columns),
    ("woocommerce-webtoffee", vendors.webtoffee_rows),
    ("woocommerce-api", vendors.woocommerce_api),
    ("amazon", vendors.amazon),
    ("amazon-payments", vendors.amazon_payments),
    ("etsy", vendors.etsy),
    ("etsy", partial(vendors.etsy, repeated=True)),
    ("etsy-api", vendors.etsy_api),
    ("toast", vendors.toast),
    ("lightspeed", vendors.lightspeed),
]
ORDERS = invented_orders.make_orders(1)
SALES = [order for order in ORDERS if order.is_sale]


def test_every_profile_is_tried():
    assert {profile for profile, _ in WRITERS} == set(PROFILES)


@pytest.mark.parametrize(("profile", "writer"), WRITERS)
def test_an_export_is_recognised_and_gives_the_shops_revenue(load, profile, writer):
    reading = load(writer(ORDERS))
    assert reading.mapping.profile == profile
    assert noted(reading, PROFILES[profile].title)
    assert total(reading) == invented_orders.revenue(SALES)
    assert total(reading, "units") == sum(line.quantity for order in SALES for line in order.lines)
    assert {reading.ledger.catalog.name(item) for item in range(12)} == {f"Product {each}" for each in "ABCDEFGHIJKL"}
    assert times(reading)[-1][:10] >= str(SALES[-1].time.date()) and times(reading)[-1].startswith("2025-01")
    assert baskets(load(writer(ORDERS), **reading.mapping.to_dict())) == baskets(reading)


@pytest.mark.parametrize(("profile", "writer"), WRITERS)
def test_overlapping_exports_count_each_order_once(write, profile, writer):
    files = [write(writer(ORDERS[:40]), "1.txt"), write(writer(ORDERS[25:]), "2.txt")]
    assert total(read(files)) == invented_orders.revenue(SALES)


@pytest.mark.parametrize(("profile", "writer"), WRITERS)
def test_next_months_export_is_appended(write, profile, writer):
    first = read(write(writer(ORDERS[:40]), "1.txt"))
    assert total(read(write(writer(ORDERS[25:]), "2.txt"), onto=first.ledger)) == invented_orders.revenue(SALES)


@pytest.mark.parametrize("writer", [vendors.shopify, vendors.amazon, vendors.lightspeed, vendors.webtoffee_packed])
def test_a_later_export_cancels_a_stored_order(write, writer):
    first = read(write(writer(SALES[:20]), "1.txt"))
    later = [replace(SALES[18], state="cancelled"), *SALES[19:]]
    appended = read(write(writer(later), "2.txt"), onto=first.ledger)
    assert total(appended) == invented_orders.revenue(SALES[:18] + SALES[19:])


@pytest.mark.parametrize(
    "writer", [vendors.shopify, vendors.shopify_api, vendors.square_api, vendors.woocommerce_api, vendors.etsy_api]
)
def test_a_later_export_has_partial_refunds(write, writer):
    plain = [order for order in SALES if not order.discount and len(order.lines) > 1]
    later = [replace(each, lines=[replace(each.lines[0], returned=1), *each.lines[1:]]) for each in plain[2:]]
    files = write(writer(plain[:5]), "1.txt"), write(writer(later), "2.txt")
    paid_back = Decimal(sum(order.lines[0].price for order in later)) / 100
    assert total(read(files[1])) == invented_orders.revenue(later) - paid_back
    for reading in (read(files), read(files[1], onto=read(files[0]).ledger)):
        assert total(reading) == invented_orders.revenue(plain) - paid_back


def test_a_refund_in_shopifys_api_comes_off_its_own_item(load):
    order = next(order for order in SALES if not order.discount and len(order.lines) > 1)
    first, *rest = order.lines
    refunded = replace(order, lines=[replace(first, returned=first.quantity), *rest])
    assert baskets(load(vendors.shopify_api([refunded]))) == [{line.sku: line.net / 100 for line in rest}]


def test_shopifys_api_says_which_item_a_code_was_for(load):
    items = [
        {"title": name, "quantity": 1, "price": "10.00", "total_discount": "0.00", "discount_allocations": given}
        for name, given in (("Tea", [{"amount": "2.00"}, {"amount": "0.50"}]), ("Mug", []))
    ]
    order = {"name": "#1", "subtotal_price": "17.50", "total_discounts": "2.50", "line_items": items}
    assert baskets(load(json.dumps({"orders": [order]}))) == [{"Tea": 7.5, "Mug": 10}]


def test_woocommerces_lines_are_net_of_refunds(load):
    header = "Order Number,Item Name,Quantity (- Refund),Item Cost,Order Line (w/o tax),Order Line Total (- Refund)\n"
    assert baskets(load(header + "1,Tea,1,5.00,10.00,5.00\n1,Mug,1,8.00,8.00,6.00\n")) == [{"Tea": 5, "Mug": 6}]


def test_lightspeeds_discount_on_a_sale_is_spread(load):
    rows = [
        "Sale,1,27.00,,",
        "Sale Line,1,10.00,Tea,T",
        "Sale Line,1,20.00,Mug,M",
        "Sale Line,-1,-3.00,Discount,vend-discount",
    ]
    text = "Receipt Number,Line Type,Quantity,Subtotal,Details,Sku\n" + "".join(f"7,{row}\n" for row in rows)
    assert baskets(load(text)) == [{"T": 9, "M": 18}]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


@pytest.mark.parametrize("writer", [vendors.shopify, vendors.etsy, vendors.toast, vendors.woocommerce])
def test_an_export_that_was_sorted_and_saved_in_another_locale(load, writer):
    rows = [
        {name.lower().replace(" ", "_"): re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for name, cell in row.items()}
        for row in rows_of(writer(ORDERS))
    ]
    random.Random(0).shuffle(rows)
    assert total(load(invented_orders.as_csv(rows, ";"))) == invented_orders.revenue(SALES)


@pytest.mark.parametrize("cut", ["Subtotal", "Lineitem discount", "Lineitem sku", "Email"])
def test_a_shopify_export_with_a_column_cut_out(load, cut):
    orders = [order for order in ORDERS if not order.free_shipping]
    rows = [{name: cell for name, cell in row.items() if name != cut} for row in rows_of(vendors.shopify(orders))]
    assert total(load(invented_orders.as_csv(rows))) == invented_orders.revenue(
        order for order in orders if order.is_sale
    )


def test_each_shopify_order_comes_to_its_subtotal(load):
    found = baskets(load(vendors.shopify(ORDERS)), exact=True)
    assert [sum(basket.values()) for basket in found] == [invented_orders.revenue([order]) for order in SALES]


def test_what_is_left_out_is_counted_by_reason_and_can_be_kept(load):
    found = fates(load(vendors.shopify(ORDERS)))
    for state in ("cancelled", "refunded"):
        orders = [order for order in ORDERS if order.state == state]
        assert found[f"{state} orders"] == (
            sum(len(each.lines) for each in orders),
            float(invented_orders.revenue(orders)),
        )
    assert total(load(vendors.shopify(ORDERS), cancelled="keep")) == invented_orders.revenue(ORDERS)
    assert total(load(vendors.amazon(ORDERS), cancelled="keep")) == invented_orders.revenue(SALES)


def test_the_users_choices_stand_over_the_profile(load):
    gross = Decimal(sum(order.gross for order in SALES)) / 100
    assert total(load(vendors.shopify(ORDERS), discount="", order_discount="")) == gross
    assert total(load(vendors.toast(ORDERS), value="Gross Price", discount="")) == gross
    assert total(load(vendors.toast(ORDERS), value="Gross Price")) == invented_orders.revenue(SALES)
    assert load(vendors.shopify(ORDERS), item="Lineitem name").ledger.catalog.labels[0].startswith("Product")


@pytest.mark.parametrize(
    "writer",
    [vendors.toast, vendors.webtoffee_columns, vendors.webtoffee_rows, vendors.woocommerce_api],
)
def test_the_guesses_alone_get_exports_like_these_right(load, writer):
    reading = load(writer(ORDERS), profile="none", date_order="mdy")
    assert not noted(reading, "Recognised")
    assert total(reading) == invented_orders.revenue(SALES)


def test_a_profile_that_does_not_fit_is_refused(load):
    with pytest.raises(OptionError, match="Etsy"):
        load("order,product\n1,tea\n", profile="etsy")


def test_yen_have_no_cents(load):
    assert total(load(vendors.square_api(ORDERS, "JPY"))) == 100 * invented_orders.revenue(SALES)


def test_a_pending_amazon_order_with_no_price_yet_counts(load):
    reading = load(
        "amazon-order-id\torder-status\tsku\tquantity\titem-price\n1\tShipped\tA\t2\t6.00\n2\tPending\tB\t1\t\n"
    )
    assert baskets(reading) == [{"A": 6}, {"B": 0}]
    assert noted(reading, "at no money")


def test_a_later_export_may_have_more_groups_of_columns(write):
    short = [order for order in ORDERS if len(order.lines) == 1]
    for writer in (vendors.webtoffee_columns, vendors.webtoffee_packed):
        files = [write(writer(short), "1.csv"), write(writer([each for each in ORDERS if each not in short]), "2.csv")]
        assert total(read(files)) == total(read(files[::-1])) == invented_orders.revenue(SALES)


def test_a_table_of_costs_gives_profit_after_the_orders_discount(write):
    costs = write("sku,cost\n" + "".join(f"SKU-{number:03},1.00\n" for number in range(12)), "costs.csv")
    reading = read(write(vendors.shopify(ORDERS)), ReadOptions(), lookups=[costs])
    assert total(reading, "profit") == total(reading) - total(reading, "units")
