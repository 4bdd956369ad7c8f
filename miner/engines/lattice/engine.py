"""One window's search: take the lattice's nodes best first, and descend into the subsets of each."""

from time import perf_counter

import numpy as np
from numba import int64
from numpy.typing import NDArray

from miner.data.baskets import Baskets, Int64s, offsets
from miner.engines.bounds import choose_start, kth, qualifying_items
from miner.engines.lattice.lattice import Lattice
from miner.engines.lattice.picture import picture
from miner.engines.protocol import Structure
from miner.kernels.heap import TopKHeap, threshold
from miner.kernels.jit import kernel
from miner.kernels.spec import STOP, Itemsets, SearchSpec
from miner.kernels.subsets import SubsetSearch, offer_subsets
from miner.mining.budget import Budget
from miner.mining.window import SlidingWindow
from miner.query import Query
from miner.results.window import SearchStats


class LatticeEngine:
    """Every itemset is a subset of a node that has the same baskets, so the nodes' records give all exact values.

    The paper's SWTable and CntTable are the window's batches and its totals by item.
    """

    def __init__(self, query: Query, window: SlidingWindow, budget: Budget) -> None:
        self.lattice = Lattice(window.capacity, query.max_nodes, budget)
        self._window, self._budget, self._top_k = window, budget, query.k is not None

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        if evicted is not None:
            self.lattice.evict()
        self.lattice.add(added, self._window.items)

    def search(self, spec: SearchSpec) -> tuple[Itemsets, SearchStats]:
        began, window, stats = perf_counter(), self._window, SearchStats(tree_nodes=self.lattice.size)
        leaders, utilities, qualify = self._leaders(spec)
        if self._top_k:
            singles = window.item_values[qualifying_items(spec, window.item_counts)]
            stats.thresholds = {"items": kth(singles, spec.k), "nodes": kth(utilities[qualify], spec.k)}
        start = choose_start(stats, spec)
        promising = np.flatnonzero(utilities >= start)
        order = promising[np.argsort(-utilities[promising], kind="stable")]
        valued = perf_counter()

        heap = TopKHeap.create(spec._replace(floor=start), window.longest, self._budget)
        subsets = SubsetSearch.create(spec, window.longest, self._budget)
        stats.candidates = _offer_nodes(leaders, utilities, order, heap, subsets, spec)
        self._budget.check()
        stats.phases = {"nodes": valued - began, "descent": perf_counter() - valued}
        return heap.itemsets(spec), stats

    def structure(self, max_nodes: int) -> Structure:
        return picture(self.lattice, max_nodes)

    def _leaders(self, spec: SearchSpec) -> tuple[Baskets, Int64s, Int64s]:
        """Each node's items that are not excluded, with their parts; its utility; and which nodes qualify as they are.

        The utility is 0 for a node that has no qualifying subset.
        """
        nodes, counts = self.lattice.totals()
        sizes, kept = np.diff(nodes.starts), ~spec.excluded[nodes.items]
        utilities = _sums(nodes.values * kept, nodes.starts)
        utilities[counts < spec.min_baskets] = 0
        if len(spec.required):
            utilities[_sums(np.isin(nodes.items, spec.required), nodes.starts) < len(spec.required)] = 0
        leaders = Baskets(offsets(kept.view(np.int8))[nodes.starts], nodes.items[kept], nodes.values[kept])
        whole = np.diff(leaders.starts) == sizes
        return leaders, utilities, np.flatnonzero(whole & (sizes >= spec.min_items) & (sizes <= spec.max_items))


def _sums(values: NDArray[np.int64 | np.bool_], starts: Int64s) -> Int64s:
    return np.add.reduceat(values, starts[:-1], dtype=np.int64)


@kernel
def _offer_nodes(
    leaders: Baskets, utilities: Int64s, order: Int64s, heap: TopKHeap, subsets: SubsetSearch, spec: SearchSpec
) -> int:
    """Returns the number of nodes that were worth descending from."""
    for place in range(len(order)):
        node = order[place]
        if utilities[node] < threshold(heap) or heap.signal[STOP]:
            return place
        low, high = leaders.starts[node], leaders.starts[node + 1]
        offer_subsets(heap, subsets, spec, leaders.items[low:high], leaders.values[low:high], int64(0))  # type: ignore[arg-type]
    return len(order)
