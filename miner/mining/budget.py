"""Time and memory limits for one window, and cancellation, in a form that a running kernel can see."""

import threading
import time

import numpy as np

from miner.errors import Cancelled, OverBudget
from miner.kernels.spec import CANCELLED, MAX_BYTES, OUT_OF_MEMORY, OUT_OF_TIME, STOP
from miner.messages import Message, Option
from miner.query import Query

_TICK_SECONDS = 0.02
_IDLE_TICKS = 50
_ADVICE = "Lower k, limit the number of items, raise the minimum of baskets or shorten the window, or raise {option}."


class Budget:
    """A kernel polls `signal[STOP]` and returns when it is set; its caller then calls `check`.

    A kernel that would grow past `signal[MAX_BYTES]` sets `signal[STOP]` to OUT_OF_MEMORY itself.
    """

    def __init__(self, query: Query) -> None:
        self.signal = np.array([0, query.max_memory_mb << 20], np.int64)
        self._query = query
        self._cancelled = False
        self._deadline: float | None = None
        self._watching = False
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            self.signal[STOP] = CANCELLED if self._cancelled else 0
            self._deadline = time.monotonic() + self._query.max_seconds
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, name="window-budget", daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._deadline = None

    def cancel(self) -> None:
        """Stop this and every later window. Safe to call from any thread."""
        with self._lock:
            self._cancelled = True
            self.signal[STOP] = CANCELLED

    def reserve(self, size: int) -> None:
        """Call before growing to `size` bytes."""
        if size > self.signal[MAX_BYTES]:
            self.signal[STOP] = OUT_OF_MEMORY
        self.check()

    def check(self) -> None:
        reason = self.signal[STOP]
        if not reason:
            return
        if self._cancelled:
            raise Cancelled("The run was cancelled.")
        if reason == OUT_OF_TIME:
            text = "This window took over {limit:g} s. " + _ADVICE
            raise OverBudget(Message("out_of_time", text, Option("max_seconds"), limit=self._query.max_seconds))
        text = "This window needs over {limit} MB. " + _ADVICE
        raise OverBudget(Message("out_of_memory", text, Option("max_memory_mb"), limit=self._query.max_memory_mb))

    def _watch(self) -> None:
        # One thread outlives many windows, because starting one costs more than mining a small window.
        idle = 0
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                deadline = self._deadline
                idle = idle + 1 if deadline is None else 0
                if idle > _IDLE_TICKS:
                    self._watching = False
                    return
                if deadline is not None and time.monotonic() > deadline and not self.signal[STOP]:
                    self.signal[STOP] = OUT_OF_TIME
