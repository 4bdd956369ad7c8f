"""What customers buy apart from the planted bundles. Each shape draws (basket, item) lines; an item may repeat."""

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s, offsets
from miner.simulate.products import Products

Lines = tuple[Int64s, Int64s]


class Retail:
    """A few staples and a long tail; most baskets are small and a few are large."""

    def __init__(self, products: Products, basket_size: float, rng: np.random.Generator) -> None:
        items = len(products.catalog)
        # A bundle's products also sell alone, but none is a staple.
        places = np.arange(items) - products.everyday
        places[: products.everyday] = rng.integers(min(items, 300) // 3, min(items, 300), products.everyday)
        self._popularity = _cumulative((places + 8.0) ** -0.9)
        self._extra = basket_size - 1

    def draw(self, count: int, rng: np.random.Generator) -> Lines:
        owners = np.repeat(np.arange(count), 1 + rng.negative_binomial(3, 3 / (3 + self._extra), count))
        return owners, np.searchsorted(self._popularity, rng.random(len(owners)))


class Quest:
    """Baskets are filled from a pool of weighted patterns, each of which loses some items every time it is used."""

    PATTERNS, PATTERN_SIZE = 2_000, 4

    def __init__(self, products: Products, basket_size: float, rng: np.random.Generator) -> None:
        self._sizes = 1 + rng.poisson(self.PATTERN_SIZE - 1, self.PATTERNS)
        self._starts = offsets(self._sizes)
        appeal = _cumulative(rng.exponential(size=len(products.catalog)))
        self._items = np.searchsorted(appeal, rng.random(self._starts[-1]))
        self._weights = _cumulative(rng.exponential(size=self.PATTERNS))
        self._kept = rng.normal(0.75, 0.1, self.PATTERNS).clip(0, 1)
        self._extra = basket_size - 1

    def draw(self, count: int, rng: np.random.Generator) -> Lines:
        owners = np.repeat(np.arange(count), 1 + rng.poisson(self._extra, count))
        # One pattern a line, less the items lost, is about three times as many as the baskets can take.
        patterns = np.searchsorted(self._weights, rng.random(len(owners)))
        sizes = self._sizes[patterns]
        places = np.arange(sizes.sum()) - np.repeat(offsets(sizes)[:-1], sizes)
        patterns = np.repeat(patterns, sizes)
        kept = rng.random(len(patterns)) < self._kept[patterns]
        return owners, np.resize(self._items[self._starts[patterns] + places][kept], len(owners))


class Uniform:
    """Within two of the basket size, every length and every item is as likely as any other."""

    def __init__(self, products: Products, basket_size: float, rng: np.random.Generator) -> None:
        self._items = len(products.catalog)
        self._lengths = max(round(basket_size) - 2, 1), round(basket_size) + 3

    def draw(self, count: int, rng: np.random.Generator) -> Lines:
        lengths = rng.integers(*self._lengths, count)
        # Floyd's sampling, one column at a time, keeps each basket's items distinct.
        picks = np.full((count, lengths.max()), -1)
        for column in range(picks.shape[1]):
            rows = np.flatnonzero(lengths > column)
            highest = self._items - lengths[rows] + column
            drawn = rng.integers(highest + 1)
            picks[rows, column] = np.where((picks[rows, :column] == drawn[:, None]).any(axis=1), highest, drawn)
        return np.repeat(np.arange(count), lengths), picks[picks >= 0]


SHAPES: dict[str, type[Retail | Quest | Uniform]] = {"retail": Retail, "quest": Quest, "uniform": Uniform}


def _cumulative(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    sums = np.cumsum(weights)
    return sums / sums[-1]
