"""Which baskets a side is, that their figures are exact, and the forms in which they are written."""

import csv
import io
import json
import random
import shlex
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

import miner
from miner.cli import main

ITEMS = ["<b>x</b>", "=1+1", "007", "tea", "jam", "crème", "Postage", "oats", "milk", "figs"]


def make_lines(seed):
    """From 5 January 2023 to 9 March 2024, with losses, and with items on several lines of an order."""
    rng = random.Random(seed)
    lines = []
    for order in range(860):
        time = datetime(2023, 1, 5) + timedelta(days=order // 2, hours=rng.choice([8, 12, 15, 19]))
        store = rng.choice(["York", "Leeds", "Hull"])
        for item in rng.choices(ITEMS, k=rng.randint(1, 7)):
            cents = Decimal(rng.randint(-300, 2_000) or 1) / 100
            lines.append({"order": order, "time": time, "item": item, "value": cents, "store": store})
            lines[-1]["aisle"] = rng.choice("AB")
    return lines


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    lines, path = make_lines(0), tmp_path_factory.mktemp("shop") / "orders.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(lines[0]))
        writer.writeheader()
        writer.writerows(lines)
    return lines, path, miner.mine(path, keep=["store", "aisle"], returns="net").ledger


def brute_force(lines, items, wanted):
    orders = {}
    for line in filter(wanted, lines):
        if line["item"] in items:
            orders.setdefault(line["order"], []).append(line)
    holders = [own for own in orders.values() if {line["item"] for line in own} == set(items)]
    return sum(line["value"] for own in holders for line in own), len(holders)


def between(first, last):
    return lambda line: first <= f"{line['time']:%Y-%m-%d}" <= last


SIDES = [
    (
        "2023-02..2023-06",
        "2023-07-04..2023-12-24",
        between("2023-02", "2023-06-30"),
        between("2023-07-04", "2023-12-24"),
    ),
    ("store=york", "store!=York", lambda line: line["store"] == "York", lambda line: line["store"] != "York"),
    (None, ["store=York", "store=Hull"], lambda line: line["store"] == "Leeds", lambda line: line["store"] != "Leeds"),
    ("aisle=A", "daypart=morning", lambda line: line["aisle"] == "A", lambda line: line["time"].hour == 8),
    ("rest", "weekday=sunday", lambda line: line["time"].weekday() < 6, lambda line: line["time"].weekday() == 6),
    (None, "401..800", lambda line: line["order"] < 400, lambda line: 400 <= line["order"] < 800),
]


@pytest.mark.parametrize(("a", "b", "in_a", "in_b"), SIDES)
def test_both_sides_equal_a_brute_force(shop, a, b, in_a, in_b):
    lines, _, ledger = shop
    answer = miner.compare(ledger, a, b)
    assert len(answer.rows) >= 3
    for side, wanted in (("a", in_a), ("b", in_b)):
        assert getattr(answer, side).baskets == len({line["order"] for line in filter(wanted, lines)})
        assert getattr(answer, side).total == sum(line["value"] for line in filter(wanted, lines))
        for row in answer.rows:
            assert tuple(vars(getattr(row, side)).values()) == brute_force(lines, row.items, wanted)
    sets = [set(row.items) for row in answer.rows]
    assert not any(one < other for one in sets for other in sets)
    assert not any("Postage" in each for each in sets)


@pytest.mark.parametrize("by", ["store", "aisle", "weekday"])
def test_every_segment_equals_a_brute_force(shop, by):
    lines, _, ledger = shop
    answer = miner.compare(ledger, b="2023-03..2023-12", by=by)
    lines = [line | {"weekday": f"{line['time']:%A}"} for line in filter(between("2023-03", "2023-12-31"), lines)]
    assert answer.rows and {each.label for each in answer.segments} == {line[by] for line in lines}
    for row in answer.rows:
        for cell in row.segments:
            assert (cell.utility, cell.baskets) == brute_force(lines, row.items, lambda line: line[by] == cell.segment)  # noqa: B023


def test_rows_keep_to_the_limits(shop):
    rows = miner.compare(shop[2], b="store=York", with_items="tea", without_items="jam", min_items=3, k=4).rows
    assert rows and len(rows) <= 4
    assert all(len(row.items) >= 3 and "tea" in row.items and "jam" not in row.items for row in rows)


@pytest.mark.parametrize(
    ("a", "b", "days"),
    [
        (None, None, "2024-01-14 2024-02-10 2024-02-11 2024-03-09"),
        (None, "2024-02", "2024-01-01 2024-01-31 2024-02-01 2024-02-29"),
        (None, "2024-03", "2024-02-01 2024-02-09 2024-03-01 2024-03-09"),
        ("previous", "2023-06-05..2023-06-14", "2023-05-22 2023-05-31 2023-06-05 2023-06-14"),
        ("last-year", "2024-02", "2023-02-01 2023-02-28 2024-02-01 2024-02-29"),
        ("last-year", "2024-01", "2023-01-05 2023-01-31 2024-01-05 2024-01-31"),
        ("last-year", "2024-03-04..2024-03-17", "2023-03-06 2023-03-11 2024-03-04 2024-03-09"),
    ],
)
def test_presets_do_not_overlap_and_match_a_partial_period(shop, a, b, days):
    answer = miner.compare(shop[2], a, b)
    assert " ".join(str(day) for side in (answer.a, answer.b) for day in (side.start, side.end)) == days


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"b": "2023-02-30"}, "not in the calendar"),
        ({"b": "2023-05..2023-04"}, "ends before it starts"),
        ({"b": "2023-01..9999-12"}, "not within the years"),
        ({"b": "October"}, "is not days"),
        ({"b": "2025-01"}, "the data runs from 5 Jan 2023 to 9 Mar 2024"),
        ({"a": "last-year", "b": "2023-06"}, "would be June 2022"),
        ({"a": "2023-06", "b": "2023-06"}, "is the same as side B"),
        ({"a": "2023-06"}, "is needed with side A"),
        ({"b": "store=Yorkk"}, "the nearest is 'York'"),
        ({"by": "shop"}, "it has store, aisle, weekday, daypart"),
        ({"by": "store", "b": "store=York"}, "these baskets have 1"),
        ({"b": "store=York", "where": {"store": "Hull"}}, "no baskets in York"),
        ({"b": "2023-06", "promoted": "te"}, "try 'tea'"),
        ({"b": "store=York", "promoted": "tea"}, "the promotion's days"),
        ({"k": 5_000}, "at most 200 rows"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(shop, asked, said):
    with pytest.raises(miner.QueryError, match=said):
        miner.compare(shop[2], **asked)


@pytest.mark.parametrize(
    "asked", ["--a 2023-02..2023-06 --b 2023-07..2023-12", "--by store", "--b 2023-07..2023-12 --promoted tea"]
)
def test_the_command_writes_every_format(shop, capsys, asked):
    def printed(form):
        assert main(["compare", str(shop[1]), "--returns", "net", "--format", form, *shlex.split(asked)]) == 0
        return capsys.readouterr().out

    rows = json.loads(printed("json"))["rows"]
    names = {" + ".join(row["items"]) for row in rows}
    table, page = printed("table"), printed("html")
    assert names and all(name in table for name in names)
    assert "&lt;b&gt;x" in page and "<b>x" not in page
    cells = [line["items"] for line in csv.DictReader(io.StringIO(printed("csv")))]
    assert names <= {cell.removeprefix("'") for cell in cells}
    assert not any(cell.startswith("=") for cell in cells)


def test_an_answer_becomes_a_frame(shop):
    answer = miner.compare(shop[2], b="store=York")
    for library in ("pandas", "polars"):
        assert list(answer.to_frame(library)["b_utility"]) == [float(row.b.utility) for row in answer.rows]
