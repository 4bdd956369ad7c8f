"""Calendar spans on a pushed stream, whose times are in UTC while its days begin at the shop's midnight."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np

from miner.data.baskets import Int64s
from miner.data.spans import Span, moment
from thudsweb.streams.models import Stream


class Calendar:
    """Spans under a day keep their length when the clocks change; longer ones follow the clocks."""

    def __init__(self, stream: Stream, span: Span) -> None:
        self._span = span
        self._zone = ZoneInfo(stream.time_zone)
        self._shift = _offset(stream.opened, self._zone) if span.unit in ("s", "m", "h") else None

    def number(self, seconds: float) -> int:
        """The span that holds this moment."""
        return self._span.number(int(seconds) + (_offset(seconds, self._zone) if self._shift is None else self._shift))

    def start(self, number: int) -> int:
        start = self._span.start(number)
        if self._shift is None:
            return int(moment(start).replace(tzinfo=self._zone).timestamp())
        return start - self._shift

    def label(self, number: int) -> date:
        if self._shift is None:
            return self._span.label(number)
        return datetime.fromtimestamp(self.start(number), self._zone).replace(tzinfo=None)


def shop_times(stream: Stream, times: Int64s) -> Int64s:
    """UTC times as the shop's clock showed them. Clocks change only on a quarter of an hour."""
    zone = ZoneInfo(stream.time_zone)
    quarters, places = np.unique(times // 900, return_inverse=True)
    return times + np.array([_offset(quarter * 900, zone) for quarter in quarters.tolist()], np.int64)[places]


def _offset(seconds: float, zone: ZoneInfo) -> int:
    return int(datetime.fromtimestamp(int(seconds), zone).replace(tzinfo=UTC).timestamp()) - int(seconds)
