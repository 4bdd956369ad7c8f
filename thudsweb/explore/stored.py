"""What the pages read of a run: its windows with every digit, and the baskets behind them."""

import json
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal, Self

import numpy as np
import orjson
from django.http import Http404

from miner.data.baskets import Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.mining.schedule import Schedule
from thudsweb.runs import offsets, windows
from thudsweb.runs.execution import sources
from thudsweb.runs.models import Run

# A stream's baskets are read afresh for each page, so a page follows a bundle through only so many.
STREAM_BASKETS, FEWEST_WINDOWS, MOST_WINDOWS = 120_000, 8, 200


@dataclass(frozen=True)
class WindowRange:
    """Consecutive windows: window `first + j` holds the log's baskets from `cuts[j]` up to `cuts[j + width]`."""

    log: BasketLog
    cuts: Int64s
    width: int
    first: int
    stop: int

    def __contains__(self, window: int) -> bool:
        return self.first <= window < self.stop

    def bounds(self) -> tuple[Int64s, Int64s]:
        count = self.stop - self.first
        return self.cuts[:count], self.cuts[self.width : self.width + count]

    def basket_range(self, window: int) -> tuple[int, int]:
        return int(self.cuts[window - self.first]), int(self.cuts[window - self.first + self.width])


def window_range(run: Run, around: dict[str, Any], alone: bool = False) -> WindowRange:
    """The baskets of every mined window of a file; of a stream, those still kept near the summarised window.

    `alone` says that only that window is needed.
    """
    if run.version:
        schedule = Schedule(sources.basket_log(run.version, run.query), run.query)
        return WindowRange(schedule.log, schedule.cuts, schedule.window, 0, run.next_window)
    width = run.query.window
    affordable = STREAM_BASKETS * width // max(around["baskets"], 1) - width
    count = 1 if alone else min(max(affordable, FEWEST_WINDOWS), MOST_WINDOWS)
    stop = min(around["window"] + 1 + count // 4, run.next_window)
    kept = offsets.reader(run).read(max(stop - count, run.first_window), stop + width - 1)
    return WindowRange(kept.log, kept.cuts, width, kept.first, kept.first + max(len(kept.batches) - width + 1, 0))


def kept_window(run: Run, summary: dict[str, Any]) -> WindowRange:
    """The least range that can be read with the summarised window in it."""
    kept = window_range(run, summary, alone=True)
    if summary["window"] not in kept:
        raise Http404(f"The stream no longer keeps the baskets of window {summary['window']}. Choose a later window.")
    return kept


def window_log(run: Run, summary: dict[str, Any]) -> BasketLog:
    """The baskets of the summarised window alone."""
    kept = kept_window(run, summary)
    log, (first, stop) = kept.log, kept.basket_range(summary["window"])
    orders = np.arange(first + 1, stop + 1).astype("S") if log.orders is None else log.orders[first:stop]
    times = None if log.times is None else log.times[first:stop]
    return replace(log, baskets=log.baskets.slice(first, stop), times=times, orders=orders, left_out=None)


@dataclass(frozen=True)
class StoredWindow:
    """A key for what is worked out from a window. It changes when the window is mined again or the data does."""

    identity: tuple[object, ...]
    run: Run = field(compare=False)
    summary: dict[str, Any] = field(compare=False)

    @classmethod
    def of(cls, run: Run, index: int | None) -> Self:
        summary = _column(run, index, "summary")
        return cls((run.pk, run.version_id, summary), run, orjson.loads(summary))

    @property
    def index(self) -> int:
        return self.summary["window"]

    def log(self) -> BasketLog:
        return window_log(self.run, self.summary)

    def body(self, most_rows: int) -> dict[str, Any]:
        body = orjson.loads(body_of(self.run, self.index))
        return body | {"itemsets": body["itemsets"][:most_rows]}


def last_full(run: Run) -> StoredWindow:
    """The newest window, or the one before if the data ends before the newest does."""
    newest = StoredWindow.of(run, None)
    is_short = newest.summary["partial"] and newest.index > run.first_window
    return StoredWindow.of(run, newest.index - 1) if is_short else newest


def exactly(body: bytes) -> dict[str, Any]:
    """A stored window. A float would lose the last digits of a large amount."""
    return json.loads(body, parse_float=Decimal)


def summary_of(run: Run, index: int | None) -> dict[str, Any]:
    return orjson.loads(_column(run, index, "summary"))


def body_of(run: Run, index: int | None) -> bytes:
    return _column(run, index, "body")


def _column(run: Run, index: int | None, name: Literal["body", "summary"]) -> bytes:
    """Of this window, or else of the newest."""
    if found := windows.one(run, index, name):
        return found
    if not run.next_window:
        raise Http404("This run has not mined a window yet.")
    raise Http404(f"This run has windows {run.first_window} to {run.next_window - 1}, and no window {index}.")


def catalog_of(run: Run) -> Catalog | None:
    """For display names, which only files have."""
    return run.version.open().catalog if run.version else None
