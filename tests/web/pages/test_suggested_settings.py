from dataclasses import replace

import numpy as np
import pytest

from miner.analysis.suggest import suggest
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
