"""The best k itemsets offered so far, in the answer's order, and the threshold that they set."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.kernels.basics import Record, Records, fields, first_gap, scramble, signed, unsigned
from miner.kernels.jit import inlined, kernel, pinned, step
from miner.kernels.spec import MAX_BYTES, OUT_OF_MEMORY, STOP, Itemsets, SearchSpec

if TYPE_CHECKING:
    from miner.mining.budget import Budget

ROW = fields("utility start size hash")
# `last` is the row that was k-th at the latest `cut`, or -1; `best` is the size of the heap of utilities.
STATE = fields("k threshold rows last best")


class ItemsetBuffer(NamedTuple):
    """Row `r` holds `items[rows[r].start:][:rows[r].size]`, in label order."""

    rows: Records
    items: Int32s


class TopKHeap(NamedTuple):
    """Offers pile up to 2k and are then cut to the best k, so nothing is ever deleted from the hash table.

    An itemset may be offered again, or with a lower bound in place of its utility: its highest offer counts.
    """

    buffer: ItemsetBuffer
    state: Records
    table: Int32s  # row numbers plus one, by hash
    best: Int64s  # a min-heap of utilities of k distinct rows
    order: Int32s  # scratch
    keys: Int64s  # scratch
    signal: Int64s

    @classmethod
    def create(cls, spec: SearchSpec, longest: int, budget: "Budget", guess: int = 0) -> Self:
        """For itemsets of up to `longest` items that are worth the guess. Unwritten memory costs nothing."""
        rows, longest = 2 * spec.k + 1, max(min(longest, spec.max_items), 1)
        buffer = ItemsetBuffer(
            np.empty(rows, ROW), np.empty(min(rows * longest, budget.signal[MAX_BYTES] // 8), np.int32)
        )
        state = np.array([(spec.k, max(spec.floor, guess), 0, -1, 0)], STATE)
        table = np.zeros(1 << (3 * spec.k).bit_length(), np.int32)
        scratch = np.empty(rows, np.int32), np.empty(rows, np.int64)
        return cls(buffer, state, table, np.empty(spec.k, np.int64), *scratch, budget.signal)

    @property
    def threshold(self) -> int:
        return int(self.state["threshold"][0])

    def itemsets(self, spec: SearchSpec) -> Itemsets:
        """The best k rows, in order."""
        return Itemsets(*_best_rows(self, spec.label_ranks))


@inlined
def threshold(heap: TopKHeap) -> int:
    """No itemset below this can enter the answer. One that equals it can."""
    return heap.state[0].threshold


@inlined
def precedes(items: Int32s, row: Record, other: Record, ranks: Int32s) -> bool:
    """The answer's order: higher utility, then fewer items, then earlier labels."""
    if row.utility != other.utility:
        return row.utility > other.utility
    if row.size != other.size:
        return row.size < other.size
    for n in range(row.size):
        item, other_item = items[row.start + n], items[other.start + n]
        if item != other_item:
            return ranks[item] < ranks[other_item]
    return False


@step
def offer(heap: TopKHeap, items: Int32s, utility: int, ranks: Int32s) -> bool:
    """Offer a qualifying itemset, with its items in any order. False means that it cannot enter the answer."""
    state, buffer = heap.state[0], heap.buffer
    if utility < state.threshold:
        return False
    start = buffer.rows[state.rows - 1].start + buffer.rows[state.rows - 1].size if state.rows else 0
    if start + len(items) > len(buffer.items):
        heap.signal[STOP] = OUT_OF_MEMORY
        return False

    row = buffer.rows[state.rows]
    row.utility, row.start, row.size, row.hash = utility, start, len(items), 0
    # An insertion sort, because a subset's items come in label order.
    for n, item in enumerate(items):
        row.hash += scramble(signed(item))
        at = start + n
        while at > start and ranks[buffer.items[unsigned(at - 1)]] > ranks[unsigned(item)]:
            buffer.items[at], at = buffer.items[at - 1], at - 1
        buffer.items[unsigned(at)] = item
    if state.last >= 0 and precedes(buffer.items, buffer.rows[state.last], row, ranks):
        return False

    twin = _enter(heap, state.rows)
    if twin != state.rows:
        buffer.rows[twin].utility = max(buffer.rows[twin].utility, utility)
        if twin == state.last:
            state.last = -1
        return True
    state.rows += 1
    _raise_threshold(heap, utility)
    if state.rows == 2 * state.k:
        cut(heap, ranks)
    return True


@step
def cut(heap: TopKHeap, ranks: Int32s) -> None:
    """Keep only the best k rows, which makes the threshold as high as the offers allow."""
    state, buffer = heap.state[0], heap.buffer
    order = heap.order[: state.rows]
    _sort_rows(heap, ranks)
    for place in range(state.rows):
        heap.keys[order[place]] = place

    heap.table[:] = 0
    rows, end = state.rows, 0
    state.rows = state.best = 0
    for old in range(rows):
        if heap.keys[old] < state.k:
            buffer.rows[state.rows] = buffer.rows[old]
            row = buffer.rows[state.rows]
            for n in range(row.size):
                buffer.items[end + n] = buffer.items[row.start + n]
            row.start, end = end, end + row.size
            _enter(heap, state.rows)
            _raise_threshold(heap, row.utility)
            if heap.keys[old] == state.k - 1:
                state.last = state.rows
            state.rows += 1


@step
def _sort_rows(heap: TopKHeap, ranks: Int32s) -> None:
    """Put the rows' numbers in `heap.order`, best first."""
    buffer, order = heap.buffer, heap.order[: heap.state[0].rows]
    _sort_roughly(buffer.rows[: len(order)], order, heap.keys)
    gap = first_gap(len(order))
    while gap:
        for end in range(gap, len(order)):
            moved, at = order[end], end
            while at >= gap and precedes(buffer.items, buffer.rows[moved], buffer.rows[order[at - gap]], ranks):
                order[at] = order[at - gap]
                at -= gap
            order[at] = moved
        gap //= 3


@inlined
def _sort_roughly(rows: Records, order: Int32s, ends: Int64s) -> None:
    """Deal the rows into as many buckets by 1 / utility, which is about evenly spread. A sort then has little to do."""
    low, high = 1.0, 0.0
    for n in range(len(rows)):
        low, high = min(low, 1 / rows[n].utility), max(high, 1 / rows[n].utility)
    factor = (len(rows) - 1) / (high - low) if high > low else 0.0
    ends[: len(rows) + 1] = 0
    for n in range(len(rows)):
        ends[int((1 / rows[n].utility - low) * factor) + 1] += 1
    for n in range(len(rows)):
        ends[n + 1] += ends[n]
    for n in range(len(rows)):
        bucket = int((1 / rows[n].utility - low) * factor)
        order[ends[bucket]] = n
        ends[bucket] += 1


@inlined
def _enter(heap: TopKHeap, number: int) -> int:
    """Put a row in the hash table, unless its itemset is there. Returns the row that holds the itemset."""
    rows, items = heap.buffer
    row, mask = rows[number], len(heap.table) - 1
    slot = row.hash & mask
    while heap.table[slot]:
        other = rows[heap.table[slot] - 1]
        if other.hash == row.hash and other.size == row.size:
            same = 0
            while same < row.size and items[row.start + same] == items[other.start + same]:
                same += 1
            if same == row.size:
                return heap.table[slot] - 1
        slot = (slot + 1) & mask
    heap.table[slot] = number + 1
    return number


@inlined
def _raise_threshold(heap: TopKHeap, utility: int) -> None:
    """Count one more distinct itemset toward the threshold."""
    state, best = heap.state[0], heap.best
    if state.best < state.k:
        at = state.best
        state.best += 1
        while at and best[(at - 1) >> 1] > utility:
            best[at] = best[(at - 1) >> 1]
            at = (at - 1) >> 1
    else:
        at = 0
        while 2 * at + 1 < state.k:
            child = 2 * at + 1
            child += child + 1 < state.k and best[child + 1] < best[child]
            if best[child] >= utility:
                break
            best[at], at = best[child], child
    best[at] = utility
    if state.best == state.k:
        state.threshold = max(state.threshold, best[0])


@kernel
def offer_all(heap: TopKHeap, found: Itemsets, ranks: Int32s) -> None:
    for row in range(len(found.utilities)):
        offer(heap, found.items[found.starts[row] : found.starts[row + 1]], found.utilities[row], ranks)


@pinned
def _best_rows(heap: TopKHeap, ranks: Int32s) -> tuple[Int64s, Int32s, Int64s]:
    rows, items = heap.buffer
    _sort_rows(heap, ranks)
    count = min(heap.state[0].rows, heap.state[0].k)
    starts, utilities = np.empty(count + 1, np.int64), np.empty(count, np.int64)
    starts[0] = 0
    for place in range(count):
        row = rows[heap.order[place]]
        starts[place + 1], utilities[place] = starts[place] + row.size, row.utility
    best = np.empty(starts[count], np.int32)
    for place in range(count):
        row = rows[heap.order[place]]
        for n in range(row.size):
            best[starts[place] + n] = items[row.start + n]
    return starts, best, utilities
