"""The engine's two halves, each run on nothing, so that two processes can compile them side by side."""

import numpy as np

from miner.engines.closure.layout import NODE, STORE, Projection, Rules, Store, Tree
from miner.engines.closure.memory import ThreadMemory
from miner.engines.closure.search import search
from miner.engines.closure.shared import SharedState, losing_baskets, offer_singles
from miner.engines.closure.slide import push
from miner.engines.closure.store import build_store, evict
from miner.kernels.heap import TopKHeap
from miner.kernels.spec import SearchSpec
from miner.kernels.subsets import SubsetSearch
from miner.mining.budget import Budget
from miner.mining.threads import ThreadPool
from miner.mining.window import SlidingWindow

_RULES = Rules(1, 1, 1, closed=False, limited=False, abandons=False, merges=False, keeps=False)


def searching(window: SlidingWindow, spec: SearchSpec, budget: Budget) -> None:
    int32s, int64s = np.zeros(0, np.int32), np.zeros(0, np.int64)
    root = Tree.create(0)._replace(nodes=np.zeros(1, NODE))
    store = Store(Projection.create(0, 0, 0), root, int32s, int64s, int32s, np.zeros(1, STORE))
    heap, subsets = TopKHeap.create(spec, 1, budget), SubsetSearch.create(spec, 1, budget)
    memory = ThreadMemory(ThreadPool(1), budget)
    memory.clear(store, 1)
    memory.run(search, store, _RULES, SharedState(spec, heap, subsets, int32s, window.view(), 0), int32s)
    memory.run(push, store, _RULES, 0, 1)


def storing(window: SlidingWindow, spec: SearchSpec, budget: Budget) -> None:
    heap = TopKHeap.create(spec, 1, budget)
    offer_singles(heap, spec, window.item_counts, window.item_values)
    heap.itemsets(spec)
    losing_baskets(window.view())
    evict(build_store(window, spec, _RULES, 0, ThreadPool(1), budget), 0, _RULES, np.zeros(1, np.int64))
