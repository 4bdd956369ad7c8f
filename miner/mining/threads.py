"""The threads that share one window's work. Kernels release the GIL, so they run side by side."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from miner.data.baskets import Baskets

Result = TypeVar("Result")

# Handing work to a thread costs about as much as going through this many lines.
_MIN_LINES = 20_000
# Windows lets Ctrl+C in only between waits.
_WAIT_SECONDS = 0.2


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._executor = ThreadPoolExecutor(max(threads - 1, 1), "miner")

    def run(self, work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
        """Call `work` with each tuple of arguments; the first on this thread."""
        if len(jobs) == 1:
            return [work(*jobs[0])]
        running = [self._executor.submit(work, *job) for job in jobs[1:]]
        return [work(*jobs[0]), *(each.result() for each in running)]

    def ranges(self, baskets: Baskets) -> list[tuple[int, int]]:
        """Ranges of baskets with about the same number of lines, one for each thread that is worth using."""
        starts = baskets.starts
        count = self.threads if self.threads == 1 else min(self.threads, int(starts[-1] - starts[0]) // _MIN_LINES)
        if count <= 1:
            return [(0, baskets.size)]
        cuts = starts.searchsorted(np.linspace(starts[0], starts[-1], count + 1)[1:-1].astype(np.int64))
        return list(pairwise([0, *cuts.tolist(), baskets.size]))


def interruptibly(work: Callable[[], Result], stop: Callable[[], None] = lambda: None) -> Result:
    """Do the work so that Ctrl+C raises at once, and calls `stop`. Later work waits for this to end.

    Python runs a signal's handler only on the main thread, between bytecodes, so that thread must not be in a kernel.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    try:
        running = _worker(os.getpid()).submit(work)
        while not running.done():
            with suppress(TimeoutError):
                running.exception(_WAIT_SECONDS)
    except BaseException:
        stop()
        raise
    return running.result()


@cache
def _worker(process: int) -> ThreadPoolExecutor:
    """One for each process, because a fork copies no threads."""
    return ThreadPoolExecutor(1, "miner")
