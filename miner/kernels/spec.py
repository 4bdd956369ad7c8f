"""What a search is asked for and what it finds, in the form that kernels take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s

# The slots of `Budget.signal`, and the values of its STOP slot.
STOP, MAX_BYTES = 0, 1
OUT_OF_TIME, OUT_OF_MEMORY, CANCELLED = 1, 2, 3


class SearchSpec(NamedTuple):
    """One window's search in numbers, for kernels: the best `k` itemsets among those that qualify.

    A minimum-utility query is a search with a high `floor` and a `k` just above the cap on rows.
    """

    k: int
    floor: int  # the least utility that qualifies; at least 1
    min_items: int
    max_items: int
    min_baskets: int
    closed: bool
    required: Int32s  # every itemset holds all of these
    excluded: NDArray[np.bool_]  # by item
    label_ranks: Int32s  # by item; breaks ties


class Itemsets(NamedTuple):
    """What a search finds: rows in the answer's order, each with its items in label order."""

    starts: Int64s
    items: Int32s
    utilities: Int64s

    @classmethod
    def empty(cls) -> "Itemsets":
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int64))

    def head(self, rows: int) -> "Itemsets":
        return Itemsets(self.starts[: rows + 1], self.items[: self.starts[rows]], self.utilities[:rows])
