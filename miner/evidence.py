"""Turns the rows that an engine found into a ranking with evidence, reusing the last window's where it can."""

import numpy as np

from miner.baskets import Baskets
from miner.goal import Found
from miner.kernels.evidence import Holders, follow, lifts, previous_ranks
from miner.kernels.tally import Tally, tally
from miner.results import Ranking
from miner.window import Window


class Evidence:
    """`ranking` is the latest answer, and `covered` the value of the lines in any of its rows."""

    def __init__(self) -> None:
        self.ranking = Ranking.empty()
        self.covered = 0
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
        if evicted is not None and window.follows:
            added = window.batches[-1].baskets.size
            covered[: window.size - added] = self._covered_by_basket[evicted.size :]
            holders = Holders(window.view(), window.links, window.by_item.counts, window.by_item.latest, window.passed)
            counted = Tally(before.parts, before.baskets, before.largest)
            counted = follow(holders, evicted, added, rows, last, counted, previous, self._scratch, covered)
        else:
            counted = tally(rows, window.view(), np.arange(window.size), self._scratch, covered)

        lift = lifts(rows, counted.baskets, window.by_item.counts, window.size)
        self.ranking = Ranking(
            rows.starts, rows.items, counted.parts, rows.utilities, counted.baskets, counted.largest, lift, previous
        )
        self.covered, self._covered_by_basket = int(covered.sum()), covered
