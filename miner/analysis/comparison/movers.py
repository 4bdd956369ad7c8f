"""Finds the distinct bundles that differ most between groups: a beam search, then a greedy choice."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miner.analysis.affinity import Bundles
from miner.analysis.association import Flags, uncovered_value
from miner.analysis.chance import Floats
from miner.analysis.comparison.counting import ADDITIONS, MoverBeam, best_moves
from miner.analysis.comparison.evidence import FEWEST_BASKETS, Causes, Evidence, GroupedBaskets
from miner.analysis.excess import USUAL_MAX_ITEMS
from miner.analysis.suggest import not_products
from miner.data.baskets import Int32s, Int64s, offsets
from miner.data.catalog import Catalog
from miner.query import DEFAULT_K, Query

# For each size: the additions that become candidates, and the share of that number that is grown further.
_LEAST_WIDTH, _WIDTH_A_ROW, _GROWN = 400, 20, 0.1
# An item that moved takes all its pairs with it, and they must not fill the beam.
_PAIRS_AN_ITEM = 12
# How far a likelihood ratio may fall short of the level, in logs, while the exact tail still reaches it.
_SLACK = 3.0
_LEAST_UNCOVERED = 0.4


class Movers(NamedTuple):
    """Bundles, and for each the group in which it stands out most."""

    bundles: Bundles
    evidence: Evidence
    groups: Int64s
    causes: Causes

    @classmethod
    def of(cls, groups: GroupedBaskets, bundles: Bundles, evidence: Evidence | None = None) -> "Movers":
        evidence = evidence or groups.measure(bundles)
        leading = _leading_groups(evidence)
        return cls(bundles, evidence, leading, groups.causes(bundles, evidence.baskets, leading))

    def leading(self, by_group: np.ndarray) -> np.ndarray:
        return by_group[np.arange(len(self.groups)), self.groups]


def moved_bundles(groups: GroupedBaskets, catalog: Catalog, query: Query, any_of: Int32s | None = None) -> Movers:
    """The query's k bundles, confirmed ones first and then by money. Each holds one of `any_of`, if that is given."""
    affinity, k = groups.affinity, query.k or DEFAULT_K
    required = affinity.numbers[[(catalog.match(label) or [0])[0] for label in query.with_items]]
    if required.min(initial=0) < 0 or not all(map(catalog.match, query.with_items)):
        return Movers.of(groups, Bundles.of([]))
    allowed = _allowed(groups, catalog, query)
    seeds = np.flatnonzero(allowed) if any_of is None else affinity.numbers[any_of]
    seeds = seeds[seeds >= 0].astype(np.int32)
    level = np.unique(required)[None] if len(required) else seeds[:, None]
    levels = list(_candidates(groups, level, allowed, query, every_item=any_of is None and not len(required)))
    if not levels:
        return Movers.of(groups, Bundles.of([]))
    sizes = np.concatenate([np.full(len(rows), rows.shape[1]) for rows, _ in levels])
    evidence = Evidence(*map(np.concatenate, zip(*(evidence for _, evidence in levels), strict=True)))
    found = Movers.of(groups, Bundles(offsets(sizes), np.concatenate([rows.ravel() for rows, _ in levels])), evidence)

    asked_for = np.isin(found.bundles.items, required if any_of is None else seeds)
    chosen = np.fromiter(_choose(groups, found, k, max(query.min_baskets, FEWEST_BASKETS), asked_for), np.int64)
    confirmed, change = found.leading(found.evidence.confirmed), found.leading(found.evidence.change)
    chosen = chosen[np.lexsort((-np.abs(change[chosen]), ~confirmed[chosen]))]
    return Movers.of(groups, Bundles.of([found.bundles.bundle(number) for number in chosen]), evidence.of(chosen))


def moved_items(groups: GroupedBaskets, catalog: Catalog, query: Query) -> Movers:
    """Of two groups, at most k single items whose change is confirmed, by money."""
    items = np.flatnonzero(_allowed(groups, catalog, query)).astype(np.int32)[:, None]
    evidence = groups.measure(Bundles.from_rows(items))
    confirmed = np.flatnonzero(evidence.confirmed[:, 1])
    best = confirmed[np.argsort(-np.abs(evidence.change[confirmed, 1]), kind="stable")[: query.k or DEFAULT_K]]
    return Movers.of(groups, Bundles.from_rows(items[best]))


def _allowed(groups: GroupedBaskets, catalog: Catalog, query: Query) -> Flags:
    """Fees such as postage are in no row, unless the query asks for them or two settings are compared."""
    fees = () if groups.paired else not_products(catalog, Query(with_items=query.with_items))
    labels = (*query.without_items, *fees)
    excluded = [item for label in labels for item in catalog.match(label)]
    return ~np.isin(groups.affinity.catalog_items, excluded)


def _weights(evidence: Evidence) -> Floats:
    """The money that moved, less about one standard error unless it is confirmed, so that flukes come last."""
    doubt = 1 / np.sqrt(1 - 2 * evidence.log_p)
    return np.abs(evidence.change) * np.where(evidence.confirmed, 1, 1.001 - doubt)


def _leading_groups(evidence: Evidence) -> Int64s:
    if evidence.baskets.shape[1] == 2:
        return np.ones(len(evidence.baskets), np.int64)
    eligible = evidence.confirmed | ~evidence.confirmed.any(axis=1, keepdims=True)
    return np.where(eligible, _weights(evidence), -1).argmax(axis=1)


def _candidates(
    groups: GroupedBaskets, level: Int32s, allowed: Flags, query: Query, every_item: bool
) -> Iterator[tuple[Int32s, Evidence]]:
    """One size at a time. A bundle that is larger than it need be must have moved, and its items must go together."""
    width = max(_WIDTH_A_ROW * (query.k or DEFAULT_K), _LEAST_WIDTH)
    smallest, grown = max(2, query.min_items, level.shape[1]), int(_GROWN * width)
    largest = query.max_items or max(smallest, USUAL_MAX_ITEMS)
    counts = groups.affinity.counts
    item_evidence = -np.log(counts / counts.sum())
    while len(level):
        size = level.shape[1]
        if size >= smallest:
            measured = groups.measure(Bundles.from_rows(level))
            moved = np.flatnonzero(measured.confirmed.any(axis=1) | groups.paired)
            if size > smallest:
                moved = moved[groups.affinity.measure(Bundles.from_rows(level[moved]))[0].confirmed]
            yield (level, measured) if size == smallest else (level[moved], measured.of(moved))
            level = level[moved]
        if size >= largest:
            return
        parents = level if size == 1 else level[:grown]
        # One more item halves the level, and multiplies it by the new size and by the item's share of the lines.
        evidence = -groups.log_level(Bundles.from_rows(parents)) - math.log((size + 1) / 2) - _SLACK
        fewest = max(query.min_baskets, FEWEST_BASKETS)
        growth = MoverBeam(parents, evidence, item_evidence, allowed, fewest, every_item and size == 1, groups.paired)
        found = best_moves(groups.index, groups.grouping, growth)
        scores, items = found[0].ravel(), found[1].ravel()
        best = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        if size == 1:
            best = best[_earlier_equals(items[best]) < _PAIRS_AN_ITEM]
        level = np.sort(np.column_stack([parents[best[:width] // ADDITIONS], items[best[:width]]])).astype(np.int32)
        level = level[np.sort(np.unique(level, axis=0, return_index=True)[1])]


def _earlier_equals(values: Int64s) -> Int64s:
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _choose(groups: GroupedBaskets, found: Movers, k: int, min_baskets: int, asked_for: Flags) -> Iterator[int]:
    """Greedily, by the money that moved in lines that no earlier row covers.

    Confirmed bundles in which every item plays a part come first, then the other confirmed ones, then the rest. A
    bundle is dropped if it contains a row or lies within one, or if only items of earlier rows moved it.
    """
    bundles, evidence, _, causes = found
    sizes, items = bundles.sizes, bundles.items
    here, confirmed = found.leading(evidence.baskets), found.leading(evidence.confirmed)
    commoner = np.where(here >= found.leading(evidence.expected), here, evidence.baskets.sum(axis=1) - here)
    whole = confirmed & (causes.surely_together | (bundles.sums(causes.surely_moved) == sizes))
    doubtful = np.flatnonzero(confirmed & ~whole)
    whole[doubtful] = groups.affinity.measure(Bundles.of([bundles.bundle(each) for each in doubtful.tolist()]))[
        0
    ].confirmed
    tiers, weights = confirmed.astype(int) + whole, found.leading(_weights(evidence))

    # A loss is covered like a gain.
    index = groups.index._replace(values=np.abs(groups.index.values) + 1e-9)
    covered, nothing = np.zeros((2, len(index.items)), bool)
    alive, stale, left = (commoner >= min_baskets) & (weights > 0), np.zeros(len(sizes), bool), np.ones(len(sizes))
    moved, told = causes.moved & ~asked_for, np.zeros(len(groups.affinity.counts), bool)
    wholes: dict[int, float] = {}
    while k and alive.any():
        best = int(np.where(alive & (tiers == tiers[alive].max()), weights * left, -1).argmax())
        chosen = bundles.bundle(best)
        if stale[best]:
            wholes[best] = wholes.get(best) or uncovered_value(index, chosen, nothing, False)
            left[best] = uncovered_value(index, chosen, covered, False) / wholes[best]
            stale[best], alive[best] = False, left[best] >= _LEAST_UNCOVERED
            continue
        yield best
        k -= 1
        uncovered_value(index, chosen, covered, True)
        told[chosen] = True
        shared = bundles.sums(np.isin(items, chosen))
        news = causes.surely_together | (bundles.sums(causes.surely_moved & ~told[items]) > 0)
        retold = (bundles.sums(moved & told[items]) > 0) & ~news
        stale |= shared > 0
        alive &= (shared < np.minimum(sizes, len(chosen))) & ~retold
