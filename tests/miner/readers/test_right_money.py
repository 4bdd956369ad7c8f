"""Cancelled orders, discounts, totals and currencies in files of no known vendor."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest

from miner.readers import OptionError, Question, preview
from tests.miner.readers.plain import baskets, fates, noted, total


def asked(load, text, option):
    """The revenue for each answer to the question."""
    with pytest.raises(Question) as caught:
        load(text)
    assert caught.value.option == option
    return {choice: float(total(load(text, **{option: choice}))) for choice in caught.value.choices}


def test_cancelled_failed_and_refunded_orders_are_left_out(load):
    text = """
        order_id,status,product,quantity,price
        1,completed,Tea,2,3
        1,completed,Mug,1,10
        2,cancelled,Teapot,50,40
        2,cancelled,Tray,50,15
        3,failed,Tea,1,3
        4,refunded,Mug,1,10
    """
    assert baskets(load(text)) == [{"Tea": 6, "Mug": 10}]
    assert fates(load(text)) == {
        "kept as they are": (2, 16),
        "cancelled orders": (2, 2750),
        "failed orders": (1, 3),
        "refunded orders": (1, 10),
    }
    assert total(load(text, cancelled="keep")) == total(load(text, status=[])) == 2779


@pytest.mark.parametrize(
    ("column", "sold", "unsold"),
    [
        ("Order Status", "Pending", "CANCELED"),
        ("Financial Status", "partially_refunded", "voided"),
        ("status", "refund requested", "Cancelled by customer"),
        ("post_status", "wc-on-hold", "wc-failed"),
        ("Payment status", "Not refunded", "Payment declined"),
        ("Bestellstatus", "Offen", "Storniert"),
        ("Statut", "Livrée", "Annulée"),
        ("state", "complete", "canceled"),
        ("Fulfillment Status", "unfulfilled", "canceled"),
        ("Status", "Shipped", "Shipped - Returned to Seller"),
        ("Void?", "false", "true"),
        ("is_cancelled", "0", "1"),
        ("Cancelled at", "", "2025-01-05 10:00"),
        ("Cancel reason", "", "fraud"),
        ("Refunded", "No", "Yes"),
    ],
)
def test_ways_to_mark_an_order(load, column, sold, unsold):
    assert baskets(load(f"order,item,price,{column}\n1,tea,3,{sold}\n2,mug,,{unsold}\n")) == [{"tea": 3}]


def test_a_status_on_an_orders_first_line_holds_for_all_of_it(load):
    text = "order,item,status\n1,tea,paid\n1,mug,\n2,tea,cancelled\n2,jam,\n"
    assert baskets(load(text)) == [{"tea": 1, "mug": 1}]


def test_a_voided_line_leaves_the_rest_of_its_order(load):
    assert baskets(load("order,item,void\n1,tea,yes\n1,mug,\n2,tea,\n")) == [{"mug": 1}, {"tea": 1}]


def test_a_later_line_alone_may_be_cancelled(load):
    assert baskets(load("order,item,status\n1,tea,\n1,mug,cancelled\n2,tea,\n")) == [{"tea": 1}] * 2


def test_a_reused_number_is_not_cancelled_on_other_days(load):
    days = [("01", "paid"), ("02", "void"), ("03", "paid")]
    text = "".join(f"{n},2025-01-{day},tea,{status}\n{n},2025-01-{day},mug,\n" for day, status in days for n in (1, 2))
    assert baskets(load("receipt,date,item,status\n" + text)) == [{"tea": 1, "mug": 1}] * 4


def test_the_first_cancellation_may_come_late(load):
    text = "order,item,cancelled at\n" + "".join(f"{number},tea,\n" for number in range(1500)) + "x,mug,2025-01-01\n"
    assert load(text).ledger.catalog.labels == ["tea"]


@pytest.mark.parametrize(
    ("rows", "revenue"),
    [
        ("1,tea,3,2,paid\n2,tea,-1,2,refunded", 4),
        ("1,tea,3,2,paid\n2,tea,-1,2,cancelled", 4),
        ("1,tea,3,2,paid\n1,tea,-1,2,void", 4),
        ("1,tea,3,2,paid\n2,tea,-1,2,void", 6),
        ("1,tea,3,2,paid\n2,mug,1,9,refunded\n2,mug,-1,9,refunded", 6),
    ],
)
def test_a_refund_line_is_a_return_and_is_never_counted_twice(load, rows, revenue):
    assert total(load(f"order,item,qty,price,status\n{rows}\n")) == revenue


def test_a_row_whose_type_is_refund_needs_no_minus(load):
    assert total(load("order,item,qty,total,transaction type\n1,tea,3,6,Sale\n2,tea,1,2,Refund\n")) == 4


def test_only_the_orders_status_counts_in_other_tables(load):
    tables = ["order_id,status\n1,paid\n2,cancelled\n", "sku,status\ntea,deleted\nmug,active\n"]
    assert baskets(load("order_id,sku\n1,tea\n2,mug\n", lookups=tables)) == [{"tea": 1}]


@pytest.mark.parametrize("column", ["Order discount", "Discount Amount", "Discount"])
@pytest.mark.parametrize("later", ["", "0.00", "repeated"])
def test_an_orders_discount_is_spread_in_proportion_to_the_cent(load, column, later):
    rng = random.Random(f"{column}{later}")
    orders = [{item: rng.randrange(1, 5000) for item in rng.sample("abcdefg", rng.randint(1, 5))} for _ in range(40)]
    discounts = [rng.choice([0, rng.randint(1, sum(order.values()))]) for order in orders]
    text = f"order,item,price,{column}\n" + "".join(
        f"{number},{item},{cents / 100:.2f},{later if place and later != 'repeated' else f'{off / 100:.2f}'}\n"
        for number, (order, off) in enumerate(zip(orders, discounts, strict=True))
        for place, (item, cents) in enumerate(order.items())
    )
    reading = load(text)
    for order, off, found in zip(orders, discounts, baskets(reading, exact=True), strict=True):
        goods = sum(order.values())
        assert 100 * sum(found.values()) == goods - off
        for item, cents in order.items():
            assert 100 * found[item] % 1 == 0
            assert abs(Fraction(100 * found[item]) - Fraction(cents * (goods - off), goods)) < 1
    assert baskets(load(text, **reading.mapping.to_dict())) == baskets(reading)
    assert 100 * total(load(text, order_discount="")) == sum(sum(order.values()) for order in orders)


@pytest.mark.parametrize(
    ("columns", "tea", "mug", "expected"),
    [
        ("price,coupon amount", "10,4", "30,", (9, 27)),
        ("price,order discount %", "10,10", "30,", (9, 27)),
        ("price,order discount", "10,55", "30,55", (0, 0)),
        ("price,line discount,order discount", "12,2,4", "30,0,4", (9, 27)),
        ("price,line discount,order discount", "12,2,5", "30,3,5", (10, 27)),
        ("price,discount,order total", "10,4,36", "30,4,36", (9, 27)),
        ("price,discount,order total", "10,4,32", "30,4,32", (6, 26)),
        ("line total,order discount,order total", "10,4,36", "30,4,36", (9, 27)),
        ("line total,order discount,subtotal", "9,4,40", "27,4,40", (9, 27)),
        ("gross price,discount,net price", "10,1,9", "30,0,30", (9, 30)),
        ("price,discount,total", "10,10,9", "30,20,24", (9, 24)),
        ("price,total", "10,9", "30,30", (9, 30)),
        ("price,total", "10,12", "30,36", (10, 30)),
        ("line subtotal,line total", "10,9", "30,30", (9, 30)),
        ("price,discount,sales", "10,1.50,10", "30,0,30", (8.5, 30)),
        ("discount,sales", "1.50,10", "0,30", (10, 30)),
        ("price_cents,discount_cents", "1000,150", "3000,0", (8.5, 30)),
    ],
)
def test_the_other_columns_show_what_a_discount_means(load, columns, tea, mug, expected):
    text = f"order,item,qty,{columns}\n1,tea,1,{tea}\n1,mug,1,{mug}\n"
    reading = load(text)
    assert baskets(reading) == [dict(zip(["tea", "mug"], expected, strict=True))]
    assert baskets(load(text, **reading.mapping.to_dict())) == baskets(reading)


def test_a_discount_in_a_table_of_orders_is_the_orders(load):
    reading = load("order_id,item,price\n1,tea,10\n1,mug,30\n", lookups=["order_id,discount,total\n1,4.00,41\n2,0,1\n"])
    assert baskets(reading) == [{"tea": 9, "mug": 27}]


def test_a_returned_order_gives_back_what_was_paid(load):
    text = "order,item,qty,price,order discount\n1,tea,1,10,4\n1,mug,1,30,4\n2,tea,-1,10,-4\n2,mug,-1,30,-4\n"
    assert baskets(load(text)) == [{"tea": 9, "mug": 27}, {"tea": -9, "mug": -27}]


def test_money_under_an_unknown_name_is_a_question(load):
    for column, option, revenue in (("Shelf Price", "price", 14), ("Charged", "value", 11)):
        text = f"order,item,qty,{column}\n1,tea,2,$3\n1,mug,1,$8\n"
        with pytest.raises(Question) as caught:
            load(text)
        assert (caught.value.option, list(caught.value.choices)) == (option, [column, ""])
        assert total(load(text, **{option: column})) == revenue
        assert list(load(text, **{option: ""}).ledger.measures) == ["units"]
    assert noted(load("order,item,rating\n1,tea,2.5\n1,mug,4.5\n"), "If rating is a unit price")


def test_a_discount_on_each_unit(load):
    assert total(load("order,item,qty,price,unit discount\n1,tea,3,10,1\n")) == 27


def test_cents_can_be_declared_or_denied(load):
    assert total(load("order,item,qty,price\n1,tea,2,350\n", amounts_in="cents")) == 7
    assert total(load("order,item,qty,price_cents\n1,tea,2,350\n", amounts_in="units")) == 700


@pytest.mark.parametrize(
    ("text", "option", "answers"),
    [
        ("price,discount amount\n1,tea,1,5,2\n1,mug,1,5,2", "discount_as", {"amount": 6, "order": 8}),
        ("price,discount\n1,tea,1,50,10\n1,mug,1,80,0", "discount_as", {"amount": 120, "percent": 125}),
        ("price,discount\n1,tea,1,2,0.37\n1,mug,1,8,0", "discount_as", {"fraction": 9.26, "amount": 9.63}),
        ("net price,discount\n1,tea,1,9,1.00\n1,mug,1,8,0", "discount", {"discount": 16, "": 17}),
        ("line total,coupon amount\n1,tea,1,9,2\n1,mug,1,8,", "order_discount", {"coupon amount": 15, "": 17}),
        ("price,discount\n1,tea,1,3,0\n2,tea,2,6,1.50", "discount", {"discount": 7.5, "": 9}),
        ("unit price\n1,tea,1,3\n2,tea,2,6", "value", {"unit price": 9, "": 15}),
        ("price,total\n1,tea,2,5,4\n1,mug,1,8,9", "value", {"": 18, "total": 13}),
    ],
)
def test_money_that_can_be_read_in_two_ways_is_a_question(load, text, option, answers):
    assert asked(load, f"order,item,qty,{text}\n", option) == answers


@pytest.mark.parametrize("is_total", [False, True])
def test_a_price_that_moves_is_still_told_from_a_line_total(load, is_total):
    rng = random.Random(3)
    lines = [(item, rng.choice([1, 1, 2, 4]), round(item * rng.uniform(900, 1100))) for item in [1, 2, 3, 4, 5] * 30]
    text = "".join(
        f"{order},p{item},{count},{cents * (count if is_total else 1) / 100}\n"
        for order, (item, count, cents) in enumerate(lines)
    )
    assert 100 * total(load("order,item,qty,price\n" + text)) == sum(count * cents for _, count, cents in lines)


def test_a_guessed_order_column_that_loses_lines_is_a_question(load):
    rows = [
        f"A{order},{f'R{order}' * (order == 2)},2025-01-13,{item},1" for order in range(5) for item in ("tea", "mug")
    ]
    answers = asked(load, "\n".join(["Job,Receipt Number,Date,Item,Price", *rows, ""]), "order")
    assert (answers["Job"], answers["Receipt Number"]) == (10, 2)


def test_an_order_column_that_is_on_every_line_is_preferred(load):
    assert total(load("Receipt No,Order No,Item,Price\n,1,tea,1\n,1,mug,1\n7,2,tea,1\n7,2,mug,1\n")) == 4


def test_numbers_with_a_hash_are_orders_whatever_their_column_is_called(load):
    assert load("Name,Item,Receipt Number\n#1,tea,\n#1,mug,\n#2,tea,7\n#2,mug,7\n").mapping.order == ("Name",)


def test_lines_with_money_but_no_item_are_a_question_and_remarks_are_not(load):
    assert asked(load, "order,item,price\n1,tea,3\n1,,9\n2,tea,3\n", "item") == {"item": 6}
    assert total(load("order,item,price\n1,tea,3\n1,,\n2,tea,3\n")) == 6


@pytest.mark.parametrize(
    "text",
    [
        "order,item,price,currency\n1,tea,6,EUR\n1,mug,10,eur\n2,tea,480,JPY\n2,jam,640,JPY\n",
        "order,item,price,Currency Code\n1,tea,6,EUR\n1,mug,10,\n2,tea,480,JPY\n2,jam,640,\n",
        "order,item,price\n1,tea,€6\n1,mug,10 EUR\n2,tea,JPY 480\n2,jam,¥640\n",
    ],
)
def test_currencies_are_never_added(load, write, text):
    assert asked(load, text, "currency") == {"EUR": 16, "JPY": 1120}
    assert preview(write(text)).question.option == "currency"
    reading = load(text, currency="eur")
    assert (reading.reconciliation.value, fates(reading)["not in EUR"]) == (16, (2, 0))
    assert total(load(text, currency_column="")) == 1136
    with pytest.raises(OptionError, match="EUR, JPY"):
        load(text, currency="GBP")


@pytest.mark.parametrize(
    "text",
    [
        "order,item,currency\n1,tea,EUR\n2,tea,JPY\n",
        "order,item,Price USD,currency\n1,tea,3,EUR\n2,tea,3,JPY\n",
        "order,item,price,currency,status\n1,tea,3,EUR,paid\n2,tea,3,,paid\n3,tea,400,JPY,failed\n",
    ],
)
def test_currencies_that_are_not_added_are_no_question(load, text):
    assert load(text).ledger.size == 2


@pytest.mark.parametrize("name", ["total", "Order Total", "Amount", "Revenue", "Total Price"])
@pytest.mark.parametrize(
    "text",
    [
        "when,{},tea,mug,jam\n2025-03-01 10:00,16,2,1,\n2025-03-02 10:00,3,1,,\n2025-03-03 10:00,14.5,,1,1\n",
        'order,{},items\n1,16,"2x tea, 1x mug"\n2,3,1x tea\n3,14.5,"1x mug, 1x jam"\n',
        "order,{},Item 1,Item 2,Item 3\n1,16,tea,tea,mug\n2,3,tea,,\n3,14.5,mug,jam,\n",
        "order,{},item,qty\n1,16,tea,2\n1,16,mug,1\n2,3,tea,1\n3,14.5,mug,1\n3,14.5,jam,1\n",
        "order,{},item,qty\n1,16,tea,2\n1,,mug,1\n2,3,tea,1\n3,14.5,mug,1\n3,,jam,1\n",
    ],
)
def test_an_orders_total_is_never_given_to_its_items(load, text, name):
    reading = load(text.format(name))
    assert list(reading.ledger.measures) == ["units"]
    assert baskets(reading) == [{"tea": 2, "mug": 1}, {"tea": 1}, {"mug": 1, "jam": 1}]
    assert noted(reading, f"{name} belongs to the whole order")


def test_a_baskets_total_cannot_be_named_as_the_value(load):
    with pytest.raises(OptionError, match="whole basket"):
        load('order,total,items\n1,16,"tea, mug"\n2,3,tea\n', value="total")


def test_spend_is_a_lines_value(load):
    reading = load("""
        transaction_id,product_id,product_name,category_1_name,unit_quantity,unit_spend
        1,7,Tea,Drinks,2,6.00
        1,8,Mug,Home,1,10.00
        2,7,Tea,Drinks,1,3.00
    """)
    assert (total(reading), total(reading, "units")) == (Decimal(19), 4)
    assert list(reading.ledger.columns) == ["category_1_name"]
