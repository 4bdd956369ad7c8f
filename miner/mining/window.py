"""The only store of batches: the last few, end to end in one buffer, with each item's totals."""

from collections import deque
from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Batch, Int64s
from miner.data.catalog import Catalog
from miner.errors import InputError
from miner.kernels.basics import unsigned
from miner.kernels.jit import pinned_step

# Every sum and bound is at most the sum of the window's absolute values, so below this nothing can overflow.
_MAX_MAGNITUDE = 2**62
_TOO_LARGE = "A window's values are too large to add up exactly. Use a larger unit or fewer decimals."
# With fewer batches than this, redoing the whole window is quicker than following the two batches that changed.
MIN_BATCHES_TO_FOLLOW = 10


class ItemTotals(NamedTuple):
    """By item: the baskets that hold it, and its value in them."""

    counts: Int64s
    values: Int64s


class BatchTotals(NamedTuple):
    total: int
    magnitude: float
    losses: int  # lines
    longest: int  # items in one basket


class SlidingWindow:
    """`longest` is at least the size of the largest basket, and `losses` counts the negative lines.

    Without `keeps_losses`, a negative line counts in the `total` and is otherwise worth 0. Its item must be excluded.
    """

    def __init__(self, capacity: int, catalog: Catalog, keeps_losses: bool = True) -> None:
        self.capacity, self.catalog, self.keeps_losses = capacity, catalog, keeps_losses
        self.follows = capacity >= MIN_BATCHES_TO_FOLLOW
        self.batches: deque[Batch] = deque()
        self.size = self.lines = self.total = self.losses = self.longest = 0
        self.passed = 0  # the baskets evicted so far, which is the stream number of the first one here
        self.by_item = ItemTotals(*np.zeros((2, 0), np.int64))
        self.items = 0
        self._sums: deque[BatchTotals] = deque()
        self._magnitude = 0
        self._buffer = Baskets.empty()
        self._first = 0

    @property
    def item_counts(self) -> Int64s:
        return self.by_item.counts[: self.items]

    @property
    def item_values(self) -> Int64s:
        return self.by_item.values[: self.items]

    def view(self) -> Baskets:
        """The baskets, at no cost, for kernels: `starts[0]` need not be 0. Valid until the next push."""
        starts, items, values = self._buffer
        return Baskets(starts[self._first : self._first + self.size + 1], items, values)

    def baskets(self) -> Baskets:
        """The baskets, laid out as usual. Valid until the next push."""
        return self._buffer.slice(self._first, self._first + self.size)

    def push(self, batch: Batch) -> Baskets | None:
        """Add a batch, and return the baskets that leave."""
        # Pinned kernels trust these types.
        added = Baskets(*map(np.ascontiguousarray, batch.baskets, (np.int64, np.int32, np.int64)))
        sums = BatchTotals(*_sum_up(added))
        if sums.losses and not self.keeps_losses:
            added, sums = added._replace(values=np.maximum(added.values, 0)), sums._replace(losses=0)
        full = len(self.batches) == self.capacity
        if self._magnitude - (self._sums[0].magnitude if full else 0) + sums.magnitude >= _MAX_MAGNITUDE:
            raise InputError(_TOO_LARGE)
        evicted = self._evict() if full else None
        self._make_room(added)
        _append(self._buffer, self._first + self.size, added, self.by_item)
        self.batches.append(Batch(added, *batch[1:]))
        self._sums.append(sums)
        self._count(added, sums, 1)
        self.longest = max(self.longest, sums.longest)
        return evicted

    def _evict(self) -> Baskets:
        evicted, sums = self.batches.popleft().baskets, self._sums.popleft()
        _subtract(evicted, self.by_item)
        self._count(evicted, sums, -1)
        self._first += evicted.size
        self.passed += evicted.size
        return evicted

    def _count(self, baskets: Baskets, sums: BatchTotals, sign: int) -> None:
        self.size += sign * baskets.size
        self.lines += sign * len(baskets.items)
        self.total += sign * sums.total
        self.losses += sign * sums.losses
        self._magnitude += sign * int(sums.magnitude)

    def _make_room(self, added: Baskets) -> None:
        self.items = items = len(self.catalog)
        if (missing := items - len(self.by_item.counts)) > 0:
            more = np.zeros(missing + items // 4, np.int64)
            self.by_item = ItemTotals(*(np.concatenate([each, more]) for each in self.by_item))

        starts, old_items, old_values = self.view()
        low, high = int(starts[0]), int(starts[-1])
        baskets, lines = self.size + added.size, high - low + len(added.items)
        if self._first + baskets < len(self._buffer.starts) and low + lines <= len(old_items):
            return
        # Room to spare lets several small slides pass before the lines move to the front again.
        least = 1.2 if self.follows else 1.0
        growth = (least + 0.1) * min(self.capacity / (len(self.batches) + 1), 8)
        new_starts, new_items, new_values = self._buffer
        if baskets * least >= len(new_starts):
            new_starts = np.empty(int(baskets * growth) + 1, np.int64)
        if lines * least > len(new_items):
            room = int(lines * growth)
            new_items, new_values = np.empty(room, np.int32), np.empty(room, np.int64)
        new_starts[: len(starts)] = starts - low
        new_items[: high - low], new_values[: high - low] = old_items[low:high], old_values[low:high]
        self._buffer, self._first = Baskets(new_starts, new_items, new_values), 0
        self.longest = max((sums.longest for sums in self._sums), default=0)


@pinned_step
def _sum_up(baskets: Baskets) -> tuple[int, float, int, int]:
    total = high_bits = losses = longest = 0
    for line in range(len(baskets.values)):
        value = baskets.values[line]
        total += value
        high_bits += abs(value >> 31) + 1
        losses += value < 0
    for basket in range(len(baskets.starts) - 1):
        longest = max(longest, baskets.starts[basket + 1] - baskets.starts[basket])
    return total, high_bits * 2.0**31, losses, longest


@pinned_step
def _append(buffer: Baskets, first: int, added: Baskets, by_item: ItemTotals) -> None:
    start = buffer.starts[first]
    for basket in range(len(added.starts)):
        buffer.starts[first + basket] = start + added.starts[basket]
    items, values = buffer.items[start:], buffer.values[start:]
    for line in range(len(added.items)):
        item, value = unsigned(added.items[line]), added.values[line]
        items[line], values[line] = item, value
        by_item.counts[item] += 1
        by_item.values[item] += value


@pinned_step
def _subtract(evicted: Baskets, by_item: ItemTotals) -> None:
    for line in range(len(evicted.items)):
        item = unsigned(evicted.items[line])
        by_item.counts[item] -= 1
        by_item.values[item] -= evicted.values[line]
