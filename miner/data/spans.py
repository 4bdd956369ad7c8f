"""Calendar spans such as `15m`, `1d` or `1mo`. Times are whole seconds since 1970 on the shop's own clock."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

import numpy as np

EPOCH = datetime(1970, 1, 1)
DAY = 86_400
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": DAY, "w": 7 * DAY}
_FIRST_MONDAY = 4 * DAY


def moment(seconds: int) -> datetime:
    return EPOCH + timedelta(seconds=int(seconds))


@dataclass(frozen=True)
class Span:
    """Spans are numbered on one grid for all data, so every reader of a stream cuts it at the same places."""

    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        match = re.fullmatch(r"([1-9]\d{0,3}) ?(s|m|h|d|w|mo)", text.strip().lower())
        return cls(int(match[1]), match[2]) if match else None

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    def number(self, seconds: int) -> int:
        """The number of the span that holds this time."""
        if self.unit == "mo":
            return int(np.datetime64(int(seconds), "s").astype("datetime64[M]").astype(np.int64)) // self.count
        return (int(seconds) - self._origin) // (self.count * _SECONDS[self.unit])

    def start(self, number: int) -> int:
        """The time at which the span with this number starts."""
        if self.unit == "mo":
            return int(np.datetime64(number * self.count, "M").astype("datetime64[s]").astype(np.int64))
        return self._origin + number * self.count * _SECONDS[self.unit]

    def label(self, number: int) -> date:
        """`start` as a date, with the time of day only for spans that need it."""
        start = moment(self.start(number))
        return start if self.unit in ("s", "m", "h") else start.date()

    @property
    def _origin(self) -> int:
        return _FIRST_MONDAY if self.unit == "w" else 0
