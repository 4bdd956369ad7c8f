"""What a ledger looks like: its headline figures, its first baskets, and the numbers behind its charts."""

from decimal import Decimal
from typing import Any

import numpy as np

from miner.data.amounts import Amount, amount
from miner.data.baskets import Int64s
from miner.data.ledger import Ledger
from miner.data.spans import Span, moment
from miner.data.totals import top_items, totals
from miner.query import Query

MOST_BARS = 120
LARGEST_SIZE = 30
SAMPLE_BASKETS = 6
SAMPLE_ITEMS = 8
# The finest of these that needs no more than MOST_BARS is charted. The last covers any calendar.
PERIODS = {
    "minute": Span(1, "m"),
    "hour": Span(1, "h"),
    "day": Span(1, "d"),
    "week": Span(1, "w"),
    "month": Span(1, "mo"),
    "year": Span(12, "mo"),
    "century": Span(1200, "mo"),
}


def summarise(ledger: Ledger) -> dict[str, Any]:
    figures = totals(ledger)
    parts = {"measures": list(ledger.measures), "columns": list(ledger.columns)}
    return {"lines": len(ledger.items), **figures, "total": _text(figures["total"]), **parts}


def profile(ledger: Ledger) -> dict[str, Any]:
    """`sizes[n]` baskets hold n + 1 items; at LARGEST_SIZE, that many or more."""
    log = ledger.select(Query())
    sizes = np.diff(log.baskets.starts)
    holders = np.bincount(log.baskets.items, minlength=len(log.catalog))
    return {
        "over_time": None if log.times is None else _over_time(log.times),
        "sizes": np.bincount(np.minimum(sizes, LARGEST_SIZE))[1:].tolist(),
        "median_size": float(np.median(sizes)),
        "largest_size": int(sizes.max()),
        "top_items": [
            row | {"value": _text(row["value"]), "baskets": int(holders[item])}
            for item, row in top_items(ledger).items()
        ],
    }


def first_baskets(ledger: Ledger) -> list[dict[str, Any]]:
    log = ledger.select(Query())
    baskets = []
    for number in range(min(ledger.size, SAMPLE_BASKETS)):
        _, items, values = log.baskets.slice(number, number + 1)
        shown = zip(items[:SAMPLE_ITEMS], values[:SAMPLE_ITEMS], strict=True)
        baskets.append(
            {
                "order": log.order(number),
                "time": None if log.times is None else moment(log.times[number]).isoformat(),
                "size": len(items),
                "value": amount(values.sum(), log.scale),
                "items": [{"name": log.catalog.name(item), "value": amount(value, log.scale)} for item, value in shown],
            }
        )
    return baskets


def _over_time(times: Int64s) -> dict[str, Any]:
    dates_only = not np.any(times % 86_400)
    name, span = next(
        (name, span)
        for name, span in PERIODS.items()
        if span.number(times[-1]) - span.number(times[0]) < MOST_BARS and not (dates_only and span.unit in ("m", "h"))
    )
    starts = [span.start(number) for number in range(span.number(times[0]), span.number(times[-1]) + 1)]
    counts = np.diff(np.searchsorted(times, starts), append=len(times))
    return {"period": name, "starts": np.array(starts, "M8[s]").astype(str).tolist(), "baskets": counts.tolist()}


def _text(value: Amount) -> str:
    """A JSON column would round an amount that it held as a number."""
    return f"{Decimal(value):f}"
