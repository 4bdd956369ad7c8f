"""Where nothing is confirmed: the longer window and the roll-ups that, when tried, do confirm something."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from miner.data.baskets import Batch
from miner.data.ledger import BasketLog
from miner.mining.driver import Driver
from miner.output import limits
from miner.query import MAX_WINDOW, Query
from miner.results.display import count
from thudsweb.explore import stored
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs.execution import compiler

_FACTORS = (3, 12, 50)
_MOST_COLUMNS, _MOST_ROLL_UPS = 8, 2
_MOST_LINES, _MOST_SECONDS = 10_000_000, 10


class Remedy(NamedTuple):
    """Set the query's `field` to `value`, and the new run's `window` is the one that was tried."""

    field: str
    value: int | str
    window: int
    action: str
    confirmed: int

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"outcome": f"confirms {count(self.confirmed, 'bundle')}."}


@lru_cache(maxsize=64)
def remedies(window: StoredWindow) -> dict[str, Any]:
    """Those that help, and if none does, a sentence on what was tried in vain."""
    compiler.load("excess")
    longer, roll_ups = list(_longer_windows(window)), list(_roll_ups(window))
    best = sorted(roll_ups, key=lambda remedy: -remedy.confirmed)[:_MOST_ROLL_UPS]
    helpful = [remedy.to_dict() for remedy in [*longer[-1:], *best] if remedy.confirmed]
    tried = [f"a window of {limits.length(window.run.query, int(each.value))}" for each in longer[-1:]]
    tried += [f"rolling items up to {' or '.join(str(each.value) for each in roll_ups)}"] * bool(roll_ups)
    in_vain = f"Also tried, with nothing confirmed: {'; '.join(tried)}." if tried and not helpful else None
    return {"remedies": helpful, "in_vain": in_vain}


def _longer_windows(window: StoredWindow) -> Iterator[Remedy]:
    """Ever longer, up to the first that helps. Each ends where this window does, if the data starts early enough."""
    query, kept = window.run.query, stored.window_range(window.run, window.summary)
    batches, end = kept.stop - kept.first + kept.width - 1, window.index - kept.first + kept.width
    for width in sorted({min(kept.width * factor, batches, MAX_WINDOW) for factor in _FACTORS}):
        first = max(end - width, 0)
        low, high = kept.cuts[[first, first + width]]
        if width <= kept.width or kept.log.baskets.starts[high] - kept.log.baskets.starts[low] > _MOST_LINES:
            return
        confirmed = _confirmed(query, replace(kept.log, baskets=kept.log.baskets.slice(low, high)))
        yield Remedy("window", width, kept.first + first, f"Use a window of {limits.length(query, width)}", confirmed)
        if confirmed:
            return


def _roll_ups(window: StoredWindow) -> Iterator[Remedy]:
    query = window.run.query
    # A required item is not a value of any other column.
    columns = [] if query.with_items else window.run.dataset.summary.get("columns", [])
    for column in [name for name in columns if name != query.roll_up][:_MOST_COLUMNS]:
        rolled = copy(window.run)
        rolled.query = replace(query, roll_up=column)
        log = stored.window_log(rolled, window.summary)
        # A column that describes whole orders, such as the store, leaves one item in each basket.
        if len(log.baskets.items) > log.baskets.size:
            yield Remedy("roll_up", column, window.index, f"Roll items up to {column}", _confirmed(rolled.query, log))


def _confirmed(query: Query, log: BasketLog) -> int:
    once = replace(query.ranked_by("excess"), window=1, threads=1, max_seconds=_MOST_SECONDS)
    result = Driver(once, log.catalog, log.scale).push(Batch(log.baskets))
    return sum(map(bool, result.rows.values("confirmed"))) if result else 0
