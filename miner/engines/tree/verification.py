"""Phase II: the exact utility of each candidate (Algorithm 3).

The paper scans the window for every candidate. Here a candidate's baskets are found among those of the candidate that
it grew from, and they give an exact bound which can dismiss all that grew from it in turn.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from miner.data.baskets import Baskets, Int32s, Int64s, offsets
from miner.kernels.basics import Records, fields
from miner.kernels.heap import TopKHeap, cut, offer, threshold
from miner.kernels.jit import kernel, step
from miner.kernels.spec import STOP, SearchSpec

# An item's line in one basket, or an itemset's lines. `before` is the value ahead of them in the tree's order.
_OCCURRENCE = fields("basket utility before")
# The current candidate's first items: where their occurrences end, and what they or any extension can earn at most.
_LEVEL = fields("stop bound")


class _Lists(NamedTuple):
    starts: Int64s  # by item
    lines: Records  # by item, then basket
    stack: Records  # the occurrences at each level, end to end
    levels: Records
    itemset: Int32s


class Verifier:
    """Takes a window's candidates in any number of instalments. `miu` is each item's least utility in a basket."""

    def __init__(self, baskets: Baskets, before: Int64s, counts: Int64s, longest: int) -> None:
        lines, stack = np.empty((2, len(before)), _OCCURRENCE)
        self._lists = _Lists(offsets(counts), lines, stack, np.zeros(longest + 2, _LEVEL), np.zeros(longest, np.int32))
        self._lists.levels["bound"][0] = np.iinfo(np.int64).max
        self.miu = np.zeros(len(counts), np.int64)
        _list_by_item(baskets, before, self._lists.starts.copy(), lines, self.miu)

    def verify(self, candidates: Records, heap: TopKHeap, spec: SearchSpec, least: int, rises: bool) -> tuple[int, int]:
        """Offer the candidates worth at least `least`, or the heap's threshold if that `rises` above it.

        Returns the utility and size of the k-th row so far, or zeros.
        """
        return _verify(candidates, self._lists, heap, spec.label_ranks, least, rises)

    def first_hopeless(self, least: int) -> int:
        """The size of the shortest start of the latest candidate from which nothing worth `least` can grow."""
        return int(np.argmax(self._lists.levels["bound"] < least))


@kernel
def _list_by_item(baskets: Baskets, before: Int64s, ends: Int64s, lines: Records, miu: Int64s) -> None:
    for item in range(len(miu)):
        miu[item] = (1 << 62) * (ends[item + 1] > ends[item])
    for basket in range(len(baskets.starts) - 1):
        for line in range(baskets.starts[basket], baskets.starts[basket + 1]):
            item = baskets.items[line]
            entry = lines[ends[item]]
            entry.basket, entry.utility, entry.before = basket, baskets.values[line], before[line]
            ends[item] += 1
            miu[item] = min(miu[item], baskets.values[line])


@kernel
def _verify(
    candidates: Records, lists: _Lists, heap: TopKHeap, ranks: Int32s, least: int, rises: bool
) -> tuple[int, int]:
    for place in range(len(candidates)):
        candidate = candidates[place]
        if heap.signal[STOP]:
            break
        if rises:
            least = max(least, threshold(heap))
        outer, level = lists.levels[candidate.size - 1], lists.levels[candidate.size]
        if min(candidate.estimate, outer.bound) < least:
            level.bound = 0
            continue
        lists.itemset[candidate.size - 1] = candidate.item
        utility = _narrow(lists, int64(candidate.size), int64(candidate.item))
        if candidate.qualifies and utility >= least:
            offer(heap, lists.itemset[: candidate.size], utility, ranks)
    cut(heap, ranks)
    last = heap.state[0].last
    return (heap.buffer.rows[last].utility, heap.buffer.rows[last].size) if last >= 0 else (0, 0)


@step
def _narrow(lists: _Lists, size: int, item: int) -> int:
    """Fill a level with the occurrences of the level above that have `item` too. Returns their utility."""
    lines, stack, levels = lists.lines, lists.stack, lists.levels
    line, last_line = lists.starts[item], lists.starts[item + 1]
    at, last = levels[max(size - 2, 0)].stop, levels[size - 1].stop
    end, utility, before = last, 0, 0
    while line < last_line and (at < last or size == 1):
        basket = lines[line].basket
        if size == 1 or stack[at].basket == basket:
            stack[end].basket = basket
            stack[end].utility = lines[line].utility + (stack[at].utility if size > 1 else 0)
            utility += stack[end].utility
            before += lines[line].before
            end, at, line = end + 1, at + 1, line + 1
        elif stack[at].basket < basket:
            at = _gallop(stack, at, last, basket)
        else:
            line = _gallop(lines, line, last_line, stack[at].basket)
    levels[size].stop, levels[size].bound = end, utility + before
    return utility


@step
def _gallop(occurrences: Records, at: int, stop: int, basket: int) -> int:
    """A place after `at`, which is short of this basket, that passes over only earlier baskets."""
    stride = 1
    while at + stride < stop and occurrences[at + stride].basket < basket:
        at += stride
        stride *= 2
    return at + 1
