"""A run's window against the last one that does not overlap it."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.http import Http404

from miner.analysis.comparison.periods import Days
from miner.analysis.comparison.results import Comparison, Mover
from miner.analysis.comparison.samples import SideBaskets
from miner.analysis.comparison.two_sides import compare_samples, confirmed_changes
from miner.data.spans import DAY, EPOCH
from miner.output.figures import period
from miner.query import Query
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs.execution import compiler
from thudsweb.runs.models import Run
from thudsweb.runs.timeline import measure_of


class WindowChanges(NamedTuple):
    """`before` and `now` name the two periods."""

    against: int
    before: str
    now: str
    changes: list[Mover]


def earlier(window: StoredWindow) -> StoredWindow | None:
    run = window.run
    index = window.index - run.query.window
    return StoredWindow.of(run, index) if index >= run.first_window else None


def window_changes(run: Run, index: int | None = None) -> WindowChanges | None:
    """A window's confirmed rises and falls, by default the newest's. None if no earlier window's baskets are kept."""
    now = StoredWindow.of(run, index)
    try:
        before = earlier(now)
        return _changes(before, now) if before else None
    except Http404:
        return None


@lru_cache(maxsize=512)
def _changes(before: StoredWindow, now: StoredWindow) -> WindowChanges:
    a, b = _samples(before, now)
    compiler.load("compare")
    return WindowChanges(before.index, a.label, b.label, confirmed_changes(a.log, b.log, now.run.query))


def compare_windows(before: StoredWindow, now: StoredWindow, query: Query) -> Comparison:
    a, b = (sample.without(query.without_items) for sample in _samples(before, now))
    answer = compare_samples(a, b, query, measure_of(now.run), over_time=before.index < now.index)
    if now.summary["partial"] and query.span:
        answer.notes.append("Side B has not ended, so it is set against the same part of side A.")
    return answer


def _samples(before: StoredWindow, now: StoredWindow) -> tuple[SideBaskets, SideBaskets]:
    """A calendar window that has not ended is set against the same part of the other."""
    a, b = _sample(before), _sample(now)
    if not (now.summary["partial"] and now.run.query.span and b.log.baskets.size):
        return a, b
    assert a.log.times is not None and b.log.times is not None
    first, second = (_seconds(each.summary["start"]) for each in (before, now))
    elapsed = int(b.log.times.max()) + 1 - second
    if not (a.days and b.days):
        return a.keeping(a.log.times < first + elapsed), b
    more = timedelta((elapsed - 1) // DAY)
    a = a.keeping(a.log.times < first + (more.days + 1) * DAY)
    assert a.days
    short_a, short_b = (Days(first, min(first + more, last)) for first, last in (a.days, b.days))
    return SideBaskets(a.log, short_a.label, short_a), SideBaskets(b.log, short_b.label, short_b)


def _sample(window: StoredWindow) -> SideBaskets:
    days = whole_days(window)
    return SideBaskets(window.log(), days.label if days else period(window.summary), days)


def whole_days(window: StoredWindow) -> Days | None:
    start, end = window.summary["start"], window.summary["end"]
    if not start or not end or "T" in end:
        return None
    return Days(datetime.fromisoformat(start).date(), datetime.fromisoformat(end).date() - timedelta(1))


def _seconds(moment: str) -> int:
    return int((datetime.fromisoformat(moment).replace(tzinfo=None) - EPOCH).total_seconds())
