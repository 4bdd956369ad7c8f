"""Leaving out items and orders changes only what it should."""

import random
from dataclasses import replace

import numpy as np
import pytest

import miner
from miner.data.ledger import Column
from miner.engines import ENGINES
from miner.simulate import Shop
from tests import reference


def rows(result):
    return [(row.items, row.utility, row.baskets) for row in result.itemsets]


def random_baskets(rng, count):
    return [{label: rng.randint(1, 20) for label in rng.sample("abcdef", rng.randint(1, 4))} for _ in range(count)]


@pytest.mark.parametrize("seed", range(10))
def test_an_excluded_product_counts_for_no_category(seed):
    baskets = random_baskets(random.Random(seed), 30)
    ledger, category = miner.mine(baskets).ledger, dict(zip("abcdef", "XXYYZZ", strict=True))
    codes = np.array(["XYZ".index(category[label]) for label in ledger.catalog.labels], np.int32)
    ledger = replace(ledger, columns={"aisle": Column(codes[ledger.items], list("XYZ"))})
    (result,) = miner.mine(ledger, roll_up="aisle", without_items=["A", "Z"])

    rolled = [{} for _ in baskets]
    for basket, totals in zip(baskets, rolled, strict=True):
        for label in basket.keys() & set("bcd"):
            totals[category[label]] = totals.get(category[label], 0) + basket[label]
    assert rows(result) == reference.answer(rolled, k=20)
    assert (result.note, result.baskets, result.total) == (None, 30, miner.mine(baskets)[0].total)


@pytest.mark.parametrize("seed", range(10))
def test_batches_are_cut_before_orders_are_excluded(seed):
    rng = random.Random(seed)
    baskets, gone = random_baskets(rng, 20), rng.sample(range(20), 6)
    results = miner.mine(baskets, k=4, batch=3, window=2, without_orders=[place + 1 for place in gone])
    emptied = [{} if place in gone else basket for place, basket in enumerate(baskets)]
    for result, held in zip(results, reference.windows(emptied, 3, 2), strict=True):
        assert (rows(result), result.baskets) == (reference.answer(held, k=4), sum(map(bool, held)))


def test_excluding_the_only_order_of_the_first_day_moves_no_window():
    ledger = Shop().ledger(5)
    ledger = replace(ledger, times=np.arange(5) * 86_400)
    usual, other = (miner.mine(ledger, batch="1d", without_orders=gone) for gone in ([], ledger.orders[0].decode()))
    assert [(each.start, each.baskets) for each in other] == [(usual[0].start, 3), (usual[1].start, 4)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("question", [{"k": 5}, {"min_utility": "30%"}], ids=str)
def test_losses_on_an_excluded_item_stop_no_engine(engine, question):
    rng = random.Random(engine)
    baskets = [basket | {"bad debt": rng.randint(-15, 5)} for basket in random_baskets(rng, 24)]
    settings = {"window": 2, "without_items": ["bad debt"], **question}
    stream = miner.StreamMiner(engine=engine, **settings)
    streamed = [stream.update(baskets[first : first + 4]) for first in range(0, 24, 4)][1:]
    stored = miner.mine(baskets, batch=4, engine=engine, **settings)
    for *results, held in zip(streamed, stored, reference.windows(baskets, 4, 2), strict=True):
        for result in results:
            assert rows(result) == reference.answer(held, without_items=["bad debt"], **question)
            assert result.total == sum(sum(basket.values()) for basket in held)


def test_the_refusal_names_the_negative_lines_and_what_to_leave_out():
    baskets = [{"tea": 3, "fee": -1}, {"debt": -2.5}]
    with pytest.raises(miner.QueryError, match=r"1 such line: debt at -2\.5 in order 2\. Leave out") as refusal:
        miner.mine(baskets, engine="lattice", without_items="fee")
    assert refusal.value.values["without_items"] == ("debt",)
    with pytest.raises(miner.QueryError, match="and 37 more") as refusal:
        miner.mine([{item: -1} for item in range(40)], engine="lattice")
    assert not refusal.value.values["without_items"]
