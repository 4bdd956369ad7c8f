"""Where a stream is cut into batches, and when each is closed.

Batches are numbered on one grid for the whole stream. What a closed batch holds follows from stored facts alone
(positions, times and arrivals), so it is the same for every run, worker and later reading.
"""

import time
from abc import ABC, abstractmethod
from datetime import date

import numpy as np
from django.db.models import QuerySet

from miner.data.baskets import Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger
from miner.data.spans import Span, moment
from miner.simulate.clock import position_at, time_of
from thudsweb.streams import chunks, simulation
from thudsweb.streams.calendar import Calendar
from thudsweb.streams.models import Chunk, Stream
from thudsweb.streams.payload import MAX_AHEAD

LONGEST_WAIT = 15.0


class Cuts(ABC):
    """`stream` may be replaced by a fresher copy of the same row."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    @abstractmethod
    def closed(self) -> int:
        """The number of the first batch that is still open."""

    @abstractmethod
    def oldest(self) -> int:
        """The number of the first batch that is kept whole."""

    @abstractmethod
    def edge(self, number: int) -> int:
        """The stream's head at the moment when the batch before this one closes."""

    @abstractmethod
    def labels(self, number: int, times: Int64s) -> tuple[date | None, date | None]:
        """The `start` and `end` of a batch whose baskets have these times."""

    def refresh(self, number: int) -> None:
        """Catch up with the stream, in the hope that this batch has closed."""
        stream = Stream.objects.get(pk=self.stream.pk)
        self.stream = simulation.advance(stream) if stream.simulated else stream

    def wait(self, number: int) -> float:
        """Seconds until this batch is likely to close."""
        stream = self.stream
        if not stream.simulated or stream.paused or simulation.asleep(stream):
            return LONGEST_WAIT
        return (self.edge(number + 1) - stream.head) / stream.rate

    def read(self, first: int, stop: int, catalog: Catalog) -> tuple[Ledger, Int64s]:
        """The baskets of these closed batches, and where each batch starts among them and the last one ends."""
        stream, edges = self.stream, np.array([self.edge(number) for number in range(first, stop + 1)])
        low, high = int(edges[0]), int(edges[-1])
        if stream.simulated:
            return simulation.shop_between(stream, low, high).ledger(high, low), edges - low
        stored = chunks.Stored(chunks.holding(stream, low, high))
        places = np.searchsorted(stored.positions, edges)
        return stored.ledger(np.arange(places[0], places[-1]), catalog, stream.scale), places - places[0]


class CountCuts(Cuts):
    """So many baskets, in the order in which they arrived."""

    def __init__(self, stream: Stream, count: int) -> None:
        super().__init__(stream)
        self._count = count

    def closed(self) -> int:
        return self.holder(self.stream.head)

    def oldest(self) -> int:
        return -(-self.stream.kept_from // self._count)

    def edge(self, number: int) -> int:
        return number * self._count

    def labels(self, number: int, times: Int64s) -> tuple[date | None, date | None]:
        return (moment(times.min()), moment(times.max())) if len(times) else (None, None)

    def holder(self, position: int) -> int:
        return position // self._count


class ShopCuts(Cuts):
    """A span of a simulated shop's own calendar, which runs as fast as its baskets come."""

    def __init__(self, stream: Stream, span: Span) -> None:
        super().__init__(stream)
        self._span = span

    def closed(self) -> int:
        return self.holder(self.stream.head)

    def oldest(self) -> int:
        return self.holder(0)

    def edge(self, number: int) -> int:
        return position_at(self._span.start(number))

    def labels(self, number: int, times: Int64s) -> tuple[date, date]:
        return self._span.label(number), self._span.label(number + 1)

    def holder(self, position: int) -> int:
        return self._span.number(time_of(np.array([position]))[0])


class ClockCuts(Cuts):
    """A span of real time. It holds the baskets of that time that arrived before its end plus the grace period.

    The stream's clock passes that moment under the stream's lock, and no basket arrives before the clock.
    """

    def __init__(self, stream: Stream, span: Span) -> None:
        super().__init__(stream)
        self.calendar = Calendar(stream, span)

    def closed(self) -> int:
        return self.calendar.number(self.stream.clock - self.stream.grace)

    def oldest(self) -> int:
        stream = self.stream
        first = self.calendar.number(stream.opened - stream.grace)
        return max(first, self.calendar.number(stream.expired_time) + 1) if stream.kept_from else first

    def edge(self, number: int) -> int:
        later = self.stream.chunks.filter(arrived__gte=self._closes(number - 1)).order_by("arrived", "first")
        first = later.values_list("first", flat=True).first()
        return self.stream.head if first is None else first

    def labels(self, number: int, times: Int64s) -> tuple[date, date]:
        return self.calendar.label(number), self.calendar.label(number + 1)

    def refresh(self, number: int) -> None:
        if (now := time.time()) >= self._closes(number):
            Stream.objects.filter(pk=self.stream.pk, clock__lt=now).update(clock=now)
        super().refresh(number)

    def wait(self, number: int) -> float:
        return self._closes(number) - time.time()

    def read(self, first: int, stop: int, catalog: Catalog) -> tuple[Ledger, Int64s]:
        starts = np.array([self.calendar.start(number) for number in range(first, stop + 1)])
        stored = chunks.Stored(self.chunks_from(first).filter(arrived__lt=self._closes(stop - 1)))
        inside = np.flatnonzero((stored.times >= starts[0]) & (stored.times < starts[-1]))
        ends = starts[np.searchsorted(starts, stored.times[inside], "right")]
        punctual = inside[stored.arrivals[inside] < ends + self.stream.grace]
        wanted = punctual[np.argsort(stored.times[punctual], kind="stable")]
        return stored.ledger(wanted, catalog, self.stream.scale), np.searchsorted(stored.times[wanted], starts)

    def chunks_from(self, number: int) -> QuerySet[Chunk]:
        """The chunks that may hold baskets of this batch or a later one."""
        start = self.calendar.start(number)
        return self.stream.chunks.filter(arrived__gte=start - MAX_AHEAD - 1, latest__gte=start)

    def missed(self, times: Int64s, arrived: float) -> int:
        """How many baskets of these times, arriving then, found their batch closed."""
        return int(np.sum(times < self.calendar.start(self.calendar.number(arrived - self.stream.grace))))

    def _closes(self, number: int) -> int:
        return self.calendar.start(number + 1) + self.stream.grace


def cut(stream: Stream, batch: int | str) -> CountCuts | ShopCuts | ClockCuts:
    """The cuts for the `batch` of a valid query."""
    if span := Span.parse(str(batch)):
        return ShopCuts(stream, span) if stream.simulated else ClockCuts(stream, span)
    return CountCuts(stream, int(batch))
