"""Lift: an itemset's baskets, over those expected if its items were unrelated."""

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s

# The lift of a long itemset from one order can pass what a float holds.
_MAX_LIFT = 1e299


@np.errstate(over="ignore")
def lifts(starts: Int64s, item_baskets: Int64s, baskets: Int64s, size: int) -> NDArray[np.float64]:
    """Itemset `n` is in `baskets[n]` of `size` baskets, and its items in `item_baskets[starts[n]:starts[n + 1]]`.

    >>> lifts(np.array([0, 2]), np.array([50, 20]), np.array([15]), 100).tolist()
    [1.5]
    """
    factors = size / item_baskets
    factors[starts[:-1]] *= baskets / size
    return np.minimum(np.multiply.reduceat(factors, starts[:-1]), _MAX_LIFT)
