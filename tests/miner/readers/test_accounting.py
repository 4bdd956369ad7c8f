"""Returns, overlap between files, appending, and the reconciliation of it all."""

import csv
import random
from collections import Counter
from dataclasses import replace

import pytest

from miner.data.ledger import Ledger
from miner.errors import InputError
from miner.query import Query
from miner.readers import ReadOptions, read
from tests.miner.readers.plain import baskets, fates, orders

RETURNS = """
    order,date,customer,item,qty,price
    1,2025-01-01,7,Tea,5,2
    2,2025-01-02,7.0,Tea,3,3
    2,2025-01-02,7.0,Mug,1,10
    3,2025-01-03,7,Tea,-4,3
    4,2025-01-04,8,Mug,-1,10
"""


def test_a_return_cancels_the_customers_latest_sales(load):
    reading = load(RETURNS)
    assert baskets(reading) == [{"Tea": 8}, {"Mug": 10}]
    assert fates(reading) == {
        "kept as they are": (2, 18),
        "sales that were later returned": (1, 11),
        "returns matched to an earlier sale": (1, -12),
        "returns with no earlier sale": (1, -10),
    }
    assert (reading.reconciliation.lines, reading.reconciliation.value) == (5, 7)


def test_returns_can_be_netted_or_dropped(load):
    sales = [{"Tea": 10}, {"Tea": 9, "Mug": 10}]
    assert baskets(load(RETURNS, returns="drop")) == sales
    assert baskets(load(RETURNS, customer="")) == [*sales, {"Tea": -12}, {"Mug": -10}]


def test_unknown_customers_are_not_one_customer(load):
    reading = load("order,customer,item,qty\n1,NULL,a,1\n2,NULL,a,-1\n3,,b,2\n3,,b,-1\n4,9,c,1\n")
    assert baskets(reading) == [{"a": 1}, {"b": 1}, {"c": 1}]


@pytest.mark.parametrize("seed", range(10))
def test_matching_agrees_with_a_stack_of_units(load, seed):
    rng = random.Random(seed)
    lines = [(rng.randrange(4), rng.choice("abc"), rng.choice([-9, -2, -1, 1, 2, 3, 8])) for _ in range(150)]
    stacks = {}
    for order, (customer, item, quantity) in enumerate(lines):
        stack = stacks.setdefault((customer, item), [])
        stack[:] = stack + [order] * quantity if quantity > 0 else stack[:quantity]
    left = Counter(order for stack in stacks.values() for order in stack)
    text = "".join(
        f"{order},{customer},{item},{quantity},1.5\n" for order, (customer, item, quantity) in enumerate(lines)
    )
    reading = load("order,customer,item,qty,price\n" + text, returns="match")
    assert baskets(reading) == [{lines[order][1]: 1.5 * left[order]} for order in sorted(left)]
    assert reading.reconciliation.value == 1.5 * sum(quantity for _, _, quantity in lines)


def test_every_line_is_accounted_for_and_listed(write, tmp_path):
    path = write("""
        Sales report

        order,item,value,Email,Address
        1,=Tea,2,a@example.com,"1 High St
        Town"
        1,=tea,3,a@example.com,

        2,,4,b@example.com,
        2,Mug,oops,b@example.com,
        ,Jam,-5,c@example.com,
        Total,,4,,
    """)
    reading = read(path, ReadOptions(skip_unreadable=True), left_out=tmp_path / "left.csv")
    assert (reading.reconciliation.lines, reading.reconciliation.value) == (6, 4)
    text = (tmp_path / "left.csv").read_text("utf-8-sig")
    assert [(row["line"], row["reason"], row["item"], row["value"]) for row in csv.DictReader(text.splitlines())] == [
        ("6", "added to another line of the same item in the order", "'=tea", "3"),
        ("8", "no item", "", "4"),
        ("9", "unreadable value", "Mug", "oops"),
        ("10", "no order number", "Jam", "-5"),
        ("11", "totals row", "", "4"),
    ]
    assert "example.com" not in text + repr(reading)


HEADER = "order,date,item,value,store\n"
DAYS = [f"{day},2025-01-0{day},a,1.5,North\n{day},2025-01-0{day},item{day},{day},North\n" for day in range(1, 7)]


def days(write, first, stop):
    return write(HEADER + "".join(DAYS[first:stop]), f"days{first}{stop}.csv")


@pytest.mark.parametrize(
    "spans", [[(0, 4), (2, 6)], [(0, 3), (2, 6)], [(3, 6), (0, 4)], [(0, 6), (0, 6)], [(0, 3), (3, 6)]]
)
def test_exports_that_overlap_count_once(write, tmp_path, spans):
    whole, files = read(days(write, 0, 6)), [days(write, *span) for span in spans]
    repeats = 2 * (sum(stop - first for first, stop in spans) - 6)
    together = read(files)
    first = read(files[0])
    first.ledger.save(tmp_path / "stored")
    appended = read(files[1], first.mapping, onto=Ledger.load(tmp_path / "stored"))
    without_history = read(files[1], first.mapping, onto=replace(first.ledger, history={}))
    repeated = "already in an earlier file"
    for reading, reason in [(together, repeated), (appended, repeated), (without_history, "already stored")]:
        assert (baskets(reading), orders(reading)) == (baskets(whole), orders(whole))
        assert fates(reading).get(reason, [0])[0] == repeats
        assert reading.ledger.select(Query(where={"store": "north"})).baskets.size == 6


def test_an_order_cut_between_two_files_is_whole(write):
    files = [write("order,item\n1,a\n2,b\n2,c\n", "1.csv"), write("order,item\n2,c\n2,d\n3,a\n", "2.csv")]
    assert baskets(read(files))[1] == {"b": 1, "c": 2, "d": 1}


def test_files_that_each_count_from_one_stay_apart(write):
    files = [write("order,item\n1,a\n2,b\n3,c\n", "1.csv"), write("order,item\n1,d\n2,b\n3,e\n", "2.csv")]
    assert read(files).ledger.size == 6
    stored = read(files[0]).ledger
    assert read(files[1], onto=stored).ledger.size == 6
    with pytest.raises(InputError, match="already stored with other items"):
        read(files[1], onto=replace(stored, history={}))


def test_a_number_used_again_on_a_later_day_is_a_new_basket(write):
    stored = read(write("order,date,item\n1,2025-01-01,a\n2,2025-01-01,b\n")).ledger
    assert read(write("order,date,item\n1,2025-01-02,a\n2,2025-01-02,c\n"), onto=stored).ledger.size == 4


def test_baskets_without_numbers_are_not_taken_twice(write):
    first, second = write("a,b\nc\nb,c,d\n", "1.csv"), write("c\na,e\n", "2.csv")
    assert read([first, second, first]).ledger.size == 5
    stored = read(second, onto=read(first).ledger).ledger
    assert (stored.size, read(first, onto=stored).ledger.size) == (5, 5)


def test_files_that_cannot_join_the_stored_data(write):
    stored = read(days(write, 0, 2)).ledger
    for text, asked, refused in [
        ("order,date,item,store\n9,2025-01-09,a,North\n", "no column value", "has revenue"),
        ("order,item,value\n9,a,1\n", "no column date", "times in the stored data"),
    ]:
        with pytest.raises(InputError, match=asked):
            read(write(text), onto=stored)
        with pytest.raises(InputError, match=refused):
            read(write(text), onto=replace(stored, history={}))
