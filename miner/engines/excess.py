"""`rank="excess"` behind the engines' protocol. Chance is fitted to each window, so nothing is kept between them."""

from time import perf_counter

import numpy as np

from miner.analysis.affinity import Affinity, Bundles
from miner.analysis.excess import RowLimits, best_bundles, chance_statistics, nothing_confirmed
from miner.data.baskets import Baskets
from miner.kernels.spec import Itemsets, SearchSpec
from miner.mining.budget import Budget
from miner.mining.window import SlidingWindow
from miner.query import Query
from miner.results.window import SearchStats

_BYTES_A_LINE = 80


class ExcessEngine:
    def __init__(self, query: Query, window: SlidingWindow, budget: Budget) -> None:
        self._query, self._window, self._budget = query, window, budget

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        pass

    def search(self, spec: SearchSpec) -> tuple[Itemsets, SearchStats]:
        began = perf_counter()
        self._budget.reserve(self._window.lines * _BYTES_A_LINE)
        affinity = Affinity(self._window.baskets(), spec.label_ranks, self._budget.signal)
        indexed = perf_counter()
        allowed, required = ~spec.excluded[affinity.catalog_items], affinity.numbers[spec.required]
        limits = RowLimits(spec.min_items, self._query.max_items, spec.min_baskets, required, allowed)
        chosen, candidates = best_bundles(affinity, limits, spec.k)

        scores, _ = affinity.measure(chosen)
        order = np.argsort(-scores.excess, kind="stable")
        rows = Bundles.of([affinity.catalog_items[chosen.bundle(row)] for row in order])
        stats = SearchStats(
            candidates=candidates,
            thresholds={"start": 0},
            phases={"update": indexed - began, "search": perf_counter() - indexed},
            statistics={name: column[order] for name, column in chance_statistics(scores).items()},
            note=None if scores.confirmed.any() else nothing_confirmed(affinity),
        )
        return Itemsets(*rows.sorted_by(spec.label_ranks[rows.items]), scores.utilities[order]), stats

    def structure(self, max_nodes: int) -> None:
        return None
