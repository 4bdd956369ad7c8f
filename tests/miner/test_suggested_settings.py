import json
from dataclasses import replace

import numpy as np
import pytest

import miner
from miner.analysis.suggest import suggest
from miner.cli import main
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import Column, Ledger, Measure
from miner.data.spans import DAY


def shop(baskets, items=30, days=None):
    """Three items a basket, drawn evenly."""
    draw = np.random.default_rng(0)
    owners = np.repeat(np.arange(baskets), 3)
    lines = Baskets.from_lines(baskets, owners, draw.integers(items, size=len(owners)), np.ones_like(owners))
    times = None if days is None else np.linspace(0, days * DAY, baskets).astype(np.int64)
    catalog = Catalog(f"item {item}" for item in range(items))
    return Ledger(lines.starts, lines.items, catalog, {"units": Measure(lines.values, 0)}, times=times)


@pytest.mark.parametrize(
    ("baskets", "days", "batch"),
    [
        (20_000, 365, "1w"),
        (5_000, 1460, "1mo"),
        (5_000, 30, "1d"),
        (5_000, 1, "1h"),
        (5_000, 0, 200),
        (10_000, None, 500),
        (6, 365, None),
        (1, None, None),
    ],
)
def test_the_batch_suits_the_time_that_the_data_covers(baskets, days, batch):
    assert suggest(shop(baskets, days=days)).query.batch == batch


def test_the_minimum_of_baskets_follows_how_often_pairs_repeat():
    dense, thin, sparse = (suggest(shop(20_000, items)).query.min_baskets for items in (10, 100, 100_000))
    assert dense == 30 > thin > sparse == 1


def test_items_that_never_repeat_roll_up_to_a_column_of_lines_not_of_orders():
    ledger = shop(5_000, items=50_000)
    owners = np.repeat(np.arange(ledger.size), np.diff(ledger.starts))
    columns = {
        "City": Column((owners % 40).astype(np.int32), [f"city {n}" for n in range(40)]),
        "Aisle": Column(ledger.items % 12, [f"aisle {n}" for n in range(12)]),
    }
    query, _, reasons = suggest(replace(ledger, columns=columns))
    assert query.roll_up == "Aisle"
    assert "Aisle" in reasons[0]


def test_fees_are_left_out_by_name_and_the_user_is_told():
    ledger = shop(1_000)
    ledger.catalog.names = ["Web postage", "Baby carriage", "Shipping box", *ledger.catalog.labels[3:]]
    query, _, reasons = suggest(ledger)
    assert query.without_items == ("item 0",)
    assert "Web postage" in reasons[0]


def test_adjustments_and_placeholders_are_left_out_unless_the_user_asks_for_them():
    ledger = shop(1_000)
    odd = ["Adjust bad debt", "NONE", "Adjustment", "Adjustable spanner", "None such mincemeat"]
    ledger.catalog.names = [*odd, *ledger.catalog.labels[5:]]
    assert suggest(ledger).query.without_items == ("item 0", "item 1", "item 2")
    assert suggest(ledger, {"with_items": "none"}).query.without_items == ("item 0", "item 2")


def test_chosen_settings_stand_and_the_rest_suit_them():
    ledger = shop(20_000, 10, days=365)
    usual, narrow = suggest(ledger).query, suggest(ledger, {"batch": 50, "window": 1, "min_items": 4}).query
    assert (narrow.batch, narrow.window, narrow.min_items, narrow.max_items) == (50, 1, 4, 4)
    assert narrow.min_baskets < usual.min_baskets
    assert suggest(ledger, {"min_baskets": 1, "max_items": 1}).query == replace(
        usual, min_baskets=1, min_items=1, max_items=1
    )


def test_python_and_the_command_line_give_the_browsers_answer(tmp_path, capsysbinary):
    path = tmp_path / "orders.csv"
    lines = [f"{order},{item},2.50" for order in range(400) for item in ("Postage", f"a{order % 3}", f"b{order % 5}")]
    path.write_text("\n".join(["order,item,price", *lines]))
    with pytest.warns(UserWarning, match="left out: Postage"):
        results = miner.mine(path, suggest=True, k=3)
    assert results.query == replace(suggest(results.ledger).query, k=3)

    assert main(["mine", str(path), "--suggest", "-k", "3", "--format", "jsonl"]) == 0
    printed, said = capsysbinary.readouterr()
    assert [json.loads(line)["itemsets"] for line in printed.splitlines()] == [
        json.loads(result.to_json())["itemsets"] for result in results
    ]
    assert b"--min-items 2 --max-items 3" in said
    assert b"--without Postage" in said
