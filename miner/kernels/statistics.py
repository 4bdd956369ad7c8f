"""Each row's rank in the last window, and its counts after a slide, updated from those before."""

from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.kernels.basics import scramble, signed, unsigned
from miner.kernels.counting import Counts, count_itemsets
from miner.kernels.jit import pinned, step
from miner.kernels.spec import Itemsets


class Slide(NamedTuple):
    baskets: Baskets  # the window, whose last `added` baskets are new
    added: int
    evicted: Baskets
    counts: Int64s  # by item


class Marks(NamedTuple):
    by_item: Int32s  # scratch, all zeros between kernels
    covered: Int64s  # by basket


@pinned
def previous_ranks(rows: Itemsets, last: Itemsets) -> Int64s:
    """Each row's rank in `last`, or 0."""
    mask = 1
    while mask < 2 * len(last.utilities):
        mask = 2 * mask + 1
    table, ranks = np.zeros(mask + 1, np.int64), np.zeros(len(rows.utilities), np.int64)
    for row in range(len(last.utilities)):
        table[_slot(table, last, last.items[last.starts[row] : last.starts[row + 1]])] = row + 1
    for row in range(len(ranks)):
        ranks[row] = table[_slot(table, last, rows.items[rows.starts[row] : rows.starts[row + 1]])]
    return ranks


@step
def _slot(table: Int64s, last: Itemsets, items: Int32s) -> int:
    """Where the table has this itemset, or would have it."""
    slot = 0
    for item in items:
        slot += scramble(signed(item))
    while True:
        slot = (slot + 1) & (len(table) - 1)
        rank = table[slot]
        if not rank:
            return slot
        same = last.starts[rank] - last.starts[rank - 1] == len(items)
        for n in range(len(items) if same else 0):
            same &= last.items[last.starts[rank - 1] + n] == items[n]
        if same:
            return slot


@step
def _flag_rarest(items: Int32s, counts: Int64s, flags: Int32s) -> int:
    """Flag the itemset's rarest item, and return the number of baskets that this adds at most."""
    rarest = items[0]
    for item in items:
        if flags[item]:
            return 0
        if counts[item] < counts[rarest]:
            rarest = item
    flags[rarest] = True
    return counts[rarest]


@step
def _list_flagged(baskets: Baskets, size: int, flags: Int32s, chosen: Int64s) -> int:
    """List those of the first `size` baskets that hold a flagged item, and return their number."""
    count = basket = 0
    for line in range(unsigned(baskets.starts[0]), unsigned(baskets.starts[size])):
        if flags[unsigned(baskets.items[line])] and signed(line) >= baskets.starts[basket]:
            while signed(line) >= baskets.starts[basket]:
                basket += 1
            chosen[count] = basket - 1
            count += 1
    return count


@pinned
def follow(slide: Slide, rows: Itemsets, last: Itemsets, before: Counts, previous: Int64s, marks: Marks) -> Counts:
    """The counts after one slide.

    A row that stayed costs only the two batches, unless its largest order left. The older baskets are counted again
    only where they may hold such a row, a new one, or one that is gone and no longer covers their lines.
    """
    size, leaving = len(slide.baskets.starts) - 1, len(slide.evicted.starts) - 1
    old, flags = size - slide.added, marks.by_item
    gone = count_itemsets(rows, slide.evicted, np.arange(leaving), flags, np.empty(leaving, np.int64))
    recount, stayed, touched = np.zeros(len(previous), np.bool_), np.zeros(len(last.starts), np.bool_), 0
    for row, rank in enumerate(previous):
        stayed[rank] = True
        recount[row] = not rank or (before.since[rank - 1] < leaving and gone.largest[row] == before.largest[rank - 1])
        if recount[row]:
            touched += _flag_rarest(rows.items[rows.starts[row] : rows.starts[row + 1]], slide.counts, flags)
    for row in range(len(last.utilities)):
        if not stayed[row + 1]:
            touched += _flag_rarest(last.items[last.starts[row] : last.starts[row + 1]], slide.counts, flags)
    chosen = np.arange(old if touched else 0)
    if 0 < touched < old:
        chosen = chosen[: _list_flagged(slide.baskets, old, flags, chosen)]
    for item in rows.items:
        flags[item] = False
    for item in last.items:
        flags[item] = False
    kept = count_itemsets(rows, slide.baskets, chosen, flags, marks.covered)
    result = count_itemsets(rows, slide.baskets, np.arange(old, size), flags, marks.covered)

    for row, rank in enumerate(previous):
        if not recount[row]:
            kept.baskets[row] = before.baskets[rank - 1] - gone.baskets[row]
            kept.largest[row], kept.since[row] = before.largest[rank - 1], before.since[rank - 1] - leaving
        result.baskets[row] += kept.baskets[row]
        if kept.largest[row] > result.largest[row]:
            result.largest[row], result.since[row] = kept.largest[row], kept.since[row]
        shift = last.starts[rank - 1] - rows.starts[row]
        for n in range(rows.starts[row], rows.starts[row + 1]):
            result.parts[n] += kept.parts[n] if recount[row] else before.parts[n + shift] - gone.parts[n]
    return result
