"""The baskets of one side, and two sides' baskets on one catalog and one scale."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
from numpy.typing import NDArray

from miner.analysis.comparison.results import SideSummary
from miner.data.amounts import amount
from miner.data.baskets import Baskets, Int64s, offsets
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog, Column, Ledger, Measure
from miner.errors import QueryError


@dataclass(frozen=True)
class SideBaskets:
    """`places` say where the baskets stand in their ledger, so that two sides can tell which they share."""

    log: BasketLog
    label: str = ""
    days: tuple[date, date] | None = None
    places: Int64s | None = None

    def summary(self) -> SideSummary:
        baskets = self.log.baskets
        return SideSummary(self.label, baskets.size, amount(baskets.values.sum(), self.log.scale), *self.days or ())

    def cut(self, first: int, stop: int) -> Self:
        return self._with(self.log.baskets.slice(first, stop), slice(first, stop))

    def keeping(self, wanted: NDArray[np.bool_]) -> Self:
        """Only the baskets that are wanted."""
        (_, items, values), sizes = self.log.baskets, np.diff(self.log.baskets.starts)
        if wanted.all():
            return self
        lines = np.repeat(wanted, sizes)
        return self._with(Baskets(offsets(sizes[wanted]), items[lines], values[lines]), wanted)

    def without(self, labels: tuple[str, ...] = ()) -> Self:
        """Without these items' lines, and without any basket that has no line."""
        log, sample = self.log, self
        if excluded := [item for label in labels for item in log.catalog.match(label)]:
            starts, items, values = log.baskets
            kept = ~np.isin(items, excluded)
            sample = self._with(Baskets(offsets(kept.view(np.int8))[starts], items[kept], values[kept]), slice(None))
        return sample.keeping(np.diff(sample.log.baskets.starts) > 0)

    def _with(self, baskets: Baskets, kept: slice | NDArray[np.bool_]) -> Self:
        times, places = (None if each is None else each[kept] for each in (self.log.times, self.places))
        return replace(self, log=BasketLog(baskets, self.log.catalog, self.log.scale, times), places=places)


def lines_of(starts: Int64s, baskets: Int64s) -> tuple[Int64s, Int64s]:
    """These baskets' lines, in their order, and where each basket starts among them."""
    sizes = np.diff(starts)[baskets]
    own = offsets(sizes)
    return np.repeat(starts[baskets] - own[:-1], sizes) + np.arange(own[-1]), own


def rearranged(ledger: Ledger, sources: Int64s, lines: Int64s, starts: Int64s) -> Ledger:
    """New baskets of these `lines`, each with the time and the order number of its basket in `sources`."""
    return replace(
        ledger,
        starts=starts,
        items=ledger.items[lines],
        measures={name: Measure(values[lines], scale) for name, (values, scale) in ledger.measures.items()},
        columns={name: Column(codes[lines], labels) for name, (codes, labels) in ledger.columns.items()},
        times=None if ledger.times is None else ledger.times[sources],
        orders=(sources + 1).astype("S10") if ledger.orders is None else ledger.orders[sources],
    )


def pooled(a: BasketLog, b: BasketLog) -> BasketLog:
    """A's baskets and then B's. Items are matched by label, so a basket's may no longer be ascending."""
    catalog, later, scale = a.catalog, b.baskets, max(a.scale, b.scale)
    if b.catalog is not catalog:
        names = list(catalog.names or catalog.labels)
        catalog = Catalog(catalog.labels, names)
        numbers = np.array([catalog.add(label) for label in b.catalog.labels], np.int32)
        added = [b.catalog.name(item) for item in np.flatnonzero(numbers >= len(names)).tolist()]
        catalog.names, later = names + added, later._replace(items=numbers[later.items])
    parts = []
    for baskets, factor in ((a.baskets, 10 ** (scale - a.scale)), (later, 10 ** (scale - b.scale))):
        if factor > 1 and np.abs(baskets.values).sum(dtype=float) * factor >= 2**62:
            raise QueryError("b", "has amounts too unlike side A's in size to be compared exactly")
        parts.append(baskets._replace(values=baskets.values * factor) if factor > 1 else baskets)
    return BasketLog(Baskets.join(parts), catalog, scale)
