"""One window's baskets, arranged for counting bundles against chance."""

from typing import Any, NamedTuple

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


def index_baskets(baskets: Baskets, label_ranks: Int32s) -> tuple[Index, Int32s]:
    """The index, and the catalog's number for each of its items."""
    sizes = np.diff(baskets.starts)
    sizes = sizes[sizes > 0]
    counts = np.bincount(baskets.items)
    sold = np.flatnonzero(counts)
    sold = sold[np.lexsort((label_ranks[sold], counts[sold]))]
    numbers = np.zeros(len(counts), np.int64)
    numbers[sold] = np.arange(len(sold))
    item_starts, lines = offsets(counts[sold]), np.arange(len(baskets.items))

    items, owners = numbers[baskets.items], np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(owners << 32 | items)
    items, values = items[order], baskets.values[order]

    # Floats above zero sort as their bits do.
    gains = _sorted_within(items, np.maximum(values, 0).astype(np.float32).view(np.uint32)).view(np.float32)
    positive = np.bincount(items[values > 0], minlength=len(sold))
    medians = gains[item_starts[1:] - positive // 2 - 1].astype(np.float64)
    capped = np.minimum(values, CAP * medians[items])
    by_line = items.astype(np.int32), values, capped, owners.astype(np.int32)
    index = Index(offsets(sizes), *by_line, item_starts, _sorted_within(items, lines))
    return index, sold.astype(np.int32)


def _sorted_within(groups: NDArray[np.integer], numbers: NDArray[Any]) -> NDArray[np.uint32]:
    """32-bit numbers in the order of their groups, and ascending in each. Packed keys sort faster than indices do."""
    keys = groups.astype(np.int64) << 32
    keys |= numbers
    keys.sort()
    return keys.astype(np.uint32)
