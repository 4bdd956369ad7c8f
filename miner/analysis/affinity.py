"""Sets any bundles against chance in one set of baskets. docs/excess.md gives the method."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from miner.analysis.association import Beam, Flags, best_additions, count_bundles
from miner.analysis.chance import Floats, fit_chance
from miner.analysis.index import index_baskets
from miner.data.baskets import Baskets, Int32s, Int64s, offsets

# The chance that baskets in which nothing goes together have any bundle confirmed.
SIGNIFICANCE = 0.05


class Bundles(NamedTuple):
    """Bundle `b` is `items[starts[b]:starts[b + 1]]`."""

    starts: Int64s
    items: Int32s

    @classmethod
    def of(cls, bundles: Sequence[Sequence[int] | Int32s]) -> Self:
        items = np.array([item for bundle in bundles for item in bundle], np.int32)
        return cls(offsets(np.array([len(bundle) for bundle in bundles], np.int64)), items)

    @classmethod
    def from_rows(cls, rows: Int32s) -> Self:
        return cls(np.arange(len(rows) + 1) * rows.shape[1], rows.astype(np.int32).ravel())

    @property
    def sizes(self) -> Int64s:
        return np.diff(self.starts)

    def bundle(self, number: int) -> Int32s:
        return self.items[self.starts[number] : self.starts[number + 1]]

    def sums(self, by_item: Floats | Flags) -> Floats:
        """Add up, for each bundle, the numbers that stand beside its items."""
        return np.add.reduceat(by_item, self.starts[:-1], dtype=float)

    def sorted_by(self, keys: Int32s) -> "Bundles":
        """With each bundle's items in the order of the keys beside them."""
        owners = np.repeat(np.arange(len(self.starts) - 1), self.sizes)
        return Bundles(self.starts, self.items[np.lexsort((keys, owners))])


class Scores(NamedTuple):
    """By bundle."""

    baskets: Int64s
    utilities: Int64s
    expected: Floats  # baskets; NaN for a single item
    confirmed: Flags
    excess: Floats  # whole units of value; 0 unless the bundle earns more than chance gives


class Additions(NamedTuple):
    """A beam's best ways to add an item to a parent, best first."""

    parents: Int64s
    items: Int32s
    shares: Floats  # above chance
    log_p: Floats  # of the item beside the parent


def less_one_basket(baskets: Int64s) -> Floats:
    """The share of a bundle's value that counts: a single basket, however large, is no evidence."""
    return 1 - 1 / np.maximum(baskets, 1)


def lines_with(baskets: Baskets, items: Int32s | Sequence[int]) -> Flags:
    """By line, whether it is of one of these items."""
    wanted = np.zeros(max(baskets.items.max(initial=0), np.max(items, initial=0)) + 1, bool)
    wanted[items] = True
    return wanted[baskets.items]


def score_bundles(baskets: Baskets, label_ranks: Int32s, bundles: Bundles, signal: Int64s | None = None) -> Scores:
    """The bundles are in a catalog's numbers. One with an item that did not sell has no baskets, and none expected."""
    affinity = Affinity(baskets, label_ranks, signal, lines_with(baskets, bundles.items))
    numbers, rows = affinity.numbers[bundles.items], len(bundles.sizes)
    sold = bundles.sums(numbers < 0) == 0
    numbers = numbers[np.repeat(sold, bundles.sizes)]
    found, _ = affinity.measure(Bundles(offsets(bundles.sizes[sold]), numbers).sorted_by(numbers))
    scores = Scores._make(np.zeros(rows, column.dtype) for column in found)
    for column, values in zip(scores, found, strict=True):
        column[sold] = values
    return scores


class Affinity:
    """Baskets with their model of chance. Its methods take the index's item numbers.

    `signal` is a budget's, whose owner must check it afterwards. Chance comes from all the lines, but indexing is
    most of the work, so it can be kept to some `lines`. Measuring a bundle needs all the lines of its items.
    """

    def __init__(
        self, baskets: Baskets, label_ranks: Int32s, signal: Int64s | None = None, lines: Flags | None = None
    ) -> None:
        sizes, counts = np.diff(baskets.starts), np.bincount(baskets.items)
        sizes, sold = sizes[sizes > 0], np.flatnonzero(counts)
        self.catalog_items = sold[np.lexsort((label_ranks[sold], counts[sold]))].astype(np.int32)
        self.numbers = np.full(len(label_ranks), -1, np.int32)  # by catalog item; -1 if it did not sell
        self.numbers[self.catalog_items] = np.arange(len(sold))
        self.baskets, self.counts = baskets._replace(starts=offsets(sizes)), counts[self.catalog_items]
        self.chance = fit_chance(self.counts, sizes)
        self.signal = np.zeros(1, np.int64) if signal is None else signal
        self.index_lines(lines)

    def index_lines(self, lines: Flags | None) -> None:
        self.index = index_baskets(self.baskets, self.numbers, lines)

    def measure(self, bundles: Bundles) -> tuple[Scores, Floats]:
        """The scores, and each item's capped part of its bundle's value."""
        order = np.argsort(bundles.items[bundles.starts[1:] - 1], kind="stable")
        counts, sizes = count_bundles(self.index, self.chance, *bundles, order, self.signal), bundles.sizes
        baskets = counts.baskets
        confirmed = (counts.log_p < self.log_level(bundles)) & (baskets > counts.independent) & (sizes > 1)
        # Unless every item is shown to belong, the others are taken as given: a pair must not lend its excess.
        expected = np.where(confirmed | (sizes == 2), counts.independent, counts.conditional)
        share = np.maximum(1 - expected / np.maximum(baskets, 1), 0) * less_one_basket(baskets)
        excess = np.maximum(bundles.sums(counts.parts), 0) * share
        expected[sizes == 1] = np.nan
        return Scores(baskets, counts.utilities, expected, confirmed, excess), counts.parts

    def log_level(self, bundles: Bundles) -> Floats:
        """A weighted Bonferroni correction over every bundle of every size, so it does not depend on a search.

        Pairs get half of the significance level, triples a quarter, and so on. Within a size, a bundle's weight is
        the chance of drawing its items from the lines, so items that hardly sell use little of it.
        """
        sizes = bundles.sizes
        log_factorials = np.cumsum(np.log(np.arange(1, sizes.max(initial=1) + 1)))
        weights = log_factorials[sizes - 1] + bundles.sums(np.log(self.counts[bundles.items] / len(self.baskets.items)))
        return math.log(SIGNIFICANCE) - (sizes - 1) * math.log(2) + weights

    def additions(self, beam: Beam) -> Additions:
        found = np.array(best_additions(self.index, self.chance, beam, self.signal)).reshape(-1, 5)
        _, parents, items, shares, log_p = found[np.lexsort(-found.T[2::-1])].T
        return Additions(-parents.astype(np.int64), -items.astype(np.int32), shares, log_p)
