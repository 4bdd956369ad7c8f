"""One window's baskets, arranged for counting bundles against chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.analysis.chance import Floats
from miner.data.baskets import Baskets, Int32s, Int64s, offsets

# A line counts for at most this many times its item's median line, so that a bulk order weighs like a large usual one.
CAP = 4


class Index(NamedTuple):
    """Baskets and their inverted index. Empty baskets are gone, and the items that sell are numbered anew.

    The numbers run from the rarest item to the commonest, then by label, so no result depends on a catalog's order.
    """

    starts: Int64s  # by basket, where its lines start
    items: Int32s  # by line, ascending in each basket
    units: Int64s  # by line, its exact value
    values: Floats  # by line, capped
    owners: Int32s  # by line, its basket
    item_starts: Int64s  # by item, where its lines start in `item_lines`
    item_lines: NDArray[np.uint32]


def index_baskets(baskets: Baskets, numbers: Int32s, lines: NDArray[np.bool_] | None = None) -> Index:
    """No basket is empty. `numbers` are the index's, by catalog item. Only the `lines` that are set are indexed."""
    starts, items, values = baskets
    if lines is not None:
        kept = np.flatnonzero(lines)
        starts, items, values = kept.searchsorted(starts), items[kept], values[kept]
    items, owners = numbers[items], np.repeat(np.arange(baskets.size, dtype=np.int32), np.diff(starts))
    order = np.argsort(_packed(owners, items), kind="stable")  # the quickest on keys that are nearly in order
    items, values = items[order], values[order]
    counts = np.bincount(items, minlength=numbers.max(initial=-1) + 1)
    item_starts, present = offsets(counts), counts > 0

    # Floats above zero sort as their bits do.
    gains = _sorted_within(items, values.astype(np.float32).clip(0).view(np.uint32)).view(np.float32)
    positive, caps = counts - np.bincount(items[values <= 0], minlength=len(counts)), np.zeros(len(counts))
    caps[present] = CAP * gains[(item_starts[1:] - positive // 2 - 1)[present]]
    item_lines = _sorted_within(items, np.arange(len(items), dtype=np.uint32))
    return Index(starts, items, values, np.minimum(values, caps[items]), owners, item_starts, item_lines)


def _packed(groups: Int32s, numbers: NDArray[np.integer]) -> Int64s:
    keys = np.left_shift(groups, 32, dtype=np.int64)
    keys |= numbers
    return keys


def _sorted_within(groups: Int32s, numbers: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The numbers in the order of their groups, and ascending in each. Packed keys sort faster than indices do."""
    keys = _packed(groups, numbers)
    keys.sort()
    return keys.astype(np.uint32)
