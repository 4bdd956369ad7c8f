"""A pushed stream in batches: counted in order of arrival, or spans of the baskets' own time."""

import time
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from django.db.models import F, Min, QuerySet, Sum

from miner.data.baskets import Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger
from miner.data.spans import DAY
from miner.errors import QueryError
from miner.query import Query
from thudsweb.streams.models import Chunk, Stream
from thudsweb.streams.pushed import catalogue, chunks, watermark
from thudsweb.streams.pushed.calendar import Calendar, shop_times
from thudsweb.streams.source import LONGEST_WAIT, StreamSource

MAX_WINDOW_YEARS = 100
RECENT_SECONDS = 2 * DAY  # long enough for a nightly job that missed a night


class PushedSource(StreamSource):
    history = 500

    def sample(self) -> Ledger:
        return self._ledger(chunks.Columns(Chunk.objects.none()), np.zeros(0, np.int64), Catalog())

    def read(self, first: int, stop: int, catalog: Catalog) -> tuple[Ledger, Int64s]:
        edges = [self.position(number) for number in range(first, stop + 1)]
        columns = chunks.Columns(chunks.holding(self.stream, edges[0], edges[-1]))
        places = np.searchsorted(columns.positions, edges)
        return self._ledger(columns, np.arange(places[0], places[-1]), catalog), places - places[0]

    def _ledger(self, columns: chunks.Columns, wanted: Int64s, catalog: Catalog) -> Ledger:
        # Looking after the reading lets `oldest` show a chunk that was removed during it.
        self.stream.refresh_from_db(fields=["kept_from", "expired_time"])
        catalogue.extend(catalog, self.stream)
        ledger = columns.ledger(wanted, catalog, self.stream.scale)
        return replace(ledger, times=shop_times(self.stream, columns.times[wanted]))


class EventTimeSource(PushedSource):
    """A batch holds the baskets of its span whenever they arrived, and closes when the watermark passes its end."""

    def __init__(self, stream: Stream, query: Query) -> None:
        super().__init__(stream, query)
        assert query.span
        self._span, self._calendar = query.span, Calendar(stream, query.span)
        self._chunks = stream.chunks.filter(stop__lte=stream.head)

    def read(self, first: int, stop: int, catalog: Catalog) -> tuple[Ledger, Int64s]:
        starts = [self._calendar.start(number) for number in range(first, stop + 1)]
        columns = chunks.Columns(self._chunks.filter(latest__gte=starts[0], earliest__lt=starts[-1]))
        inside = np.flatnonzero((columns.times >= starts[0]) & (columns.times < starts[-1]))
        wanted = inside[np.argsort(columns.times[inside], kind="stable")]
        return self._ledger(columns, wanted, catalog), np.searchsorted(columns.times[wanted], starts)

    def position(self, number: int) -> int:
        later = self._chunks.filter(latest__gte=self._calendar.start(number))
        return later.aggregate(found=Min("first", default=self.stream.head))["found"]

    def labels(self, number: int, times: Int64s) -> tuple[date, date]:
        return self._calendar.label(number), self._calendar.label(number + 1)

    def closed(self) -> int:
        stream, now = self.stream, time.time()
        number = self._calendar.number(watermark.at(stream, now))
        newest = self._calendar.number(stream.latest)
        if number <= newest and watermark.closes_at(stream, *self._bounds(newest)) <= now:
            return newest + 1
        return number

    def oldest(self) -> int:
        return (
            self._calendar.number(self.stream.expired_time) + 1 if self.stream.kept_from else self._calendar.number(0)
        )

    def first_recent(self) -> int:
        return self._calendar.number(time.time() - self.stream.grace - RECENT_SECONDS)

    def first_filled(self, number: int) -> int | None:
        whole, times = self._from(number)
        found = [whole.aggregate(found=Min("earliest"))["found"], *times[:1].tolist()]
        return min((self._calendar.number(each) for each in found if each is not None), default=None)

    def count(self, first: int, stop: int) -> int:
        before, after = (
            whole.aggregate(found=Sum(F("stop") - F("first"), default=0))["found"] + len(times)
            for whole, times in map(self._from, (first, stop))
        )
        return int(before - after)

    def late(self, since: int, before: int | None) -> dict[int, int]:
        if since >= self.stream.head:
            return {}
        end = self.stream.latest + 1 if before is None else self._calendar.start(before)
        times = chunks.sorted_times(self._chunks.filter(stop__gt=since, earliest__lt=end))
        gained, place = {}, 0
        while place < len(times) and times[place] < end:
            number = self._calendar.number(times[place])
            stop = max(int(times.searchsorted(self._calendar.start(number + 1))), place + 1)
            gained[number], place = stop - place, stop
        return gained

    def wait(self, number: int) -> float:
        return min(watermark.closes_at(self.stream, *self._bounds(number)) - time.time(), LONGEST_WAIT)

    def awaited(self, number: int) -> dict[str, Any]:
        seconds = max(watermark.closes_at(self.stream, *self._bounds(number)) - time.time(), 0)
        return {"next_window_seconds": None if seconds == watermark.NEVER else seconds, "next_window_baskets": None}

    def check(self) -> None:
        if self._span.start(self.query.window) - self._span.start(0) > MAX_WINDOW_YEARS * 366 * DAY:
            raise QueryError("batch", f"a stream's window can span {MAX_WINDOW_YEARS} years; choose a shorter one")

    def _bounds(self, number: int) -> tuple[int, int]:
        return self._calendar.start(number), self._calendar.start(number + 1)

    def _from(self, number: int) -> tuple[QuerySet[Chunk], Int64s]:
        """The baskets of this batch and later ones: the chunks that hold no others, and the times of the rest."""
        start = self._calendar.start(number)
        later = self._chunks.filter(latest__gte=start)
        times = chunks.sorted_times(later.filter(earliest__lt=start))
        return later.filter(earliest__gte=start), times[times >= start]
