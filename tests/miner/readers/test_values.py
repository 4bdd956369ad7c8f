from decimal import Decimal

import pytest

from miner.errors import InputError
from miner.readers import Question
from tests.miner.readers.plain import baskets, noted, orders, times


def column(name, cells):
    return f"order\titem\t{name}\n" + "".join(f"{order}\ta\t{cell}\n" for order, cell in enumerate(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2"],
        ["$1,234.50", "-$2.00"],
        ["US$ 1,234.50", "($2.00)"],
        ["1,234.50 USD", "$(2.00)"],
        ["1.234,50 €", "2,00-"],
        ["1\u202f234,5", "−2"],
        ["CHF 1'234.50", "-2.-"],
        ["1.2345E+3", "-2e0"],
        ["１２３４．５", "-２"],
        ["1234.5000000000002", "-1.9999999999999998"],
    ],
)
def test_numbers(load, cells):
    reading = load(column("value", cells))
    assert baskets(reading, exact=True) == [{"a": Decimal("1234.5")}, {"a": -2}]
    assert not noted(reading, "rounded")


@pytest.mark.parametrize(
    "cell", ["NaN", "inf", "#DIV/0!", "about 3", "1.2.3", "1,23,4", "3k", "--3", "(3", "1e30", "2,5"]
)
def test_what_is_not_a_number_stops_the_import(load, cell):
    with pytest.raises(Question, match=r"line 4: value is .*not a number.*skip_unreadable=True"):
        load(column("value", ["1.5", "2.5", cell]))


def test_the_decimal_mark_comes_from_the_whole_column(load):
    assert baskets(load(column("value", ["1.234"] * 3000 + ["2,5"])))[0] == {"a": 1234}


def test_a_doubtful_decimal_mark_is_asked_for(load):
    text = column("value", ["1.234", "5"])
    with pytest.raises(Question, match=r"line 2.*'1\.234'.*decimal="):
        load(text)
    assert baskets(load(text, decimal=","))[0] == {"a": 1234}
    assert baskets(load(text, decimal="."))[0] == {"a": 1.234}


def test_another_column_settles_the_decimal_mark(load):
    assert baskets(load("order;item;qty;price\n1;a;1,250;2,40\n")) == [{"a": 3}]


def test_rounding_is_reported_and_overflow_refused(load):
    assert noted(load(column("value", ["0.3333333333333"])), "rounded to 9")
    with pytest.raises(InputError, match="too large"):
        load("order,item,qty,price\n1,a,5012345678900,5012345678900\n")


@pytest.mark.parametrize(
    "cell",
    [
        "2025-01-31 14:05:00",
        "2025-01-31T14:05:00.250+01:00",
        "2025-01-31T14:05Z",
        "2025/1/31 14:05",
        "31/01/25 14:05",
        "1/31/2025 2:05 PM",
        "1/31/2025, 2:05:00\u202fp.m. EST",
        "31.01.2025 14.05",
        "31-Jan-25 14:05",
        "January 31st, 2025 at 2:05pm",
        "Fri, 31 Jan 2025 14:05:00 -0500",
        "Fri Jan 31 14:05:00 2025",
        "31. Januar 2025 14:05 Uhr",
        "2025年1月31日 14:05",
        "20250131T140500",
        "20250131140500",
        "45688.586805556",
        "1738332300",
        "1738332300000",
    ],
)
def test_times(load, cell):
    assert times(load(column("date", [cell]))) == ["2025-01-31 14:05:00"]


def test_midnight_and_noon(load):
    reading = load(column("date", ["1/31/25 12:05 AM", "1/31/25 12:05 PM"]))
    assert times(reading) == ["2025-01-31 00:05:00", "2025-01-31 12:05:00"]


def test_day_and_month_come_from_the_whole_column(load):
    assert times(load(column("date", ["03/01/19"] * 3000 + ["13/01/19"])))[0].startswith("2019-01-03")
    assert times(load(column("date", ["03/01/19"] * 3000 + ["03/13/19"])))[0].startswith("2019-03-01")


def test_doubtful_dates_are_asked_about(load):
    text = column("date", ["01/01/2025", "03/04/2025"])
    with pytest.raises(Question, match=r"line 3.*'03/04/2025'.*date_order=") as raised:
        load(text)
    assert list(raised.value.choices) == ["dmy", "mdy"]
    assert times(load(text, date_order="mdy"))[1].startswith("2025-03-04")


@pytest.mark.parametrize("cell", ["2025-02-30", "soon", "2025-01-01 25:00", "0000-00-00", ""])
def test_what_is_not_a_date_stops_the_import(load, cell):
    with pytest.raises(Question, match="line 4: date is"):
        load(column("date", ["2025-01-01", "2025-01-02", cell]))


def test_the_hour_that_repeats_in_autumn_keeps_its_order(load):
    reading = load(column("date", ["2025-10-26 02:10 +0100", "2025-10-26 02:50 +0200", "2025-10-26 09:00 +0100"]))
    assert orders(reading) == ["1", "0", "2"]
    assert times(reading)[2] == "2025-10-26 09:00:00"


def test_times_from_other_zones_move_to_the_commonest(load):
    reading = load(column("date", ["2025-01-01T10:00Z", "2025-01-01T09:00-05:00", "2025-01-01T12:00Z"]))
    assert times(reading) == ["2025-01-01 10:00:00", "2025-01-01 12:00:00", "2025-01-01 14:00:00"]


def test_labels_stay_as_typed(load):
    labels = ["007", "<b>x</b>", "=1+1", "NULL", "None", "Total", "it's", "1.0", '5" disk']
    reading = load("order,item\n" + "".join(f"1,{label}\n" for label in labels) + '1,="008"\n')
    assert reading.ledger.catalog.labels == [*labels, "008"]


def test_spellings_of_one_label_are_one_item(load):
    reading = load("order,item\n1,CRÈME  brûlée\n2, Crème brûlée\n3,Cre\u0300me\u00a0brûlée \n")
    assert baskets(reading) == [{"Crème brûlée": 1}] * 3


def test_one_impossible_date_does_not_turn_the_year_round(load):
    with pytest.raises(Question, match="line 4: date is '31/02/19'"):
        load(column("date", ["14/01/19", "20/02/19", "31/02/19"]))


def test_short_years_that_may_come_first_are_asked_about(load):
    with pytest.raises(Question) as raised:
        load(column("date", ["25/01/03", "25/01/14", "25/02/27"]))
    assert list(raised.value.choices) == ["dmy", "ymd"]


def test_labels_that_look_alike_are_pointed_out(load):
    assert noted(load("order,item\n1,Bread\n2,Bread.\n"), "'Bread' and 'Bread.' look alike")
