"""Compares two samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from miner.analysis.affinity import SIGNIFICANCE
from miner.analysis.comparison.evidence import GroupedBaskets
from miner.analysis.comparison.movers import Movers, moved_bundles, moved_items
from miner.analysis.comparison.results import Cause, Comparison, Mover, Sales
from miner.analysis.comparison.samples import SideBaskets, pooled
from miner.data.amounts import amount
from miner.data.baskets import Baskets, Int32s
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.errors import QueryError
from miner.query import DEFAULT_K, Query
from miner.results.display import count

MAX_MOVERS = 200
# A feed or an alert looks at every window, so it asks for more evidence than one comparison does.
WATCHING_LEVEL = 0.01
_FEW_BASKETS = 200


class TwoSides:
    """Group 0 is A and group 1 is B."""

    def __init__(self, a: SideBaskets, b: SideBaskets, level: float = SIGNIFICANCE, paired: bool = False) -> None:
        for name, side in (("a", a), ("b", b)):
            if not side.log.baskets.size:
                raise QueryError(name, f"there are no baskets in {side.label or 'this side'}")
        self.log = pooled(a.log, b.log)
        sides = np.repeat(np.arange(2, dtype=np.int32), [a.log.baskets.size, b.log.baskets.size])
        self.groups = GroupedBaskets(self.log.baskets, sides, self.log.catalog.ranks(), level, paired)

    def bundles(self, query: Query, any_of: Int32s | None = None) -> list[Mover]:
        return list(self._rows(moved_bundles(self.groups, self.log.catalog, query, any_of)))

    def items(self, query: Query) -> list[Mover]:
        return list(self._rows(moved_items(self.groups, self.log.catalog, query)))

    def _rows(self, movers: Movers) -> Iterator[Mover]:
        bundles, evidence, _, causes = movers
        catalog, scale = self.log.catalog, self.log.scale
        for row in range(len(bundles.sizes)):
            places = slice(*bundles.starts[row : row + 2])
            items = self.groups.affinity.catalog_items[bundles.items[places]]
            drivers, new, gone = (
                described(catalog, items[flags[places]])[0] for flags in (causes.drivers, causes.new, causes.gone)
            )
            a, b = (Sales(amount(evidence.utilities[row, n], scale), int(evidence.baskets[row, n])) for n in (0, 1))
            confirmed = bool(evidence.confirmed[row, 1])
            cause: Cause = "together" if not drivers else "both" if causes.together[row] else "items"
            why = (cause, drivers) if confirmed and len(items) > 1 else (None, ())
            labels, names = described(catalog, items)
            expected, change = round(float(evidence.expected[row, 1]), 1), in_money(evidence.change[row, 1], scale)
            yield Mover(labels, names, a, b, expected, change, confirmed, why[0], why[1], new, gone)


def described(catalog: Catalog, items: Int32s) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The labels and the names, in label order."""
    ordered = sorted(items.tolist(), key=catalog.labels.__getitem__)
    return tuple(catalog.labels[item] for item in ordered), tuple(map(catalog.name, ordered))


def in_money(units: float, scale: int) -> float:
    return round(float(units) / 10**scale, max(scale, 2))


def check_rows(query: Query) -> None:
    if (query.k or DEFAULT_K) > MAX_MOVERS:
        raise QueryError("k", f"a comparison has at most {MAX_MOVERS} rows, not {query.k:,}")


def compare_samples(a: SideBaskets, b: SideBaskets, query: Query, measure: str, over_time: bool = False) -> Comparison:
    """The query gives the number of rows and their limits. The samples are filtered, and have no empty basket."""
    check_rows(query)
    sizes = a.log.baskets.size, b.log.baskets.size
    shared = 0 if a.places is None or b.places is None else len(np.intersect1d(a.places, b.places, assume_unique=True))
    paired = not over_time and shared > 0.9 * max(sizes)
    sides, notes = TwoSides(a, b, paired=paired), []
    if paired:
        notes.append("Both sides are nearly the same baskets, so each change is a plain difference and is not tested.")
    elif shared:
        notes.append(f"{shared:,} baskets are on both sides, which hides some of the difference.")
    if not paired and min(sizes) < _FEW_BASKETS:
        notes.append(f"With only {count(min(sizes), 'basket')} on one side, only a very large change can be confirmed.")
    if query.without_items:
        notes.append("The totals and baskets do not count the items that are left out.")
    rows, items = sides.bundles(query), sides.items(query)
    summaries = {"a": a.summary(), "b": b.summary()}
    return Comparison(
        measure=measure, notes=notes, rows=rows, items=items, over_time=over_time, paired=paired, **summaries
    )


def prime() -> None:
    """Call each kernel."""
    pairs = Baskets(np.arange(0, 81, 2), np.tile(np.arange(2, dtype=np.int32), 40), np.ones(80, np.int64))
    catalog = Catalog("abcd")
    confirmed_changes(BasketLog(pairs, catalog), BasketLog(pairs._replace(items=pairs.items + 2), catalog), Query())


def confirmed_changes(before: BasketLog, now: BasketLog, query: Query) -> list[Mover]:
    """The confirmed rises and falls, by money: bundles, and single items that are in none of those bundles.

    Where nothing has changed, the list is empty at least 99 times in 100.
    """
    a, b = (SideBaskets(log).without(query.without_items) for log in (before, now))
    if not a.log.baskets.size or not b.log.baskets.size:
        return []
    query = replace(query, k=DEFAULT_K, min_utility=None)
    sides = TwoSides(a, b, WATCHING_LEVEL)
    rows = [row for row in sides.bundles(query) if row.confirmed]
    told = {label for row in rows for label in row.items}
    rows += [row for row in ([] if query.with_items else sides.items(query)) if row.items[0] not in told]
    return sorted(rows, key=lambda row: -abs(row.change))
