"""A promotion against the weeks before it and, by difference in differences, against stores that did not run it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from miner.analysis.affinity import lines_with
from miner.analysis.comparison.results import Mover, Promotion, Sales, Uplift
from miner.analysis.comparison.samples import SideBaskets
from miner.analysis.comparison.two_sides import TwoSides, check_rows, described, in_money
from miner.data.amounts import amount
from miner.data.baskets import Int32s
from miner.data.catalog import Catalog
from miner.data.spans import DAY
from miner.query import Query

_Z_90 = 1.645
_FEWEST_DAYS, _FEWEST_CONTROLS = 7, 5


class Rate(NamedTuple):
    """What some items earn a basket, in whole units. `spread` is how many times more days vary than baskets explain."""

    sales: Sales
    share: float  # of the baskets
    share_variance: float
    mean: float
    variance: float  # of the mean
    spread: float


class ItemLines:
    """A sample's lines of a few items."""

    def __init__(self, sample: SideBaskets, items: Sequence[int]) -> None:
        log = self._log = sample.log
        lines = np.flatnonzero(lines_with(log.baskets, items))
        self._items, self._values = log.baskets.items[lines], log.baskets.values[lines]
        self._owners = log.baskets.starts.searchsorted(lines, side="right") - 1
        times = np.zeros(log.baskets.size, np.int64) if log.times is None else log.times
        _, self._days, self._day_sizes = np.unique(times // DAY, return_inverse=True, return_counts=True)

    def rate(self, items: Sequence[int], together: bool, in_baskets: bool = False) -> Rate:
        """Over the baskets that hold all the items, or any of them. `in_baskets` makes each of those worth 1."""
        own, size = np.isin(self._items, items), self._log.baskets.size
        holders, firsts, held = np.unique(self._owners[own], return_index=True, return_counts=True)
        counted = held >= (len(items) if together else 1)
        holders, units = holders[counted], np.add.reduceat(self._values[own], firsts)[counted]
        values = np.full(len(units), 10.0**self._log.scale) if in_baskets else units.astype(float)
        mean = values.sum() / size
        squares, days = max(values @ values - size * mean**2, 0.0), len(self._day_sizes)
        by_day = np.bincount(self._days[holders], values, days) - mean * self._day_sizes
        spread = by_day @ by_day * days / (days - 1) / squares if days >= _FEWEST_DAYS and squares else 1.0
        sales = Sales(amount(units.sum(), self._log.scale), len(units))
        share = len(units) / size
        return Rate(sales, share, max(share * (1 - share), 1 / size) / size, mean, squares / size**2, max(spread, 1.0))


def promotion(samples: Sequence[SideBaskets], items: Int32s, query: Query, measure: str, notes: list[str]) -> Promotion:
    """`samples` are before and during, and then the same for any stores that did not take part."""
    check_rows(query)
    a, b, *controls = samples
    sides, catalog = TwoSides(a, b), b.log.catalog
    labels = described(catalog, items)[0]
    query = replace(query, with_items=())
    rest = replace(query, without_items=(*query.without_items, *labels))
    rows, others = sides.bundles(query, items), [row for row in sides.bundles(rest) if row.confirmed]
    singles = sides.items(rest)

    wanted = _numbers(catalog, [*labels, *(label for row in (*rows, *others, *singles) for label in row.items)])
    lines = [ItemLines(sample, wanted) for sample in samples]

    def measured(labels: Sequence[str], together: bool = True) -> Mover:
        numbers = _numbers(catalog, labels)
        rates = [each.rate(numbers, together) for each in lines]
        uplift, (before, during) = _uplift(rates, b), (rate.sales for rate in rates[:2])
        expected = round(before.baskets * b.log.baskets.size / a.log.baskets.size, 1)
        names = described(catalog, np.array(numbers))
        return Mover(*names, before, during, expected, uplift.value, uplift.is_clear, uplift=uplift)

    def with_uplift(rows: list[Mover]) -> list[Mover]:
        """A change that the other stores had too is not the promotion's."""
        pairs = [(row, measured(row.items)) for row in rows]
        holds = [not controls or (own.confirmed and own.change * row.change > 0) for row, own in pairs]
        rows = [
            replace(row, uplift=own.uplift, confirmed=row.confirmed and held)
            for (row, own), held in zip(pairs, holds, strict=True)
        ]
        return sorted(rows, key=lambda row: not row.confirmed)

    in_baskets = _uplift([each.rate(items.tolist(), together=False, in_baskets=True) for each in lines], b)
    parts = [measured(labels), *(measured([label]) for label in labels)] if len(labels) > 1 else []
    return Promotion(
        measure=measure,
        notes=notes,
        a=a.summary(),
        b=b.summary(),
        over_time=True,
        overall=measured(labels, together=False),
        extra_baskets=in_baskets,
        promoted=[row for row in parts if row.a.baskets or row.b.baskets],
        rows=with_uplift(rows),
        others=[row for row in with_uplift(others) if row.confirmed],
        items=[row for row in with_uplift(singles) if row.confirmed],
        control_a=controls[0].summary() if controls else None,
        control_b=controls[1].summary() if controls else None,
    )


def _numbers(catalog: Catalog, labels: Sequence[str]) -> list[int]:
    return [catalog.match(label)[0] for label in labels]


def _uplift(rates: list[Rate], during: SideBaskets) -> Uplift:
    """The delta method. The other stores' trend is a ratio of baskets, so that one bulk order there cannot set it."""
    before, now, *controls = rates
    expected, variance, size = before.mean, before.variance, during.log.baskets.size
    if controls and controls[0].sales.baskets >= _FEWEST_CONTROLS:
        then, later = controls
        trend = later.share / then.share
        doubt = (later.share_variance + trend**2 * then.share_variance) / then.share**2
        expected, variance = expected * trend, trend**2 * variance + expected**2 * doubt
    elif controls:  # what hardly sold there before has no ratio, only a difference
        expected += controls[1].mean - controls[0].mean
        variance += controls[0].variance + controls[1].variance
    margin = _Z_90 * math.sqrt(before.spread * (now.variance + variance))
    gain = now.mean - expected
    figures = [in_money(each * size, during.log.scale) for each in (expected, gain, gain - margin, gain + margin)]
    control_a, control_b = [rate.sales for rate in controls] or (None, None)
    return Uplift(figures[0], figures[1], figures[2], figures[3], control_a, control_b)
