"""Settings that give a useful first answer, worked out from the data. Each interface shows them, and says why."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog, Ledger
from miner.data.spans import DAY
from miner.mining.schedule import Schedule
from miner.query import DEFAULT_K, Query

# Spans with their length in seconds and their window, best first: whole weeks even out the days of the week.
_SPANS = (("1w", 7 * DAY, 4), ("1mo", 30 * DAY, 6), ("1d", DAY, 7), ("1h", 3600, 4))
_FEWEST_BATCHES, _MOST_BATCHES = 10, 1000
_FEWEST_IN_WINDOW = 300
_FEWEST_TO_SLIDE = 40

# From 30 baskets on, a single order seldom decides a row; a higher minimum would only hide dear, rare bundles.
_MINIMUMS = (1, 2, 3, 5, 10, 20, 30)
_BASKETS_FOR_EACH = 50
_PAIRS_TO_CHOOSE_FROM = 3 * DEFAULT_K
_SAMPLE_BASKETS, _SAMPLE_ITEMS = 10_000, 300

_NOT_A_PRODUCT = re.compile(
    # Fees, then accounting entries, then what a till writes where there is no item.
    r"(\w+ )?(postage|shipping|fees?|surcharge)|(bank|delivery|service|shipping) charges?"
    r"|carriage|freight|delivery|discount|gratuity|tip|manual"
    r"|(\w+ )?(adjustments?|rounding|write[- ]?offs?)|(adjust )?bad debts?|(price|manual|balance) correction"
    r"|none|null|nan|n/a|unknown|undefined|no item|\(blank\)|custom amount|[-?]+",
    re.IGNORECASE,
)
_MOST_LEFT_OUT = 20


class Suggestion(NamedTuple):
    query: Query
    pace: float = 0
    reasons: tuple[str, ...] = ()


def suggest(ledger: Ledger, chosen: Mapping[str, Any] | None = None) -> Suggestion:
    """Bundles of two or three products that enough baskets hold. `chosen` settings stand, and the rest suit them."""
    chosen = {name: value for name, value in (chosen or {}).items() if value is not None}
    batch, window = (None, Query.window) if "batch" in chosen else _batch(ledger)
    query = Query(batch=batch, window=window).changed(chosen)
    query = replace(
        query,
        min_items=query.min_items if "min_items" in chosen else min(2, query.max_items or 2),
        max_items=query.max_items or max(3, query.min_items, len(query.with_items) + 1),
    )
    reasons = []
    if odd := not_products(ledger.catalog, query):
        query = replace(query, without_items=(*query.without_items, *odd))
        names = ", ".join(odd.values())
        reasons.append(f"These look like fees, adjustments or placeholders, so they are left out: {names}.")

    if query.where or query.roll_up:
        schedule, least = _minimum(ledger.select(query), query)
    else:
        lines = Baskets(ledger.starts, ledger.items, np.zeros(0, np.int64))
        schedule, least = _minimum(BasketLog(lines, ledger.catalog, times=ledger.times), query)
        may_roll_up = ledger.size >= _FEWEST_IN_WINDOW and not chosen.keys() & {"min_baskets", "with_items"}
        if least == 1 and may_roll_up and (rolled := _roll_up(ledger, schedule)):
            column, least = rolled
            query = replace(query, roll_up=column)
            reasons.append(f"Few pairs of items sell together twice in a window, so items are rolled up to {column}.")

    pace = 0.25 if schedule.windows <= 80 else 0.1 if schedule.windows <= 200 else 0
    if "min_baskets" not in chosen and query.rank == "utility":
        query = replace(query, min_baskets=least)
    return Suggestion(query, pace, tuple(reasons))


def _minimum(log: BasketLog, query: Query) -> tuple[Schedule, int]:
    schedule = Schedule(log, query)
    return schedule, min_baskets(schedule)


def bundles(query: Query) -> Query:
    return replace(query, min_items=2, max_items=3)


def min_baskets(schedule: Schedule, items: Int32s | None = None) -> int:
    """The highest minimum that still leaves a choice of pairs in a quiet window. `items` relabels the lines."""
    baskets = schedule.log.baskets
    sizes = window_sizes(schedule)
    busy = np.flatnonzero(sizes)
    if not len(busy):
        return 1
    quiet = busy[np.argsort(sizes[busy], kind="stable")[len(busy) // 5]]
    first, stop = schedule.basket_range(int(quiet))
    starts = baskets.starts[first : min(stop, first + _SAMPLE_BASKETS) + 1]
    support = _pair_support(starts, (baskets.items if items is None else items)[starts[0] : starts[-1]])
    most = min(support, max(3, int(np.median(sizes[busy]) * 1.25) // _BASKETS_FOR_EACH))
    return max(minimum for minimum in _MINIMUMS if minimum <= most)


def window_sizes(schedule: Schedule) -> Int64s:
    return schedule.cuts[schedule.window :] - schedule.cuts[: -schedule.window]


def _batch(ledger: Ledger) -> tuple[int | str | None, int]:
    if ledger.size < _FEWEST_TO_SLIDE:
        return None, 4
    if ledger.times is not None:
        for span, seconds, window in _SPANS:
            batches = int(ledger.times[-1] - ledger.times[0]) / seconds
            if _FEWEST_BATCHES <= batches <= _MOST_BATCHES and ledger.size / batches * window >= _FEWEST_IN_WINDOW:
                return span, window
    return int(float(f"{ledger.size / 20:.1g}")), 4


def _pair_support(starts: Int64s, items: Int32s) -> int:
    """The baskets that hold a pair well down the list of the commonest pairs."""
    _, numbers, counts = np.unique(items, return_inverse=True, return_counts=True)
    columns = np.argsort(np.argsort(-counts))[numbers]
    rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    common = columns < _SAMPLE_ITEMS
    holds = np.zeros((len(starts) - 1, min(len(counts), _SAMPLE_ITEMS)), np.float32)
    holds[rows[common], columns[common]] = 1
    together = np.triu(holds.T @ holds, 1)
    supports = np.sort(together[together > 0])[::-1]
    return int(supports[min(_PAIRS_TO_CHOOSE_FROM, len(supports) // 2)]) if len(supports) else 1


def _roll_up(ledger: Ledger, schedule: Schedule) -> tuple[str, int] | None:
    """The finest kept column whose values do sell together. One that describes whole orders has no pairs."""
    for name, column in sorted(ledger.columns.items(), key=lambda named: -len(named[1].labels)):
        if (least := min_baskets(schedule, column.codes)) > 1:
            return name, least
    return None


def not_products(catalog: Catalog, query: Query) -> dict[str, str]:
    """Their names by label, apart from those that the query mentions."""
    found = {item for item, name in enumerate(catalog.names or catalog.labels) if _NOT_A_PRODUCT.fullmatch(name)}
    # A catalogue full of such names belongs to a business whose products they are.
    if len(found) > min(_MOST_LEFT_OUT, len(catalog) // 4):
        return {}
    found = found.difference(*map(catalog.match, query.with_items + query.without_items))
    return {catalog.labels[item]: catalog.name(item) for item in sorted(found)}
