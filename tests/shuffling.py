"""Baskets in which nothing goes together, to test claims of significance."""

from itertools import pairwise

import numba
import numpy as np

from miner.data.baskets import Baskets


def shuffled(baskets, seed):
    """Swap lines between baskets at random. Every basket keeps its size, and every item its lines."""
    owners, items, values = baskets.owners(), baskets.items.copy(), baskets.values.copy()
    holds = np.zeros((baskets.size, items.max() + 1), bool)
    holds[owners, items] = True
    _swap(np.random.default_rng(seed).integers(len(items), size=(10 * len(items), 2)), owners, items, values, holds)
    return Baskets.from_lines(baskets.size, owners, items, values)


@numba.njit
def _swap(pairs, owners, items, values, holds):
    for a, b in pairs:
        if not holds[owners[a], items[b]] and not holds[owners[b], items[a]]:
            holds[owners[a], items[a]] = holds[owners[b], items[b]] = False
            items[a], items[b], values[a], values[b] = items[b], items[a], values[b], values[a]
            holds[owners[a], items[a]] = holds[owners[b], items[b]] = True


def as_dicts(baskets):
    labels, values = baskets.items.astype(str).tolist(), baskets.values.tolist()
    return [dict(zip(labels[a:b], values[a:b], strict=True)) for a, b in pairwise(baskets.starts.tolist())]
