"""The subsets of one itemset, best first, for as long as the pool takes them.

The optional items are sorted by part, then by label. A subset of a given size is then a choice of places, and moving
any choice one place on makes a subset that comes later in the contract's order. So ties, even among 2 ** 60 subsets
of free items, are met in order, and the descent stops after k.
"""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.kernels.basics import Record, Records, fields, holds_all, signed, sort_by
from miner.kernels.heap import Pool, Shelf, offer, precedes, threshold
from miner.kernels.jit import inlined, step
from miner.kernels.spec import MAX_BYTES, OUT_OF_MEMORY, STOP, Goal

if TYPE_CHECKING:
    from miner.mining.budget import Budget

# Choice number `choice` is the one that moves: it is at `place`, and the next choice is at `limit`.
SUBSET = fields("utility start size choice place limit")
STATE = fields("subsets waiting")
NONE = -1
_MAX_SKIPS = 100_000
_NO_LOSSES = Baskets.empty(), np.zeros(0, np.int64)


class Descent(NamedTuple):
    """Scratch space for `descend`."""

    shelf: Shelf
    state: Records
    waiting: Int32s  # a heap of subsets, best first
    order: Int32s
    keys: Int64s
    items: Int32s  # the optional items, sorted
    parts: Int64s
    baskets: Baskets
    losing: Int64s  # those of the baskets that have a negative line

    @classmethod
    def create(cls, goal: Goal, longest: int, budget: "Budget", losses: bool = False) -> Self:
        """For itemsets of up to `longest` items."""
        subsets = 3 * goal.k + 5 + _MAX_SKIPS * losses
        room = min(subsets * min(longest, goal.max_items), budget.signal[MAX_BYTES] // 8) + 2 * longest
        shelf = Shelf(np.empty(subsets, SUBSET), np.empty(room, np.int32))
        order, items = np.empty((2, longest), np.int32)
        keys, parts = np.empty((2, longest), np.int64)
        return cls(shelf, np.zeros(1, STATE), np.empty(subsets, np.int32), order, keys, items, parts, *_NO_LOSSES)


@step
def descend(pool: Pool, descent: Descent, goal: Goal, items: Int32s, parts: Int64s, fixed: int) -> None:
    """Offer the subsets of `items` that keep `items[:fixed]` and the required items, and have an allowed size.

    A subset is valued by the sum of its `parts`, which may be zero or negative. The caller sees to the other limits.
    With no fixed items that is only a lower bound, and a losing basket could make it wrong: such subsets are skipped.
    """
    kept, optional, utility = _split(descent, goal, items, parts, fixed)
    fewest, most = max(goal.min_items - kept, 0), min(goal.max_items - kept, optional)
    best = 0
    while best < most and (best < fewest or descent.parts[best] > 0):
        descent.shelf.items[kept + best] = descent.items[best]
        utility += descent.parts[best]
        best += 1
    if fewest > most or utility < threshold(pool):
        return

    shelf, ranks = descent.shelf, goal.label_ranks
    _start(descent, kept + best, utility, ranks)
    _aim(shelf.rows[0], best - 1, best - 1, optional)
    offered = 0
    while offered < goal.k and descent.state[0].waiting and not pool.signal[STOP]:
        subset = shelf.rows[_take_best(descent, ranks)]
        members = shelf.items[subset.start : subset.start + subset.size]
        if fixed or len(members) == len(items) or not _may_lose(descent, members):
            if not offer(pool, members, subset.utility, ranks):
                return
            offered += 1
        choice, place, size = subset.choice, subset.place, subset.size - kept
        if choice >= 0 and place + 1 < subset.limit:
            _aim(_swap(pool, descent, subset, place, place + 1, ranks), choice, place + 1, subset.limit)
        if place > choice > 0:
            _aim(_swap(pool, descent, subset, choice - 1, choice, ranks), choice - 1, choice, place)
        if place == choice and fewest < size <= best:
            _aim(_swap(pool, descent, subset, size - 1, signed(NONE), ranks), size - 2, size - 2, optional)
        if place == choice and best <= size < most:
            _aim(_swap(pool, descent, subset, signed(NONE), size, ranks), size, size, optional)


@inlined
def _may_lose(descent: Descent, items: Int32s) -> bool:
    starts, lines, _ = descent.baskets
    for basket in descent.losing:
        if starts[basket + 1] - starts[basket] >= len(items) and holds_all(
            lines, starts[basket], starts[basket + 1], items
        ):
            return True
    return False


@inlined
def _split(descent: Descent, goal: Goal, items: Int32s, parts: Int64s, fixed: int) -> tuple[int, int, int]:
    """Shelve the kept items and sort the optional ones. Returns the two counts and the kept items' utility."""
    order = descent.order[: len(items)]
    for n in range(len(items)):
        order[n], descent.keys[n] = n, goal.label_ranks[items[n]]
    sort_by(order, descent.keys)

    kept = optional = utility = 0
    by_label = descent.shelf.items[len(descent.shelf.items) - len(items) :]
    for n in order:
        keep = n < fixed
        for item in goal.required:
            keep |= item == items[n]
        if keep:
            descent.shelf.items[kept] = items[n]
            kept, utility = kept + 1, utility + parts[n]
        else:
            by_label[optional], descent.keys[optional] = items[n], -parts[n]
            optional += 1

    for n in range(optional):
        order[n] = n
    sort_by(order[:optional], descent.keys)
    for n in range(optional):
        descent.items[n], descent.parts[n] = by_label[order[n]], -descent.keys[order[n]]
    return kept, optional, utility


@inlined
def _start(descent: Descent, size: int, utility: int, ranks: Int32s) -> None:
    """Make the first `size` shelved items the only waiting subset."""
    rows, items = descent.shelf
    for n in range(size):
        descent.order[n], descent.keys[n] = n, signed(ranks[items[n]]) << 32 | items[n]
    sort_by(descent.order[:size], descent.keys)
    for n in range(size):
        items[n] = descent.keys[descent.order[n]] & 0xFFFFFFFF
    rows[0].utility, rows[0].start, rows[0].size = utility, 0, size
    descent.waiting[0] = 0
    descent.state[0].subsets = descent.state[0].waiting = 1


@inlined
def _aim(subset: Record, choice: int, place: int, limit: int) -> None:
    subset.choice, subset.place, subset.limit = choice, place, limit


@step
def _swap(pool: Pool, descent: Descent, parent: Record, out: int, into: int, ranks: Int32s) -> Record:
    """Queue the parent without the item at place `out` and with the one at `into`, unless it is worth too little."""
    (rows, items), state = descent.shelf, descent.state[0]
    subset, latest = rows[state.subsets], rows[state.subsets - 1]
    subset.utility = parent.utility - (descent.parts[out] if out != NONE else 0)
    subset.utility += descent.parts[into] if into != NONE else 0
    subset.start, subset.size = latest.start + latest.size, parent.size - (out != NONE) + (into != NONE)
    if subset.utility < threshold(pool):
        return subset
    if subset.start + subset.size > len(items) or state.subsets + 1 == len(rows):
        pool.signal[STOP] = OUT_OF_MEMORY
        return subset

    at = subset.start
    for item in items[parent.start : parent.start + parent.size]:
        if out == NONE or item != descent.items[out]:
            items[at] = item
            at += 1
    if into != NONE:
        while at > subset.start and ranks[items[at - 1]] > ranks[descent.items[into]]:
            items[at] = items[at - 1]
            at -= 1
        items[at] = descent.items[into]

    heap, at = descent.waiting, state.waiting
    while at and precedes(descent.shelf.items, subset, rows[heap[(at - 1) >> 1]], ranks):
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = state.subsets
    state.subsets += 1
    state.waiting += 1
    return subset


@inlined
def _take_best(descent: Descent, ranks: Int32s) -> int:
    shelf, heap, state = descent.shelf, descent.waiting, descent.state[0]
    state.waiting -= 1
    best, moved, at = heap[0], heap[state.waiting], 0
    while 2 * at + 1 < state.waiting:
        child = 2 * at + 1
        if child + 1 < state.waiting:
            child += precedes(shelf.items, shelf.rows[heap[child + 1]], shelf.rows[heap[child]], ranks)
        if not precedes(shelf.items, shelf.rows[heap[child]], shelf.rows[moved], ranks):
            break
        heap[at], at = heap[child], child
    heap[at] = moved
    return best
