"""Every engine gives the brute-force answer after every slide, with the right evidence."""

import math
import random
from itertools import combinations

import numpy as np
import pytest

from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.engines import ENGINES
from miner.errors import QueryError
from miner.mining.replay import Replay
from miner.mining.threads import ThreadPool
from miner.query import ESTIMATES, STRATEGIES, Query
from tests import reference

LABELS = ["b", "10", "a", "007", "9", "Z", "é", "c c", "=1", "d", "e", "f"]
VALUES = {
    "plain": range(1, 40),
    "ties": [1, 1, 2],
    "free": [0, 0, 1, 3],
    "skewed": [1, 2, 3, 5, 8, 200],
    "losses": [-9, -2, -1, 0, 1, 2, 5, 12],
    "losses, rarely": [*range(12), -40],
}


def log_of(baskets):
    catalog = Catalog(LABELS)
    lines = [(n, catalog.find(label), value) for n, basket in enumerate(baskets) for label, value in basket.items()]
    owners, items, values = np.array(lines, np.int64).reshape(-1, 3).T
    return BasketLog(Baskets.from_lines(len(baskets), owners, items, values), catalog)


def random_baskets(rng, count, values):
    """Sparse or dense, with items that go together, and tastes that change along the stream."""
    labels, baskets = rng.sample(LABELS, rng.randint(2, len(LABELS))), []
    longest = rng.choice([3, 5, 7])
    while len(baskets) < count:
        chances = [rng.choice([0.05, 0.2, 0.5, 0.9, 1]) for _ in labels]
        leader, follower = rng.sample(labels, 2)
        for _ in range(rng.randint(1, count)):
            held = [label for label, chance in zip(labels, chances, strict=True) if rng.random() < chance]
            held = rng.sample(held, min(len(held), longest)) + [follower] * (leader in held)
            baskets.append({label: rng.choice(values) for label in held})
    return baskets[:count]


def random_goal(rng, engine):
    goal = rng.choice([{"k": rng.choice([1, 2, 5, 12, 60])}] * 3 + [{"min_utility": rng.choice([7, 60, "5%", "30%"])}])
    if rng.random() < 0.3:
        return goal
    first, second, third = rng.sample(LABELS, 3)
    options = {
        "min_items": rng.randint(2, 3),
        "max_items": rng.randint(3, 5) if rng.random() < 0.7 else rng.randint(1, 2),
        "min_baskets": rng.choice([2, 3, 8]),
        "with_items": [first, second][: rng.choice([1, 1, 2])],
        "without_items": [third],
        "closed": ENGINES[engine].takes_closed,
    }
    goal |= {name: value for name, value in options.items() if rng.random() < 0.3}
    if "max_items" in goal:
        goal["max_items"] = max(goal["max_items"], goal.get("min_items", 1), len(goal.get("with_items", [])))
    return goal


def check_evidence(result, baskets, last_rows):
    covered = set()
    for row in result.itemsets:
        holders = [(n, basket) for n, basket in enumerate(baskets) if set(row.items) <= set(basket)]
        covered |= {(n, item) for n, _ in holders for item in row.items}
        assert row.parts == tuple(sum(basket[item] for _, basket in holders) for item in row.items)
        largest = max(sum(basket[item] for item in row.items) for _, basket in holders)
        assert row.largest_order_share == pytest.approx(largest / row.utility, abs=1e-4)
        expected = math.prod(sum(item in basket for basket in baskets) / len(baskets) for item in row.items)
        assert row.lift == pytest.approx(len(holders) / len(baskets) / expected, abs=1e-4, rel=1e-4)
        assert row.previous_rank == (last_rows.index(row.items) + 1 if row.items in last_rows else None)
    assert result.covered == sum(baskets[n][item] for n, item in covered)
    assert result.total == sum(sum(basket.values()) for basket in baskets)


def check_stream(seed, engine, **options):
    try:
        compare_with_brute_force(seed, engine, **options)
    except Exception as error:
        error.add_note(f"To repeat: check_stream({seed}, {engine!r}, **{options})")
        raise


def compare_with_brute_force(seed, engine, batches, windows, **settings):
    rng = random.Random(seed)
    kinds = [kind for kind in VALUES if "losses" not in kind or ENGINES[engine].takes_losses]
    batch, window = rng.choice(batches), rng.choice(windows)
    count = max(batch * (window + rng.randint(-1, window + 4)) - rng.choice([0, 0, 1]), 1)
    baskets, goal = random_baskets(rng, count, VALUES[rng.choice(kinds)]), random_goal(rng, engine)
    query = Query(batch=batch, window=window, engine=engine, **goal, **settings)

    last_rows = []
    expected_windows = reference.windows(baskets, batch, window)
    for result, held in zip(Replay(log_of(baskets), query).results(), expected_windows, strict=True):
        rows = [(row.items, row.utility, row.baskets) for row in result.itemsets]
        assert rows == reference.answer(held, **goal), f"window {result.window}, {goal}"
        check_evidence(result, held, last_rows)
        last_rows = [items for items, _, _ in rows]


@pytest.mark.parametrize("engine", ENGINES)
def test_short_windows_equal_brute_force(engine):
    for seed in range(250):
        check_stream(seed, engine, batches=[1, 2, 3, 6], windows=[1, 2, 3, 4])


@pytest.mark.parametrize("engine", ENGINES)
def test_long_windows_equal_brute_force(engine):
    for seed in range(150 if engine == "closure" else 20):
        check_stream(seed, engine, batches=[1, 2, 4], windows=[10, 14])


@pytest.fixture
def splits(monkeypatch):
    """Make threads share even a few baskets. Collects the numbers of parts that they are split into."""
    made, ranges = set(), ThreadPool.ranges

    def counted(pool, baskets):
        parts = ranges(pool, baskets)
        made.add(sum(first < stop for first, stop in parts))
        return parts

    monkeypatch.setattr("miner.mining.threads._MIN_LINES", 2)
    monkeypatch.setattr(ThreadPool, "ranges", counted)
    return made


@pytest.mark.parametrize("threads", [1, 3])
def test_windows_with_enough_baskets_to_merge_equal_brute_force(threads, splits):
    for seed in range(25):
        check_stream(seed + 100 * threads, "closure", batches=[30], windows=[3, 10], threads=threads)
    assert max(splits) == threads


def test_tiny_batches_split_among_threads_equal_brute_force(splits):
    for seed in range(120):
        check_stream(seed, "closure", batches=[1, 3, 8], windows=[1, 3, 10], threads=2 + seed % 3)
    assert max(splits) == 4


@pytest.mark.parametrize("values", [VALUES["plain"], VALUES["ties"], VALUES["free"], range(-3, 20)])
def test_dense_windows_equal_brute_force(values):
    for seed in range(12):
        rng = random.Random(seed)
        chances = {label: rng.uniform(0.6, 1) for label in LABELS[:8]}
        baskets = [
            {label: rng.choice(values) for label, chance in chances.items() if rng.random() < chance} for _ in range(48)
        ]
        goal = random_goal(rng, "closure")
        results = Replay(log_of(baskets), Query(batch=4, window=10, **goal)).results()
        for result, held in zip(results, reference.windows(baskets, 4, 10), strict=True):
            rows = [(row.items, row.utility, row.baskets) for row in result.itemsets]
            assert rows == reference.answer(held, **goal), f"seed {seed}"


@pytest.mark.parametrize("kind", ["plain", "ties", "losses"])
def test_evidence_adds_up_over_several_blocks_of_baskets(kind):
    baskets, last_rows = random_baskets(random.Random(kind), 10_800, VALUES[kind]), []
    results = Replay(log_of(baskets), Query(k=12, batch=900, window=10)).results()
    for result, held in zip(results, reference.windows(baskets, 900, 10), strict=True):
        check_evidence(result, held, last_rows)
        last_rows = [row.items for row in result.itemsets]
        assert last_rows


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_every_strategy_setting_equals_brute_force(estimate):
    settings = [chosen for size in range(len(STRATEGIES) + 1) for chosen in combinations(STRATEGIES, size)]
    for number, strategies in enumerate(settings):
        for seed in range(12 * number, 12 * number + 12):
            check_stream(seed, "thuds", batches=[1, 2, 4], windows=[1, 2, 3], strategies=strategies, estimate=estimate)


@pytest.mark.parametrize("engine", [name for name, info in ENGINES.items() if not info.takes_losses])
def test_losses_are_refused_before_the_run_starts(engine):
    with pytest.raises(QueryError, match="use the closure engine"):
        Replay(log_of([{"a": 3, "b": -1}]), Query(engine=engine))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_resumed_run_equals_an_unbroken_one(engine):
    log = log_of(random_baskets(random.Random(1), 60, VALUES["plain"]))
    replay = Replay(log, Query(k=6, batch=3, window=10, engine=engine))
    assert [each.itemsets for each in replay.results(4, 8)] == [each.itemsets for each in replay.results()][4:8]
