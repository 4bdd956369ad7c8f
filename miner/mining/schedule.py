"""Where a stored log is cut into batches, and which batches make each window."""

import numpy as np

from miner.data.baskets import Batch, Int64s
from miner.data.ledger import BasketLog
from miner.data.spans import DAY, Span, moment
from miner.errors import QueryError
from miner.query import Query

MAX_BATCHES = 1_000_000


class Schedule:
    """Batch `b` holds the baskets from `cuts[b]` up to `cuts[b + 1]`; window `w` starts at batch `w`."""

    def __init__(self, log: BasketLog, query: Query) -> None:
        self.log = log
        self._span = query.span
        left_out, times = log.left_out or (np.zeros(0, np.int64), log.times)
        size = log.baskets.size + len(left_out)
        if self._span:
            self._cut_by_time(self._span, times)
        else:
            count = int(query.batch or max(size, 1))
            _check_batches(size // count)
            self.cuts = np.append(np.arange(0, max(size, 1), count), size)
            self._last_is_short = size % count != 0
        self.cuts -= left_out.searchsorted(self.cuts)
        self.batches = len(self.cuts) - 1
        wanted = query.window if query.batch else 1
        self.window = min(wanted, self.batches)
        self.windows = self.batches - self.window + 1
        self._last_is_short |= self.batches < wanted

    def _cut_by_time(self, span: Span, times: Int64s | None) -> None:
        if times is None or not len(times):
            raise QueryError("batch", f"a span of {span} needs a time column; map one, or give a number of baskets")
        self._first_span, last = span.number(times[0]), span.number(times[-1])
        _check_batches(last - self._first_span)
        self.cuts = np.searchsorted(times, [span.start(number) for number in range(self._first_span, last + 2)])
        # Shops close at night, so only a missing day shows that the data stops before the span does.
        self._last_is_short = span.start(last + 1) - int(times[-1]) > DAY

    def batch(self, index: int) -> Batch:
        first, stop = int(self.cuts[index]), int(self.cuts[index + 1])
        baskets = self.log.baskets.slice(first, stop)
        partial = self._last_is_short and index == self.batches - 1
        if self._span:
            number = self._first_span + index
            return Batch(baskets, self._span.label(number), self._span.label(number + 1), partial)
        if self.log.times is None or first == stop:
            return Batch(baskets, partial=partial)
        return Batch(baskets, moment(self.log.times[first]), moment(self.log.times[stop - 1]), partial)

    @property
    def last_full(self) -> int:
        """The last window, or the one before if the data ends before the last does."""
        return max(self.windows - 1 - self._last_is_short, 0)

    def basket_range(self, window: int) -> tuple[int, int]:
        """The first basket of a window, and the one after its last."""
        return int(self.cuts[window]), int(self.cuts[window + self.window])


def _check_batches(count: int) -> None:
    if count > MAX_BATCHES:
        raise QueryError("batch", f"gives {count:,} batches, and the limit is {MAX_BATCHES:,}; choose a larger batch")
