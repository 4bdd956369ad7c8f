"""A few seconds of mining, on a thread of its own, so that the task's thread is free to store and to cancel."""

import time
from collections import deque
from datetime import timedelta
from threading import Event, Lock

from django.db import close_old_connections
from django.utils import timezone

from miner.data.amounts import to_json
from miner.engines import kernels_for
from miner.errors import Cancelled
from miner.output.figures import summarize
from miner.results.window import WindowResult
from thudsweb.runs.execution import compiler, miner_cache
from thudsweb.runs.execution.leases import Mined
from thudsweb.runs.execution.sources import WindowSource, open_source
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
        self.compiling = not all(map(compiler.is_compiled, kernels_for(self.run.query)))
        self.position = held.next
        self.seconds_a_window = 0.0
        self._halt = self.run.halted_at
        # Windows that readers have seen, here or in the primary run, are not paced.
        self._paced_from = max(self.run.next_window, self.run.primary.next_window if self.run.primary else 0)
        self._outdated = self.run.revisions.filter(mined_at=None).order_by("index").values_list("index", flat=True)
        self._source: WindowSource | None = None
        self.lock = Lock()  # held to move `position` or `range.stop`, and to cancel or cache the source
        self._stopped = Event()

    def mine(self) -> float:
        """Return the seconds to wait before the next slice."""
        close_old_connections()
        try:
            for kernels in kernels_for(self.run.query):
                compiler.load(kernels)
            self.compiling = False
            if (wait := self._paced_wait()) > SHORT_WAIT:
                return wait
            first, outdated = self.position, list(self._outdated)
            self._source = miner_cache.take(self.run)
            wait = self._mine(deque(index for index in outdated if index > first))
            with self.lock:
                source, self._source = self._source, None
                if source and self.position != self.range.stop and not self._stopped.is_set():
                    miner_cache.put(self.run.pk, source)
            return 0 if outdated and outdated[0] < first else wait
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
        return self.position + left // 2 if worth_it and not self._is_revising and self._halt is None else None

    @property
    def _is_revising(self) -> bool:
        return self.position < self.run.next_window

    def _mine(self, outdated: deque[int]) -> float:
        count, shown, started = 0, self.run.next_window, time.monotonic()
        deadline = started
        while self.position not in (self.range.stop, self._halt):
            # Revisions are followed by at least one new window, or a late till could keep those waiting for good.
            if count and self.position != shown and time.monotonic() > deadline:
                break
            if (wait := self._paced_wait()) > SHORT_WAIT:
                return wait
            source = self._source_near()
            if self._stopped.wait(wait):
                raise Cancelled
            begun = timezone.now()
            result = source.mine()
            if isinstance(result, float):
                return result
            if result.window < self.position:
                continue
            if not self._is_revising:
                self.range.begun_at = begun
            if not count:
                deadline += min(max(SECONDS, (time.monotonic() - started) * FILL_FACTOR), MOST_SECONDS)
            row, count = self._row(result), count + 1
            with self.lock:
                self.position = outdated.popleft() if outdated else max(self.position + 1, shown)
            self.mined.append(Mined(row, result.seconds, begun, self.position))
            self.seconds_a_window = (time.monotonic() - started) / count
        return self._paced_wait()

    def _source_near(self) -> WindowSource:
        """A source at `position`, or so little behind that catching up beats filling a new window."""
        if not (self._source and 0 <= self.position - self._source.position <= 1 + self.run.query.window // 4):
            source = open_source(self.run, self.position)
            with self.lock:
                self._source = source
        return self._source

    def _row(self, result: WindowResult) -> Window:
        window = result.json_object()
        body, summary = to_json(window), to_json(summarize(window) | {"digest": result.digest()})
        return Window(run=self.run, index=result.window, size=len(body), summary=summary, body=body)

    def _paced_wait(self) -> float:
        if not self.run.pace or self.range.begun_at is None or self.position < self._paced_from:
            return 0
        return max((self.range.begun_at + timedelta(seconds=self.run.pace) - timezone.now()).total_seconds(), 0)
