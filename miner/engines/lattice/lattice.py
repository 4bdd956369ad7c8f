"""The lattice of one window, updated in place as batches come and go."""

from collections import deque
from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int64s, offsets
from miner.engines.lattice.insertion import FRAME, InsertionScratch, insert
from miner.engines.lattice.links import END, LINK, NODE, ROOT, STATE, Graph, prune
from miner.errors import OverBudget
from miner.kernels.basics import Records
from miner.messages import Message, Option
from miner.mining.budget import Budget

_LEAST_ROOM = 256


class LiveNodes(NamedTuple):
    """The nodes in use, without the root. `lines` are places in the graph's `items` and `values`."""

    nodes: Int64s
    starts: Int64s
    lines: Int64s


class Lattice:
    """`slots` lists the rows of the QSRecords from the oldest batch to the newest, so a shift moves no data."""

    def __init__(self, window: int, max_nodes: int, budget: Budget) -> None:
        self.graph = Graph(
            np.zeros(1, NODE),
            np.zeros(1, LINK),
            np.zeros(0, np.int32),
            np.zeros((window, 0), np.int64),
            np.zeros((window, 1), np.int64),
            np.zeros(1, STATE),
        )
        self.slots: deque[int] = deque()
        self._state = self.graph.states[0]
        self._spare_slot: int | None = None
        self._max_nodes = max_nodes
        self._budget = budget

    @property
    def size(self) -> int:
        return int(self._state["size"])

    def add(self, baskets: Baskets, items: int) -> None:
        self.slots.append(len(self.slots) if self._spare_slot is None else self._spare_slot)
        self._state["basket"], self._state["slots"], self._spare_slot = 0, len(self.slots), None
        longest = int(np.diff(baskets.starts).max(initial=0))
        scratch = InsertionScratch(np.zeros(longest + 2, FRAME), np.zeros(items, np.int32), np.zeros(items, np.int64))
        while insert(self.graph, baskets, self.slots[-1], scratch, self._budget.signal):
            self._check_size()
            self._make_room(longest)
        self._budget.check()
        self._check_size()

    def evict(self) -> None:
        graph, slot = self.graph, self.slots.popleft()
        graph.values[slot], graph.counts[slot], self._spare_slot = 0, 0, slot
        sizes = graph.nodes["size"]
        largest_first = np.append(ROOT, np.argsort(-sizes)[: self.size])
        prune(graph, largest_first, graph.counts[: self._state["slots"]].sum(axis=0))

    def live_nodes(self) -> LiveNodes:
        nodes = np.flatnonzero(self.graph.nodes["size"])
        sizes = self.graph.nodes["size"][nodes]
        starts = offsets(sizes)
        lines = np.repeat(self.graph.nodes["start"][nodes] - starts[:-1], sizes) + np.arange(starts[-1])
        return LiveNodes(nodes, starts, lines)

    def totals(self) -> tuple[Baskets, Int64s]:
        """Each node's items with their utility over the whole window, and its number of baskets."""
        graph, used, (nodes, starts, lines) = self.graph, len(self.slots), self.live_nodes()
        values = graph.values[:used, : self._state["lines"]].sum(axis=0)
        return Baskets(starts, graph.items[lines], values[lines]), graph.counts[:used].sum(axis=0)[nodes]

    def _check_size(self) -> None:
        if self.size > self._max_nodes:
            raise OverBudget(
                Message(
                    "too_many_nodes",
                    "This window's lattice needs over {limit:,} nodes, because its baskets overlap in too many ways. "
                    "Use the closure engine, shorten the window, or raise {option}.",
                    Option("max_nodes"),
                    limit=self._max_nodes,
                )
            )

    def _make_room(self, longest: int) -> None:
        graph, state = self.graph, self._state
        if state["free_link"] == END:
            state["free_link"] = len(graph.links)
            graph = graph._replace(links=_extended(graph.links, "next", len(graph.links) + _LEAST_ROOM))
        if state["free_node"] == END:
            # One node past the budget is enough to learn that it is spent.
            more = min(len(graph.nodes) + _LEAST_ROOM, self._max_nodes + 1 - self.size)
            state["free_node"] = len(graph.nodes)
            counts = self._widened(graph.counts, len(graph.nodes) + more)
            graph = graph._replace(nodes=_extended(graph.nodes, "other", more), counts=counts)
        self.graph = graph
        if state["lines"] + longest > len(graph.items):
            self._pack_lines(longest)

    def _pack_lines(self, longest: int) -> None:
        """Close the gaps that deleted nodes left, and leave as much room again."""
        graph, (nodes, starts, lines) = self.graph, self.live_nodes()
        capacity = 2 * len(lines) + longest + _LEAST_ROOM
        items = np.append(graph.items[lines], np.zeros(capacity - len(lines), np.int32))
        self.graph = graph._replace(items=items, values=self._widened(graph.values[: len(self.slots), lines], capacity))
        graph.nodes["start"][nodes], self._state["lines"] = starts[:-1], len(lines)

    def _widened(self, records: Int64s, width: int) -> Int64s:
        window, used = len(self.graph.counts), len(self.slots)
        self._budget.reserve(window * width * records.itemsize + self.graph.links.nbytes)
        wider = np.zeros((window, width), np.int64)
        wider[:used, : records.shape[1]] = records[:used]
        return wider


def _extended(records: Records, next_free: str, more: int) -> Records:
    """The records, then a list of free ones."""
    free = np.zeros(more, records.dtype)
    free[next_free][:-1] = np.arange(1, more) + len(records)
    return np.concatenate([records, free], dtype=records.dtype)
