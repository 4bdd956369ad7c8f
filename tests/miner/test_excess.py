"""The ranking by excess equals its definition, and what it confirms is not chance."""

import math
import random

import numpy as np
import pytest

import miner
from miner.analysis import excess
from miner.analysis.affinity import Bundles, score_bundles
from miner.analysis.chance import fit_chance
from miner.data.baskets import Baskets
from miner.simulate import Event, Shop
from tests import reference
from tests.excess_reference import LABELS, Reference, random_shop, tail
from tests.shuffling import as_dicts, shuffled


def random_limits(rng):
    first, second, third = rng.sample(LABELS, 3)
    options = {
        "min_items": rng.randint(2, 4),
        "max_items": rng.randint(4, 5),
        "min_baskets": rng.choice([3, 12]),
        "with_items": [first, second][: rng.choice([1, 1, 2])],
        "without_items": [third],
    }
    return {name: value for name, value in options.items() if rng.random() < 0.3}


@pytest.mark.parametrize("seed", range(30))
def test_rows_equal_the_definition(seed, monkeypatch):
    rng = random.Random(seed)
    width, k, limits = rng.choice([10, 25, 60]), rng.choice([1, 4, 20]), random_limits(rng)
    monkeypatch.setattr(excess, "LEAST_WIDTH", width)
    monkeypatch.setattr(excess, "WIDTH_A_ROW", 0)
    # Ten batches a window take the path on which statistics follow the slide.
    batch, window = rng.choice([(70, 2), (14, 10)])
    baskets = random_shop(rng, batch * (window + 1), losses=seed % 3 == 0)
    results = miner.mine(baskets, rank="excess", k=k, batch=batch, window=window, **limits)
    for result, held in zip(results, reference.windows(baskets, batch, window), strict=True):
        expected = Reference(held).ranking(k, width, **limits)
        assert [(row.items, row.utility, row.baskets, row.confirmed) for row in result.itemsets] == [
            (items, utility, count, confirmed) for items, utility, count, _, confirmed, _ in expected
        ]
        assert [row.expected_baskets for row in result.itemsets] == pytest.approx([r[3] for r in expected], abs=0.006)
        assert [row.excess for row in result.itemsets] == pytest.approx([row[5] for row in expected], abs=1.01)
        assert result.threshold == (result.itemsets[-1].excess if len(expected) == k else 0)


@pytest.mark.parametrize("seed", range(6))
def test_rows_ranked_by_utility_stay_the_same_and_are_set_against_the_same_chance(seed):
    baskets = random_shop(random.Random(seed), 150, losses=seed % 2)
    plain, marked = (miner.mine(baskets, k=25, chance=chance)[0].itemsets for chance in (False, True))
    assert [row.to_dict().items() <= other.to_dict().items() for row, other in zip(plain, marked, strict=True)] == [
        True
    ] * 25
    assert "confirmed" not in plain[0].to_dict()
    brute = Reference(baskets)
    for row in marked:
        _, expected, confirmed, _ = brute.row(row.items) if len(row.items) > 1 else (0, None, False, 0)
        assert (row.expected_baskets, row.confirmed) == (pytest.approx(expected, abs=0.006), confirmed)


def test_the_model_gives_each_item_its_sales_and_each_class_its_size():
    baskets = Shop("steady", items=150, seed=1).baskets(0, 3_000)
    counts, sizes = np.bincount(baskets.items), np.diff(baskets.starts)
    chance = fit_chance(counts[counts > 0], sizes[sizes > 0])
    size_odds = np.interp(chance.class_sizes, range(len(chance.size_odds)), chance.size_odds)
    odds = np.outer(chance.item_odds, size_odds)
    assert (odds / (1 + odds)) @ chance.class_baskets == pytest.approx(counts[counts > 0], rel=0.005)
    assert (odds / (1 + odds)).sum(axis=0) == pytest.approx(chance.class_sizes, rel=0.005)


def test_the_tail_is_a_close_bound_on_the_binomial():
    for hits, trials, mean in [(3, 10, 0.2), (30, 200, 10), (12, 12, 3), (60, 500, 30)]:
        rate = mean / trials
        exact = sum(math.comb(trials, n) * rate**n * (1 - rate) ** (trials - n) for n in range(hits, trials + 1))
        assert exact <= tail(hits, trials, mean) * (1 + 1e-9) < exact * 1.1


def wholesale_and_retail(seed):
    """Small baskets and some very large ones, in which plain lift finds every pair related."""
    small, large = (Shop("steady", items=200, basket_size=size, seed=seed) for size in (3, 45))
    return Baskets.join([small.baskets(0, 900), large.baskets(0, 100)])


def test_expected_baskets_are_those_of_shuffled_baskets():
    baskets, ranks = wholesale_and_retail(0), np.arange(200, dtype=np.int32)
    best = np.argsort(-np.bincount(baskets.items)).tolist()
    pairs = Bundles.of([[best[a], best[b]] for a in (0, 3, 20, 60) for b in (1, 8, 40, 120)])
    mean = np.mean([score_bundles(shuffled(baskets, seed), ranks, pairs).baskets for seed in range(60)], axis=0)
    assert score_bundles(baskets, ranks, pairs).expected == pytest.approx(mean, rel=0.1, abs=0.5)


def test_shuffled_baskets_seldom_have_a_confirmed_row():
    shops = [wholesale_and_retail(1), Shop("t5-9").baskets(0, 1_000), Shop("steady", basket_size=2).baskets(0, 2_000)]
    windows = [miner.mine(as_dicts(shuffled(shop, seed)), rank="excess")[0] for shop in shops for seed in range(20)]
    doubtful = [window for window in windows if not any(row.confirmed for row in window.itemsets)]
    assert len(doubtful) >= 0.95 * len(windows)
    assert all(window.itemsets and window.note.code == "nothing_confirmed" for window in doubtful)


@pytest.mark.parametrize("seed", range(8))
def test_every_planted_bundle_that_sells_is_confirmed_whole_and_once(seed):
    shop = Shop("steady", seed=seed, events=[Event("stock-out", 2, 0, 8_000), Event("promotion", 11, 0, 8_000)])
    selling = [bundle for number, bundle in enumerate(shop.bundles) if number != 2]
    planted = [{shop.catalog.labels[item] for item in bundle.items} for bundle in selling]
    rows = miner.mine(shop.ledger(4_000), rank="excess")[0].itemsets
    confirmed = [set(row.items) for row in rows if row.confirmed]
    assert all([row for row in confirmed if len(row & bundle) > 1] == [bundle] for bundle in planted)
    assert not any(set(a.items) < set(b.items) for a in rows for b in rows)


def test_one_order_cannot_make_a_row():
    baskets = as_dicts(Shop("steady", seed=3).baskets(0, 3_000))
    usual = [row.items for row in miner.mine(baskets, rank="excess", k=8)[0].itemsets]
    baskets.append(dict.fromkeys(random.Random(0).sample(sorted(set().union(*baskets)), 60), 10_000_000))
    assert {row.items for row in miner.mine(baskets, rank="excess", k=8)[0].itemsets} == set(usual)


def test_the_note_says_whether_more_baskets_would_help():
    few, many = (miner.mine(Shop("t5-9").ledger(size), rank="excess")[0].note for size in (150, 20_000))
    assert (few.values["thin"], many.values["thin"]) == (True, False)


@pytest.mark.parametrize(
    "baskets", [[{"a": 1}], [{"a": 1}, {}, {"a": 2}], [{"a": 1, "b": 1}] * 9, [{"a": -1, "b": 0}] * 3]
)
def test_baskets_with_nothing_to_find_give_no_rows(baskets):
    assert [result.itemsets for result in miner.mine(baskets, rank="excess", batch=1, window=1)] == [[]] * len(baskets)
    assert miner.mine(baskets, rank="excess")[0].itemsets == []


def test_a_stream_gives_the_rows_of_the_file():
    baskets = random_shop(random.Random(4), 400)
    stream = miner.StreamMiner(rank="excess", window=2)
    pushed = [stream.update(baskets[first : first + 100]) for first in range(0, 400, 100)][1:]
    assert [each.itemsets for each in pushed] == [
        each.itemsets for each in miner.mine(baskets, rank="excess", batch=100, window=2)
    ]


@pytest.mark.parametrize(
    "setting", [{"engine": "thuds"}, {"closed": True}, {"min_utility": 5}, {"max_items": 1}, {"k": 1_001}]
)
def test_settings_that_only_suit_utility_are_refused_and_dropped_on_the_way_over(setting):
    with pytest.raises(miner.QueryError) as refusal:
        miner.Query(rank="excess", **setting)
    assert refusal.value.field in setting
    other = miner.Query(batch="1w", without_items="post", **setting).ranked_by("excess")
    assert (other.rank, other.batch, other.without_items) == ("excess", "1w", ("post",))
    assert other.ranked_by("utility").chance
