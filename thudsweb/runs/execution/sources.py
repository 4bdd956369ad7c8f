"""Where a run's windows come from: a stored log or a stream. Nothing here is lost if it is thrown away."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from miner.query import Query
from thudsweb.datasets import ledgers
from thudsweb.datasets.models import LedgerVersion
from thudsweb.runs.models import Run
from thudsweb.streams import feed

if TYPE_CHECKING:
    from miner.data.ledger import BasketLog
    from miner.mining.replay import Replay
    from miner.results.window import WindowResult


def basket_log(version: LedgerVersion, query: Query) -> "BasketLog":
    return ledgers.select(version.folder, query)


def replay(run: Run) -> "Replay":
    """A stored run's query over its data. Making one checks the query."""
    from miner.mining.replay import Replay

    assert run.version is not None
    return Replay(basket_log(run.version, run.query), run.query)


class Source(Protocol):
    position: int  # the index of the window that `mine` gives next

    def mine(self) -> "WindowResult | float":
        """The next window, or else the seconds to wait for its last batch."""

    def cancel(self) -> None:
        """From any thread: make `mine` raise Cancelled."""


class StoredSource:
    def __init__(self, run: Run, position: int) -> None:
        self.position = position
        self._replay = replay(run)
        self._results: Iterator[WindowResult] = self._replay.results(position)

    def mine(self) -> "WindowResult":
        result = next(self._results)
        self.position += 1
        return result

    def cancel(self) -> None:
        self._replay.cancel()


class StreamSource:
    def __init__(self, run: Run, position: int) -> None:
        from miner.mining.driver import Driver

        self.position = position
        self._feed = feed.Feed(run.pk)
        self._driver = Driver(run.query, self._feed.catalog, self._feed.scale, first_window=position)
        self._batch = max(position - 1, 0)

    def mine(self) -> "WindowResult | float":
        while (batch := self._feed.batch(self._batch)) is not None:
            self._batch += 1
            if (result := self._driver.push(batch)) is not None:
                self.position += 1
                return result
        return float(self._feed.wait)

    def cancel(self) -> None:
        self._driver.budget.cancel()


def open_source(run: Run, position: int) -> Source:
    return (StreamSource if run.is_endless else StoredSource)(run, position)
