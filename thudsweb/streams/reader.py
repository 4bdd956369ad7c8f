"""What a run reads from a stream: its batches, as its query sees them."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Batch, Int64s
from miner.data.ledger import BasketLog, Ledger
from miner.errors import QueryError
from miner.query import Query
from thudsweb.streams.models import Stream
from thudsweb.streams.pushed.source import EventTimeSource, PushedSource
from thudsweb.streams.simulated.source import SimulatedSource
from thudsweb.streams.source import StreamSource


def source_of(stream: Stream, query: Query) -> StreamSource:
    if stream.simulated:
        return SimulatedSource(stream, query)
    return (EventTimeSource if query.span else PushedSource)(stream, query)


class Retained(NamedTuple):
    """The run's batch `first + j` is `batches[j]`, and holds the log's baskets from `cuts[j]` up to `cuts[j + 1]`."""

    log: BasketLog
    batches: list[Batch]
    cuts: Int64s
    first: int


class BatchReader:
    """A run's batch 0 is the source's batch `origin`. Making one refuses a measure or filter that the stream lacks."""

    def __init__(self, source: StreamSource, origin: int) -> None:
        self.source, self.origin = source, origin
        sample = source.sample()
        _select(sample, source.query)
        log = sample.select(replace(source.query, where={}, without_orders=()))
        self.catalog, self.scale = log.catalog, log.scale

    def read(self, first: int, stop: int) -> Retained:
        """The batches of this range that are still kept, in a constant number of queries."""
        source, origin = self.source, self.origin
        first = max(first, source.oldest() - origin, 0)
        ledger, edges = source.read(origin + first, origin + max(stop, first), self.catalog)
        if origin + first < source.oldest():
            return self.read(first, stop)
        # Standing in for the times, the baskets' places come through the selection and show which are left.
        log = _select(replace(ledger, times=np.arange(ledger.size)), source.query)
        assert ledger.times is not None and log.times is not None
        edges, times = np.searchsorted(log.times, edges), ledger.times[log.times]
        batches = [
            Batch(log.baskets.slice(low, high), *source.labels(number, times[low:high]))
            for number, (low, high) in enumerate(pairwise(edges.tolist()), origin + first)
        ]
        return Retained(BasketLog(log.baskets, self.catalog, self.scale, times, log.orders), batches, edges, first)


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
