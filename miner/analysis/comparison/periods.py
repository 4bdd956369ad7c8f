"""Ranges of whole days, and the earlier range that each preset sets them against."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple, Self

from miner.data.baskets import Int64s
from miner.data.spans import DAY, EPOCH, moment

_WEEK, _YEAR_OF_WEEKS = 7, 364
_PART = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?")


class Days(NamedTuple):
    """Both ends are included."""

    first: date
    last: date

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """A day, a month, or two of those with `..` between. Raises ValueError for a day that does not exist.

        >>> str(Days.parse("2024-02")), str(Days.parse("2024-02-27..2024-03"))
        ('2024-02-01..2024-02-29', '2024-02-27..2024-03-31')
        """
        ends = text.split("..")
        first, last = (_PART.fullmatch(end.strip()) for end in (ends[0], ends[-1]))
        if not first or not last or len(ends) > 2:
            return None
        year, month = int(last[1]), int(last[2])
        end = date(year, month, int(last[3] or calendar.monthrange(year, month)[1]))
        return cls(date(int(first[1]), int(first[2]), int(first[3] or 1)), end)

    @classmethod
    def of(cls, times: Int64s) -> Self:
        return cls(moment(times[0]).date(), moment(times[-1]).date())

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def months(self) -> int:
        """How many whole calendar months these are, or 0."""
        first, last = self
        whole = first.day == 1 and last.day == calendar.monthrange(last.year, last.month)[1]
        return whole * ((last.year - first.year) * 12 + last.month - first.month + 1)

    @property
    def label(self) -> str:
        first, last = self
        if self.months == 1:
            return f"{first:%B} {first.year}"
        start = f"{first.day}" + f" {first:%b}" * (first.replace(day=1) != last.replace(day=1))
        start += f" {first.year}" * (first.year != last.year)
        return f"{start} to " * (first != last) + f"{last.day} {last:%b} {last.year}"

    def positions(self, times: Int64s) -> tuple[int, int]:
        """The first basket of these days, and the one after their last."""
        start = (self.first - EPOCH.date()).days * DAY
        return int(times.searchsorted(start)), int(times.searchsorted(start + self.length * DAY))

    def previous(self) -> "Days":
        """The months before, or else the latest days that fall on the same weekdays and do not overlap these."""
        return self._months_back(self.months) if self.months else self._days_back(-(-self.length // _WEEK) * _WEEK)

    def last_year(self) -> "Days":
        """The same months, or else the same weekdays 52 weeks earlier."""
        return self._months_back(12) if self.months else self._days_back(_YEAR_OF_WEEKS)

    def _days_back(self, days: int) -> "Days":
        return Days(self.first - timedelta(days), self.last - timedelta(days))

    def _months_back(self, months: int) -> "Days":
        (year, month), (last_year, last_month) = (divmod(end.year * 12 + end.month - 1 - months, 12) for end in self)
        last = date(last_year, last_month + 1, calendar.monthrange(last_year, last_month + 1)[1])
        return Days(date(year, month + 1, 1), last)


def same_days(earlier: Days, later: Days, data: Days) -> tuple[Days, Days]:
    """Both periods, less the days that the data lacks at the start of the earlier or at the end of the later."""
    skipped = timedelta(max((data.first - earlier.first).days, 0))
    if later.last > data.last:
        earlier = Days(earlier.first, min(earlier.first + (data.last - later.first), earlier.last))
        later = Days(later.first, data.last)
    return Days(earlier.first + skipped, earlier.last), Days(min(later.first + skipped, later.last), later.last)


def latest(data: Days) -> Days | None:
    """The last four weeks, or as many as leave room for as many before. None for less than two weeks."""
    weeks = min(data.length // (2 * _WEEK), 4)
    return Days(data.last - timedelta(weeks * _WEEK - 1), data.last) if weeks else None
