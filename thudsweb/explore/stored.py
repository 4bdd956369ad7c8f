"""What the pages read of a run: its windows with every digit, and the baskets behind them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import orjson
from django.http import Http404

from miner.data.baskets import Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.mining.schedule import Schedule
from thudsweb.runs import offsets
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


def exactly(body: bytes) -> dict[str, Any]:
    """A stored window. A float would lose the last digits of a large amount."""
    return json.loads(body, parse_float=Decimal)


def summaries_of(run: Run, indexes: Iterable[int]) -> list[dict[str, Any]]:
    rows = run.shown().filter(index__in=list(indexes)).values_list("summary", flat=True)
    return [orjson.loads(bytes(summary)) for summary in rows]


def summary_of(run: Run, index: int | None) -> dict[str, Any]:
    return orjson.loads(_column(run, index, "summary"))


def body_of(run: Run, index: int | None) -> bytes:
    return _column(run, index, "body")


def _column(run: Run, index: int | None, name: str) -> bytes:
    """Of this window, or else of the newest."""
    index = run.next_window - 1 if index is None else index
    if found := run.shown().filter(index=index).values_list(name, flat=True).first():
        return bytes(found)
    if not run.next_window:
        raise Http404("This run has not mined a window yet.")
    raise Http404(f"This run has windows {run.first_window} to {run.next_window - 1}, and no window {index}.")


def catalog_of(run: Run) -> Catalog | None:
    """For display names, which only files have."""
    return run.version.open().catalog if run.version else None


def measure_of(run: Run) -> str:
    return run.query.measure or run.dataset.summary.get("measure") or "utility"
