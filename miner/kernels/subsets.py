"""The subsets of one itemset, best first, for as long as the top-k heap takes them.

The optional items are sorted by part, then by label. A subset of a given size is then a choice of places, and moving
any choice one place on makes a subset that comes later in the answer's order. So ties, even among 2 ** 60 subsets
of free items, are met in order, and the search stops after k.
"""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.kernels.basics import Record, Records, fields, holds_all, signed, sort_by
from miner.kernels.heap import ItemsetBuffer, TopKHeap, offer, precedes, threshold
from miner.kernels.jit import inlined, step
from miner.kernels.spec import MAX_BYTES, OUT_OF_MEMORY, STOP, SearchSpec

if TYPE_CHECKING:
    from miner.mining.budget import Budget

# Choice number `choice` is the one that moves: it is at `place`, and the next choice is at `limit`.
SUBSET = fields("utility start size choice place limit")
STATE = fields("subsets waiting")
NONE = -1
_MAX_SKIPS = 100_000
_NO_LOSSES = Baskets.empty(), np.zeros(0, np.int64)


class SubsetSearch(NamedTuple):
    """Scratch space for `offer_subsets`."""

    buffer: ItemsetBuffer
    state: Records
    waiting: Int32s  # a heap of subsets, best first
    order: Int32s
    keys: Int64s
    items: Int32s  # the optional items, sorted
    parts: Int64s
    baskets: Baskets
    losing: Int64s  # those of the baskets that have a negative line

    @classmethod
    def create(cls, spec: SearchSpec, longest: int, budget: "Budget", losses: bool = False) -> Self:
        """For itemsets of up to `longest` items."""
        most = 3 * spec.k + 5 + _MAX_SKIPS * losses
        room = min(most * min(longest, spec.max_items), budget.signal[MAX_BYTES] // 8) + 2 * longest
        buffer = ItemsetBuffer(np.empty(most, SUBSET), np.empty(room, np.int32))
        order, items = np.empty((2, longest), np.int32)
        keys, parts = np.empty((2, longest), np.int64)
        return cls(buffer, np.zeros(1, STATE), np.empty(most, np.int32), order, keys, items, parts, *_NO_LOSSES)


@step
def offer_subsets(
    heap: TopKHeap, subsets: SubsetSearch, spec: SearchSpec, items: Int32s, parts: Int64s, fixed: int
) -> None:
    """Offer the subsets of `items` that keep `items[:fixed]` and the required items, and have an allowed size.

    A subset is valued by the sum of its `parts`, which may be zero or negative. The caller sees to the other limits.
    With no fixed items that is only a lower bound, and a losing basket could make it wrong: such subsets are skipped.
    """
    kept, optional, utility = _split(subsets, spec, items, parts, fixed)
    fewest, most = max(spec.min_items - kept, 0), min(spec.max_items - kept, optional)
    best = 0
    while best < most and (best < fewest or subsets.parts[best] > 0):
        subsets.buffer.items[kept + best] = subsets.items[best]
        utility += subsets.parts[best]
        best += 1
    if fewest > most or utility < threshold(heap):
        return

    buffer, ranks = subsets.buffer, spec.label_ranks
    _start(subsets, kept + best, utility, ranks)
    _set_choice(buffer.rows[0], best - 1, best - 1, optional)
    offered = 0
    while offered < spec.k and subsets.state[0].waiting and not heap.signal[STOP]:
        subset = buffer.rows[_take_best(subsets, ranks)]
        members = buffer.items[subset.start : subset.start + subset.size]
        if fixed or len(members) == len(items) or not _may_lose(subsets, members):
            if not offer(heap, members, subset.utility, ranks):
                return
            offered += 1
        choice, place, size = subset.choice, subset.place, subset.size - kept
        if choice >= 0 and place + 1 < subset.limit:
            _set_choice(_swap(heap, subsets, subset, place, place + 1, ranks), choice, place + 1, subset.limit)
        if place > choice > 0:
            _set_choice(_swap(heap, subsets, subset, choice - 1, choice, ranks), choice - 1, choice, place)
        if place == choice and fewest < size <= best:
            _set_choice(_swap(heap, subsets, subset, size - 1, signed(NONE), ranks), size - 2, size - 2, optional)
        if place == choice and best <= size < most:
            _set_choice(_swap(heap, subsets, subset, signed(NONE), size, ranks), size, size, optional)


@inlined
def _may_lose(subsets: SubsetSearch, items: Int32s) -> bool:
    starts, lines, _ = subsets.baskets
    for basket in subsets.losing:
        if starts[basket + 1] - starts[basket] >= len(items) and holds_all(
            lines, starts[basket], starts[basket + 1], items
        ):
            return True
    return False


@inlined
def _split(subsets: SubsetSearch, spec: SearchSpec, items: Int32s, parts: Int64s, fixed: int) -> tuple[int, int, int]:
    """Buffer the kept items and sort the optional ones. Returns the two counts and the kept items' utility."""
    order = subsets.order[: len(items)]
    for n in range(len(items)):
        order[n], subsets.keys[n] = n, spec.label_ranks[items[n]]
    sort_by(order, subsets.keys)

    kept = optional = utility = 0
    by_label = subsets.buffer.items[len(subsets.buffer.items) - len(items) :]
    for n in order:
        keep = n < fixed
        for item in spec.required:
            keep |= item == items[n]
        if keep:
            subsets.buffer.items[kept] = items[n]
            kept, utility = kept + 1, utility + parts[n]
        else:
            by_label[optional], subsets.keys[optional] = items[n], -parts[n]
            optional += 1

    for n in range(optional):
        order[n] = n
    sort_by(order[:optional], subsets.keys)
    for n in range(optional):
        subsets.items[n], subsets.parts[n] = by_label[order[n]], -subsets.keys[order[n]]
    return kept, optional, utility


@inlined
def _start(subsets: SubsetSearch, size: int, utility: int, ranks: Int32s) -> None:
    """Make the first `size` buffered items the only waiting subset."""
    rows, items = subsets.buffer
    for n in range(size):
        subsets.order[n], subsets.keys[n] = n, signed(ranks[items[n]]) << 32 | items[n]
    sort_by(subsets.order[:size], subsets.keys)
    for n in range(size):
        items[n] = subsets.keys[subsets.order[n]] & 0xFFFFFFFF
    rows[0].utility, rows[0].start, rows[0].size = utility, 0, size
    subsets.waiting[0] = 0
    subsets.state[0].subsets = subsets.state[0].waiting = 1


@inlined
def _set_choice(subset: Record, choice: int, place: int, limit: int) -> None:
    subset.choice, subset.place, subset.limit = choice, place, limit


@step
def _swap(heap: TopKHeap, subsets: SubsetSearch, parent: Record, out: int, into: int, ranks: Int32s) -> Record:
    """Queue the parent without the item at place `out` and with the one at `into`, unless it is worth too little."""
    (rows, items), state = subsets.buffer, subsets.state[0]
    subset, latest = rows[state.subsets], rows[state.subsets - 1]
    subset.utility = parent.utility - (subsets.parts[out] if out != NONE else 0)
    subset.utility += subsets.parts[into] if into != NONE else 0
    subset.start, subset.size = latest.start + latest.size, parent.size - (out != NONE) + (into != NONE)
    if subset.utility < threshold(heap):
        return subset
    if subset.start + subset.size > len(items) or state.subsets + 1 == len(rows):
        heap.signal[STOP] = OUT_OF_MEMORY
        return subset

    at = subset.start
    for item in items[parent.start : parent.start + parent.size]:
        if out == NONE or item != subsets.items[out]:
            items[at] = item
            at += 1
    if into != NONE:
        while at > subset.start and ranks[items[at - 1]] > ranks[subsets.items[into]]:
            items[at] = items[at - 1]
            at -= 1
        items[at] = subsets.items[into]

    queue, at = subsets.waiting, state.waiting
    while at and precedes(subsets.buffer.items, subset, rows[queue[(at - 1) >> 1]], ranks):
        queue[at] = queue[(at - 1) >> 1]
        at = (at - 1) >> 1
    queue[at] = state.subsets
    state.subsets += 1
    state.waiting += 1
    return subset


@inlined
def _take_best(subsets: SubsetSearch, ranks: Int32s) -> int:
    buffer, queue, state = subsets.buffer, subsets.waiting, subsets.state[0]
    state.waiting -= 1
    best, moved, at = queue[0], queue[state.waiting], 0
    while 2 * at + 1 < state.waiting:
        child = 2 * at + 1
        if child + 1 < state.waiting:
            child += precedes(buffer.items, buffer.rows[queue[child + 1]], buffer.rows[queue[child]], ranks)
        if not precedes(buffer.items, buffer.rows[queue[child]], buffer.rows[moved], ranks):
            break
        queue[at], at = queue[child], child
    queue[at] = moved
    return best
