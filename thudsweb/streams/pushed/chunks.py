"""Pushed baskets as stored: one row a request, each column a little-endian array, or ids a line each."""

from itertools import compress

import numpy as np
from django.db.models import QuerySet

from miner.data.baskets import Baskets, Int32s, Int64s, offsets
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from thudsweb.streams.models import Chunk, Stream
from thudsweb.streams.pushed.payload import UNITS_SCALE, Push


def pack(stream: Stream, push: Push, new: list[bool], items: Int32s, times: Int64s) -> Chunk:
    """The `new` baskets of a push, placed at the stream's head. `items` and `times` cover those baskets only."""
    lines = np.repeat(new, push.sizes)
    owners = np.repeat(np.arange(len(times)), np.array(push.sizes)[new])
    revenue, units = (
        Baskets.from_lines(len(times), owners, items, np.array(values, np.int64)[lines])
        for values in (push.revenue, push.units)
    )
    return Chunk(
        stream=stream,
        first=stream.head,
        stop=stream.head + len(times),
        earliest=int(times.min()),
        latest=int(times.max()),
        times=times.astype("<i8").tobytes(),
        orders="".join(f"{order}\n" for order in compress(push.ids, new)).encode(),
        sizes=np.diff(revenue.starts).astype("<i4").tobytes(),
        items=revenue.items.astype("<i4").tobytes(),
        revenue=revenue.values.astype("<i8").tobytes(),
        units=units.values.astype("<i8").tobytes(),
    )


def sorted_times(chunks: QuerySet[Chunk]) -> Int64s:
    return np.sort(np.frombuffer(b"".join(chunks.values_list("times", flat=True)), "<i8"))


class Columns:
    """Some chunks, read into one set of arrays."""

    def __init__(self, chunks: QuerySet[Chunk]) -> None:
        names = ("first", "stop", "times", "orders", "sizes", "items", "revenue", "units")
        rows = sorted(chunks.values_list(*names))
        firsts, stops, *arrays = zip(*rows, strict=True) if rows else [()] * len(names)
        times, orders, sizes, items, revenue, units = (b"".join(column) for column in arrays)
        counts = np.array(stops, np.int64) - np.array(firsts, np.int64)
        self.positions = np.repeat(np.array(firsts, np.int64) - offsets(counts)[:-1], counts) + np.arange(counts.sum())
        self.times = np.frombuffer(times, "<i8")
        self._orders = np.array(orders.split(b"\n")[:-1], "S")
        self._sizes, self._items = np.frombuffer(sizes, "<i4"), np.frombuffer(items, "<i4")
        self._revenue, self._units = np.frombuffer(revenue, "<i8"), np.frombuffer(units, "<i8")

    def ledger(self, wanted: Int64s, catalog: Catalog, scale: int) -> Ledger:
        """The baskets at these places, in this order."""
        sizes = self._sizes[wanted]
        starts = offsets(sizes)
        lines = np.repeat(offsets(self._sizes)[wanted] - starts[:-1], sizes) + np.arange(starts[-1])
        orders = self._orders[wanted]
        if np.any(unnamed := orders == b""):
            orders = np.where(unnamed, np.char.add(b"#", (self.positions[wanted] + 1).astype("S")), orders)
        return Ledger(
            starts,
            self._items[lines],
            catalog,
            {"revenue": Measure(self._revenue[lines], scale), "units": Measure(self._units[lines], UNITS_SCALE)},
            times=self.times[wanted],
            orders=orders,
        )


def holding(stream: Stream, first: int, stop: int) -> QuerySet[Chunk]:
    """The chunks that hold these baskets. Both ends are found on one index, however long the stream is."""
    last = stream.chunks.filter(stop__gte=stop).order_by("stop").values("stop")[:1]
    return stream.chunks.filter(stop__gt=first, stop__lte=last)
