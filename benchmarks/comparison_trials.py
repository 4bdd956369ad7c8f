"""Trials of the comparison whose right answer is known, for the tests and the benchmark."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from miner.analysis.comparison.question import Inquiry
from miner.analysis.comparison.results import Comparison, Promotion
from miner.analysis.comparison.samples import lines_of
from miner.data.baskets import Baskets, Int64s
from miner.data.ledger import BasketLog, Column, Ledger, Measure
from miner.data.spans import moment
from miner.query import Query
from miner.simulate import Event, Shop
from miner.simulate.clock import OPENING
from miner.simulate.scenarios import BASKETS_A_DAY
from miner.simulate.shop import BLOCK

WEEK = 7 * BASKETS_A_DAY
PLANTED_BASKETS, PLANTED_COUNTS = 2_500, (40, 130)


def labelled(ledger: Ledger, codes: Int64s) -> Ledger:
    """With a `store` for each basket."""
    labels = [f"Store {code:03}" for code in range(codes.max() + 1)]
    return replace(ledger, columns={"store": Column(np.repeat(codes, np.diff(ledger.starts)).astype(np.int32), labels)})


def ledger_of(log: BasketLog) -> Ledger:
    starts, items, values = log.baskets
    return Ledger(starts, items, log.catalog, {"value": Measure(values, log.scale)}, times=log.times)


def picked(baskets: Baskets, which: Int64s) -> Baskets:
    lines, starts = lines_of(baskets.starts, which)
    return Baskets(starts, baskets.items[lines], baskets.values[lines])


def confirms_by_chance(ledger: Ledger, stores: int, seed: int) -> bool:
    """Whether anything is confirmed between two random halves, or between more segments with random labels."""
    shuffled = labelled(ledger, np.random.default_rng(seed).permutation(ledger.size) % stores)
    question = Inquiry.parse(b="store=Store 000") if stores == 2 else Inquiry.parse(by="store")
    answer = question.answer(shuffled, Query())
    return any(row.confirmed for row in answer.rows) or bool(getattr(answer, "items", ()))


def planted_pair(log: BasketLog, seed: int) -> tuple[tuple[str, ...], Comparison]:
    """Two random samples, in which a pair of items that sell fairly well goes from 40 baskets to 130."""
    rng = np.random.default_rng(seed)
    baskets = picked(log.baskets, np.resize(rng.permutation(log.baskets.size), 2 * PLANTED_BASKETS))
    counts, owners = np.bincount(baskets.items), baskets.owners()
    held = np.zeros(baskets.size, np.int64)
    while not held.any() or (held == 2).sum() > PLANTED_COUNTS[0]:
        pair = rng.choice(np.argsort(-counts)[: min(np.count_nonzero(counts) // 2, 300)], 2, replace=False)
        held = np.bincount(owners[np.isin(baskets.items, pair)], minlength=baskets.size)
    lines = [(owners, baskets.items, baskets.values)]
    for side, wanted in zip(np.arange(baskets.size).reshape(2, -1), PLANTED_COUNTS, strict=True):
        buyers = rng.choice(side[held[side] == 0], wanted - (held[side] == 2).sum(), replace=False)
        for item in pair:
            usual = np.median(baskets.values[baskets.items == item]).astype(np.int64)
            lines.append((buyers, np.full(len(buyers), item, np.int32), np.full(len(buyers), usual)))
    ledger = ledger_of(
        BasketLog(
            Baskets.from_lines(baskets.size, *map(np.concatenate, zip(*lines, strict=True))), log.catalog, log.scale
        )
    )
    answer = Inquiry.parse(f"1..{PLANTED_BASKETS}", f"{PLANTED_BASKETS + 1}..{baskets.size}").answer(ledger, Query())
    assert isinstance(answer, Comparison)
    return tuple(sorted(log.catalog.labels[item] for item in pair)), answer


def days(first: int, stop: int) -> str:
    """The simulated shop's days, counted from 0, as a side."""
    return "..".join(str(moment(OPENING).date() + timedelta(day)) for day in (first, stop - 1))


def planted_promotion(seed: int, controls: bool) -> tuple[float, Promotion]:
    """What a week's promotion adds on average to its items' revenue, and the estimate.

    With `controls`, the season drifts and only one store of two runs it.
    """
    scenario = "seasonal" if controls else "steady"
    usual, shop = (Shop(scenario, items=100, seed=seed) for _ in range(2))
    bundle = seed % len(shop.bundles)
    shop.events.append(Event("promotion", bundle, WEEK, 2 * WEEK))
    without, promoted = (each.ledger(2 * WEEK) for each in (usual, shop))
    plain, raised = (each.select(Query()).baskets for each in (without, promoted))
    stores = np.arange(2 * WEEK) % (1 + controls)
    mixed = picked(Baskets.join([raised, plain]), np.arange(2 * WEEK) + 2 * WEEK * stores)
    ledger = labelled(ledger_of(BasketLog(mixed, shop.catalog, shop.scale, promoted.times)), stores)
    items = [shop.catalog.labels[item] for item in shop.bundles[bundle].items]
    answer = Inquiry.parse(b=[days(7, 14), *["store=Store 000"] * controls], promoted=items).answer(ledger, Query(k=3))
    assert isinstance(answer, Promotion)
    blocks = range(0, 2 * WEEK, BLOCK)
    added = np.hstack([shop.demand_in_block(at, shop.events) - shop.demand_in_block(at, []) for at in blocks])
    price = shop.products.prices[list(shop.bundles[bundle].items)].sum() / 10**shop.scale
    return float(added[bundle, : 2 * WEEK][stores == 0].sum() * price), answer
