"""What a run reads from a stream: closed batches, as its query sees them."""

import time
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db import transaction

from miner.data.baskets import Baskets, Batch, Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog, Ledger
from miner.data.spans import DAY
from miner.errors import InputError, QueryError
from miner.query import Query
from thudsweb.datasets.models import Dataset
from thudsweb.streams import catalogue, chunks, simulation
from thudsweb.streams.batching import LONGEST_WAIT, ClockCuts, Cuts, cut
from thudsweb.streams.calendar import shop_times
from thudsweb.streams.models import Chunk, Stream, Tap
from thudsweb.streams.progress import Progress
from thudsweb.streams.signals import batch_closed
from thudsweb.streams.simulation import watched
from thudsweb.streams.status import marks

__all__ = [
    "Feed",
    "attach",
    "batch_closed",
    "detach",
    "lag",
    "lags",
    "marks",
    "release",
    "retained",
    "stored",
    "watched",
]

MAX_WINDOW_BASKETS = 10_000_000
MAX_WINDOW_YEARS = 100
# A new run starts between one and two times this many windows back, so runs started together share their numbers.
SIMULATED_HISTORY, PUSHED_HISTORY = 20, 500
_SHORTEST_WAIT = 0.05
_AHEAD_BASKETS = 8_192


class Retained(NamedTuple):
    """The run's batch `first + j` is `batches[j]`, and holds the log's baskets from `cuts[j]` up to `cuts[j + 1]`."""

    log: BasketLog
    batches: list[Batch]
    cuts: Int64s
    first: int


class Feed:
    def __init__(self, run_id: UUID | str) -> None:
        self._tap = Tap.of(run_id)
        self._query = Query.from_dict(self._tap.query)
        self._cuts = cut(self._tap.stream, self._tap.query["batch"])
        sample = _sample(self._tap.stream, self._query)
        self.catalog, self.scale = sample.catalog, sample.scale
        self.wait = _SHORTEST_WAIT
        self._ahead: dict[int, Batch] = {}
        self._reach = 1

    def batch(self, index: int) -> Batch | None:
        """The run's batch with this index, or else None, and then `wait` says when to ask again."""
        if index not in self._ahead:
            cuts, number = self._cuts, self._tap.origin + index
            if number >= cuts.closed():
                cuts.refresh(number)
            if number >= cuts.closed():
                self.wait = min(max(cuts.wait(number), _SHORTEST_WAIT), LONGEST_WAIT)
                return None
            read = self.read(index, index + self._reach)
            if read.first > index:
                raise InputError(
                    f"This run fell too far behind: the stream keeps its last {cuts.stream.keep:,} baskets, "
                    "and the ones that come next for the run are gone. Start a new run."
                )
            self._ahead = dict(enumerate(read.batches, index))
            # Small batches are read many at a time.
            self._reach = min(_AHEAD_BASKETS // (int(np.diff(read.cuts).max()) + 1) + 1, 2 * len(read.batches))
        return self._ahead.pop(index)

    def read(self, first: int, stop: int) -> Retained:
        """The closed batches of this range that are still kept, in a constant number of queries."""
        cuts, origin = self._cuts, self._tap.origin
        first = max(first, cuts.oldest() - origin, 0)
        stop = max(min(stop, cuts.closed() - origin), first)
        ledger, edges = cuts.read(origin + first, origin + stop, self.catalog)
        assert ledger.times is not None
        times = ledger.times
        if not cuts.stream.simulated:
            # Looking after the reading catches a chunk that was removed during it.
            cuts.stream.refresh_from_db()
            if origin + first < cuts.oldest():
                return self.read(first, stop)
            catalogue.extend(self.catalog, cuts.stream)
            times = shop_times(cuts.stream, times)
        # Standing in for the times, the baskets' places come through the selection and show which are left.
        log = _select(replace(ledger, times=np.arange(ledger.size)), self._query)
        assert log.times is not None
        edges, times = np.searchsorted(log.times, edges), times[log.times]
        batches = [
            Batch(log.baskets.slice(low, high), *cuts.labels(number, times[low:high]))
            for number, (low, high) in enumerate(pairwise(edges.tolist()), origin + first)
        ]
        return Retained(BasketLog(log.baskets, self.catalog, self.scale, times, log.orders), batches, edges, first)


def retained(run_id: UUID | str, first_batch: int, stop_batch: int) -> Retained:
    """The run's closed batches of this range that are still kept."""
    return Feed(run_id).read(first_batch, stop_batch)


@transaction.atomic
def attach(run_id: UUID | str, dataset: Dataset, query: Query) -> None:
    """Check a new run's query against the stream, and fix where its batch 0 starts."""
    watched(dataset.pk)
    stream = Stream.locked(dataset.pk)
    if query.batch is None:
        raise QueryError("batch", "a stream never ends, so give a number of baskets or a span such as 15m or 1d")
    if stream.simulated:
        stream = simulation.advance(stream)
    else:
        stream.clock = max(stream.clock, time.time())
    cuts = cut(stream, query.batch)
    _check(cuts, query)

    history = SIMULATED_HISTORY if stream.simulated else PUSHED_HISTORY
    origin = max((cuts.closed() - query.window - history) // history * history, cuts.oldest())
    missed = 0
    if isinstance(cuts, ClockCuts):
        # The time before anything arrived would be a row of empty windows.
        began = stream.chunks.order_by("stop").values_list("arrived", flat=True).first() or stream.clock
        origin = max(origin, cuts.calendar.number(began - stream.grace))
        missed = _missed_already(cuts, origin)
    Tap.objects.create(
        run_id=run_id, stream=stream, query=query.to_dict(), origin=origin, joined=stream.head, missed=missed
    )


def _check(cuts: Cuts, query: Query) -> None:
    stream, catalog = cuts.stream, _sample(cuts.stream, query).catalog
    if (span := query.span) and span.start(query.window) - span.start(0) > MAX_WINDOW_YEARS * 366 * DAY:
        raise QueryError("batch", f"a stream's window can span {MAX_WINDOW_YEARS} years; choose a shorter one")
    if not isinstance(cuts, ClockCuts):
        first = cuts.oldest()
        if cuts.edge(first + query.window) - cuts.edge(first) > MAX_WINDOW_BASKETS:
            raise QueryError(
                "batch", f"a stream's window can hold {MAX_WINDOW_BASKETS:,} baskets; choose a smaller one"
            )
    if not stream.simulated:
        return
    if span and span.start(1) - span.start(0) < 3_600:
        raise QueryError("batch", "the simulated shop sells 100 baskets an hour, so give a span of 1h or more")
    for setting in ("with_items", "without_items"):
        if unknown := [label for label in getattr(query, setting) if catalog.find(label) is None]:
            raise QueryError(setting, f"this shop has no item {unknown[0]!r}")


def _missed_already(cuts: ClockCuts, origin: int) -> int:
    if not cuts.stream.late:
        return 0
    late = cuts.stream.chunks.filter(arrived__gte=cuts.calendar.start(origin), has_late=True)
    return sum(
        cuts.missed(np.frombuffer(times, "<i8"), arrived) for times, arrived in late.values_list("times", "arrived")
    )


def _sample(stream: Stream, query: Query) -> BasketLog:
    """A log with the query's catalogue and scale. Making it refuses a measure or filter that the stream lacks."""
    if stream.simulated:
        ledger = simulation.shop(stream).ledger(1)
    else:
        ledger = chunks.Stored(Chunk.objects.none()).ledger(np.zeros(0, np.int64), Catalog(), stream.scale)
        catalogue.extend(ledger.catalog, stream)
    _select(ledger, query)
    return ledger.select(replace(query, where={}, without_orders=()))


def _select(ledger: Ledger, query: Query) -> BasketLog:
    """Unlike a whole file, one batch may lack an excluded order, or have nothing that passes a filter."""
    if query.without_orders and ledger.orders is not None:
        here = ledger.orders[np.isin(ledger.orders, [order.encode() for order in query.without_orders])]
        query = replace(query, without_orders=tuple(order.decode() for order in here))
    try:
        return ledger.select(query)
    except QueryError as error:
        if error.code != "no_baskets":
            raise
        return BasketLog(Baskets.empty(), ledger.catalog, times=np.zeros(0, np.int64), orders=np.zeros(0, "S1"))


def stored(run_id: UUID | str, windows: int) -> None:
    """Record that the run has stored this many windows, which frees the baskets before them."""
    Tap.objects.filter(pk=run_id, windows__lt=windows).update(windows=windows, worked=time.time())


def release(run_id: UUID | str) -> None:
    """The run has stopped working, so senders need not wait for it."""
    Tap.objects.filter(pk=run_id).update(worked=0)


def detach(run_id: UUID | str) -> None:
    Tap.objects.filter(pk=run_id).delete()


def lag(run_id: UUID | str) -> int:
    """The baskets in closed batches that the run has yet to mine."""
    tap = Tap.of(run_id)
    return Progress(tap.stream, tap).lag().baskets


def lags(run_ids: list[UUID]) -> dict[UUID, int]:
    taps = Tap.objects.select_related("stream").filter(pk__in=run_ids)
    return {tap.pk: Progress(tap.stream, tap).lag().baskets for tap in taps}
