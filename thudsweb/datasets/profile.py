"""What a ledger looks like: its headline figures, its first baskets, and the numbers behind its charts."""

from typing import Any

import numpy as np

from miner.data.amounts import amount
from miner.data.baskets import Int64s
from miner.data.ledger import Ledger
from miner.data.spans import Span, moment
from miner.query import Query

TOP_ITEMS = 10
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
    measure, (values, scale) = next(iter(ledger.measures.items()))
    start, end = (None, None) if ledger.times is None else (moment(each).isoformat() for each in ledger.times[[0, -1]])
    return {
        "lines": len(ledger.items),
        "baskets": ledger.size,
        "items": len(ledger.catalog),
        "total": _text(values.sum(), scale),
        "measure": measure,
        "measures": list(ledger.measures),
        "columns": list(ledger.columns),
        "start": start,
        "end": end,
    }


def profile(ledger: Ledger) -> dict[str, Any]:
    """`sizes[n]` baskets hold n + 1 items; at LARGEST_SIZE, that many or more."""
    log = ledger.select(Query())
    sizes = np.diff(log.baskets.starts)
    holders = np.bincount(log.baskets.items, minlength=len(log.catalog))
    totals = np.zeros(len(log.catalog), np.int64)
    np.add.at(totals, log.baskets.items, log.baskets.values)
    return {
        "over_time": None if log.times is None else _over_time(log.times),
        "sizes": np.bincount(np.minimum(sizes, LARGEST_SIZE))[1:].tolist(),
        "median_size": float(np.median(sizes)),
        "largest_size": int(sizes.max()),
        "top_items": [
            {
                "item": log.catalog.labels[item],
                "name": log.catalog.name(item),
                "value": _text(totals[item], log.scale),
                "baskets": int(holders[item]),
            }
            for item in np.argsort(-totals, kind="stable")[:TOP_ITEMS]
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


def _text(units: int, scale: int) -> str:
    """A JSON column would round an amount that it held as a number."""
    return f"{amount(units, scale):f}" if scale else str(units)
