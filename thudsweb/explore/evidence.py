"""What the baskets say of a stored window's rows: their chance, an order that sways them, and their track record.

All of it is worked out when it is first asked for, so it needs nothing that an older run did not store.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from django.http import Http404

from miner.analysis import track
from miner.analysis.affinity import Bundles, score_bundles
from miner.analysis.drilldown import Bundle
from miner.analysis.excess import chance_statistics
from miner.data.amounts import amount
from miner.data.catalog import Catalog
from miner.output.figures import period
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs.execution import compiler

MOST_ROWS = 1000
# An order sways a row if it gives this share of it. It is worth a notice in many rows, or with half of one.
_LARGE_ORDER, _MANY_ROWS, _ORDER_ROWS = 0.2, 5, 100

Labels = tuple[str, ...]


@lru_cache(maxsize=64)
def against_chance(window: StoredWindow, bundles: tuple[Labels, ...]) -> list[dict[str, Any]]:
    """`excess`, `expected_baskets` and `confirmed` for each bundle."""
    compiler.load("chance")
    log = window.log()
    numbered = _numbered(bundles, log.catalog)
    found = chance_statistics(score_bundles(log.baskets, log.catalog.ranks(), numbered))
    columns = (found[name].tolist() for name in ("excess", "expected_baskets", "confirmed"))
    return [
        {"excess": amount(excess, log.scale), "expected_baskets": round(expected, 2), "confirmed": confirmed}
        for excess, expected, confirmed in zip(*columns, strict=True)
    ]


def _numbered(bundles: Iterable[Sequence[str]], catalog: Catalog) -> Bundles:
    try:
        return Bundles.of([[catalog.match(label)[0] for label in labels] for labels in bundles])
    except IndexError:
        raise Http404("The data has changed, and this window is still to be mined again.") from None


def rows_against_chance(window: StoredWindow) -> list[dict[str, Any]]:
    """What `Query.chance` would have added to the leading rows."""
    found = against_chance(window, tuple(tuple(row["items"]) for row in window.body(MOST_ROWS)["itemsets"]))
    return [{name: row[name] for name in ("expected_baskets", "confirmed")} for row in found]


@lru_cache(maxsize=256)
def largest_order(window: StoredWindow) -> dict[str, Any] | None:
    """The order that sways most of the leading rows: their ranks, and its least and greatest share of them."""
    log, swayed = window.log(), defaultdict[str, dict[int, float]](dict)
    for rank, row in enumerate(window.body(_ORDER_ROWS)["itemsets"], 1):
        if (share := row["largest_order_share"] or 0) >= _LARGE_ORDER:
            [largest] = Bundle(log, row["items"]).orders(0, log.baskets.size, limit=1)
            # In a bundle of a few like orders, each has a large share and none stands out.
            if row["baskets"] == 1 or share >= 3 / (row["baskets"] + 2):
                swayed[largest.order][rank] = share
    alone = 0.5 if window.run.query.rank == "utility" else math.inf  # one order cannot make a row of excess
    notable = {order: rows for order, rows in swayed.items() if len(rows) >= _MANY_ROWS or max(rows.values()) > alone}
    if not notable:
        return None
    order, rows = max(notable.items(), key=lambda each: len(each[1]))
    return {"order": order, "rows": list(rows), "shares": [min(rows.values()), max(rows.values())]}


def track_record(window: StoredWindow) -> dict[str, Any]:
    run, body = window.run, window.body(MOST_ROWS)
    tried = _trials(window, track.trial_windows(body, run.query.window, run.first_window))
    record = track.track_record(body, list(tried.values()))
    counts = ("window", "rows", "held", "confirmed", "confirmed_held")
    return {
        "level": track.LEVEL,
        "trials": [
            {"period": period(past.summary)} | {name: getattr(trial, name) for name in counts}
            for past, trial in tried.items()
        ],
        "forecasts": [forecast._asdict() for forecast in record.forecasts],
    }


def _trials(window: StoredWindow, indexes: Sequence[int]) -> dict[StoredWindow, track.Trial]:
    run, trials = window.run, {}
    for index in indexes:
        past, later = StoredWindow.of(run, index), StoredWindow.of(run, index + run.query.window)
        # A closed shop, or a search that was cut short, says nothing of the rows.
        if past.summary["top"] and later.summary["baskets"] and (trial := _trial(past, later)):
            trials[past] = trial
    return trials


@lru_cache(maxsize=1024)
def _trial(past: StoredWindow, later: StoredWindow) -> track.Trial | None:
    """None if the later window's baskets are no longer kept, or no longer have the rows' items."""
    compiler.load("chance")
    try:
        log, body = later.log(), past.body(MOST_ROWS)
        _numbered((row["items"] for row in body["itemsets"]), log.catalog)
    except Http404:
        return None
    return track.run_trial(body, log.baskets, log.catalog, log.scale)
