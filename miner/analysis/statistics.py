"""Turns the rows that an engine found into a ranking with statistics, reusing the last window's where it can."""

import numpy as np

from miner.analysis.lift import lifts
from miner.data.baskets import Baskets, Int64s
from miner.kernels.counting import Counts, count_itemsets
from miner.kernels.spec import Itemsets
from miner.kernels.statistics import Marks, Slide, follow, previous_ranks
from miner.mining.threads import ThreadPool
from miner.mining.window import SlidingWindow
from miner.results.window import Ranking


class RowStatistics:
    """`ranking` is the latest answer, and `covered` the value of the lines in any of its rows."""

    def __init__(self, pool: ThreadPool) -> None:
        self._pool = pool
        self.ranking = Ranking.empty()
        self.covered = 0
        self._counted: Counts | None = None
        self._covered_by_basket = np.zeros(0, np.int64)
        self._scratch = np.zeros(0, np.int32)

    def update(self, rows: Itemsets, window: SlidingWindow, evicted: Baskets | None) -> None:
        """Give `evicted` only if one slide lies between the latest answer and this one."""
        if len(self._scratch) < window.items:
            self._scratch = np.zeros(2 * window.items, np.int32)
        before = self.ranking
        last = Itemsets(before.starts, before.items, before.utilities)
        previous = previous_ranks(rows, last)
        covered = np.empty(window.size, np.int64)
        if evicted is not None and self._counted and window.follows:
            added = window.batches[-1].baskets.size
            covered[: window.size - added] = self._covered_by_basket[evicted.size :]
            slide = Slide(window.view(), added, evicted, window.by_item.counts)
            counted = follow(slide, rows, last, self._counted, previous, Marks(self._scratch, covered))
        else:
            counted = self._count_all(rows, window.view(), covered)

        statistics = {
            "lift": lifts(rows.starts, window.by_item.counts[rows.items], counted.baskets, window.size),
            "largest_order_share": counted.largest / rows.utilities,
        }
        self.ranking = Ranking(
            rows.starts, rows.items, counted.parts, rows.utilities, counted.baskets, previous, statistics
        )
        self.covered, self._covered_by_basket, self._counted = int(covered.sum()), covered, counted

    def _count_all(self, rows: Itemsets, baskets: Baskets, covered: Int64s) -> Counts:
        ranges = self._pool.ranges(baskets)
        scratches = [self._scratch, *(np.zeros_like(self._scratch) for _ in ranges[1:])]
        jobs = [(rows, baskets, np.arange(*span), each, covered) for span, each in zip(ranges, scratches, strict=True)]
        total, *others = self._pool.run(count_itemsets, jobs)
        for later in others:
            since = np.where(later.largest >= total.largest, later.since, total.since)
            largest = np.maximum(total.largest, later.largest)
            total = Counts(total.parts + later.parts, total.baskets + later.baskets, largest, since)
        return total
