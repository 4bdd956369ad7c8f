"""The tree engines' rounds, budgets and settings."""

import random

import pytest

from miner import StreamMiner
from miner.engines.tree import TreeEngine
from miner.mining.replay import Replay
from miner.query import STRATEGIES, Query
from miner.simulate import Shop
from tests import reference

TREES = ["thuds", "hupms", "shu-grow", "tku"]


def shop_windows(**settings):
    query = Query(batch=500, window=3, **settings)
    return list(Replay(Shop("steady", seed=1).ledger(2_500).select(query), query).results())


def candidates(**settings):
    return sum(result.effort.candidates for result in shop_windows(**settings))


@pytest.mark.parametrize("engine", TREES)
@pytest.mark.parametrize("seed", range(60))
def test_many_short_rounds_equal_brute_force(engine, seed, monkeypatch):
    monkeypatch.setattr(TreeEngine, "first_round", 3)
    monkeypatch.setattr(TreeEngine, "later_rounds", 1)
    rng = random.Random(seed)
    values = rng.choice([[0, 0, 1], [1, 2], [1, 2, 3, 50]])
    baskets = [{item: rng.choice(values) for item in rng.sample("abcdefgh", rng.randint(1, 7))} for _ in range(8)]
    goal = {"k": rng.choice([1, 3, 9])} | rng.choice([{}, {"min_items": 3}, {"with_items": "c"}, {"max_items": 2}])
    result = StreamMiner(window=1, engine=engine, **goal).update(baskets)
    rows = [(row.items, row.utility, row.baskets) for row in result.itemsets]
    assert rows == reference.answer(baskets, **goal), f"seed {seed}"


def test_one_long_basket_is_escaped_by_exact_values():
    basket = {f"i{n:02}": 10 for n in range(40)}
    result = StreamMiner(k=1, window=1, engine="thuds").update([basket])
    assert (result.complete, result.itemsets[0].utility) == (True, 400)


@pytest.mark.parametrize("off", STRATEGIES[:3])
def test_a_strategy_that_is_off_plays_no_part(off):
    kept = [name for name in STRATEGIES if name != off]
    effort = shop_windows(k=10, engine="thuds", strategies=kept)[-1].effort
    assert list(effort.thresholds) == [*kept[:2], "start", "phase-1", "final"]
    assert effort.thresholds["start"] == effort.thresholds[effort.start_from] > 0


def test_the_strategies_save_candidates():
    assert candidates(k=10, engine="thuds") < candidates(k=10, engine="thuds", strategies=["max-util", "miu"])


def test_tighter_estimates_give_fewer_candidates():
    settings = [{"estimate": "up-growth"}, {"engine": "shu-grow"}, {"estimate": "prefix"}, {"estimate": "twu"}]
    counts = [candidates(**{"engine": "thuds", "min_utility": "1%"} | each) for each in settings]
    assert counts == sorted(set(counts))
    assert candidates(engine="hupms", min_utility="1%") == counts[-1]


@pytest.mark.parametrize("engine", ["hupms", "shu-grow"])
def test_a_threshold_based_baseline_keeps_to_tkus_threshold(engine):
    for lender, result in zip(shop_windows(k=10, engine="tku"), shop_windows(k=10, engine=engine), strict=True):
        thresholds = result.effort.thresholds
        assert thresholds["borrowed"] == thresholds["phase-1"] == lender.effort.thresholds["phase-1"]


def endless_batch():
    rng = random.Random(0)
    return [{str(item): rng.randint(1, 9) for item in rng.sample(range(90), 80)} for _ in range(200)]


@pytest.mark.parametrize("engine", [*TREES, "lattice"])
def test_an_endless_search_stops_at_its_time_budget(engine):
    stream = StreamMiner(k=5, window=1, engine=engine, max_seconds=0.2, max_nodes=10**8)
    assert "took over 0.2 s" in stream.update(endless_batch()).note


@pytest.mark.parametrize("engine", ["thuds", "lattice"])
def test_a_structure_too_large_for_the_memory_budget_is_refused(engine):
    stream = StreamMiner(k=5, window=1, engine=engine, max_memory_mb=1)
    assert "over 1 MB" in stream.update(endless_batch() * 2).note
