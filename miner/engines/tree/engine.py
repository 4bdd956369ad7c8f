"""One window's search: set a threshold, grow candidates, verify them (Algorithms 1 and 3)."""

from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Baskets, Int64s
from miner.engines.bounds import best, choose_start, kth, qualifying_items
from miner.engines.protocol import Structure
from miner.engines.tree import thresholds
from miner.engines.tree.growth import Growth
from miner.engines.tree.huds import HudsTree
from miner.engines.tree.methods import TKU, Method, method_for
from miner.engines.tree.picture import picture
from miner.engines.tree.verification import Verifier
from miner.kernels.heap import TopKHeap
from miner.kernels.spec import Itemsets, SearchSpec
from miner.mining.budget import Budget
from miner.mining.window import SlidingWindow
from miner.query import Query
from miner.results.window import SearchStats


class TreeEngine:
    """T-HUDS, or the baseline that the query names."""

    # Phase I pauses for phase II after this many candidates, so that their number decides neither the memory needed
    # nor, with the "verify" strategy, how long a poor threshold lasts. Most windows end within the first round.
    first_round = 65_536
    later_rounds = 1_024

    def __init__(self, query: Query, window: SlidingWindow, budget: Budget) -> None:
        self._method = method_for(query)
        self._window, self._budget = window, budget
        self.tree = HudsTree(budget, self._method.stores_twu)
        self.miu_list = np.zeros(0, np.int64)
        self._last: Itemsets | None = None
        self._added_since = 0  # baskets

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        self._added_since += added.size
        if self._method.rebuilds:
            return
        if evicted is not None:
            self.tree.evict()
        self.tree.add(added, self._window.catalog.ranks())

    def search(self, spec: SearchSpec) -> tuple[Itemsets, SearchStats]:
        stats = SearchStats()
        if self._method.borrows:
            began, lender = perf_counter(), SearchStats()
            self._mine(spec, TKU, lender)
            stats.thresholds["borrowed"] = lender.thresholds["phase-1"]
            stats.phases["borrow"] = perf_counter() - began
        self._last, self._added_since = self._mine(spec, self._method, stats), 0
        return self._last, stats

    def structure(self, max_nodes: int) -> Structure:
        # With no search there is no threshold, so TKU's tree is drawn with all its items.
        tree = self._up_tree(0, np.zeros(self._window.items, bool)) if self._method.rebuilds else self.tree
        return picture(tree, self._window.catalog.ranks(), max_nodes)

    def _mine(self, spec: SearchSpec, method: Method, stats: SearchStats) -> Itemsets:
        window, baskets, began = self._window, self._window.baskets(), perf_counter()
        tree, bounds = self.tree, stats.thresholds
        if method.rebuilds:
            if "pairs" in method.strategies:
                bounds["pairs"] = thresholds.pair_utility(baskets, spec)
            tree = self._up_tree(max([spec.floor, *bounds.values()]), spec.excluded)
            stats.phases["update"], began = perf_counter() - began, perf_counter()
        before = np.concatenate([layer.before for layer in tree.layers])
        verifier = Verifier(baskets, before, window.item_counts, window.longest)
        self._bound(tree, spec, method, verifier.miu, bounds)
        choose_start(stats, spec)

        growth = Growth(tree, spec, method, verifier.miu, self.miu_list)
        found = self._grow_and_verify(growth, verifier, spec, "verify" in method.strategies, stats)
        stats.phases["phase-1"] = perf_counter() - began - stats.phases["phase-2"]
        stats.tree_nodes = tree.size
        return found

    def _grow_and_verify(
        self, growth: Growth, verifier: Verifier, spec: SearchSpec, rises: bool, stats: SearchStats
    ) -> Itemsets:
        window = self._window
        heap = TopKHeap.create(spec, window.longest, self._budget)
        # A round may be spent deep in one branch, so the single items' exact values count without waiting their turn.
        kth_item = kth(window.item_values[qualifying_items(spec, window.item_counts)], spec.k)
        least, kth_row, size = stats.thresholds["start"], (0, 0), self.first_round
        stats.phases |= {"phase-1": 0.0, "phase-2": 0.0}
        while not growth.finished:
            candidates = growth.candidates(size, least, kth_row, self._budget)
            stats.candidates += int(np.count_nonzero(candidates["qualifies"]))
            least = stats.thresholds["phase-1"] = growth.threshold
            began = perf_counter()
            kth_row = verifier.verify(candidates, heap, spec, least, rises)
            self._budget.check()
            stats.phases["phase-2"] += perf_counter() - began
            if rises:
                least, size = max(least, heap.threshold, kth_item), max(self.later_rounds, spec.k)
                growth.abandon(verifier.first_hopeless(least))
        return heap.itemsets(spec)

    def _bound(self, tree: HudsTree, spec: SearchSpec, method: Method, miu: Int64s, bounds: dict[str, int]) -> None:
        """Add what each of the method's strategies proves about the k-th utility, and seed the MIUList."""
        window, self.miu_list = self._window, np.zeros(0, np.int64)
        if "max-util" in method.strategies:
            bounds["max-util"] = thresholds.max_util(tree, spec, miu)
        if "node-utility" in method.strategies:
            bounds["node-utility"] = thresholds.node_utility(tree, spec, miu)
        if "miu" in method.strategies:
            singles = qualifying_items(spec, window.item_counts)
            self.miu_list = best((miu * window.item_counts)[singles], spec.k)
            if not method.rebuilds:
                # The first window starts from the items' miu (Algorithm 1), and later ones from their MIU (5).
                bounds["miu"] = kth(miu[singles] if self._last is None else self.miu_list, spec.k)
        if "last-window" in method.strategies:
            kept = window.size - self._added_since
            bounds["last-window"] = thresholds.min_top_k(self._last or Itemsets.empty(), window.view(), kept, spec)

    def _up_tree(self, least: int, excluded: NDArray[np.bool_]) -> HudsTree:
        """TKU's tree: only the items whose TWU reaches the threshold (DGU), in descending order of it."""
        baskets = self._window.baskets()
        owners, worth, twu = baskets.owners(), np.zeros(baskets.size, np.int64), np.zeros(len(excluded), np.int64)
        np.add.at(worth, owners, baskets.values)
        np.add.at(twu, baskets.items, worth[owners])
        ranks = np.empty(len(twu), np.int32)
        ranks[np.lexsort((self._window.catalog.ranks(), -twu))] = np.arange(len(twu))
        ranks[(twu < least) | excluded] = -1
        tree = HudsTree(self._budget)
        tree.add(baskets, ranks)
        return tree
