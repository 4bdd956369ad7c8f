"""The one driver behind the CLI, the Python API and the web runner: slide, search, add each row's statistics."""

import threading
from collections.abc import Iterable
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from miner.data.amounts import amount
from miner.data.baskets import Baskets, Batch
from miner.data.catalog import Catalog
from miner.engines import engine_for, kernels_for
from miner.errors import OverBudget
from miner.kernels.spec import Itemsets
from miner.mining.budget import Budget
from miner.mining.compiler import CHANCE, COMPARE, compile_kernels
from miner.mining.constraints import Constraints, check_losses
from miner.mining.threads import ThreadPool
from miner.query import MAX_ROWS, Query
from miner.results.columns import column_names
from miner.results.window import Ranking, SearchStats, WindowResult

if TYPE_CHECKING:
    from miner.engines.protocol import Engine, Structure

_warm: set[str] = set()
_warming = threading.RLock()


def warm_up(kernels: str) -> None:
    """Compile or load the kernels of a name that `is_compiled` takes, once a process, so no window pays for it."""
    if kernels not in _warm:
        compile_kernels(kernels)
    exercise(kernels)


def exercise(kernels: str) -> None:
    """Call each kernel, if this process has not."""
    with _warming:
        if kernels in _warm:
            return
        _warm.add(kernels)
        try:
            if kernels == COMPARE:
                from miner.analysis.comparison.two_sides import prime

                prime()
                return
            if kernels == CHANCE:
                from miner.analysis.affinity import Bundles, score_bundles

                _, catalog, batches = tiny_case("excess")
                score_bundles(batches[0].baskets, catalog.ranks(), Bundles.of([[0, 1]]))
                return
            query, catalog, batches = tiny_case(kernels)
            driver = Driver(query, catalog, 0)
            for batch in batches:
                driver.push(batch)
        except BaseException:
            _warm.discard(kernels)
            raise


def tiny_case(kernels: str) -> tuple[Query, Catalog, list[Batch]]:
    """Pairs that are above chance, and a loss, which reach every kernel of an engine or of "excess"."""
    from miner.mining.window import MIN_BATCHES_TO_FOLLOW

    query = Query(k=2, window=MIN_BATCHES_TO_FOLLOW, max_seconds=86_400)
    query = query.changed({"rank" if kernels == "excess" else "engine": kernels})
    starts, items = np.array([0, 2, 4, 6, 7]), np.array([0, 1, 1, 2, 3, 4, 1], np.int32)
    values = np.array([1, 2, 1, 2, 1, 2, -1 if engine_for(query).takes_losses else 3])
    return query, Catalog("abcde"), [Batch(Baskets(starts, items, values))] * (query.window + 2)


class Driver:
    """Feed it batches; it answers once the window is full, or when a batch is partial.

    To resume a stream at window `n`, give `first_window=n` and push from batch `max(n - 1, 0)`: the window before
    is mined again, unreported, so that the rows and their changes equal those of an unbroken run.

    A driver whose `push` was cancelled or interrupted is half way through a slide, and must be thrown away.
    """

    def __init__(self, query: Query, catalog: Catalog, scale: int, first_window: int = 0) -> None:
        # Imported here, so that checking a query does not wait for numba.
        from miner.analysis.statistics import RowStatistics
        from miner.mining.window import SlidingWindow

        info = engine_for(query)
        self._engine_type = info.load()
        for kernels in kernels_for(query):
            warm_up(kernels)
        self.query, self.catalog, self.scale = query, catalog, scale
        self.budget, self._columns = Budget(query), column_names(query)
        self._window = SlidingWindow(query.window, catalog, keeps_losses=info.takes_losses)
        self._constraints = Constraints(query, catalog)
        self._statistics = RowStatistics(ThreadPool(query.threads))
        self._engine: Engine | None = None
        self._first_window, self._next_window = first_window, max(first_window - 1, 0)
        self._seconds = 0.0
        self._answered_last = False

    def push(self, batch: Batch) -> WindowResult | None:
        began, window = perf_counter(), self._window
        if not window.keeps_losses:
            check_losses(self.query, batch.baskets, self.catalog, self.scale)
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
            self._statistics.ranking = Ranking.empty()
            result.complete, result.note = False, error.message
        result.seconds, self._seconds = self._seconds + perf_counter() - began, 0.0
        self._next_window += 1
        return result if result.window >= self._first_window else None

    def restore(self, batches: Iterable[Batch], last: WindowResult | None = None) -> None:
        """On a new driver: take in batches without mining them, and carry on from the `last` answer."""
        for batch in batches:
            self._window.push(batch)
        if last:
            self._next_window, self._statistics.ranking = last.window + 1, last.ranking

    def structure(self, batches: Iterable[Batch], max_nodes: int) -> "Structure | None":
        """On a new driver: the engine's index of these batches, if it has one to draw. May raise OverBudget."""
        self.restore(batches)
        with self.budget:
            return self._slide(None).structure(max_nodes)

    def _answer(self, result: WindowResult, evicted: Baskets | None, began: float) -> None:
        self.budget.check()
        engine = self._slide(evicted)
        spec = self._constraints.spec(result.total, self.scale)
        update = perf_counter() - began
        if self._constraints.can_be_met:
            rows, stats = engine.search(spec)
        else:
            rows, stats = Itemsets.empty(), SearchStats(thresholds={"start": 0})

        result.capped = len(rows.utilities) > MAX_ROWS
        if result.capped:
            rows = rows.head(MAX_ROWS)
        if result.capped or len(rows.utilities) == self.query.k:
            threshold = int(stats.statistics.get("excess", rows.utilities)[-1])
        else:
            threshold = 0 if self.query.k else spec.floor
        if self.query.chance and not stats.statistics:
            stats.statistics = self._against_chance(rows)
        self.budget.check()
        result.last_ranking = self._statistics.ranking
        self._statistics.update(rows, self._window, evicted if self._answered_last else None)
        self._statistics.ranking.statistics.update(stats.statistics)
        self._answered_last = True

        stats.thresholds["final"] = threshold
        stats.phases = {"update": update + stats.phases.pop("update", 0.0), **stats.phases}
        result.ranking, result.effort = self._statistics.ranking, stats
        result.threshold, result.covered = amount(threshold, self.scale), amount(self._statistics.covered, self.scale)
        if result.capped:
            result.note = f"Only the best {MAX_ROWS:,} itemsets are listed. Raise the minimum utility to see them all."
        elif self._constraints.unknown:
            result.note = f"No item is called {self._constraints.unknown[0]!r}."
        else:
            result.note = stats.note

    def _against_chance(self, rows: Itemsets) -> dict[str, Any]:
        from miner.analysis.affinity import Bundles, score_bundles
        from miner.analysis.excess import chance_statistics

        baskets, bundles = self._window.baskets(), Bundles(rows.starts, rows.items)
        return chance_statistics(score_bundles(baskets, self.catalog.ranks(), bundles, self.budget.signal))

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
