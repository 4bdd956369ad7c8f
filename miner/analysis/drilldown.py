"""One bundle followed through a whole log: what it earns in every window, and the orders behind it.

It uses numpy alone, so it never waits for a kernel to compile.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from miner.analysis.lift import lifts
from miner.data.amounts import Amount, amount
from miner.data.baskets import Int64s
from miner.data.ledger import BasketLog
from miner.data.spans import moment
from miner.errors import QueryError

# Up to this many items, a comparison for each is quicker than one table look-up for every line.
_FEW_ITEMS = 6


class History(NamedTuple):
    """One entry a window. Utilities are whole units, and may be zero or negative."""

    utilities: Int64s
    baskets: Int64s


@dataclass(frozen=True)
class Order:
    """A basket that holds the whole bundle. `size` counts all its items, in the bundle or not."""

    order: str
    time: datetime | None
    utility: Amount
    parts: tuple[Amount, ...]
    size: int


@dataclass(frozen=True)
class Standing:
    """A bundle in one window. The ratios are None where they have no meaning, as with a utility of zero."""

    utility: Amount
    baskets: int
    parts: tuple[Amount, ...]
    item_baskets: tuple[int, ...]  # that hold each item, with or without the others
    share: float | None
    lift: float | None
    largest_order_share: float | None


class Bundle:
    """The baskets of a log that hold all the given items. Labels, names and parts are in label order.

    >>> from miner.data.baskets import Baskets
    >>> from miner.data.catalog import Catalog
    >>> baskets = Baskets(np.array([0, 2, 3, 5]), np.array([0, 1, 0, 0, 1], np.int32), np.array([3, 4, 9, 1, 1]))
    >>> bundle = Bundle(BasketLog(baskets, Catalog(["tea", "jam"])), ["tea", "jam"])
    >>> bundle.history(firsts=np.array([0, 1]), stops=np.array([2, 3])).utilities.tolist()
    [7, 2]
    """

    def __init__(self, log: BasketLog, labels: Iterable[str]) -> None:
        self._log = log
        self._items = sorted({_number(log, label) for label in labels}, key=log.catalog.labels.__getitem__)
        if not self._items:
            raise QueryError("item", "name at least one item")
        self.labels = tuple(log.catalog.labels[item] for item in self._items)
        self.names = tuple(log.catalog.name(item) for item in self._items)
        self._lines = self._lines_of_any_item()
        self._holders, self._parts = self._whole_baskets()
        self._utilities = self._parts.sum(axis=1)

    def _lines_of_any_item(self) -> Int64s:
        items = self._log.baskets.items
        if len(self._items) > _FEW_ITEMS:
            wanted = np.zeros(len(self._log.catalog), bool)
            wanted[self._items] = True
            return np.flatnonzero(wanted[items])
        found = items == self._items[0]
        for item in self._items[1:]:
            found |= items == item
        return np.flatnonzero(found)

    def _whole_baskets(self) -> tuple[Int64s, Int64s]:
        """The baskets that hold every item, and a row of the items' values for each."""
        starts, items, values = self._log.baskets
        lines, size = self._lines, len(self._items)
        # A basket's items are distinct and ascending, so a holder is `size` found lines in a row within one basket.
        found = items[lines]
        lasts = found[size - 1 :]
        runs = np.flatnonzero((found[: len(lasts)] == min(self._items)) & (lasts == max(self._items)))
        owners = np.searchsorted(starts, lines[runs], side="right") - 1
        whole = lines[runs + size - 1] < starts[owners + 1]
        places = np.argsort(np.argsort(self._items))
        return owners[whole], values[lines[runs[whole, None] + places]]

    def history(self, firsts: Int64s, stops: Int64s) -> History:
        """The bundle in each window, where window `w` holds the baskets from `firsts[w]` up to `stops[w]`."""
        low, high = np.searchsorted(self._holders, firsts), np.searchsorted(self._holders, stops)
        running = np.concatenate([[0], np.cumsum(self._utilities)])
        return History(running[high] - running[low], high - low)

    def standing(self, first: int, stop: int) -> Standing:
        """The evidence for the window of the baskets from `first` up to `stop`."""
        starts, items, values = self._log.baskets
        held = self._held(first, stop)
        utilities = self._utilities[held]
        utility, total = int(utilities.sum()), int(values[starts[first] : starts[stop]].sum())
        low, high = np.searchsorted(self._lines, starts[[first, stop]])
        counts = np.bincount(items[self._lines[low:high]], minlength=max(self._items) + 1)[self._items]
        whole, holders = np.array([0, len(counts)]), np.array([len(utilities)])
        return Standing(
            utility=amount(utility, self._log.scale),
            baskets=len(utilities),
            parts=self._amounts(self._parts[held].sum(axis=0)),
            item_baskets=tuple(counts.tolist()),
            share=utility / total if total > 0 else None,
            lift=lifts(whole, counts, holders, stop - first).item() if len(utilities) else None,
            largest_order_share=int(utilities.max()) / utility if utility > 0 else None,
        )

    def orders(self, first: int, stop: int, skip: int = 0, limit: int = 50) -> list[Order]:
        """A page of the window's orders that hold the bundle: those that give the most first, then the earliest."""
        held = self._held(first, stop)
        costs, count = -self._utilities[held], skip + limit
        rows = np.arange(len(costs))
        if count < len(costs):
            rows = np.flatnonzero(costs <= np.partition(costs, count)[count])
        rows = rows[np.argsort(costs[rows], kind="stable")][skip:count] + held.start
        return [self._order(row) for row in rows.tolist()]

    def _order(self, row: int) -> Order:
        log, basket = self._log, int(self._holders[row])
        return Order(
            order=log.order(basket),
            time=None if log.times is None else moment(log.times[basket]),
            utility=amount(self._utilities[row], log.scale),
            parts=self._amounts(self._parts[row]),
            size=int(log.baskets.starts[basket + 1] - log.baskets.starts[basket]),
        )

    def _held(self, first: int, stop: int) -> slice:
        return slice(*np.searchsorted(self._holders, [first, stop]).tolist())

    def _amounts(self, units: Int64s) -> tuple[Amount, ...]:
        return tuple(amount(each, self._log.scale) for each in units.tolist())


def _number(log: BasketLog, label: str) -> int:
    item = log.catalog.find(label)
    if item is None:
        raise QueryError("item", f"this data has no item {label!r}")
    return item
