import csv
import io
import tracemalloc
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest

from miner.data.baskets import Baskets
from miner.data.catalog import fold
from miner.errors import QueryError
from miner.simulate import SCENARIOS, Event, Shop
from miner.simulate.clock import position_at, time_of


def same(left, right):
    return all(np.array_equal(a, b) for a, b in zip(left, right, strict=True))


def holding(shop, items, first, stop):
    baskets = shop.baskets(first, stop)
    return int(np.sum(np.bincount(baskets.owners()[np.isin(baskets.items, items)]) == len(items)))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_any_cut_of_a_stream_gives_the_same_baskets(scenario):
    whole = Shop(scenario, seed=3).baskets(0, 12_000)
    other = Shop(scenario, seed=3)
    parts = [other.baskets(first, stop) for first, stop in [(4_097, 12_000), (1, 4_097), (0, 1)]]
    assert same(whole, Baskets.join(parts[::-1]))
    assert not same(whole, Shop(scenario, seed=4).baskets(0, 12_000))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_baskets_have_the_scenarios_shape(scenario):
    shop = Shop(scenario)
    baskets = shop.baskets(0, 20_000)
    sizes = np.diff(baskets.starts)
    assert len({fold(label) for label in shop.catalog.labels}) == SCENARIOS[scenario].items
    assert sizes.mean() == pytest.approx(SCENARIOS[scenario].basket_size, rel=0.06)
    assert sizes.min() >= 1 and baskets.values.min() > 0
    assert np.all(np.diff(baskets.owners() << 32 | baskets.items) > 0)


def test_the_dense_shape_has_five_to_nine_items_even_from_twenty():
    assert set(np.diff(Shop("t5-9", items=20).baskets(0, 2_000).starts)) == {5, 6, 7, 8, 9}


def test_quest_patterns_make_some_pairs_far_commoner_than_chance():
    baskets = Shop("t10i4").baskets(0, 20_000)
    table = np.zeros((baskets.size, 1_000), np.float32)
    table[baskets.owners(), baskets.items] = 1
    together, alone = np.triu(table.T @ table, 1), table.sum(axis=0)
    assert np.sum((together >= 20) & (together > 10 * np.outer(alone, alone) / baskets.size)) > 100


@pytest.mark.parametrize("kind", ["promotion", "stock-out"])
def test_an_event_moves_its_bundle_and_no_other_basket(kind):
    calm, eventful = Shop("steady"), Shop("steady", events=[Event(kind, 2, 5_000, 7_000)])
    items = calm.bundles[2].items
    assert same(calm.baskets(0, 5_000), eventful.baskets(0, 5_000))
    assert same(calm.baskets(7_000, 9_000), eventful.baskets(7_000, 9_000))
    assert np.diff(eventful.baskets(5_000, 7_000).starts).min() >= 1
    if kind == "promotion":
        assert holding(eventful, items, 5_000, 7_000) > 4 * holding(calm, items, 5_000, 7_000)
    else:
        assert holding(eventful, items[:1], 5_000, 7_000) == 0 < holding(calm, items, 5_000, 7_000)


def test_bundles_rise_and_fade_only_where_the_scenario_says_so():
    def swing(scenario, bundle):
        shop = Shop(scenario)
        counts = [
            holding(shop, shop.bundles[bundle].items, first, first + 10_000) for first in range(0, 60_000, 10_000)
        ]
        return max(counts) / (min(counts) + 1)

    assert swing("steady", 0) < 1.4
    assert min(swing("seasonal", 0), swing("stock-out", 0), swing("promotion", -1)) > 4


def test_the_csv_holds_the_ledgers_lines():
    shop = Shop(seed=5)
    rows = list(csv.DictReader(io.StringIO(b"".join(shop.csv(4_200)).decode())))
    ledger = shop.ledger(4_200)
    written = Counter({(row["order_id"], row["product"]): Decimal(row["price"]) * int(row["quantity"]) for row in rows})
    owners = np.repeat(ledger.orders, np.diff(ledger.starts))
    lines = zip(owners, ledger.items, ledger.measures["revenue"].values.tolist(), strict=True)
    assert written == {
        (order.decode(), shop.catalog.labels[item]): Decimal(cents) / 100 for order, item, cents in lines
    }
    assert len(rows) == len(ledger.items)
    assert (rows[0]["time"], rows[-1]["time"][:10]) == ("2025-01-06T08:00:00", "2025-01-10")


def test_the_calendar_finds_the_first_basket_at_or_after_a_time():
    times = time_of(np.arange(4_000))
    for seconds in np.random.default_rng(0).integers(times[0] - 90_000, times[2_999] + 40_000, 300).tolist():
        assert position_at(seconds) == np.searchsorted(times, seconds)


def test_a_long_stream_needs_no_more_memory_than_a_short_one():
    shop = Shop("chainstore")

    def peak(batches):
        tracemalloc.start()
        assert sum(batch.baskets.size for batch in shop.batches(10_000, batches)) == 10_000 * batches
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30) < 1.5 * peak(3)


@pytest.mark.parametrize(
    "settings", [{"scenario": "mall"}, {"items": 3}, {"items": 2.5}, {"basket_size": float("nan")}, {"seed": -1}]
)
def test_an_impossible_setting_is_named(settings):
    with pytest.raises(QueryError) as refusal:
        Shop(**settings)
    assert refusal.value.field == next(iter(settings))


def test_no_baskets_is_refused_before_anything_is_written():
    with pytest.raises(QueryError, match="baskets"):
        next(Shop().csv(0))
