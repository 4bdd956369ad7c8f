"""Phase I: pattern growth over conditional trees, which yields candidates (Algorithm 4).

The recursion is an explicit stack, so the search can pause when its list of candidates is full and go on later.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from miner.data.baskets import Int32s, Int64s
from miner.engines.tree.huds import HEADER, NODE, ROOT, HudsTree, bucket_of
from miner.engines.tree.methods import Method
from miner.kernels.basics import Record, Records, fields, sort_by
from miner.kernels.jit import kernel, step
from miner.kernels.spec import STOP, SearchSpec
from miner.mining.budget import Budget

# Candidates come depth first, so each is the latest earlier one of `size - 1` items, plus its own `item`.
CANDIDATE = fields("item size", np.int32, estimate=np.int64, qualifies=np.bool_)
# One conditional tree: its header entries still to try, where its nodes lie, and facts about its itemset.
_FRAME = fields("next stop first_node stop_node miu missing")
_ITEM = fields("miu required excluded twu count paths entry")
_STATE = fields(
    "depth threshold cut_utility cut_size found min_items max_items min_baskets trims_dropped trims_later",
)
_DROPPED = -1


class _Forest(NamedTuple):
    """The global tree, then a stack of conditional trees, in one arena."""

    nodes: Records
    header: Records
    frames: Records


class _Scratch(NamedTuple):
    items: Records
    path: Int32s
    seen: Int32s
    order: Int32s
    keys: Int64s
    buckets: Int32s


class Growth:
    """`miu_list` is a min-heap of k lower bounds that already holds the single items, or is empty if not in use."""

    def __init__(self, tree: HudsTree, spec: SearchSpec, method: Method, miu: Int64s, miu_list: Int64s) -> None:
        allowed = tree.header[(tree.header["count"] >= spec.min_baskets) & ~spec.excluded]
        # The most promising items go first, since they raise the threshold soonest.
        header = allowed[np.argsort(-allowed["estimate"], kind="stable")]
        frames = np.zeros(len(header) + 2, _FRAME)
        frames[0] = (0, len(header), 0, len(tree.nodes), 0, len(spec.required))
        self._forest = _Forest(tree.nodes, header, frames)

        items = np.zeros(len(miu), _ITEM)
        items["miu"], items["excluded"] = miu, spec.excluded
        items["required"][spec.required] = 1
        path, seen, order = np.empty((3, len(items)), np.int32)
        buckets = np.empty(1 << len(tree.nodes).bit_length(), np.int32)
        self._scratch = _Scratch(items, path, seen, order, np.empty(len(items), np.int64), buckets)
        self._miu_list = miu_list
        rules = (spec.min_items, spec.max_items, spec.min_baskets, method.trims_dropped, method.trims_later)
        self._states = np.array([(0, 0, 0, 0, 0, *rules)], _STATE)
        self._state = self._states[0]

    @property
    def finished(self) -> bool:
        return self._state["depth"] < 0

    @property
    def threshold(self) -> int:
        return int(self._state["threshold"])

    def candidates(self, most: int, threshold: int, cut: tuple[int, int], budget: Budget) -> Records:
        """The next candidates. `cut` is the utility and size of the k-th best itemset that is known exactly."""
        state, found = self._state, np.empty(most, CANDIDATE)
        state["threshold"], state["found"] = max([threshold, *self._miu_list[:1]]), 0
        state["cut_utility"], state["cut_size"] = cut
        self._make_room(budget)
        while _grow(self._forest, self._scratch, self._miu_list, found, self._states, budget.signal):
            self._make_room(budget)
        budget.check()
        return found[: state["found"]]

    def abandon(self, size: int) -> None:
        """Grow nothing more from the current itemset of this size, if there is one."""
        self._state["depth"] = min(self._state["depth"], size - 1)

    def _make_room(self, budget: Budget) -> None:
        nodes, header, frames = self._forest
        frame = frames[self._state["depth"]]
        needed = int(2 * frame["stop_node"] - frame["first_node"])
        if needed <= len(nodes):
            return
        capacity = needed * 3 // 2
        budget.reserve(capacity * (NODE.itemsize + HEADER.itemsize))
        # A tree has fewer header entries than nodes, so one test for room serves both.
        self._forest = _Forest(np.empty(capacity, NODE), np.empty(capacity, HEADER), frames)
        self._forest.nodes[: frame["stop_node"]] = nodes[: frame["stop_node"]]
        self._forest.header[: frame["stop"]] = header[: frame["stop"]]


@kernel
def _grow(
    forest: _Forest, scratch: _Scratch, miu_list: Int64s, found: Records, states: Records, signal: Int64s
) -> bool:
    """Go on until the search ends or `found` is full. True if it stopped short, for want of room in the forest."""
    state = states[0]
    while state.depth >= 0 and state.found < len(found) and not signal[STOP]:
        frame, size = forest.frames[state.depth], state.depth + 1
        if frame.next == frame.stop:
            state.depth -= 1
            continue
        if 2 * frame.stop_node - frame.first_node > len(forest.nodes):
            return True
        entry = forest.header[frame.next]
        frame.next += 1
        estimate = entry.estimate
        # Free items make exponentially many ties, and a tie with more items than the k-th row loses.
        if estimate < state.threshold or (estimate == state.cut_utility and size > state.cut_size):
            continue

        item, inner = scratch.items[entry.item], forest.frames[size]
        inner.next = inner.stop = frame.stop
        inner.first_node = inner.stop_node = frame.stop_node
        inner.miu = frame.miu + item.miu
        inner.missing = frame.missing - item.required
        qualifies = size >= state.min_items and not inner.missing
        if qualifies and size > 1 and len(miu_list):
            _replace_least(miu_list, inner.miu * entry.count)
            state.threshold = max(state.threshold, miu_list[0])
        if size + max(inner.missing, 1) <= state.max_items:
            _project(forest, scratch, entry.link, inner, state)
        grows = inner.stop > inner.next
        if qualifies or grows:
            candidate = found[state.found]
            candidate.item, candidate.size = entry.item, size
            candidate.estimate, candidate.qualifies = estimate, qualifies
            state.found += 1
        state.depth += grows
    return False


@step
def _replace_least(heap: Int64s, value: int) -> None:
    if value <= heap[0]:
        return
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = value


@step
def _project(forest: _Forest, scratch: _Scratch, first: int, frame: Record, state: Record) -> None:
    """Fill `frame` with the conditional tree of the nodes linked from `first` (lines 8 to 10)."""
    nodes, header, items = forest.nodes, forest.header, scratch.items
    seen, index = 0, first
    while index != ROOT:
        node = nodes[index]
        for place in range(_prefix_path(nodes, scratch, node, frame, state)):
            item = items[scratch.path[place]]
            if not item.paths:
                scratch.seen[seen] = scratch.path[place]
                seen += 1
            item.paths += 1
            item.twu += node.estimate
            item.count += node.count
        index = node.link

    kept = most_nodes = 0
    for place in range(seen):
        item = items[scratch.seen[place]]
        if item.twu >= state.threshold and item.count >= state.min_baskets and not item.excluded:
            scratch.seen[kept] = scratch.seen[place]
            scratch.order[kept], scratch.keys[kept] = kept, -item.twu
            kept += 1
            most_nodes += item.paths
        else:
            item.entry, item.paths, item.twu, item.count = _DROPPED, 0, 0, 0
    if not kept:
        return
    # Of equally promising items the deepest goes first, so that a long basket is reached whole before its parts.
    sort_by(scratch.order[:kept], scratch.keys)
    for place in scratch.order[:kept]:
        item, entry = items[scratch.seen[place]], header[frame.stop]
        entry.item, entry.link, entry.count, entry.estimate = scratch.seen[place], ROOT, item.count, 0
        item.entry, item.paths, item.twu, item.count = frame.stop, 0, 0, 0
        frame.stop += 1

    buckets = len(scratch.buckets)
    while buckets > 2 * most_nodes:
        buckets //= 2
    for bucket in range(buckets):
        scratch.buckets[bucket] = ROOT
    index = first
    while index != ROOT:
        _insert_path(forest, scratch, buckets, nodes[index], frame, state)
        index = nodes[index].link


@step
def _prefix_path(nodes: Records, scratch: _Scratch, node: Record, frame: Record, state: Record) -> int:
    """Write the items above a node, nearest first, and count them. 0 if they cannot make an itemset qualify."""
    length = required = 0
    index = node.parent
    while index != ROOT:
        scratch.path[length] = nodes[index].item
        index = nodes[index].parent
        length += 1
    if frame.missing:
        for place in range(length):
            required += scratch.items[scratch.path[place]].required
    return length if required == frame.missing and state.depth + 1 + length >= state.min_items else 0


@step
def _insert_path(
    forest: _Forest, scratch: _Scratch, buckets: int, source: Record, frame: Record, state: Record
) -> None:
    nodes, path, items = forest.nodes, scratch.path, scratch.items
    length = _prefix_path(nodes, scratch, source, frame, state)
    count, estimate = source.count, source.estimate
    if state.trims_dropped:
        for place in range(length):
            if state.trims_later or items[path[place]].entry == _DROPPED:
                estimate -= items[path[place]].miu * count
    parent = ROOT
    for place in range(length - 1, -1, -1):
        item = int64(path[place])
        if items[item].entry == _DROPPED:
            continue
        # Every item was taken off above, and each comes back as the path reaches it.
        estimate += items[item].miu * count * state.trims_later
        entry = forest.header[items[item].entry]
        bucket = bucket_of(parent, item, buckets)
        index = scratch.buckets[bucket]
        while index != ROOT and (nodes[index].parent != parent or nodes[index].item != item):
            index = nodes[index].chain
        if index == ROOT:
            index = frame.stop_node
            frame.stop_node += 1
            node = nodes[index]
            node.item, node.parent, node.count, node.estimate = item, parent, 0, 0
            node.chain, scratch.buckets[bucket] = scratch.buckets[bucket], index
            node.link, entry.link = entry.link, index
        nodes[index].count += count
        nodes[index].estimate += estimate
        entry.estimate += estimate
        parent = index
