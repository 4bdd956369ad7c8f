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
from miner.kernels.heap import Pool
from miner.kernels.spec import Found, Goal
from miner.mining.budget import Budget
from miner.mining.window import Window
from miner.query import Query
from miner.results.window import Effort


class TreeEngine:
    """T-HUDS, or the baseline that the query names."""

    # Phase I pauses for phase II after this many candidates, so that their number decides neither the memory needed
    # nor, with the "verify" strategy, how long a poor threshold lasts. Most windows end within the first round.
    first_round = 65_536
    later_rounds = 1_024

    def __init__(self, query: Query, window: Window, budget: Budget) -> None:
        self._method = method_for(query)
        self._window, self._budget = window, budget
        self.tree = HudsTree(budget, self._method.stores_twu)
        self.miu_list = np.zeros(0, np.int64)
        self._last: Found | None = None
        self._added_since = 0  # baskets

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        self._added_since += added.size
        if self._method.rebuilds:
            return
        if evicted is not None:
            self.tree.evict()
        self.tree.add(added, self._window.catalog.ranks())

    def search(self, goal: Goal) -> tuple[Found, Effort]:
        effort = Effort()
        if self._method.borrows:
            began, lender = perf_counter(), Effort()
            self._mine(goal, TKU, lender)
            effort.thresholds["borrowed"] = lender.thresholds["phase-1"]
            effort.phases["borrow"] = perf_counter() - began
        self._last, self._added_since = self._mine(goal, self._method, effort), 0
        return self._last, effort

    def structure(self, max_nodes: int) -> Structure:
        # With no search there is no threshold, so TKU's tree is drawn with all its items.
        tree = self._up_tree(0, np.zeros(self._window.items, bool)) if self._method.rebuilds else self.tree
        return picture(tree, self._window.catalog.ranks(), max_nodes)

    def _mine(self, goal: Goal, method: Method, effort: Effort) -> Found:
        window, baskets, began = self._window, self._window.baskets(), perf_counter()
        tree, bounds = self.tree, effort.thresholds
        if method.rebuilds:
            if "pairs" in method.strategies:
                bounds["pairs"] = thresholds.pair_utility(baskets, goal)
            tree = self._up_tree(max([goal.floor, *bounds.values()]), goal.excluded)
            effort.phases["update"], began = perf_counter() - began, perf_counter()
        before = np.concatenate([layer.before for layer in tree.layers])
        verifier = Verifier(baskets, before, window.item_counts, window.longest)
        self._bound(tree, goal, method, verifier.miu, bounds)
        choose_start(effort, goal)

        growth = Growth(tree, goal, method, verifier.miu, self.miu_list)
        found = self._grow_and_verify(growth, verifier, goal, "verify" in method.strategies, effort)
        effort.phases["phase-1"] = perf_counter() - began - effort.phases["phase-2"]
        effort.tree_nodes = tree.size
        return found

    def _grow_and_verify(self, growth: Growth, verifier: Verifier, goal: Goal, rises: bool, effort: Effort) -> Found:
        window = self._window
        pool = Pool.create(goal, window.longest, self._budget)
        # A round may be spent deep in one branch, so the single items' exact values count without waiting their turn.
        kth_item = kth(window.item_values[qualifying_items(goal, window.item_counts)], goal.k)
        least, kth_row, size = effort.thresholds["start"], (0, 0), self.first_round
        effort.phases |= {"phase-1": 0.0, "phase-2": 0.0}
        while not growth.finished:
            candidates = growth.candidates(size, least, kth_row, self._budget)
            effort.candidates += int(np.count_nonzero(candidates["qualifies"]))
            least = effort.thresholds["phase-1"] = growth.threshold
            began = perf_counter()
            kth_row = verifier.verify(candidates, pool, goal, least, rises)
            self._budget.check()
            effort.phases["phase-2"] += perf_counter() - began
            if rises:
                least, size = max(least, pool.threshold, kth_item), max(self.later_rounds, goal.k)
                growth.abandon(verifier.first_hopeless(least))
        return pool.found(goal)

    def _bound(self, tree: HudsTree, goal: Goal, method: Method, miu: Int64s, bounds: dict[str, int]) -> None:
        """Add what each of the method's strategies proves about the k-th utility, and seed the MIUList."""
        window, self.miu_list = self._window, np.zeros(0, np.int64)
        if "max-util" in method.strategies:
            bounds["max-util"] = thresholds.max_util(tree, goal, miu)
        if "node-utility" in method.strategies:
            bounds["node-utility"] = thresholds.node_utility(tree, goal, miu)
        if "miu" in method.strategies:
            singles = qualifying_items(goal, window.item_counts)
            self.miu_list = best((miu * window.item_counts)[singles], goal.k)
            if not method.rebuilds:
                # The first window starts from the items' miu (Algorithm 1), and later ones from their MIU (5).
                bounds["miu"] = kth(miu[singles] if self._last is None else self.miu_list, goal.k)
        if "last-window" in method.strategies:
            kept = window.size - self._added_since
            bounds["last-window"] = thresholds.min_top_k(self._last or Found.empty(), window.view(), kept, goal)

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
