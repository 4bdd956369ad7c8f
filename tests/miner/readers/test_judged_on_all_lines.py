"""What the money means is judged on every line, and not on the first thousand."""

import json

import pytest

from miner.readers import Question
from tests.miner.readers.plain import baskets, noted, total

PRICES = {"tea": 3, "mug": 10, "jam": 4}
SINGLES = [[item] for item in PRICES] * 400


def with_totals(name, orders, once=False, price=False):
    return f"order,item,{name}{',price' * price}\n" + "".join(
        f"{number},{item},{'' if once and place else sum(map(PRICES.get, order))}{f',{PRICES[item]}' * price}\n"
        for number, order in enumerate(orders)
        for place, item in enumerate(order)
    )


@pytest.mark.parametrize("name", ["Total", "Amount", "Sales", "Price"])
@pytest.mark.parametrize("once", [False, True])
def test_an_orders_total_may_show_late(load, name, once):
    reading = load(with_totals(name, SINGLES + [["tea", "mug"], ["jam", "mug", "tea"]] * 5, once))
    assert list(reading.ledger.measures) == ["units"]
    assert noted(reading, f"{name} belongs to the whole order")


def test_a_price_is_offered_in_place_of_a_late_total(load):
    text = with_totals("Total", [*SINGLES, ["tea", "mug"]], price=True)
    with pytest.raises(Question) as caught:
        load(text)
    assert (caught.value.option, list(caught.value.choices)) == ("price", ["price"])
    assert total(load(text, price="price")) == 17 * 400 + 13


def test_items_that_cost_the_same_are_no_total(load):
    text = "order,item,total\n1,tea,3\n2,jam,3\n3,mug,10\n" + "".join(f"{n},tea,3\n{n},jam,3\n" for n in range(4, 9))
    assert total(load(text)) == 46


def test_an_orders_total_under_numbers_that_each_day_reuses(load):
    rows = [
        f"{number},2025-03-{day},{item},{day + number}.50"
        for day in (13, 14, 15)
        for number in (1, 2, 3)
        for item in ("tea", "mug")
    ]
    assert list(load("\n".join(["receipt,date,item,total", *rows, ""])).ledger.measures) == ["units"]


def test_a_price_may_show_late_that_it_is_the_lines(load):
    text = "order,item,qty,price\n" + "".join(f"{n},tea,1,3\n" for n in range(40_000)) + "x,tea,2,6\n" * 6
    assert total(load(text)) == 120_036


def test_an_unknown_quantity_may_start_with_ones(load):
    text = "order,item,how many,price\n" + "".join(f"{n},tea,1,3\n" for n in range(1200))
    assert total(load(text)) == 3600
    with pytest.raises(Question, match="quantity"):
        load(text + "x,tea,5,3\n")


def test_an_unknown_quantity_may_be_one_nearly_always(load):
    rows = (f"{n // 2},item {n % 37},{2 if n % 101 == 0 else 1},3\n" for n in range(600))
    with pytest.raises(Question, match="quantity"):
        load("order,item,cases,price\n" + "".join(rows))


def test_a_number_of_the_order_is_no_quantity(load):
    rows = (f"{n // 2},item {n % 37},{n // 2 % 4 + 1},3\n" for n in range(600))
    assert total(load("order,item,guests,price\n" + "".join(rows))) == 1800


def test_an_unknown_quantity_need_never_be_one(load):
    with pytest.raises(Question, match="quantity"):
        load("order,item,cases,price\n1,tea,12,3\n1,mug,6,8\n2,tea,24,3\n2,mug,12,8\n")


@pytest.mark.parametrize(
    ("tea", "mug", "expected"),
    [
        ("3.20,0.50", "9.99,0.25", ["fraction", "amount"]),
        ("3.2,0.5", "9.99,1", ["fraction", "amount"]),
        ("40.50,12", "80.00,7", ["amount", "percent"]),
        ("400.00,0.25", "800.00,0.10", {"tea": 300, "mug": 720}),
        ("0.40,0.50", "10.00,0.25", {"tea": 0.2, "mug": 7.5}),
        ("3.20,0.5", "10.00,0.25", ["fraction", "amount"]),
    ],
)
def test_a_discount_is_a_rate_only_where_it_cannot_be_money(load, tea, mug, expected):
    text = f"order,item,price,discount\n1,tea,{tea}\n1,mug,{mug}\n"
    if isinstance(expected, dict):
        assert baskets(load(text)) == [expected]
    else:
        with pytest.raises(Question) as caught:
            load(text)
        assert list(caught.value.choices) == expected


def test_a_sale_price_of_zero_is_no_sale_price(load):
    assert total(load("order,item,price,final price\n1,tea,3,0\n1,mug,8,0\n2,tea,3,0\n")) == 14


def test_a_matrix_may_have_its_rows_quantity(load):
    text = "date,tea,mug,jam,quantity\n2025-03-01,2,1,0,3\n2025-03-02,0,0,4,4\n2025-03-03,3,0,0,3\n"
    assert baskets(load(text)) == [{"tea": 2, "mug": 1}, {"jam": 4}, {"tea": 3}]


def test_remarks_beside_baskets_are_no_items(load):
    reading = load("tea,mug,jam,\nmug,,,please ring twice\njam,tea,,gift wrap\ntea,,,\n")
    assert [list(basket) for basket in map(sorted, baskets(reading))][1:3] == [["mug"], ["jam", "tea"]]
    assert noted(reading, "remarks")


LATE = "".join(f"{number},tea,3.00,{{0}}\n" for number in range(1200))
PAIRS = [["tea", "mug"], ["jam", "mug", "tea"], ["tea", "jam"]] * 5


def test_an_orders_total_may_have_zeros_below_it(load):
    text = with_totals("Total", PAIRS, once=True).replace(",\n", ",0.00\n")
    assert list(load(text).ledger.measures) == ["units"]


def test_free_extras_do_not_make_a_value_the_orders(load):
    rows = (f"{n},{item},{price}\n{n},sauce,0.00\n" for n, (item, price) in enumerate(list(PRICES.items()) * 10))
    assert total(load("order,item,total\n" + "".join(rows))) == 170
    assert total(load("order,item,total\n1,tea,3\n1,sauce,0\n2,mug,10\n")) == 13


@pytest.mark.parametrize("name", ["Total", "Profit"])
def test_a_late_total_is_no_rival_to_the_price(load, name):
    text = with_totals(name, SINGLES + PAIRS * 20, price=True).replace("\n", ",1\n").replace("price,1", "price,qty")
    reading = load(text)
    assert (total(reading), list(reading.ledger.measures)) == (17 * 400 + 3700, ["revenue", "units"])


@pytest.mark.parametrize("early", ["", "0"])
@pytest.mark.parametrize(
    ("name", "late", "worth"),
    [
        ("Markdown", "1.25", 6.75),
        ("Refund", "1.25", 6.75),
        ("Promo", "1", 8),
        ("Promo", "SPRING", 8),
        ("Sale Price", "5.50", 5.5),
        ("Sale Price", "9.50", 8),
    ],
)
def test_a_reduction_may_start_late(load, early, name, late, worth):
    reading = load(f"order,item,price,{name}\n{LATE.format(early)}x,mug,8.00,{late}\n")
    assert baskets(reading)[-2:] == [{"tea": 3}, {"mug": worth}]


@pytest.mark.parametrize(("header", "option"), [("price,qty", "quantity"), ("weight,price", "price")])
def test_amounts_that_start_late_are_a_question(load, header, option):
    text = f"order,item,{header}\n{LATE.format('')}"
    assert load(text).ledger.size == 1200
    with pytest.raises(Question) as caught:
        load(text + "x,mug,8.00,2\n")
    assert caught.value.option == option


@pytest.mark.parametrize("mark", [", ", "|"])
def test_a_list_may_start_with_single_items(load, mark):
    rows = (f'{n},"{mark.join(order)}",{len(order)}.50\n' for n, order in enumerate(SINGLES + PAIRS))
    ledger = load("order,items,total\n" + "".join(rows)).ledger
    assert (set(ledger.catalog.labels), list(ledger.measures)) == (set(PRICES), ["units"])


def test_money_outside_a_records_items_is_the_orders(load):
    items = [{"name": "tea", "price": 10}, {"name": "mug", "price": 30}]
    orders = [{"id": number, "discount": 4, "items": items} for number in (1, 2)]
    assert baskets(load(json.dumps(orders))) == [{"tea": 9, "mug": 27}] * 2
