"""One shop's sales under names and in forms that no profile knows."""

import json
import random
from decimal import Decimal
from typing import NamedTuple

import pytest

from miner.errors import InputError
from miner.readers import Question, ReadOptions, read
from tests.miner.readers.plain import baskets, fates, total

PRICES = {"Tea": Decimal("3.20"), "Mug": Decimal("10.00"), "Jam": Decimal("4.15"), "Tray": Decimal("18.99")}


class Sale(NamedTuple):
    order: int
    item: str
    units: int

    price = property(lambda self: PRICES[self.item])
    value = property(lambda self: self.price * self.units)
    is_odd = property(lambda self: self.order % 5 == 0)


def make_sales(first, count=40):
    rng = random.Random(first)
    return [
        Sale(order, item, rng.choice([1, 1, 2, 3]))
        for order in range(first, first + count)
        for item in rng.sample(list(PRICES), rng.randint(1, 3))
    ]


SALES, LATER = make_sales(101), make_sales(201)
REVENUE = sum(sale.value for sale in SALES)


def table(header, more, sales=SALES):
    rows = ([sale.order, sale.item, sale.units, *more(sale)] for sale in sales)
    return f"Order,Item,{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def answers(load, text, option):
    with pytest.raises(Question) as caught:
        load(text)
    assert caught.value.option == option
    return {choice: total(load(text, **{option: choice})) for choice in caught.value.choices}


@pytest.mark.parametrize(
    ("column", "sold", "unsold"),
    [
        ("Outcome", "Success", "Failed"),
        ("Order Stage", "Shipped", "Cancelled"),
        ("State", "new", "cancel"),
        ("Product Status", "Delivered", "Cancelled"),
        ("Status", "Refund - partial", "Canceled - out of stock"),
        ("Status", "Cancellation (requested)", "Expired"),
        ("Deleted", "No", "Yes"),
        ("Статус", "Выполнен", "Отменен"),
    ],
)
def test_statuses_under_any_name(load, column, sold, unsold):
    text = table(f"Qty,Price,{column}", lambda sale: [sale.price, unsold if sale.is_odd else sold])
    assert total(load(text)) == sum(sale.value for sale in SALES if not sale.is_odd)


@pytest.mark.parametrize(
    ("column", "usual", "odd"),
    [("Product Status", "active", "draft"), ("Type", "Bottle", "Draft"), ("Review", "Approved", "Rejected")],
)
def test_statuses_of_other_things(load, column, usual, odd):
    assert (
        total(load(table(f"Qty,Price,{column}", lambda sale: [sale.price, odd if sale.is_odd else usual]))) == REVENUE
    )


def test_a_void_far_down_a_column_of_sales(load):
    sales = make_sales(1, 700)
    text = table("Qty,Price,Type", lambda sale: [sale.price, "Void" if sale.order == 699 else "Sale"], sales)
    assert total(load(text)) == sum(sale.value for sale in sales if sale.order != 699)


@pytest.mark.parametrize("column", ["Promo Amount", "Gutschein", "Remise commande"])
def test_an_orders_discount_under_a_loose_name(load, column):
    text = table(f"Qty,Price,{column}", lambda sale: [sale.price, Decimal(sale.order) / 100 + Decimal("0.00")])
    assert total(load(text)) == REVENUE - sum(range(101, 141)) / Decimal(100)


def test_a_flag_is_no_discount(load):
    assert total(load(table("Qty,Price,Promotion", lambda sale: [sale.price, int(sale.is_odd)]))) == REVENUE


def test_a_coupon_on_some_of_an_orders_lines_counts_on_each(load):
    text = "Order,Item,Price,Coupon Discount\n1,Tea,3,1.25\n1,Mug,10,1.25\n1,Jam,4,0\n"
    assert total(load(text)) == Decimal("14.50")


@pytest.mark.parametrize("header", ["Regular Price,Price Paid", "Price,Discounted Price", "Price,Final Price"])
def test_the_price_paid_goes_before_the_price_asked(load, header):
    text = table(f"Qty,{header}", lambda sale: [sale.price, sale.price - sale.is_odd])
    assert total(load(text)) == REVENUE - sum(sale.units for sale in SALES if sale.is_odd)


def test_a_selling_price_goes_before_a_lower_bare_price(load):
    assert total(load(table("Qty,Price,Selling Price", lambda sale: [sale.price / 2, sale.price]))) == REVENUE


def test_a_selling_price_for_the_whole_line_is_not_multiplied(load):
    text = table("Qty,Price,Selling Price", lambda sale: [sale.price, sale.price * sale.units])
    assert total(load(text)) == REVENUE


def test_a_final_price_for_the_whole_line_is_not_multiplied(load):
    assert total(load("Order,Item,Qty,Price,Final Price\n1,Tea,2,3.20,6.40\n1,Mug,1,10,10\n")) == Decimal("16.40")


@pytest.mark.parametrize(
    "header",
    [
        "Amount,Discount Amt,Amount Paid",
        "Brutto,Rabatt,Netto",
        "Ext Price,Markdown,Sales",
        "Total Before Discount,Saved,Total After Discount",
    ],
)
def test_the_value_after_discounts(load, header):
    def amounts(sale):
        off = Decimal("1.10") * (sale.item == "Mug")
        return [sale.value, off, sale.value - off]

    assert total(load(table(f"Qty,{header}", amounts))) == sum(amounts(sale)[2] for sale in SALES)


def test_a_price_that_goes_with_the_order_is_its_total(load):
    text = table("Qty,Price", lambda sale: [sum(each.value for each in SALES if each.order == sale.order)])
    assert list(load(text).ledger.measures) == ["units"]


@pytest.mark.parametrize("money", [{"centAmount": 320}, {"amount": 3200, "divisor": 1000}])
def test_cents_in_json(load, money):
    orders = [{"id": 1, "items": [{"name": name, "quantity": 2, "price": money} for name in ("Tea", "Jam")]}]
    assert total(load(json.dumps(orders))) == Decimal("12.80")


def test_currencies_under_any_name(load):
    text = table("Qty,Price,Paid In", lambda sale: [sale.price, "JPY" if sale.is_odd else "EUR"])
    assert answers(load, text, "currency")["JPY"] == sum(sale.value for sale in SALES if sale.is_odd)


def test_an_unknown_quantity_is_a_question(load):
    found = answers(load, table("How many,Price", lambda sale: [sale.price]), "quantity")
    assert found == {"How many": REVENUE, "": sum(sale.price for sale in SALES)}


def test_unknown_money_is_a_question(load):
    text = table("Qty,Charged", lambda sale: [sale.value])
    with pytest.raises(Question) as caught:
        load(text)
    assert (caught.value.option, list(caught.value.choices)) == ("value", ["Charged", ""])


def test_a_value_that_ignores_the_quantity_is_a_question(load):
    found = answers(load, table("Qty,Amount", lambda sale: [sale.price]), "price")
    assert found == {"Amount": REVENUE, "": sum(sale.price for sale in SALES)}


def test_many_returns_with_no_sale_are_a_question(load):
    returns = [Sale(sale.order + 500, sale.item, -sale.units) for sale in SALES[:12]]
    text = table("Qty,Price,Customer", lambda sale: [sale.price, "Ann" * (sale.units > 0)], SALES + returns)
    net = REVENUE + sum(sale.value for sale in returns)
    assert answers(load, text, "returns") == {"net": net, "match": REVENUE, "drop": REVENUE}


@pytest.mark.parametrize("form", ["Name: {}; Qty: {}; Price: {}", "product={}|qty={}|price={}"])
def test_other_ways_to_pack_an_item(load, form):
    tea, mug = form.format("Tea", 2, 3), form.format("Mug", 1, 10)
    assert baskets(load(f"Order,Item 1,Item 2\n1,{tea},{mug}\n2,{mug},\n")) == [{"Tea": 6, "Mug": 10}, {"Mug": 10}]


def test_the_first_counts_may_come_late(load):
    assert baskets(load("tea,mug\nmug,jam,tea\n" * 600 + "tea=3,jam\n"))[-1] == {"tea": 3, "jam": 1}
    for sign in "x×":
        text = "Date,Items\n" + '2025-03-01,"tea, mug"\n' * 1200 + f'2025-03-02,"3 {sign} tea, jam"\n'
        assert baskets(load(text))[-1] == {"tea": 3, "jam": 1}


def test_a_second_header_among_baskets(load):
    for header, basket in (("Item 1,Item 2\n", "tea,mug\n"), ("Date,Items\n", '2025-03-01,"tea, mug"\n')):
        reading = load((header + basket * 2) * 2)
        assert baskets(reading) == [{"tea": 1, "mug": 1}] * 4
        assert "repeated header" in fates(reading)


@pytest.fixture(params=["appended", "together"])
def join(request, write):
    def join(first, later):
        first, later = write(first, "1.csv"), write(later, "2.csv")
        if request.param == "together":
            return read([first, later])
        return read(later, ReadOptions(), onto=read(first).ledger)

    return join


@pytest.mark.parametrize("forms", [("price", "value"), ("value", "price")])
def test_unit_prices_and_line_totals_join(join, forms):
    names = {"price": "Unit Price", "value": "Line Total"}
    later = [*LATER, Sale(300, "Tea", -2)]
    files = [
        table(f"Qty,{names[form]}", lambda sale, form=form: [getattr(sale, form)], sales)
        for form, sales in zip(forms, (SALES, later), strict=True)
    ]
    assert total(join(*files)) == sum(sale.value for sale in SALES + later)


def test_a_translated_header_joins(join):
    later = table("Menge,Preis", lambda sale: [sale.price], LATER).replace("Order,Item", "Bestellnummer,Artikel")
    assert total(join(table("Qty,Price", lambda sale: [sale.price]), later)) == sum(
        each.value for each in SALES + LATER
    )


@pytest.mark.parametrize(
    "headers",
    [
        ("Price (EUR),Discount", "Price (USD),Discount"),
        ("Price,Discount", "price_cents,Discount"),
        ("Price,Discount", "Price,Discount %"),
    ],
)
def test_amounts_in_another_unit_do_not_join(join, headers):
    files = [
        table(f"Qty,{header}", lambda sale: [sale.price, 2 * (sale.item == "Mug")], sales)
        for header, sales in zip(headers, (SALES, LATER), strict=True)
    ]
    with pytest.raises(InputError, match="different units"):
        join(*files)


def test_a_question_that_only_a_later_file_raises_can_be_answered(write):
    first = read(write("Order,Item,Qty,Amount\n1,Tea,1,3.20\n1,Mug,1,10.00\n", "1.csv")).ledger
    later = write(table("Qty,Amount", lambda sale: [sale.price]), "2.csv")
    with pytest.raises(Question) as caught:
        read(later, onto=first)
    totals = [total(read(later, ReadOptions(price=choice), onto=first)) for choice in caught.value.choices]
    assert totals == [Decimal("13.20") + each for each in (REVENUE, sum(sale.price for sale in SALES))]


def test_records_with_one_item_each_are_orders(load):
    orders = [{"id": number, "items": [{"name": "Tea", "qty": 2, "price": 3}]} for number in (7, 8, 9)]
    assert baskets(load(json.dumps({"orders": orders}))) == [{"Tea": 6}] * 3
