"""The one driver behind the CLI, the Python API and the web runner: slide, search, add evidence."""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal, localcontext
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from miner.data.amounts import amount
from miner.data.baskets import Baskets, Batch
from miner.data.catalog import Catalog, fold
from miner.data.ledger import BasketLog
from miner.engines import engine_for
from miner.errors import InputError, OverBudget
from miner.kernels.spec import Found, Goal
from miner.mining.budget import Budget
from miner.mining.schedule import Schedule
from miner.mining.threads import Crew
from miner.query import MAX_ROWS, Query
from miner.results.columns import column_names
from miner.results.window import Effort, Ranking, WindowResult

if TYPE_CHECKING:
    from miner.engines.protocol import Engine, Structure

_NO_LIMIT = 2**31
_warm: set[str] = set()
_warming = threading.RLock()


def warm_up(engine: str) -> None:
    """Compile or load an engine's kernels, once a process, so that no window is charged for it."""
    from miner.mining.window import MIN_BATCHES_TO_FOLLOW

    with _warming:
        if engine in _warm:
            return
        _warm.add(engine)
        try:
            query = Query(k=2, window=MIN_BATCHES_TO_FOLLOW, engine=engine, max_seconds=86_400)
            driver = Driver(query, Catalog("ab"), 0)
            values = np.array([1, 2, -1 if engine_for(query).takes_losses else 3])
            for _ in range(query.window + 2):
                driver.push(Batch(Baskets(np.array([0, 2, 3]), np.array([0, 1, 1], np.int32), values)))
        except BaseException:
            _warm.discard(engine)
            raise


class Driver:
    """Feed it batches; it answers once the window is full, or when a batch is partial.

    To resume a stream at window `n`, give `first_window=n` and push from batch `max(n - 1, 0)`: the window before
    is mined again, unreported, so that the rows and their changes equal those of an unbroken run.
    """

    def __init__(self, query: Query, catalog: Catalog, scale: int, first_window: int = 0) -> None:
        # Imported here, so that checking a query does not wait for numba.
        from miner.analysis.statistics import Evidence
        from miner.mining.window import Window

        info = engine_for(query)
        self._engine_type, self._takes_losses = info.load(), info.takes_losses
        warm_up(query.engine)
        self.query, self.catalog, self.scale = query, catalog, scale
        self.budget, self._columns = Budget(query), column_names(query)
        self._window = Window(query.window, catalog)
        self._evidence = Evidence(Crew(query.threads))
        self._engine: Engine | None = None
        self._first_window, self._next_window = first_window, max(first_window - 1, 0)
        self._seconds = 0.0
        self._answered_last = False
        self._goal: Goal | None = None
        self._unknown: list[str] = []
        self._required = 0

    def push(self, batch: Batch) -> WindowResult | None:
        began, window = perf_counter(), self._window
        if not self._takes_losses and len(batch.baskets.values) and batch.baskets.values.min() < 0:
            engine_for(self.query, has_losses=True)
        evicted = window.push(batch)
        if len(window.batches) < window.capacity and not batch.partial:
            self._engine = None  # a partial batch may have made one, which would miss this batch
            self._seconds += perf_counter() - began
            return None

        result = WindowResult(
            window=self._next_window,
            baskets=window.size,
            start=window.batches[0].start,
            end=batch.end,
            partial=batch.partial,
            total=amount(window.total, self.scale),
            catalog=self.catalog,
            scale=self.scale,
            columns=self._columns,
        )
        try:
            with self.budget:
                self._answer(result, evicted, began - self._seconds)
        except OverBudget as error:
            self._engine, self._answered_last = None, False
            self._evidence.ranking = Ranking.empty()
            result.complete, result.note = False, error.message
        result.seconds, self._seconds = self._seconds + perf_counter() - began, 0.0
        self._next_window += 1
        return result if result.window >= self._first_window else None

    def rescale(self, scale: int) -> None:
        """Carry on with more decimals. Later batches come at the new scale."""
        from miner.mining.window import MAX_MAGNITUDE, TOO_LARGE, Window

        factor, window = 10 ** (scale - self.scale), Window(self.query.window, self.catalog)
        for batch in self._window.batches:
            values = batch.baskets.values
            if max(int(np.abs(values).max(initial=0)), 1) * factor >= MAX_MAGNITUDE:
                raise InputError(TOO_LARGE)
            window.push(batch._replace(baskets=batch.baskets._replace(values=values * factor)))
        self._window, self.scale, self._engine, self._answered_last = window, scale, None, False

    def structure(self, batches: Iterable[Batch], max_nodes: int) -> "Structure | None":
        """On a new driver: the engine's index of these batches, if it has one to draw. May raise OverBudget."""
        for batch in batches:
            self._window.push(batch)
        with self.budget:
            return self._slide(None).structure(max_nodes)

    def _answer(self, result: WindowResult, evicted: Baskets | None, began: float) -> None:
        self.budget.check()
        engine = self._slide(evicted)
        goal = self._aim()
        update = perf_counter() - began
        if len(goal.required) < self._required:
            rows, effort = Found.empty(), Effort(thresholds={"start": 0})
        else:
            rows, effort = engine.search(goal)
        self.budget.check()

        if self.query.k is None:
            result.capped, threshold = len(rows.utilities) > MAX_ROWS, goal.floor
            if result.capped:
                rows = rows.head(MAX_ROWS)
                threshold = int(rows.utilities[-1])
        else:
            threshold = int(rows.utilities[-1]) if len(rows.utilities) == goal.k else 0
        result.last_ranking = self._evidence.ranking
        self._evidence.weigh(rows, self._window, evicted if self._answered_last else None)
        self._answered_last = True

        effort.thresholds["final"] = threshold
        effort.phases = {"update": update + effort.phases.pop("update", 0.0), **effort.phases}
        result.ranking, result.effort = self._evidence.ranking, effort
        result.threshold, result.covered = amount(threshold, self.scale), amount(self._evidence.covered, self.scale)
        if result.capped:
            result.note = f"Only the best {MAX_ROWS:,} itemsets are listed. Raise the minimum utility to see them all."
        elif self._unknown:
            result.note = f"No item is called {self._unknown[0]!r}."

    def _slide(self, evicted: Baskets | None) -> "Engine":
        window = self._window
        if self._engine:
            self._engine.slide(window.batches[-1].baskets, evicted)
        else:
            self._engine = self._engine_type(self.query, window, self.budget)
            for batch in window.batches:
                self._engine.slide(batch.baskets, None)
        self.budget.check()
        return self._engine

    def _aim(self) -> Goal:
        query, catalog = self.query, self.catalog
        if self._goal is None or len(self._goal.excluded) != len(catalog):
            self._unknown = [label for label in query.with_items + query.without_items if not catalog.match(label)]
            excluded = np.zeros(len(catalog), bool)
            excluded[[item for label in query.without_items for item in catalog.match(label)]] = True
            required = {items[0] for label in query.with_items if (items := catalog.match(label))}
            # A required item that is unknown, or excluded under another spelling, leaves nothing to search for.
            self._required = len(required) + len({fold(label) for label in query.with_items if label in self._unknown})
            self._goal = Goal(
                k=query.k or MAX_ROWS + 1,
                floor=1,
                min_items=query.min_items,
                max_items=query.max_items or _NO_LIMIT,
                min_baskets=query.min_baskets,
                closed=query.closed,
                required=np.array(sorted(item for item in required if not excluded[item]), np.int32),
                excluded=excluded,
                label_ranks=catalog.ranks(),
            )
        if query.k:
            return self._goal
        with localcontext(prec=80):
            floor = math.ceil(query.minimum(Decimal(self._window.total).scaleb(-self.scale)).scaleb(self.scale))
        return self._goal._replace(floor=min(max(floor, 1), 2**62))


class Replay:
    """A query over a stored log. Making one checks the query against the data, and loads no kernel."""

    def __init__(self, log: BasketLog, query: Query) -> None:
        if not engine_for(query).takes_losses:
            engine_for(query, has_losses=bool(log.baskets.values.min(initial=0) < 0))
        self.log, self.query = log, query
        self.schedule = Schedule(log, query)
        self._driver: Driver | None = None
        self._cancelled = False

    def results(self, first: int = 0, stop: int | None = None) -> Iterator[WindowResult]:
        """The windows from `first` up to `stop`."""
        schedule = self.schedule
        stop = schedule.windows if stop is None else min(stop, schedule.windows)
        if first >= stop:
            return
        query = replace(self.query, window=schedule.window)
        driver = self._driver = Driver(query, self.log.catalog, self.log.scale, first)
        if self._cancelled:
            driver.budget.cancel()
        for index in range(max(first - 1, 0), stop + schedule.window - 1):
            if result := driver.push(schedule.batch(index)):
                yield result

    def cancel(self) -> None:
        """From any thread: makes `results` raise Cancelled within milliseconds."""
        self._cancelled = True
        if self._driver:
            self._driver.budget.cancel()
