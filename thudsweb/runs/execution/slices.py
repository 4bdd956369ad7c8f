"""A few seconds of mining, on a thread of its own, so that the task's thread is free to store and to cancel."""

import time
from collections import deque
from datetime import timedelta
from threading import Event, Lock

from django.db import close_old_connections
from django.utils import timezone

from miner.data.amounts import to_json
from miner.errors import Cancelled
from miner.output.figures import TOP_ROWS, summarize
from miner.results.window import WindowResult
from thudsweb.runs.execution import compiler, miner_cache
from thudsweb.runs.execution.leases import Mined
from thudsweb.runs.execution.sources import Source, open_source
from thudsweb.runs.models import Range, Window

SECONDS = 1.0
# A slice that had to fill its window goes on for longer, so that filling stays a small part of the work.
FILL_FACTOR = 10
MOST_SECONDS = 10.0
# A shorter pause between paced windows is cheaper than a trip through the queue.
SHORT_WAIT = 0.15


class Slice:
    """Mines a range from its `next` window into `mined`. The task's thread keeps `range.run.pace` up to date."""

    def __init__(self, held: Range) -> None:
        self.range = held
        self.run = held.run
        self.mined: deque[Mined] = deque()
        self.compiling = not compiler.is_compiled(self.run.query.engine)
        self.position = held.next
        self.seconds_a_window = 0.0
        self._source: Source | None = None
        self.lock = Lock()  # held to move `position` or `range.stop`, and to cancel or shelve the source
        self._stopped = Event()

    def mine(self) -> float:
        """Return the seconds to wait before the next slice."""
        close_old_connections()
        try:
            compiler.load(self.run.query.engine)
            self.compiling = False
            if (wait := self._paced_wait()) > SHORT_WAIT:
                return wait
            most_behind = 1 + self.run.query.window // 4
            source = miner_cache.take(self.run.pk, self.position, most_behind) or open_source(self.run, self.position)
            self._source = source
            wait = self._mine_from(source)
            with self.lock:
                self._source = None
                if self.position != self.range.stop and not self._stopped.is_set():
                    miner_cache.put(self.run.pk, source)
            return wait
        finally:
            close_old_connections()

    def stop(self) -> None:
        """From another thread: end the slice now, even in the middle of a kernel."""
        with self.lock:
            self._stopped.set()
            if self._source:
                self._source.cancel()

    def middle(self) -> int | None:
        """Where to cut what is left, if it is long enough to repay a second worker's filling of its window."""
        left = (self.range.stop or 0) - self.position
        worth_it = left >= 4 and left * self.seconds_a_window > SECONDS and not self.run.pace
        return self.position + left // 2 if worth_it else None

    def _mine_from(self, source: Source) -> float:
        first, started = self.position, time.monotonic()
        deadline = started
        while self.position != self.range.stop and (self.position == first or time.monotonic() < deadline):
            if (wait := self._paced_wait()) > SHORT_WAIT:
                return wait
            if self._stopped.wait(wait):
                raise Cancelled
            begun = timezone.now()
            result = source.mine()
            if isinstance(result, float):
                return result
            if result.window < self.position:
                continue
            self.mined.append(Mined(self._row(result), result.seconds, begun))
            self.range.begun_at = begun
            if self.position == first:
                deadline += min(max(SECONDS, (time.monotonic() - started) * FILL_FACTOR), MOST_SECONDS)
            with self.lock:
                self.position += 1
            self.seconds_a_window = (time.monotonic() - started) / (self.position - first)
        return self._paced_wait()

    def _row(self, result: WindowResult) -> Window:
        body, summary = result.to_json(), to_json(summarize(result.outline(TOP_ROWS)) | {"digest": result.digest()})
        return Window(run=self.run, index=result.window, size=len(body), summary=summary, body=body)

    def _paced_wait(self) -> float:
        if not self.run.pace or self.range.begun_at is None:
            return 0
        return max((self.range.begun_at + timedelta(seconds=self.run.pace) - timezone.now()).total_seconds(), 0)
