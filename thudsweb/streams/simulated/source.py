"""A simulated stream in batches: counted, or spans of the shop's calendar, which runs as fast as its baskets come."""

import time
from datetime import date
from typing import Any

import numpy as np

from miner.data.baskets import Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger
from miner.errors import QueryError
from miner.query import Query
from miner.simulate import Event
from miner.simulate.clock import position_at, time_of
from thudsweb.streams.simulated import simulation
from thudsweb.streams.source import LONGEST_WAIT, StreamSource

_MOST_MARKS = 50
_MARKED_BASKETS = 1_500_000  # how far back the events that a scenario repeats are marked


class SimulatedSource(StreamSource):
    history = 20

    def sample(self) -> Ledger:
        return simulation.shop(self.stream).ledger(1)

    def read(self, first: int, stop: int, catalog: Catalog) -> tuple[Ledger, Int64s]:
        edges = np.array([self.position(number) for number in range(first, stop + 1)])
        low, high = int(edges[0]), int(edges[-1])
        return simulation.shop_between(self.stream, low, high).ledger(high, low), edges - low

    def position(self, number: int) -> int:
        span = self.query.span
        return position_at(span.start(number)) if span else super().position(number)

    def batch_at(self, position: int) -> int:
        span = self.query.span
        return span.number(time_of(np.array([position]))[0]) if span else super().batch_at(position)

    def labels(self, number: int, times: Int64s) -> tuple[date | None, date | None]:
        span = self.query.span
        return (span.label(number), span.label(number + 1)) if span else super().labels(number, times)

    def wait(self, number: int) -> float:
        stream = self.stream
        if stream.paused or simulation.asleep(stream):
            return LONGEST_WAIT
        return stream.clock + (self.position(number + 1) - stream.head) / stream.rate - time.time()

    def marks(self, first: int, stop: int) -> list[tuple[int, dict[str, Any]]]:
        stream, low, high = self.stream, self.position(first), self.position(stop)
        recurring = simulation.shop(stream).events_between(max(low, high - _MARKED_BASKETS), high)
        triggered = stream.events.filter(first__gte=low).order_by("-pk").values_list(*Event._fields)[:_MOST_MARKS]
        events = [*(event for event in recurring if event.first >= low), *map(Event._make, triggered)]
        events.sort(key=lambda event: event.first)
        return [(self.batch_at(event.first), simulation.describe_event(stream, event)) for event in events]

    def check(self) -> None:
        super().check()
        if (span := self.query.span) and span.start(1) - span.start(0) < 3_600:
            raise QueryError("batch", "the simulated shop sells 100 baskets an hour, so give a span of 1h or more")
        catalog = self.sample().select(Query(roll_up=self.query.roll_up)).catalog
        for setting in ("with_items", "without_items"):
            if unknown := [label for label in getattr(self.query, setting) if catalog.find(label) is None]:
                raise QueryError(setting, f"this shop has no item {unknown[0]!r}")
