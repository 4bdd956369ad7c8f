"""A query over a stored log."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from miner.data.ledger import BasketLog
from miner.mining.constraints import check_losses
from miner.mining.driver import Driver
from miner.mining.schedule import Schedule
from miner.mining.threads import interruptibly
from miner.query import Query
from miner.results.window import WindowResult


class Replay:
    """Making one checks the query against the data, and loads no kernel."""

    def __init__(self, log: BasketLog, query: Query) -> None:
        check_losses(query, log.baskets, log.catalog, log.scale, log.order)
        self.log, self.query = log, query
        self.schedule = Schedule(log, query)
        self._driver: Driver | None = None
        self._cancelled = False

    def results(self, first: int = 0, stop: int | None = None, interruptible: bool = False) -> Iterator[WindowResult]:
        """The windows from `first` up to `stop`. If `interruptible`, Ctrl+C does not wait for a search to end."""
        schedule = self.schedule
        stop = schedule.windows if stop is None else min(stop, schedule.windows)
        if first >= stop:
            return
        query = replace(self.query, window=schedule.window)
        driver = self._driver = Driver(query, self.log.catalog, self.log.scale, first)
        if self._cancelled:
            driver.budget.cancel()
        for index in range(max(first - 1, 0), stop + schedule.window - 1):
            push = partial(driver.push, schedule.batch(index))
            if result := interruptibly(push, driver.budget.cancel) if interruptible else push():
                yield result

    def cancel(self) -> None:
        """From any thread: makes `results` raise Cancelled within milliseconds."""
        self._cancelled = True
        if self._driver:
            self._driver.budget.cancel()
