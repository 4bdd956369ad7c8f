"""Mining batches of plain Python baskets as they arrive."""

from collections import deque
from collections.abc import Iterable
from datetime import date
from typing import Any

from miner.data.baskets import Batch
from miner.data.catalog import Catalog
from miner.data.plain import Converter, PlainBasket
from miner.data.units import check_fits
from miner.engines import engine_for
from miner.errors import QueryError
from miner.mining.driver import Driver
from miner.query import Query
from miner.results.window import WindowResult

_NEED_A_LOG = ("batch", "measure", "where", "roll_up", "without_orders")


class StreamMiner:
    """The exact answer over the last `window` batches, after each batch. The settings are those of `Query`.

    >>> stream = StreamMiner(k=1, window=2)
    >>> stream.update([{"tea": 3, "milk": 1}])
    >>> best = stream.update([{"tea": 6, "milk": 2}, {"milk": 1}]).itemsets[0]
    >>> best.items, best.utility
    (('milk', 'tea'), 12)
    """

    def __init__(self, **settings: Any) -> None:
        self.query = Query.from_dict(settings)
        for name in _NEED_A_LOG:
            if getattr(self.query, name):
                raise QueryError(name, "does not apply to a StreamMiner, which mines each update as one whole batch")
        engine_for(self.query)
        self.rounded = 0  # values that have lost digits so far
        catalog = Catalog()
        self._converter = Converter(catalog)
        self._scale = 0
        self._weights: deque[float] = deque(maxlen=self.query.window)
        self._driver = Driver(self.query, catalog, self._scale)

    def update(
        self,
        baskets: Iterable[PlainBasket],
        *,
        start: date | None = None,
        end: date | None = None,
        partial: bool = False,
    ) -> WindowResult | None:
        """Slide one batch in. The answer is None until the window is full, unless the batch is marked `partial`.

        A basket maps items to values, or lists (item, value) pairs, or lists items worth 1 each. `start` and `end`
        only label the result. A batch that is refused, with InputError or QueryError, leaves the stream as it was.
        """
        for name, moment in (("start", start), ("end", end)):
            if moment is not None and not isinstance(moment, date):
                raise QueryError(name, f"must be a date or a datetime, not {moment!r}")
        lines = self._converter.flatten(baskets)
        units = lines.units
        scale, weight = max(self._scale, units.scale), units.weight()
        check_fits(sum(self._weights) + weight, scale)
        engine_for(self.query, has_losses=bool(units.values.min(initial=0) < 0))
        units.report_rounding()
        batch = Batch(self._converter.baskets(lines, scale), start, end, partial)

        if scale > self._scale:
            self._driver.rescale(scale)
            self._scale = scale
        self._weights.append(weight)
        self.rounded += units.rounded
        return self._driver.push(batch)
