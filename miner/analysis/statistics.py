"""Turns the rows that an engine found into a ranking with evidence, reusing the last window's where it can."""

import numpy as np

from miner.data.baskets import Baskets, Int64s
from miner.kernels.counting import Tally, tally
from miner.kernels.evidence import Marks, Slide, follow, lifts, previous_ranks
from miner.kernels.spec import Found
from miner.mining.threads import Crew
from miner.mining.window import Window
from miner.results.window import Ranking


class Evidence:
    """`ranking` is the latest answer, and `covered` the value of the lines in any of its rows."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self.ranking = Ranking.empty()
        self.covered = 0
        self._counted: Tally | None = None
        self._covered_by_basket = np.zeros(0, np.int64)
        self._scratch = np.zeros(0, np.int32)

    def weigh(self, rows: Found, window: Window, evicted: Baskets | None) -> None:
        """Give `evicted` only if one slide lies between the latest answer and this one."""
        if len(self._scratch) < window.items:
            self._scratch = np.zeros(2 * window.items, np.int32)
        before = self.ranking
        last = Found(before.starts, before.items, before.utilities)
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
            "lift": lifts(rows, counted.baskets, window.by_item.counts, window.size),
            "largest_order_share": counted.largest / rows.utilities,
        }
        self.ranking = Ranking(
            rows.starts, rows.items, counted.parts, rows.utilities, counted.baskets, previous, statistics
        )
        self.covered, self._covered_by_basket, self._counted = int(covered.sum()), covered, counted

    def _count_all(self, rows: Found, baskets: Baskets, covered: Int64s) -> Tally:
        shares = self._crew.shares(baskets)
        scratches = [self._scratch, *(np.zeros_like(self._scratch) for _ in shares[1:])]
        jobs = [
            (rows, baskets, np.arange(*share), each, covered) for share, each in zip(shares, scratches, strict=True)
        ]
        total, *others = self._crew.run(tally, jobs)
        for later in others:
            since = np.where(later.largest >= total.largest, later.since, total.since)
            largest = np.maximum(total.largest, later.largest)
            total = Tally(total.parts + later.parts, total.baskets + later.baskets, largest, since)
        return total
