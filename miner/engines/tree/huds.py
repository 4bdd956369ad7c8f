"""The HUDS-tree and its header table, updated in place as batches come and go (Algorithms 2 and 5)."""

from collections import deque
from typing import NamedTuple, cast

import numpy as np
from numba import int64

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.kernels.basics import Records, fields, scramble
from miner.kernels.jit import kernel, step
from miner.mining.budget import Budget

# Node 0 is the root, so 0 also ends every list. A plain 0 would make numba compile its callees twice.
ROOT = cast(int, np.int64(0))
NODE = np.dtype(
    [
        ("item", np.int32),
        ("parent", np.int32),
        ("link", np.int32),  # the next node of the same item
        ("back", np.int32),  # the one before
        ("chain", np.int32),  # the next node in the same hash bucket, or the next free node
        ("tally", np.int32),  # where the newest batch that passed here keeps its part
        ("count", np.int64),
        ("estimate", np.int64),  # the prefix utility, or the TWU
        ("mtu", np.int64),
    ],
    align=True,
)
HEADER = fields("count estimate", item=np.int32, link=np.int32)
TALLY = fields("node count estimate mtu")


class Layer(NamedTuple):
    """One batch's part of the tree.

    The paper gives each node a slot for every batch. Keeping the slots with their batch stores no zeros, and lets a
    slide visit only the nodes that it changes.
    """

    tallies: Records  # parents first
    before: Int64s  # for each line, what the items ahead of it in its basket are worth


class HudsTree:
    """A prefix tree of baskets. The root's `chain` starts the list of free nodes."""

    def __init__(self, budget: Budget, stores_twu: bool = False) -> None:
        self.nodes = np.zeros(1, NODE)
        self.header = np.zeros(0, HEADER)  # by item
        self.layers: deque[Layer] = deque()
        self.size = 0
        self.stores_twu = stores_twu
        self._buckets = np.zeros(1, np.int32)
        self._budget = budget

    def add(self, baskets: Baskets, ranks: Int32s) -> None:
        """Insert a batch with its items in the order of `ranks`. An item ranked below 0 is left out."""
        lines = len(baskets.items)
        self._make_room(lines, len(ranks))
        order = np.argsort((baskets.owners() << 32) + ranks[baskets.items], kind="stable")
        layer = Layer(np.zeros(lines, TALLY), np.zeros(lines, np.int64))
        tallies, created = _insert(
            self.nodes, self._buckets, self.header, baskets, order, ranks, self.stores_twu, layer
        )
        self.layers.append(layer._replace(tallies=layer.tallies[:tallies].copy()))
        self.size += created

    def evict(self) -> None:
        self.size -= _subtract(self.nodes, self._buckets, self.header, self.layers.popleft().tallies)

    def top_down(self) -> Int64s:
        """Every node, some more than once, each after its parent."""
        return np.concatenate([layer.tallies["node"] for layer in self.layers])

    def _make_room(self, lines: int, items: int) -> None:
        if items > len(self.header):
            self.header = np.append(self.header, np.zeros(items - len(self.header), HEADER))
            self.header["item"] = np.arange(items)
        old = len(self.nodes)
        if self.size + lines < old:
            return
        capacity = (self.size + lines) * 5 // 4 + 64
        self._budget.reserve(capacity * NODE.itemsize)
        self.nodes = np.append(self.nodes, np.zeros(capacity - old, NODE))
        self._buckets = np.zeros(1 << capacity.bit_length(), np.int32)
        _rechain(self.nodes, self._buckets)


@step
def bucket_of(parent: int, item: int, buckets: int) -> int:
    """`buckets` is a power of two."""
    return scramble(parent << 31 | item) & (buckets - 1)


@kernel
def _rechain(nodes: Records, buckets: Int32s) -> None:
    nodes[ROOT].chain = ROOT
    for index in range(len(nodes) - 1, ROOT, -1):
        node = nodes[index]
        if node.count:
            bucket = bucket_of(int64(node.parent), int64(node.item), len(buckets))
            node.chain, buckets[bucket] = buckets[bucket], index
        else:
            node.chain, nodes[ROOT].chain = nodes[ROOT].chain, index


@kernel
def _insert(
    nodes: Records,
    buckets: Int32s,
    header: Records,
    baskets: Baskets,
    order: Int64s,
    ranks: Int32s,
    stores_twu: bool,
    layer: Layer,
) -> tuple[int, int]:
    """Algorithm 2, for each basket. Returns the number of tallies written and of nodes created."""
    starts, items, values = baskets
    tallies, before = layer
    used = created = 0
    for basket in range(len(starts) - 1):
        whole, least = 0, 1 << 62
        for line in range(starts[basket], starts[basket + 1]):
            if ranks[items[line]] >= 0:
                whole += values[line]
                least = min(least, values[line])
        parent, prefix = ROOT, 0
        for place in range(starts[basket], starts[basket + 1]):
            line = order[place]
            item = int64(items[line])
            if ranks[item] < 0:
                continue
            before[line] = prefix
            prefix += values[line]
            index = _child(nodes, buckets, header, parent, item)
            node = nodes[index]
            created += node.count == 0
            if node.tally >= used or tallies[node.tally].node != index:
                node.tally, tallies[used].node = used, index
                used += 1
            estimate = whole if stores_twu else prefix
            tally = tallies[node.tally]
            tally.count += 1
            tally.estimate += estimate
            tally.mtu += least
            node.count += 1
            node.estimate += estimate
            node.mtu += least
            header[item].count += 1
            header[item].estimate += estimate
            parent = index
    return used, created


@step
def _child(nodes: Records, buckets: Int32s, header: Records, parent: int, item: int) -> int:
    """The parent's child for this item, which is made if there is none."""
    bucket = bucket_of(parent, item, len(buckets))
    index = int64(buckets[bucket])
    while index != ROOT:
        if nodes[index].parent == parent and nodes[index].item == item:
            return index
        index = nodes[index].chain
    index = nodes[ROOT].chain
    node = nodes[index]
    nodes[ROOT].chain = node.chain
    node.item, node.parent = item, parent
    node.chain, buckets[bucket] = buckets[bucket], index
    node.link, node.back = header[item].link, ROOT
    nodes[node.link].back = header[item].link = index
    return index


@kernel
def _subtract(nodes: Records, buckets: Int32s, header: Records, tallies: Records) -> int:
    """Take a batch out, as in Algorithm 5. Returns the number of nodes removed."""
    removed = 0
    for place in range(len(tallies)):
        tally = tallies[place]
        index = tally.node
        node = nodes[index]
        entry = header[node.item]
        node.count -= tally.count
        node.estimate -= tally.estimate
        node.mtu -= tally.mtu
        entry.count -= tally.count
        entry.estimate -= tally.estimate
        # The paper tests the prefix utility, which would remove a free item's node with its baskets still there.
        if node.count:
            continue
        removed += 1
        nodes[node.link].back = node.back
        if node.back == ROOT:
            entry.link = node.link
        else:
            nodes[node.back].link = node.link
        bucket = bucket_of(int64(node.parent), int64(node.item), len(buckets))
        ahead = buckets[bucket]
        if ahead == index:
            buckets[bucket] = node.chain
        else:
            while nodes[ahead].chain != index:
                ahead = nodes[ahead].chain
            nodes[ahead].chain = node.chain
        node.chain, nodes[ROOT].chain = nodes[ROOT].chain, index
    return removed
