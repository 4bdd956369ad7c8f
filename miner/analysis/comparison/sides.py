"""A side as users write it, and the baskets of a ledger that it stands for."""

import calendar
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self

import numpy as np

from miner.analysis.comparison.periods import Days
from miner.analysis.comparison.samples import SideBaskets
from miner.data.baskets import Int64s
from miner.data.catalog import fold
from miner.data.ledger import Column, Ledger
from miner.data.spans import DAY
from miner.errors import QueryError
from miner.messages import Message, Option
from miner.query import Query

PRESETS = ("previous", "last-year", "rest")
CLOCK_COLUMNS = ("weekday", "daypart")
# Each part of the day, and the hour at which it starts.
DAYPARTS = {"morning": 5, "midday": 11, "afternoon": 14, "evening": 17, "night": 22}

_FORMS = "days (2011-10-01..2011-10-31), a month (2011-10), COL=VALUE, COL!=VALUE or baskets by place (1..2500)"
_NAMED_VALUES, _LETTERS_IN_A_NAME, _YEARS = 3, 4, range(1600, 2400)

Conditions = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Side:
    """Baskets that meet all of these. `span` has places in the ledger, counted from 1, both included."""

    days: Days | None = None
    span: tuple[int, int] | None = None
    where: Conditions = field(default_factory=dict)
    where_not: Conditions = field(default_factory=dict)
    preset: str | None = None

    @classmethod
    def parse(cls, name: str, texts: str | Iterable[str] | None) -> Self:
        """`name` is the setting to blame. Several values of one column mean any of them."""
        side = cls()
        if not isinstance(texts, str | list | tuple | None):
            raise QueryError(name, f"must be text or a list of texts: {_FORMS}")
        for text in [texts] if isinstance(texts, str) else map(str, texts or ()):
            side = side._and(name, text.strip())
        return side

    def _and(self, name: str, text: str) -> Self:
        column, equals, value = text.partition("=")
        if equals:
            negated, column = column.endswith("!"), column.removesuffix("!").strip()
            known = self.where_not if negated else self.where
            wider = {**known, column: (*known.get(column, ()), value.strip())}
            return replace(self, where_not=wider) if negated else replace(self, where=wider)
        if self.days or self.span or self.preset:
            raise QueryError(name, f"takes one period, and {text!r} would be a second")
        if text in PRESETS and name == "a":
            return replace(self, preset=text)
        try:
            days = Days.parse(text)
        except ValueError:
            raise QueryError(name, f"{text!r} has a day that is not in the calendar") from None
        places = re.fullmatch(r"([1-9]\d{0,11})\.\.([1-9]\d{0,11})", text)
        span = (int(places[1]), int(places[2])) if places else None
        if days and not all(day.year in _YEARS for day in days):
            raise QueryError(name, f"{text!r} is not within the years {_YEARS[0]} to {_YEARS[-1]}")
        if not span and not days:
            raise QueryError(name, f"{text!r} is not {_FORMS}" + f", or one of {', '.join(PRESETS)}" * (name == "a"))
        if (days and days.first > days.last) or (span and span[0] > span[1]):
            raise QueryError(name, f"{text!r} ends before it starts")
        return replace(self, days=days, span=span)

    @property
    def has_conditions(self) -> bool:
        return bool(self.where or self.where_not)

    @property
    def label(self) -> str:
        # A name speaks for itself, and a code does not.
        parts = [
            f"{column} " * (sum(map(str.isalpha, values[0])) < _LETTERS_IN_A_NAME) + _some(values, "or")
            for column, values in self.where.items()
        ]
        parts += [f"every {column} but {_some(values, 'and')}" for column, values in self.where_not.items()]
        parts += [self.days.label] if self.days else []
        parts += ["baskets {:,} to {:,}".format(*self.span)] if self.span else []
        return ", ".join(parts) or "all baskets"

    def spelled(self, name: str, ledger: Ledger) -> Self:
        """With columns and values as the data writes them."""

        def known(conditions: Conditions) -> Conditions:
            found: dict[str, tuple[str, ...]] = {}
            for text, values in conditions.items():
                title, (_, labels) = column_named(ledger, name, text)
                met = np.flatnonzero(_among(name, title, labels, values))
                found[title] = (*found.get(title, ()), *(labels[code] for code in met))
            return found

        return replace(self, where=known(self.where), where_not=known(self.where_not))

    def precedes(self, other: "Side") -> bool:
        """Whether the two differ only in time, and this one is the earlier."""
        if (self.where, self.where_not) != (other.where, other.where_not):
            return False
        if self.days and other.days:
            return self.days < other.days
        return bool(self.span and other.span and self.span < other.span)

    def opposite(self, name: str) -> Self:
        """The same period's baskets that fail this side's condition."""
        if len(self.where) + len(self.where_not) != 1:
            raise QueryError(name, "the rest needs side B to name values of exactly one column, such as store=London")
        return replace(self, where=self.where_not, where_not=self.where)

    def sample(self, name: str, ledger: Ledger, query: Query) -> SideBaskets:
        """The side's baskets among those that the query selects."""
        where, by_clock = {column_named(ledger, "where", each)[0]: query.where[each] for each in query.where}, []
        for conditions, wanted in ((self.where, True), (self.where_not, False)):
            for text, values in conditions.items():
                title, column = column_named(ledger, name, text)
                meets = _among(name, title, column.labels, values) == wanted
                if title not in ledger.columns:
                    by_clock.append(meets[column.codes])
                    continue
                meets &= _among("where", title, column.labels, where[title]) if title in where else True
                where[title] = tuple(label for label, met in zip(column.labels, meets, strict=True) if met)
        # Standing in for the times, the baskets' places come through the selection and show which are left.
        try:
            log = replace(ledger, times=np.arange(ledger.size)).select(replace(query, where=where))
        except QueryError as error:
            if error.code != "no_baskets" or not self.has_conditions:
                raise
            raise QueryError(name, f"there are no baskets in {self.label}") from None
        places = log.times
        assert places is not None
        first, stop = (self.span[0] - 1, self.span[1]) if self.span else (0, ledger.size)
        if self.days:
            first, stop = self.days.positions(times_of(ledger, name))
        log = replace(log, times=None if ledger.times is None else ledger.times[places])
        sample = SideBaskets(log, self.label, self.days, places).cut(*places.searchsorted([first, stop]))
        for meets in by_clock:
            sample = sample.keeping(meets[sample.places])
        sample = sample.without(query.without_items)
        if not sample.log.baskets.size:
            extent = f"runs from {Days.of(times_of(ledger, name)).label}" if self.days else f"has {ledger.size:,}"
            raise QueryError(name, f"there are no baskets in {self.label}; the data {extent}")
        return sample


def times_of(ledger: Ledger, name: str) -> Int64s:
    if ledger.times is None:
        raise QueryError(name, "needs dates, and this data has no time column")
    return ledger.times


def column_named(ledger: Ledger, name: str, text: str) -> tuple[str, Column]:
    """A kept column, whose codes go by line; or else the weekday or the part of the day, whose codes go by basket."""
    for title, column in ledger.columns.items():
        if fold(title) == fold(text):
            return title, column
    if fold(text) not in CLOCK_COLUMNS:
        known = [*ledger.columns, *(() if ledger.times is None else CLOCK_COLUMNS)]
        reason = "this data has no kept column {column!r}; it has {known}. Keep others with {option}"
        values = {"column": text, "known": ", ".join(known) or "none"}
        raise QueryError(name, Message("unknown_column", reason, Option("keep"), **values))
    days, seconds = np.divmod(times_of(ledger, name), DAY)
    if fold(text) == "weekday":
        return "weekday", Column(((days + calendar.THURSDAY) % 7).astype(np.int32), list(calendar.day_name))
    if not seconds.any():
        raise QueryError(name, "needs times of day, and this data has only dates")
    parts = np.searchsorted(list(DAYPARTS.values()), seconds // 3_600, side="right") - 1
    return "daypart", Column((parts % len(DAYPARTS)).astype(np.int32), list(DAYPARTS))


def _among(name: str, title: str, labels: list[str], values: tuple[str, ...]) -> np.ndarray:
    spellings, wanted = {fold(label): label for label in labels}, set(map(fold, values))
    for value in values:
        if fold(value) not in spellings:
            nearest = spellings[get_close_matches(fold(value), spellings, 1, 0)[0]]
            raise QueryError(name, f"no basket has {value!r} as its {title}; the nearest is {nearest!r}")
    return np.array([fold(label) in wanted for label in labels])


def _some(values: tuple[str, ...], joint: str) -> str:
    named = [value or "(blank)" for value in values]
    if len(named) > _NAMED_VALUES:
        named[_NAMED_VALUES - 1 :] = [f"{len(named) - _NAMED_VALUES + 1:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
