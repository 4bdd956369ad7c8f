"""How often items would meet by chance, given how well each sells and how large each basket is.

This is the Rasch model: item i is in a basket of s items with odds `x[i] * y[s]`, fitted so that every item's number of
baskets and every basket's size come out as observed. So a wholesale order, which holds nearly everything, is no
evidence that two items go together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s

Floats = NDArray[np.float64]

# Basket sizes within about 12% of each other are one class, so a sum over baskets has at most a few dozen terms.
_CLASSES_AN_OCTAVE = 6
_MOST_ROUNDS, _TOLERANCE = 50, 1e-4
_GRID = 200


class Chance(NamedTuple):
    item_odds: Floats  # x, by item
    size_odds: Floats  # y, for each size from 0 up to the largest
    classes: Int64s  # by basket
    class_sizes: Floats  # the mean size of each class
    class_baskets: Int64s
    item_baskets: Int64s


def fit_chance(counts: Int64s, sizes: Int64s) -> Chance:
    """`counts` are the baskets that hold each item, and `sizes` the items in each basket. Neither has a zero."""
    if not len(sizes):
        return Chance(np.zeros(0), np.zeros(1), sizes, np.zeros(0), sizes, counts)
    octaves = np.rint(np.log2(sizes) * _CLASSES_AN_OCTAVE).astype(np.int64)
    classes = (np.cumsum(np.bincount(octaves) > 0) - 1)[octaves]
    baskets = np.bincount(classes)
    class_sizes = np.bincount(classes, sizes) / baskets
    # Items that sell equally often have the same odds.
    distinct, kinds, items = np.unique(counts, return_inverse=True, return_counts=True)

    x, y = distinct / counts.sum(), class_sizes.copy()
    for _ in range(_MOST_ROUNDS):
        error = _newton_step(x, y, baskets, distinct) + _newton_step(y, x, items, class_sizes)
        if error < _TOLERANCE:
            break

    # The odds of sizes that no basket has are needed too, for the places that a bundle leaves free.
    grid = np.geomspace(0.5 / (x @ items), 2 * y.max(), _GRID)
    grid_sizes = _probabilities(grid, x) @ items
    size_odds = np.exp(np.interp(np.log(np.arange(1, sizes.max() + 1)), np.log(grid_sizes), np.log(grid)))
    return Chance(x[kinds], np.append(0.0, size_odds), classes, class_sizes, baskets, counts)


def _probabilities(rows: Floats, columns: Floats) -> Floats:
    odds = np.multiply.outer(rows, columns)
    return odds / (1 + odds)


def _newton_step(rows: Floats, columns: Floats, repeats: Int64s, wanted: Floats | Int64s) -> float:
    """Move the rows' odds, in place, towards the wanted row sums. Returns the largest relative error before."""
    chances = _probabilities(rows, columns)
    errors = wanted - chances @ repeats
    rows *= np.exp(np.clip(errors / ((chances * (1 - chances)) @ repeats + 1e-12), -1, 1))
    return float(np.abs(errors / wanted).max())
