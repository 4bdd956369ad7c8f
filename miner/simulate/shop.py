"""The simulated shop. Baskets are drawn a block at a time, each block from the seed and its own number alone."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Baskets, Batch, Int64s
from miner.data.ledger import Column, Ledger, Measure
from miner.errors import QueryError
from miner.simulate.clock import time_of
from miner.simulate.products import MIN_ITEMS, stock
from miner.simulate.scenarios import BASKETS_A_DAY, SCENARIOS, Event
from miner.simulate.shapes import SHAPES

MAX_ITEMS = 1_000_000
MAX_BASKET_SIZE = 100
MAX_SEED = 2**63 - 1

BLOCK = 4_096
_CYCLE = 60 * BASKETS_A_DAY
_RECURS_EVERY, _RECURS_AFTER, _RECURS_FOR = (days * BASKETS_A_DAY for days in (30, 10, 10))
# Shares of all baskets.
_BEST_SHARE, _LEAST_SHARE, _PROMOTED_SHARE = 0.035, 0.012, 0.2


class Shop:
    """An endless stream of baskets. The same settings give the same baskets, however the stream is cut.

    An event changes no basket outside its own range, so one can be added ahead of a stream that is being read.

    >>> shop = Shop("steady", seed=1)
    >>> shop.events.append(Event("promotion", bundle=3, first=5_000, stop=9_000))
    >>> shop.ledger(10_000).size
    10000
    """

    scale = 2

    def __init__(
        self,
        scenario: str = "seasonal",
        items: int | None = None,
        basket_size: float | None = None,
        seed: int = 0,
        events: Iterable[Event] = (),
    ) -> None:
        if scenario not in SCENARIOS:
            raise QueryError("scenario", f"{scenario!r} is not one of {', '.join(SCENARIOS)}")
        self.scenario = SCENARIOS[scenario]
        self.items = self.scenario.items if items is None else items
        self.basket_size = self.scenario.basket_size if basket_size is None else basket_size
        self.seed = seed
        self.events = list(events)
        self._check()

        rng = np.random.default_rng([seed, 0])
        self.products = stock(self.items, rng)
        self.catalog, self.bundles = self.products.catalog, self.products.bundles
        retail = self.scenario.shape == "retail"
        self._shares = np.linspace(_BEST_SHARE, _LEAST_SHARE, len(self.bundles)) * retail
        self._peaks = rng.permutation(len(self.bundles)) / len(self.bundles)
        planted = float(self._shares @ [len(bundle.items) for bundle in self.bundles])
        self._shape = SHAPES[self.scenario.shape](self.products, max(self.basket_size - planted, 1), rng)

    def _check(self) -> None:
        if not isinstance(self.items, Integral) or not MIN_ITEMS <= self.items <= MAX_ITEMS:
            raise QueryError("items", f"must be a whole number from {MIN_ITEMS} to {MAX_ITEMS:,}, not {self.items!r}")
        most = min(MAX_BASKET_SIZE, self.items // 2)
        if not isinstance(self.basket_size, Real) or not 1 <= self.basket_size <= most:
            raise QueryError("basket_size", f"must be from 1 to {most} for this catalogue, not {self.basket_size!r}")
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= MAX_SEED:
            raise QueryError("seed", f"must be a whole number from 0 to {MAX_SEED:,}, not {self.seed!r}")

    def baskets(self, first: int, stop: int) -> Baskets:
        """The baskets from `first` up to `stop`, valued by revenue."""
        sold = self._quantities(first, stop)
        return sold._replace(values=sold.values * self.products.prices[sold.items])

    def batches(self, size: int, count: int) -> Iterator[Batch]:
        """The first `count` batches of `size` baskets, made as they are asked for."""
        return (Batch(self.baskets(first, first + size)) for first in range(0, size * count, size))

    def ledger(self, stop: int, first: int = 0) -> Ledger:
        """The same baskets with revenue, profit and units, categories, times and order numbers."""
        starts, items, units = self._quantities(first, stop)
        products, positions = self.products, np.arange(first, stop)
        measures = {
            "revenue": Measure(units * products.prices[items], self.scale),
            "profit": Measure(units * products.margins[items], self.scale),
            "units": Measure(units, 0),
        }
        columns = {"category": Column(products.categories[items], products.category_labels)}
        orders = (positions + 1).astype(f"S{len(str(stop))}")
        return Ledger(starts, items, self.catalog, measures, columns, time_of(positions), orders)

    def csv(self, baskets: int) -> Iterator[bytes]:
        """The first baskets as an order-lines file, in pieces. No label needs quoting."""
        if not isinstance(baskets, Integral) or baskets < 1:
            raise QueryError("baskets", f"must be a whole number of at least 1, not {baskets!r}")
        products = self.products
        described = zip(self.catalog.labels, products.categories.tolist(), products.prices.tolist(), strict=True)
        middles = np.array(
            [f",{label},{products.category_labels[code]},{price / 100:.2f}," for label, code, price in described],
            object,
        )
        yield b"order_id,time,product,category,price,quantity\n"
        for first in range(0, baskets, BLOCK):
            positions = np.arange(first, min(first + BLOCK, baskets))
            sold = self._quantities(first, first + len(positions))
            times = np.datetime_as_string(time_of(positions).astype("datetime64[s]"))
            heads = (positions + 1).astype(str).astype(object) + "," + times.astype(object)
            tails = np.array([f"{quantity}\n" for quantity in range(sold.values.max() + 1)], object)
            cells = np.column_stack([heads[sold.owners()], middles[sold.items], tails[sold.values]])
            yield "".join(cells.ravel().tolist()).encode()

    def events_between(self, first: int, stop: int) -> list[Event]:
        """The scenario's own events and the added ones that touch these baskets."""
        events = list(self.events)
        if kind := self.scenario.recurring:
            for turn in range(first // _RECURS_EVERY, stop // _RECURS_EVERY + 1):
                among = turn % max(len(self.bundles) // 3, 1)
                bundle = len(self.bundles) - 1 - among if kind == "promotion" else among
                start = turn * _RECURS_EVERY + _RECURS_AFTER
                events.append(Event(kind, bundle, start, start + _RECURS_FOR))
        return [event for event in events if event.first < stop and event.stop > first]

    def _quantities(self, first: int, stop: int) -> Baskets:
        return Baskets.join(
            [
                self._block(start).slice(max(first - start, 0), min(stop - start, BLOCK))
                for start in range(first - first % BLOCK, stop, BLOCK)
            ]
        )

    def _block(self, first: int) -> Baskets:
        # Every draw has the same size whatever the events are, so an event cannot disturb another basket.
        rng = np.random.default_rng([self.seed, 1, first // BLOCK])
        owners, items = self._shape.draw(BLOCK, rng)
        quantities = rng.geometric(0.75, len(items))
        chances = rng.random((len(self.bundles), BLOCK))
        substitutes = rng.integers(self.products.everyday, self.items, BLOCK)

        events = self.events_between(first, first + BLOCK)
        lines = [(owners, items, quantities)]
        for bundle, wanted in zip(self.bundles, chances < self.demand_in_block(first, events), strict=True):
            buyers = np.flatnonzero(wanted)
            lines += [(buyers, np.full_like(buyers, item), np.ones_like(buyers)) for item in bundle.items]
        owners, items, quantities = map(np.concatenate, zip(*lines, strict=True))
        for event in events:
            if event.kind == "stock-out":
                missed = (items == self.bundles[event.bundle].items[0]) & _during(event, first + owners)
                items[missed] = substitutes[owners[missed]]
        return Baskets.from_lines(BLOCK, owners, items, quantities)

    def demand_in_block(self, first: int, events: list[Event]) -> NDArray[np.float64]:
        """For each bundle and each basket of a block, the chance that the basket holds the bundle."""
        positions = np.arange(first, first + BLOCK)
        demand = np.repeat(self._shares[:, None], BLOCK, axis=1)
        if self.scenario.seasonal:
            # A triangle wave, squared, needs no sine, whose last digit differs from one processor to another.
            nearness = np.abs((positions / _CYCLE - self._peaks[:, None]) % 1 * 2 - 1)
            demand *= 0.25 + 2.25 * nearness * nearness
        for event in events:
            during = _during(event, positions)
            demand[event.bundle, during] = _PROMOTED_SHARE if event.kind == "promotion" else 0
        return demand


def _during(event: Event, positions: Int64s) -> NDArray[np.bool_]:
    return (positions >= event.first) & (positions < event.stop)
