"""Sets each group's count of a bundle against the other groups', and says what lies behind a difference."""

import math
from typing import NamedTuple

import numpy as np

from miner.analysis.affinity import SIGNIFICANCE, Affinity, Bundles
from miner.analysis.association import Flags
from miner.analysis.chance import Floats
from miner.analysis.comparison.counting import GroupLayout, log_tails, tally
from miner.analysis.index import index_baskets
from miner.data.baskets import Baskets, Int32s, Int64s

# Fewer baskets than this say nothing about a bundle, or about an item's absence.
FEWEST_BASKETS = 3
# In standard errors. These describe a change, and play no part in confirming it.
_ITEM_MOVED, _BEYOND_ITEMS, _FAR_BEYOND = 2, 3, 4.5


class Evidence(NamedTuple):
    """By bundle and group. What is expected of a group comes from the other groups."""

    baskets: Int64s
    utilities: Int64s
    expected: Floats  # baskets
    change: Floats  # whole units of capped value above what is expected
    log_p: Floats
    confirmed: Flags

    def of(self, bundles: Int64s) -> "Evidence":
        return Evidence._make(column[bundles] for column in self)


class Causes(NamedTuple):
    """For one group of each bundle. All but the first two are by item of each bundle."""

    together: Flags  # it moved further than its items' other sales explain
    surely_together: Flags  # even allowing for all the bundles of an item that moved
    drivers: Flags  # the item's sales without the bundle moved the same way
    moved: Flags  # its sales in all did
    surely_moved: Flags  # and that is confirmed
    new: Flags  # it sells in this group alone
    gone: Flags  # it sells in the other groups alone


class GroupedBaskets:
    """Baskets, none of them empty, each in one of two or more groups. Items are numbered as in `affinity.index`.

    `paired` groups are mostly the same baskets under two settings, so their differences are exact and not tested.
    """

    def __init__(
        self, baskets: Baskets, groups: Int32s, label_ranks: Int32s, level: float = SIGNIFICANCE, paired: bool = False
    ) -> None:
        self.affinity, self.paired = Affinity(baskets, label_ranks), paired
        index, classes = self.affinity.index, self.affinity.chance.classes
        if paired:
            index = index._replace(values=index.units.astype(float))
        elif index.units.min() < 0:  # one large loss must not make a mover either
            sizes = index_baskets(baskets._replace(values=np.abs(baskets.values)), self.affinity.numbers).values
            index = index._replace(values=np.sign(index.units) * sizes)
        self.index = index
        self.sizes = np.bincount(groups)
        count = len(self.sizes)
        cells = np.bincount(classes * count + groups, minlength=(classes.max() + 1) * count).reshape(-1, count)
        shares = self.sizes / len(groups), cells / cells.sum(axis=1, keepdims=True)
        self.grouping = GroupLayout(index.owners[index.item_lines], groups, classes, *shares)
        # Single items and bundles share the level, as do rises and falls, and the groups if there are more than two.
        self._log_share = math.log(level / SIGNIFICANCE / 4 / (count if count > 2 else 1))

    def log_level(self, bundles: Bundles) -> Floats:
        """It depends on all the baskets together and not on their groups, so picking what moved cannot bias it."""
        return self.affinity.log_level(bundles) + self._log_share

    def measure(self, bundles: Bundles) -> Evidence:
        """A group is due its share of all baskets or of those of the same sizes, whichever is nearer its count."""
        counts = tally(self.index, self.grouping, *bundles)
        baskets, values = counts.baskets, counts.values
        totals, worth = baskets.sum(axis=1, keepdims=True), values.sum(axis=1, keepdims=True)
        if self.paired:
            others = (totals - baskets).astype(float)
            return Evidence(baskets, counts.utilities, others, 2 * values - worth, 0 * others, others < 0)
        trials, plain = np.maximum(totals, 1), self.grouping.shares
        sized = counts.class_baskets @ self.grouping.class_shares / trials
        shares = np.clip(baskets / trials, np.minimum(plain, sized), np.maximum(plain, sized))
        log_p = log_tails(baskets, totals[:, 0].copy(), shares * totals)

        # Where the counts leave the share open, the values settle it.
        seen = np.divide(values, worth, out=shares.copy(), where=worth != 0)
        value_shares = np.where(log_p < 0, shares, np.clip(seen, np.minimum(plain, sized), np.maximum(plain, sized)))
        expected = _from_the_rest(baskets, totals, shares)
        # Among many groups, the small ones' rate would give a large one far more than the bundle earns in all.
        change = values - (_from_the_rest(values, worth, value_shares) if len(plain) == 2 else worth * value_shares)
        # More baskets of a bundle that makes a loss are less money.
        agrees = change * (baskets - expected) * worth > 0
        confirmed = (log_p < self.log_level(bundles)[:, None]) & agrees
        return Evidence(baskets, counts.utilities, expected, change, log_p, confirmed)

    def causes(self, bundles: Bundles, baskets: Int64s, groups: Int64s) -> Causes:
        """`baskets` are the bundles' by group, and `groups` has the one to explain for each.

        Items that are bought independently multiply their growth, so the bundle's is set against that product.
        """
        items, places = np.unique(bundles.items, return_inverse=True)
        singles, item_groups = self.measure(Bundles.from_rows(items[:, None])), np.repeat(groups, bundles.sizes)
        alone = singles.baskets
        sizes, whole = _here_and_elsewhere(self.sizes[groups], self.sizes.sum()), baskets.sum(axis=1)
        held = _here_and_elsewhere(baskets[np.arange(len(groups)), groups], whole)
        sold = _here_and_elsewhere(alone[places, item_groups], alone.sum(axis=1)[places])
        item_sizes, item_held = (np.repeat(each, bundles.sizes, axis=1) for each in (sizes, held))

        growth, variance = _log_ratio(held, sizes - held)
        direction = np.repeat(np.sign(growth), bundles.sizes)
        apart, apart_variance = _log_ratio(sold - item_held, item_sizes - item_held)
        in_all, all_variance = _log_ratio(sold, item_sizes)
        new, gone = (sold == 0)[::-1] & (sold * item_sizes[::-1] >= FEWEST_BASKETS * item_sizes)
        beyond = np.sign(growth) * (growth - bundles.sums(apart)) / np.sqrt(variance + bundles.sums(apart_variance))
        together = (beyond > _BEYOND_ITEMS) & (bundles.sums(new | gone) == 0)
        drivers = (direction * apart > _ITEM_MOVED * np.sqrt(apart_variance)) | new | gone
        moved = (direction * in_all > _ITEM_MOVED * np.sqrt(all_variance)) | new | gone
        # An item that hardly sells without the others has only its sales in all to show.
        unexplained = ~together & (bundles.sums(drivers) == 0) & (bundles.sums(moved) < bundles.sizes)
        drivers |= moved & np.repeat(unexplained, bundles.sizes)
        surely_moved = moved & singles.confirmed[places, item_groups]
        return Causes(together, together & (beyond > _FAR_BEYOND), drivers, moved, surely_moved, new, gone)


def _from_the_rest(own: Floats | Int64s, totals: Floats | Int64s, shares: Floats) -> Floats:
    """What a group with this share would have, at the other groups' rate. With no like baskets there, what it has."""
    return np.divide((totals - own) * shares, 1 - shares, out=own.astype(float), where=shares < 1 - 1e-9)


def _here_and_elsewhere(here: Int64s, totals: Int64s) -> Int64s:
    return np.stack([here, totals - here])


def _log_ratio(counts: Int64s, sizes: Int64s) -> tuple[Floats, Floats]:
    """The log of the first row's rate over the second's, and its variance. One more basket is shared between them."""
    exposures = sizes + 0.5
    padded = counts + exposures / exposures.sum(axis=0)
    rates = np.log(padded / exposures)
    return rates[0] - rates[1], (1 / np.maximum(padded, 0.5)).sum(axis=0)
