"""The fewest candidates that PrefixUtil allows T-HUDS on Connect-4: python -m benchmarks.prefix_count DATA_FOLDER

No safe threshold is above a window's final one, so every itemset whose PrefixUtil reaches that is a candidate.
"""

import sys
from pathlib import Path

import numba
import numpy as np

from benchmarks.cases import Case, Data
from miner.data.baskets import Baskets, Int32s, Int64s


@numba.njit
def _count(masks: Int64s, weights: Int64s, threshold: int) -> int:
    """The sets of bits, the empty one included, whose rows weigh at least the threshold."""
    sums = np.zeros(63, np.int64)
    for row in range(len(masks)):
        for bit in range(63):
            sums[bit] += weights[row] * (masks[row] >> bit & 1)
    total, count, earlier = weights.sum(), 1, 0
    for bit in np.argsort(-sums):
        if threshold <= sums[bit] < total:
            held = np.flatnonzero(masks >> bit & 1)
            held = held[np.argsort(masks[held] & earlier)]
            projected = masks[held] & earlier
            lasts = np.append(np.flatnonzero(np.diff(projected)), len(held) - 1)
            count += _count(projected[lasts], np.diff(np.append(0, np.cumsum(weights[held])[lasts])), threshold)
            earlier |= 1 << bit
    # A bit that every row has doubles the count.
    return count << int(np.count_nonzero(sums == total))


def reaching(baskets: Baskets, ranks: Int32s, threshold: int) -> int:
    """An itemset's PrefixUtil is what its baskets earn up to its last item, so each last item is counted apart."""
    values, held = np.zeros((baskets.size, len(ranks)), np.int64), np.zeros((baskets.size, len(ranks)), bool)
    cells = baskets.owners(), ranks[baskets.items]
    values[cells], held[cells] = baskets.values, True
    prefixes, count = values.cumsum(axis=1), 0
    for last in range(len(ranks)):
        weights, before = prefixes[held[:, last], last], held[held[:, last], :last]
        if weights.sum() >= threshold:
            before = before[:, weights @ before >= threshold]
            assert before.shape[1] < 63
            count += _count(before @ (1 << np.arange(before.shape[1])), weights, threshold)
    return count


if __name__ == "__main__":
    replay = Data(Path(sys.argv[1])).replay(Case("connect", 10_000, 3))
    for result in replay.results(0, 4):
        window = replay.log.baskets.slice(*replay.schedule.basket_range(result.window))
        threshold, ranks = int(result.ranking.utilities[-1]), replay.log.catalog.ranks()
        by_count = np.argsort(np.argsort(np.bincount(window.items, minlength=len(ranks)))).astype(np.int32)
        orders = {"label order": ranks, "rarest first": by_count, "commonest first": len(ranks) - 1 - by_count}
        counts = ", ".join(f"{name} {reaching(window, order, threshold):,}" for name, order in orders.items())
        print(f"Window {result.window}: {counts}", flush=True)
