"""What is asked of a ledger, in the words that the command line, Python, the API and the page share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from miner.analysis.comparison import periods
from miner.analysis.comparison.periods import Days
from miner.analysis.comparison.promotion import promotion
from miner.analysis.comparison.results import Comparison, Promotion, Split
from miner.analysis.comparison.sides import Side, times_of
from miner.analysis.comparison.split import split
from miner.analysis.comparison.two_sides import compare_samples
from miner.analysis.offers import items_called
from miner.data.catalog import Catalog, fold
from miner.data.ledger import Ledger
from miner.errors import QueryError
from miner.query import Query

MAX_PROMOTED = 200
_WEEKS_BEFORE = 4

Texts = str | Sequence[str] | None


@dataclass(frozen=True)
class Inquiry:
    """Making one checks how it is written; `answer` checks it against the data."""

    a: Side
    b: Side
    by: str | None = None
    promoted: tuple[str, ...] = ()

    @classmethod
    def parse(cls, a: Texts = None, b: Texts = None, by: str | None = None, promoted: Texts = None) -> "Inquiry":
        items = tuple(map(str, promoted)) if isinstance(promoted, list | tuple) else (str(promoted),) * bool(promoted)
        if by and (a or items):
            raise QueryError("by", "a split has no side A and no promotion; side B can narrow its baskets")
        if len(items) > MAX_PROMOTED:
            raise QueryError("promoted", f"takes at most {MAX_PROMOTED} items; roll them up by a kept column")
        return cls(Side.parse("a", a), Side.parse("b", b), by or None, items)

    def answer(self, ledger: Ledger, query: Query) -> Comparison | Split:
        """The query gives the measure, the filters, the number of rows and their limits."""
        measure = query.measure or next(iter(ledger.measures))
        if self.by:
            return split(ledger, query, measure, self.by, self.b)
        if self.promoted:
            return self._promotion(ledger, query, measure)
        a, b, notes = self.sides(ledger)
        if a == b:
            raise QueryError("a", f"is the same as side B, {b.label}")
        second, first = b.sample("b", ledger, query), a.sample("a", ledger, query)
        _check_items(second.log.catalog, "with_items", query.with_items)
        over_time = a.precedes(b)
        found = compare_samples(first, second, query, measure, over_time)
        return replace(found, notes=notes + found.notes)

    def sides(self, ledger: Ledger) -> tuple[Side, Side, list[str]]:
        """Both sides with defaults and presets worked out, and notes on what that changed."""
        a, b = (side.spelled(name, ledger) for name, side in (("a", self.a), ("b", self.b)))
        if b == Side():
            if a.preset is None and a != Side():
                raise QueryError("b", "is needed with side A")
            recent = None if ledger.times is None else periods.latest(Days.of(ledger.times))
            b = Side(recent) if recent else Side(span=(ledger.size // 2 + 1, ledger.size))
        if a == Side():
            a = Side(preset="previous" if b.days or b.span else "rest")
        if a.preset == "rest":
            return b.opposite("a"), b, []
        if a.preset is None:
            return a, b, [note for side in (a, b) for note in _beyond_the_data(side, ledger)]
        like = a if a.has_conditions else b
        if b.span and a.preset == "previous":
            first, last = b.span[0], min(b.span[1], ledger.size)
            if first == 1:
                raise QueryError("a", "there are no baskets before side B")
            return replace(like, preset=None, span=(max(2 * first - last - 1, 1), first - 1)), b, []
        data = Days.of(times_of(ledger, "a"))
        if not b.days:
            raise QueryError("a", f"{a.preset} needs side B to have days")
        _check_days(b.days, data)
        earlier = b.days.previous() if a.preset == "previous" else b.days.last_year()
        if earlier.last >= b.days.first:
            raise QueryError("a", "last year's days would overlap side B; choose a year or less")
        before, now = periods.same_days(earlier, b.days, data)
        if before.length < 1:
            raise QueryError("a", f"would be {earlier.label}, and the data runs from {data.label}")
        notes = [f"The data runs from {data.label}, so the same days of both periods are compared."] * (now != b.days)
        return replace(like, preset=None, days=before), replace(b, days=now), notes

    def _promotion(self, ledger: Ledger, query: Query, measure: str) -> Promotion:
        if not self.b.days:
            raise QueryError("b", "must give the promotion's days, such as 2011-11-07..2011-11-20")
        if self.a.has_conditions or self.a.preset == "rest":
            raise QueryError("a", "is only a period for a promotion; name the stores that ran it in side B")
        data = Days.of(times_of(ledger, "b"))
        _check_days(self.b.days, data)
        if self.a == Side():
            start, weeks = self.b.days.first, max(-(-self.b.days.length // 7), _WEEKS_BEFORE)
            if start <= data.first:
                raise QueryError("b", f"needs days before it to compare with, and the data runs from {data.label}")
            a = Side(Days(max(start - timedelta(weeks=weeks), data.first), start - timedelta(1)))
            b, notes = self.b.spelled("b", ledger), _beyond_the_data(self.b, ledger)
        else:
            a, b, notes = self.sides(ledger)
        if not a.days or not b.days or (a.days.first <= b.days.last and b.days.first <= a.days.last):
            raise QueryError("a", "must be days outside the promotion")
        sides = [replace(b, days=a.days), b]
        samples = [side.sample(name, ledger, query) for name, side in zip("ab", sides, strict=True)]
        if b.has_conditions:
            try:
                samples += [side.opposite("b").sample("b", ledger, query) for side in sides]
            except QueryError:
                notes.append("There are no other stores to compare with in both periods.")
        items = _check_items(samples[1].log.catalog, "promoted", self.promoted)
        if excluded := set(map(fold, self.promoted)) & set(map(fold, query.without_items)):
            raise QueryError("promoted", f"{min(excluded)!r} is left out of these baskets")
        return promotion(samples, np.unique(items).astype(np.int32), query, measure, notes)


def _check_items(catalog: Catalog, name: str, labels: tuple[str, ...]) -> list[int]:
    return [item for label in labels for item in items_called(catalog, label, name)]


def _check_days(days: Days, data: Days) -> None:
    if days.first > data.last or days.last < data.first:
        raise QueryError("b", f"there are no baskets in {days.label}; the data runs from {data.label}")


def _beyond_the_data(side: Side, ledger: Ledger) -> list[str]:
    if not side.days or ledger.times is None:
        return []
    data = Days.of(ledger.times)
    covered = Days(max(side.days.first, data.first), min(side.days.last, data.last))
    return (
        [f"Of {side.days.label}, the data has only {covered.label}."] if 0 < covered.length < side.days.length else []
    )
