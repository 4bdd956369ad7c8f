"""Inputs that brute force cannot do, checked against what arithmetic says or against a search from nothing."""

import random
import threading
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pytest

from miner import StreamMiner
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.errors import Cancelled, InputError
from miner.mining.replay import Replay
from miner.query import MAX_ROWS, Query
from miner.simulate import Shop

LABELS = [f"{n:04}" for n in range(1000)]


def mine(baskets, **settings):
    return StreamMiner(window=1, max_seconds=30, **settings).update(baskets)


def rows(result):
    return [(row.items, row.utility) for row in result.itemsets]


def overlapping_orders(count=400, items=200):
    """Every group of these orders shares different items, so there are too many closed itemsets to list."""
    rng = np.random.default_rng(0)
    owners, held = np.nonzero(rng.random((count, items)) < 0.8)
    baskets = Baskets.from_lines(count, owners, held, rng.integers(1, 100, len(held)))
    return BasketLog(baskets, Catalog(LABELS[:items]))


def test_a_basket_of_1000_items_gives_itself_without_its_cheapest():
    basket = {label: 1000 + n for n, label in enumerate(LABELS)}
    total = sum(basket.values())
    expected = [(tuple(LABELS), total)]
    expected += [(tuple(each for each in LABELS if each != label), total - basket[label]) for label in LABELS[:99]]
    assert rows(mine([basket], k=100)) == expected


@pytest.mark.parametrize("size", [2, 3, 10])
def test_ties_among_1000_items_come_in_label_order(size):
    result = mine([dict.fromkeys(LABELS, 1)] * 2, k=50, max_items=size)
    assert rows(result) == [(items, 2 * size) for items in islice(combinations(LABELS, size), 50)]


def test_60_free_items_give_the_shortest_ties_first():
    free = LABELS[:60]
    expected = [(*extra, "paid") for size in range(3) for extra in combinations(free, size)][:100]
    assert rows(mine([{"paid": 5, **dict.fromkeys(free, 0)}], k=100)) == [(items, 5) for items in expected]


def test_a_return_lowers_only_the_subsets_of_a_long_order_that_it_holds():
    basket = {label: 1000 + n for n, label in enumerate(LABELS[:200])}
    returned = {label: -value for label, value in basket.items() if label != LABELS[1]}
    dropped = [set(basket) - set(items) for items, _ in rows(mine([basket, returned], k=4))]
    assert dropped == [set(), {LABELS[0]}, {LABELS[2]}, {LABELS[3]}]


def test_conflicts_spare_most_nodes_of_a_dense_search():
    log = overlapping_orders(count=200, items=24)
    # A limit that no answer reaches turns conflicts off.
    (free,), (limited,) = (Replay(log, Query(k=5, max_items=most)).results() for most in (None, 22))
    assert rows(free) == rows(limited)
    assert 3 * free.tree_nodes < limited.tree_nodes


def test_a_minimum_utility_answer_is_capped_and_says_so():
    result = mine([dict.fromkeys(LABELS[:20], 1)], min_utility=1)
    assert result.capped
    assert len(result.ranking.utilities) == MAX_ROWS
    assert result.threshold == 13  # 60,460 subsets have 14 items or more, and 77,520 have 13


def test_a_stream_goes_on_after_a_partial_answer():
    stream = StreamMiner(k=1, window=3, engine="thuds")
    stream.update([{"a": 1}], partial=True)
    assert stream.update([{"b": 5}]) is None
    assert rows(stream.update([{"a": 1}])) == [(("b",), 5)]


def test_values_that_could_overflow_are_refused():
    log = BasketLog(Baskets(np.array([0, 1, 2]), np.zeros(2, np.int32), np.array([2**62, 2**62])), Catalog("a"))
    with pytest.raises(InputError, match="too large"):
        list(Replay(log, Query()).results())


@pytest.mark.parametrize("budget", [{"max_seconds": 0.05}, {"max_memory_mb": 1}])
def test_a_window_over_budget_is_incomplete_and_the_run_goes_on(budget):
    hard = overlapping_orders()
    easy = Baskets.from_lines(400, np.arange(400), np.zeros(400, np.int64), np.ones(400, np.int64))
    log = replace(hard, baskets=Baskets.join([hard.baskets, easy]))
    first, second = Replay(log, Query(k=3, batch=400, window=1, **budget)).results()
    assert not first.complete
    assert not first.itemsets
    assert next(iter(budget)) in first.note
    assert rows(second) == [(("0000",), 400)]


def test_cancel_stops_a_running_search():
    replay = Replay(overlapping_orders(), Query(threads=2))
    threading.Timer(0.3, replay.cancel).start()
    with pytest.raises(Cancelled):
        list(replay.results())


@pytest.mark.parametrize("seed", range(12))
def test_following_slides_equals_mining_each_window_alone(seed):
    rng = random.Random(seed)
    log = Shop(rng.choice(["seasonal", "promotion", "t10i4"]), seed=seed).ledger(24_000).select(Query())
    if seed % 3 == 0:
        signs = np.where(np.random.default_rng(seed).random(len(log.baskets.values)) < 0.1, -1, 1)
        log = replace(log, baskets=log.baskets._replace(values=log.baskets.values * signs))
    limits = [{}, {"min_items": 2, "max_items": 3, "min_baskets": 20}, {"closed": True}, {"min_items": 3}][seed % 4]
    batch, window = rng.choice([(40, 25), (150, 12), (4000, 4)])
    query = Query(k=rng.choice([10, 150]), batch=batch, window=window, threads=1 + seed % 2, **limits)
    replay = Replay(log, query)
    for result in replay.results(0, 40):
        held = log.baskets.slice(*replay.schedule.basket_range(result.window))
        (alone,) = Replay(replace(log, baskets=held, times=None), Query(k=query.k, **limits)).results()
        for field in ("items", "utilities", "parts", "baskets"):
            assert np.array_equal(getattr(result.ranking, field), getattr(alone.ranking, field))
        assert result.rows.values("largest_order_share") == alone.rows.values("largest_order_share")
        assert result.covered == alone.covered
