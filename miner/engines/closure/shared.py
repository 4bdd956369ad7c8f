"""How itemsets reach the top-k heap: the first ones before any search, and then each node's."""

from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.engines.closure.layout import NONE, Rules, Store, Tree
from miner.kernels.basics import Record, holds_all, seek, signed, unsigned
from miner.kernels.heap import TopKHeap, offer, threshold
from miner.kernels.intrinsics import exchange
from miner.kernels.jit import inlined, kernel, pinned, step
from miner.kernels.spec import SearchSpec
from miner.kernels.subsets import SubsetSearch, offer_subsets


class SharedState(NamedTuple):
    """Shared by all threads, which take turns by `lock`."""

    spec: SearchSpec
    heap: TopKHeap
    subsets: SubsetSearch
    lock: Int32s
    baskets: Baskets  # the window, whole
    passed: int  # the stream number of its first basket


@pinned
def offer_singles(heap: TopKHeap, spec: SearchSpec, counts: Int64s, values: Int64s) -> None:
    single = np.empty(1, np.int32)
    for item in range(len(values)):
        if values[item] >= threshold(heap) and counts[item] >= spec.min_baskets and not spec.excluded[item]:
            single[0] = item
            offer(heap, single, values[item], spec.label_ranks)


@kernel
def losing_baskets(baskets: Baskets) -> Int64s:
    losing, count = np.empty(len(baskets.starts), np.int64), 0
    for basket in range(len(baskets.starts) - 1):
        signs = 0
        for line in range(unsigned(baskets.starts[basket]), unsigned(baskets.starts[basket + 1])):
            signs |= baskets.values[line]
        losing[count] = basket
        count += signs < 0
    return losing[:count]


@inlined
def offer_node(
    shared: SharedState, rules: Rules, store: Store, tree: Tree, node: Record, rank: int, scratch: Int32s
) -> None:
    """Offer the itemsets of a node in the root's branch `rank`: the fixed items with any of the optional ones.

    Where nodes may be abandoned, any subset of the head is offered. One that more baskets hold is worth more than it
    is here, and gets its true utility from its own closure.
    """
    spec = shared.spec
    if node.baskets < spec.min_baskets or node.size < spec.min_items:
        return
    items, parts = tree.items[node.head : node.head + node.size], tree.parts[node.head : node.head + node.size]
    most = 0
    for n in range(node.size):
        most += parts[n] if n < node.fixed else max(parts[n], 0)
    if most < threshold(shared.heap) or (spec.closed and not _is_closed(shared, store, items, rank, scratch)):
        return
    while exchange(shared.lock, 0, 1):
        pass
    any_subset = rules.abandons and not rules.closed and not node.losing
    offer_subsets(shared.heap, shared.subsets, spec, items, parts, 0 if any_subset else node.fixed)
    exchange(shared.lock, 0, 0)


@step
def _is_closed(shared: SharedState, store: Store, items: Int32s, rank: int, common: Int32s) -> bool:
    """Whether no other item is in all the itemset's baskets. The store lacks some items, so the window is asked."""
    first, stop, count = store.state[0].first, store.state[0].stop, NONE
    if rank != NONE:
        first, stop = store.root.entries[rank].first, store.root.entries[rank].stop
    for n in range(first, stop):
        basket = (n if rank == NONE else signed(store.table.occurrences[n].row)) + store.state[0].base - shared.passed
        low, high = shared.baskets.starts[basket], shared.baskets.starts[basket + 1]
        if not holds_all(shared.baskets.items, low, high, items):
            continue
        candidates = shared.baskets.items[low:high] if count == NONE else common[:count]
        count = 0
        for item in candidates:
            common[count] = item
            count += seek(shared.baskets.items, low, high, signed(item)) >= 0
        if count == len(items):
            return True
    return False
