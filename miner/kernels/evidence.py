"""The evidence behind each row of an answer: baskets, parts, largest order, lift, and its rank in the last window."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.baskets import Baskets, Int32s, Int64s
from miner.goal import Found
from miner.kernels import kernel, step
from miner.kernels.basics import scramble, seek
from miner.kernels.tally import Tally, tally

# The lift of a long itemset from one order can pass what a float holds.
_MAX_LOG_LIFT = 690.0


class Holders(NamedTuple):
    """A way to the baskets that hold an item: see `Window`."""

    baskets: Baskets
    links: Int32s
    counts: Int64s
    latest: Int64s
    passed: int


@kernel
def previous_ranks(rows: Found, last: Found) -> Int64s:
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
def _slot(table: Int64s, last: Found, items: Int32s) -> int:
    """Where the table has this itemset, or would have it."""
    slot = 0
    for item in items:
        slot += scramble(np.int64(item))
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


@kernel
def lifts(rows: Found, baskets: Int64s, counts: Int64s, size: int) -> NDArray[np.float64]:
    result = np.zeros(len(baskets), np.float64)
    for row in range(len(baskets)):
        log_lift = math.log(baskets[row] / size)
        for n in range(rows.starts[row], rows.starts[row + 1]):
            log_lift -= math.log(counts[rows.items[n]] / size)
        result[row] = math.exp(min(log_lift, _MAX_LOG_LIFT))
    return result


@kernel
def baskets_to_recount(
    holders: Holders, old: int, rows: Found, last: Found, previous: Int64s, recount: NDArray[np.bool_]
) -> Int64s:
    """Of the first `old` baskets, at least those that hold a row to recount or a row that left."""
    stayed, marked = np.zeros(len(last.utilities) + 1, np.bool_), np.zeros(old, np.bool_)
    steps = 0
    for row in range(len(previous)):
        stayed[previous[row]] = True
        if recount[row] and steps < old:
            steps += _mark(holders, rows.items[rows.starts[row] : rows.starts[row + 1]], marked)
    for row in range(len(last.utilities)):
        if not stayed[row + 1] and steps < old:
            steps += _mark(holders, last.items[last.starts[row] : last.starts[row + 1]], marked)
    chosen, count = np.empty(old + 1, np.int64), 0
    for basket in range(old):
        chosen[count] = basket
        count += marked[basket] or steps >= old
    return chosen[:count]


@step
def _mark(holders: Holders, items: Int32s, marked: NDArray[np.bool_]) -> int:
    """Mark the baskets of the rarest item. Returns the cost, in baskets recounted."""
    rarest, starts = items[0], holders.baskets.starts
    for item in items:
        if holders.counts[item] < holders.counts[rarest]:
            rarest = item
    if holders.counts[rarest] * 2 > len(marked):
        return len(marked)
    basket = holders.latest[rarest] - holders.passed
    for _ in range(holders.counts[rarest]):
        if basket < len(marked):
            marked[basket] = True
        basket -= holders.links[seek(holders.baskets.items, starts[basket], starts[basket + 1], np.int64(rarest))]
    return holders.counts[rarest]


@kernel
def follow(
    holders: Holders, evicted: Baskets, added: int, rows: Found, last: Found, before: Tally, previous: Int64s,
    scratch: Int32s, covered: Int64s,
) -> Tally:  # fmt: skip
    """The tally after one slide. A row that stayed costs only the two batches, unless its largest order left."""
    size, leaving = len(holders.baskets.starts) - 1, len(evicted.starts) - 1
    gone = tally(rows, evicted, np.arange(leaving), scratch, np.empty(leaving, np.int64))
    recount = np.zeros(len(previous), np.bool_)
    for row, rank in enumerate(previous):
        recount[row] = not rank or gone.largest[row] == before.largest[rank - 1]
    chosen = baskets_to_recount(holders, size - added, rows, last, previous, recount)
    kept = tally(rows, holders.baskets, chosen, scratch, covered)
    result = tally(rows, holders.baskets, np.arange(size - added, size), scratch, covered)

    for row, rank in enumerate(previous):
        if not recount[row]:
            kept.baskets[row] = before.baskets[rank - 1] - gone.baskets[row]
            kept.largest[row] = before.largest[rank - 1]
        result.baskets[row] += kept.baskets[row]
        result.largest[row] = max(result.largest[row], kept.largest[row])
        shift = last.starts[rank - 1] - rows.starts[row]
        for n in range(rows.starts[row], rows.starts[row + 1]):
            result.parts[n] += kept.parts[n] if recount[row] else before.parts[n + shift] - gone.parts[n]
    return result
