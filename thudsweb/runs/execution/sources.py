"""Where a run's windows come from: a stored log or a stream. Nothing here is lost if it is thrown away."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

import numpy as np

from miner.data.baskets import Batch
from miner.errors import InputError
from miner.query import Query
from thudsweb.datasets import ledgers
from thudsweb.datasets.models import LedgerVersion
from thudsweb.runs import offsets
from thudsweb.runs.models import Run
from thudsweb.streams.source import LONGEST_WAIT

if TYPE_CHECKING:
    from miner.data.ledger import BasketLog
    from miner.mining.replay import Replay
    from miner.results.window import WindowResult

_SHORTEST_WAIT = 0.05
_AHEAD_BASKETS = 8_192


def basket_log(version: LedgerVersion, query: Query) -> "BasketLog":
    return ledgers.select(version.folder, query)


def replay(run: Run, version: LedgerVersion | None = None) -> "Replay":
    """A stored run's query over its data, or over another version of it. Making one checks the query."""
    from miner.mining.replay import Replay

    version = version or run.version
    assert version is not None
    return Replay(basket_log(version, run.query), run.query)


class WindowSource(Protocol):
    position: int  # the index of the window that `mine` gives next

    def mine(self) -> "WindowResult | float":
        """The next window, or else the seconds to wait for it."""

    def resume(self, run: Run) -> bool:
        """Go on with the run as it now is, unless what has been read so far is out of date."""

    def cancel(self) -> None:
        """From any thread: make `mine` raise Cancelled."""


class StoredWindows:
    def __init__(self, run: Run, position: int) -> None:
        self.position, self._version_id = position, run.version_id
        self._replay = replay(run)
        self._results: Iterator[WindowResult] = self._replay.results(position)

    def mine(self) -> "WindowResult":
        result = next(self._results)
        self.position += 1
        return result

    def resume(self, run: Run) -> bool:
        return run.version_id == self._version_id

    def cancel(self) -> None:
        self._replay.cancel()


class StreamWindows:
    """It reads no further than the run's offset, so a basket is either in a window or seen later as a late one."""

    def __init__(self, run: Run, position: int) -> None:
        from miner.mining.driver import Driver

        self.position, self._shown = position, run.next_window
        self._reader, self._has_origin = offsets.reader(run), run.offset.origin is not None
        self._driver = Driver(run.query, self._reader.catalog, self._reader.scale, first_window=position)
        self._ahead: deque[Batch] = deque()
        self._unread, self._reach = max(position - 1, 0), 1

    def mine(self) -> "WindowResult | float":
        while self._ahead or not (wait := self._read()):
            if (result := self._driver.push(self._ahead.popleft())) is not None:
                self.position += 1
                return result
        return wait

    def _read(self) -> float:
        """Read some batches, or else say how long to wait for them."""
        source, origin, first = self._reader.source, self._reader.origin, self._unread
        if not self._has_origin:
            return LONGEST_WAIT
        # The batches of a stored window stay closed, even if their sender has started again.
        stop = max(source.closed() - origin, self._shown and self._shown + source.query.window - 1)
        if first >= stop:
            return min(max(source.wait(origin + first), _SHORTEST_WAIT), LONGEST_WAIT)
        read = self._reader.read(first, min(first + self._reach, stop))
        if read.first > first:
            if self.position < self._shown:
                return _SHORTEST_WAIT  # the next slice gives this revision up
            raise InputError(
                f"This run fell too far behind: the stream keeps its last {source.stream.keep:,} baskets, "
                "and the ones that come next for the run are gone. Start a new run."
            )
        self._ahead += read.batches
        self._unread += len(read.batches)
        # Small batches are read many at a time.
        self._reach = min(_AHEAD_BASKETS // (int(np.diff(read.cuts).max()) + 1) + 1, 2 * len(read.batches))
        return 0.0

    def resume(self, run: Run) -> bool:
        reader, seen = self._reader, self._reader.source.stream.head
        if not self._has_origin or run.offset.origin != reader.origin:
            return False
        reader.source, self._shown = offsets.seen(run), run.next_window
        return not reader.source.late(seen, reader.origin + self._unread)

    def cancel(self) -> None:
        self._driver.budget.cancel()


def open_source(run: Run, position: int) -> WindowSource:
    return (StreamWindows if run.is_endless else StoredWindows)(run, position)
