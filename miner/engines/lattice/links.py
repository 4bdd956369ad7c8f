"""The lattice as flat arrays, and the steps that keep each node linked to its largest subsets and no others."""

from typing import NamedTuple, cast

import numpy as np
from numba import int64

from miner.data.baskets import Int32s, Int64s
from miner.kernels.basics import Records, fields
from miner.kernels.jit import kernel, step

# The root stands for the set of all items. Node 0 and link 0 also end every list.
# A plain 0 would make numba compile its callees twice.
ROOT = END = cast(int, np.int64(0))
NODE = np.dtype(
    [
        ("start", np.int64),  # its items are `items[start:start + size]`, ascending
        ("signature", np.int64),  # a bit for each item, modulo 64: settles most set relations at once
        ("visit", np.int64),  # the last basket that was recorded here
        ("size", np.int32),  # 0 for a free node
        ("first", np.int32),  # its first child-link
        ("other", np.int32),  # the next free node; during a walk, the next node or the parent
    ],
    align=True,
)
LINK = fields("signature", node=np.int32, next=np.int32)
STATE = fields("size lines free_node free_link basket depth visit slots")


class Graph(NamedTuple):
    """`values[slot, line]` and `counts[slot, node]` are the QSRecords, with one slot for each batch of the window."""

    nodes: Records
    links: Records
    items: Int32s
    values: Int64s
    counts: Int64s
    states: Records


@step
def holds(graph: Graph, outer: int, inner: int) -> bool:
    """Whether one node's itemset contains the other's."""
    line, stop = graph.nodes[outer].start, graph.nodes[outer].start + graph.nodes[outer].size
    for wanted in range(graph.nodes[inner].start, graph.nodes[inner].start + graph.nodes[inner].size):
        while line < stop and graph.items[line] < graph.items[wanted]:
            line += 1
        if line == stop or graph.items[line] != graph.items[wanted]:
            return False
    return True


@step
def adopt(graph: Graph, parent: int, child: int) -> bool:
    """Link a child, in place of any children inside it, unless it lies inside one of them. Needs one free link."""
    nodes, links, state = graph.nodes, graph.links, graph.states[0]
    signature = nodes[child].signature
    previous, index = END, int64(nodes[parent].first)
    while index != END:
        link = links[index]
        following, shared = int64(link.next), link.signature & signature
        if shared == signature and holds(graph, int64(link.node), child):
            return False
        if shared == link.signature and holds(graph, child, int64(link.node)):
            unlink(graph, parent, previous, index)
        else:
            previous = index
        index = following
    index = state.free_link
    link = links[index]
    state.free_link = link.next
    link.signature, link.node = signature, child
    link.next, nodes[parent].first = nodes[parent].first, index
    return True


@step
def unlink(graph: Graph, parent: int, previous: int, index: int) -> None:
    links, state = graph.links, graph.states[0]
    if previous == END:
        graph.nodes[parent].first = links[index].next
    else:
        links[previous].next = links[index].next
    links[index].next, state.free_link = state.free_link, index


@kernel
def prune(graph: Graph, largest_first: Int64s, counts: Int64s) -> None:
    """After a batch has gone, delete each node that has no more baskets than its parent: it is no intersection now.

    By its turn such a node has only one parent left, which takes over its children. The root has no baskets.
    """
    nodes, links, state = graph.nodes, graph.links, graph.states[0]
    for index in largest_first:
        node = nodes[index]
        parent = int64(node.other)
        if index == ROOT or counts[index] != counts[parent]:
            link = node.first
            while link != END:
                nodes[links[link].node].other = index
                link = links[link].next
            continue
        previous, found = END, int64(nodes[parent].first)
        while links[found].node != index:
            previous, found = found, int64(links[found].next)
        unlink(graph, parent, previous, found)
        while node.first != END:
            child = int64(links[node.first].node)
            unlink(graph, index, END, int64(node.first))
            if adopt(graph, parent, child):
                nodes[child].other = parent
        node.size, node.other, state.free_node = 0, state.free_node, index
        state.size -= 1
