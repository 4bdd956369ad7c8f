"""Procedure InsertTransaction, carried down to every level so that the lattice holds every intersection.

The recursion is an explicit stack, so an insertion can pause while the arrays grow. Its itemsets are nested: the
one at depth `d` is made of the items whose `levels` entry is at least `d`, and depth 1 is the basket.
"""

from typing import NamedTuple

from numba import int64

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.engines.lattice.links import END, ROOT, Graph, adopt
from miner.kernels.basics import Record, Records, fields
from miner.kernels.jit import kernel, step
from miner.kernels.spec import STOP

# An itemset's node, the smallest older node around it, and the next of that parent's links to compare it with.
FRAME = fields("node parent link")


class InsertionScratch(NamedTuple):
    frames: Records
    levels: Int32s  # by item
    worth: Int64s  # by item: its value in the basket


@kernel
def insert(graph: Graph, baskets: Baskets, slot: int, scratch: InsertionScratch, signal: Int64s) -> bool:
    """Insert from `state.basket` on. True if it stopped short, for want of free nodes, links or lines."""
    nodes, state = graph.nodes, graph.states[0]
    while state.basket < len(baskets.starts) - 1 and not signal[STOP]:
        low, high = baskets.starts[state.basket], baskets.starts[state.basket + 1]
        if state.free_node == END or state.free_link == END or state.lines + high - low > len(graph.items):
            return True
        depth = state.depth
        frame = scratch.frames[depth]
        if low == high:
            state.basket += 1
        elif depth == 0:
            for line in range(low, high):
                scratch.worth[baskets.items[line]] = baskets.values[line]
            _enter(graph, scratch, baskets.items[low:high], ROOT)
        elif frame.link != END:
            child = _next_relative(graph, scratch, frame)
            if child == END:
                continue
            node = nodes[child]
            if _shared(graph, scratch, child, depth) == node.size:
                adopt(graph, frame.node, child)  # case 3, superset
            else:
                _enter(graph, scratch, graph.items[node.start : node.start + node.size], child)  # case 5, intersection
        elif frame.parent != frame.node:
            adopt(graph, frame.parent, frame.node)
            frame.parent = frame.node
        else:
            node = nodes[frame.node]
            for line in range(node.start, node.start + node.size):
                scratch.levels[graph.items[line]] -= 1
            state.depth -= 1
            if depth > 1:
                adopt(graph, scratch.frames[depth - 1].node, frame.node)
            else:
                _record(graph, scratch, frame.node, slot)
                state.basket += 1
    return False


@step
def _shared(graph: Graph, scratch: InsertionScratch, index: int, depth: int) -> int:
    """How many items a node shares with the itemset at this depth."""
    node, count = graph.nodes[index], 0
    for line in range(node.start, node.start + node.size):
        count += scratch.levels[graph.items[line]] >= depth
    return count


@step
def _next_relative(graph: Graph, scratch: InsertionScratch, frame: Record) -> int:
    """The parent's next child that shares an item with the frame's node. The others are case 1, empty."""
    signature = graph.nodes[frame.node].signature
    while frame.link != END:
        link = graph.links[frame.link]
        frame.link, child = link.next, int64(link.node)
        if link.signature & signature and _shared(graph, scratch, child, graph.states[0].depth):
            return child
    return END


@step
def _enter(graph: Graph, scratch: InsertionScratch, items: Int32s, parent: int) -> None:
    """Push what `items` share with the current itemset, and find or make its node at or below `parent`."""
    nodes, links, state = graph.nodes, graph.links, graph.states[0]
    depth = state.depth = state.depth + 1
    start, size, signature = state.lines, 0, 0
    for item in items:
        if scratch.levels[item] == depth - 1:
            scratch.levels[item] = depth
            graph.items[start + size] = item
            size += 1
            signature |= 1 << (item & 63)

    index = nodes[parent].first
    while index != END and nodes[parent].size != size:
        link = links[index]
        index, child = link.next, int64(link.node)
        if link.signature & signature == signature and _shared(graph, scratch, child, depth) == size:
            parent, index = child, nodes[child].first  # case 4, subset
    frame = scratch.frames[depth]
    if nodes[parent].size == size:
        frame.node, frame.parent, frame.link = parent, parent, END  # case 2, equivalent
        return

    frame.node, frame.parent, frame.link = state.free_node, parent, nodes[parent].first
    node = nodes[frame.node]
    state.free_node = node.other
    state.size += 1
    state.lines += size
    node.start, node.size, node.signature, node.first = start, size, signature, END
    # Until now this itemset has been in just the baskets of the smallest node around it.
    for slot in range(state.slots):
        graph.counts[slot, frame.node] = graph.counts[slot, parent]
        line = start
        for source in range(nodes[parent].start, nodes[parent].start + nodes[parent].size):
            if scratch.levels[graph.items[source]] == depth:
                graph.values[slot, line] = graph.values[slot, source]
                line += 1


@step
def _record(graph: Graph, scratch: InsertionScratch, top: int, slot: int) -> None:
    """Add the basket to the QSRecords of its own node and of every node below it."""
    nodes, links, state = graph.nodes, graph.links, graph.states[0]
    state.visit += 1
    nodes[top].other, waiting = END, top
    while waiting != END:
        node = nodes[waiting]
        graph.counts[slot, waiting] += 1
        waiting = int64(node.other)
        for line in range(node.start, node.start + node.size):
            graph.values[slot, line] += scratch.worth[graph.items[line]]
        index = node.first
        while index != END:
            child = nodes[links[index].node]
            if child.visit != state.visit:
                child.visit, child.other = state.visit, waiting
                waiting = links[index].node
            index = links[index].next
