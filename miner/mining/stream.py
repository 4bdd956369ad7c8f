"""Mining batches of plain Python baskets as they arrive."""

import threading
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple, Unpack

from miner.data.baskets import Batch
from miner.data.catalog import Catalog
from miner.data.plain import Converter, PlainBasket
from miner.data.units import check_fits
from miner.engines import engine_for
from miner.errors import MinerError, QueryError
from miner.keywords import StreamKeywords, shows_keywords
from miner.mining.constraints import check_losses
from miner.mining.driver import Driver
from miner.mining.threads import interruptibly
from miner.query import Query
from miner.results.window import WindowResult

_NEED_A_LOG = ("batch", "measure", "where", "roll_up", "without_orders")


class Checkpoint(NamedTuple):
    """All that a stream must remember. An update replaces it in one step, and a driver can be rebuilt from it."""

    batches: tuple[Batch, ...] = ()
    weights: tuple[float, ...] = ()  # of the batches: see `Units.weight`
    scale: int = 0
    rounded: int = 0
    last: WindowResult | None = None

    def at(self, scale: int) -> "Checkpoint":
        factor = 10 ** (scale - self.scale)
        batches = [
            each._replace(baskets=each.baskets._replace(values=each.baskets.values * factor)) for each in self.batches
        ]
        return self._replace(batches=tuple(batches), scale=scale)


class StreamMiner:
    """The exact answer over the last `window` batches, after each batch. Keywords override the `query`'s settings.

    It can be pickled between updates, and the copy carries on with the same answers.

    >>> stream = StreamMiner(k=1, window=2)
    >>> stream.update([{"tea": 3, "milk": 1}])
    >>> best = stream.update([{"tea": 6, "milk": 2}, {"milk": 1}]).itemsets[0]
    >>> best.items, best.utility
    (('milk', 'tea'), 12)
    """

    @shows_keywords(StreamKeywords)
    def __init__(self, *, query: Query | None = None, **settings: Unpack[StreamKeywords]) -> None:
        query = (query or Query()).changed(settings)
        for name in _NEED_A_LOG:
            if getattr(query, name):
                raise QueryError(name, "does not apply to a StreamMiner, which mines each update as one whole batch")
        self.__setstate__((query, Catalog(), Checkpoint()))

    def __getstate__(self) -> tuple[Query, Catalog, Checkpoint]:
        return self.query, self._converter.catalog, self._checkpoint

    def __setstate__(self, state: Any) -> None:
        self.query: Query = state[0]
        self._converter, self._lock = Converter(state[1]), threading.RLock()
        self._checkpoint: Checkpoint = state[2]
        self._driver: Driver | None = self._new_driver(self._checkpoint)

    @property
    def rounded(self) -> int:
        """How many values have lost digits so far."""
        return self._checkpoint.rounded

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
        only label the result. An update that is refused, or stopped with Ctrl+C, leaves the stream as it was.
        """
        for name, moment in (("start", start), ("end", end)):
            if moment is not None and not isinstance(moment, date):
                raise QueryError(name, f"must be a date or a datetime, not {moment!r}")
        if not self._lock.acquire(blocking=False):
            raise MinerError("Another thread is updating this StreamMiner. Give it one batch at a time.")
        try:
            return self._update(baskets, start, end, partial)
        finally:
            self._lock.release()

    def _update(self, baskets: Iterable[PlainBasket], *labels: Any) -> WindowResult | None:
        lines, before = self._converter.flatten(baskets), self._checkpoint
        units = lines.units
        scale, weight = max(before.scale, units.scale), units.weight()
        check_fits(sum(before.weights) + weight, scale)
        units.report_rounding()
        if not engine_for(self.query).takes_losses and units.values.min(initial=0) < 0:
            # On a catalogue of its own, so that a refused batch does not choose the spelling of its labels.
            trial = Converter(Catalog())
            check_losses(self.query, trial.baskets(lines, scale), trial.catalog, scale)

        # The driver is put back only if it ends in step with the checkpoint.
        kept, self._driver = self._driver, None
        if scale > before.scale:
            kept, before = None, before.at(scale)

        # Only this work touches the catalogue, so it is never left half changed.
        def slide() -> tuple[Batch, WindowResult | None]:
            batch = Batch(self._converter.baskets(lines, scale), *labels)
            return batch, driver.push(batch)

        driver = kept or interruptibly(lambda: self._new_driver(before))
        batch, result = interruptibly(slide, driver.budget.cancel)
        batches, weights = (
            (*before.batches, batch)[-self.query.window :],
            (*before.weights, weight)[-self.query.window :],
        )
        self._checkpoint = Checkpoint(batches, weights, scale, before.rounded + units.rounded, result or before.last)
        self._driver = driver
        return result

    def _new_driver(self, checkpoint: Checkpoint) -> Driver:
        driver = Driver(self.query, self._converter.catalog, checkpoint.scale)
        driver.restore(checkpoint.batches, checkpoint.last)
        return driver
