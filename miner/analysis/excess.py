"""Chooses the distinct bundles that earn most above chance. docs/excess.md states what the search guarantees."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.analysis.affinity import Affinity, Bundles, Scores, less_one_basket
from miner.analysis.association import Beam, Flags, uncovered_value
from miner.analysis.chance import Floats
from miner.data.baskets import Int32s, Int64s, offsets
from miner.kernels.spec import STOP
from miner.messages import Message, Option

# For each size: the additions that become candidates, and the share of that number that is grown further.
LEAST_WIDTH, WIDTH_A_ROW, GROWN = 1_000, 20, 0.2
# Without a limit, dense data would grow bundles as long as its baskets.
USUAL_MAX_ITEMS = 10


class RowLimits(NamedTuple):
    """What a row may be, in the index's item numbers."""

    min_items: int
    max_items: int | None
    min_baskets: int
    required: Int32s  # -1 for one that did not sell
    allowed: Flags


class Candidates(NamedTuple):
    """By bundle, except that `items` and `parts` are by item of each bundle."""

    sizes: Int64s
    items: Int32s
    parts: Floats
    baskets: Int64s
    expected: Floats


def best_bundles(affinity: Affinity, limits: RowLimits, k: int) -> tuple[Bundles, int]:
    """At most k bundles in the order of choice, and the number of candidates that they were chosen from."""
    width = max(WIDTH_A_ROW * k, LEAST_WIDTH)
    searched = _candidates(affinity, limits, width) if limits.required.min(initial=0) >= 0 else ()
    levels = [level for level in searched if len(level.sizes)]
    if not levels:
        return Bundles.of([]), 0
    candidates = Candidates(*map(np.concatenate, zip(*levels, strict=True)))
    return Bundles.of(list(_choose(affinity, candidates, k))), len(candidates.sizes)


def chance_statistics(scores: Scores) -> dict[str, NDArray[Any]]:
    """The scores as a ranking's columns."""
    excess = np.ceil(scores.excess).astype(np.int64)
    return {"excess": excess, "expected_baskets": scores.expected, "confirmed": scores.confirmed}


def nothing_confirmed(affinity: Affinity) -> Message:
    """More baskets would help if these could not confirm two good sellers that meet twice as often as chance."""
    lead = "No bundle is confirmed: chance could explain every row. "
    if len(affinity.counts) > 1:
        item = max(int(affinity.index.item_starts.searchsorted(len(affinity.index.items) * 0.75)) - 1, 1)
        pair = Bundles.of([[item - 1, item]])
        expected = affinity.measure(pair)[0].expected[0]
        log_poisson = 2 * expected * math.log(expected + 1e-300) - expected - math.lgamma(2 * expected + 1)
        if log_poisson + math.log(2) < affinity.log_level(pair)[0]:
            return Message("nothing_confirmed", lead + "There are baskets enough to show a strong link.", thin=False)
    advice = "The baskets are too few to tell: try a longer window, or categories with {option}."
    return Message("nothing_confirmed", lead + advice, Option("roll_up"), thin=True)


def _candidates(affinity: Affinity, limits: RowLimits, width: int) -> Iterator[Candidates]:
    """A beam search, one size at a time. A bundle that is larger than it need be must be confirmed."""
    required, min_baskets = np.sort(limits.required), max(limits.min_baskets, 2)
    smallest = max(2, limits.min_items, min(len(required) + 1, limits.max_items or len(required) + 1))
    largest = limits.max_items or max(smallest, USUAL_MAX_ITEMS)
    level = required[None] if len(required) else np.flatnonzero(limits.allowed).astype(np.int32)[:, None]
    shares = np.ones(len(level))
    while len(level):
        size = level.shape[1]
        if size >= smallest:
            scores, parts = affinity.measure(Bundles.from_rows(level))
            kept = (scores.excess > 0) & (scores.baskets >= min_baskets) & (scores.confirmed | (size == smallest))
            level, shares, parts = level[kept], shares[kept], parts.reshape(-1, size)[kept].ravel()
            yield Candidates(
                np.full(len(level), size), level.ravel(), parts, scores.baskets[kept], scores.expected[kept]
            )
        if size >= largest:
            return
        every_item = size == 1 and not len(required)
        grown = len(level) if every_item else int(GROWN * width)
        beam = Beam(level[:grown], shares[:grown], limits.allowed, width, min_baskets, every_item, False)
        parents, items, shares, log_p = affinity.additions(beam)
        level = np.sort(np.column_stack([level[parents], items]))
        # A bundle can be reached from several parents; the best way counts.
        firsts = np.sort(np.unique(level.view(f"V{level.itemsize * (size + 1)}"), return_index=True)[1])
        if size >= smallest:
            # The added item's test is known already, and most fail it, which spares counting for the other items.
            firsts = firsts[log_p[firsts] < affinity.log_level(Bundles.from_rows(level[firsts]))]
        level, shares = level[firsts], shares[firsts]


def _choose(affinity: Affinity, candidates: Candidates, k: int) -> Iterator[Int32s]:
    """Greedily: next is the bundle that adds most to the value that the rows cover, less what it adds by chance.

    So a line counts once, however many rows hold it. A bundle that contains a row, or lies within one, is dropped.
    """
    sizes, items, parts, baskets, expected = candidates
    bundles = Bundles(offsets(sizes), items)
    covered = np.zeros(len(affinity.index.items), bool)
    by_chance, counted = parts * np.repeat(expected / baskets, sizes), less_one_basket(baskets)
    left = np.ones(len(affinity.counts))  # by item, the share of its lines that chance would have left uncovered
    # A stale value is an upper bound, because covering lines only lowers it.
    values, stale, alive = bundles.sums(parts), np.zeros(len(sizes), bool), np.ones(len(sizes), bool)
    for _ in range(k):
        cost = np.where(alive, bundles.sums(by_chance * left[items]), np.inf)
        gains = (values - cost) * counted
        while stale[best := int(gains.argmax())] and gains[best] > 0:
            values[best], stale[best] = uncovered_value(affinity.index, bundles.bundle(best), covered, False), False
            gains[best] = (values[best] - cost[best]) * counted[best]
        if gains[best] <= 0 or affinity.signal[STOP]:
            return
        yield (chosen := bundles.bundle(best))
        uncovered_value(affinity.index, chosen, covered, True)
        left[chosen] *= 1 - expected[best] / affinity.counts[chosen]
        is_chosen = np.zeros(len(left), bool)
        is_chosen[chosen] = True
        shared = bundles.sums(is_chosen[items])
        stale |= shared > 0
        alive &= shared < np.minimum(sizes, len(chosen))
