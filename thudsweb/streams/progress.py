"""How far a run has come in its stream: its lag, and what it still needs."""

import time
from typing import NamedTuple

from thudsweb.streams.batching import ClockCuts, cut
from thudsweb.streams.models import Stream, Tap


class Lag(NamedTuple):
    """The windows that could be mined but are not stored yet, and the baskets that they bring in."""

    windows: int
    baskets: int


class Progress:
    def __init__(self, stream: Stream, tap: Tap) -> None:
        self.tap = tap
        self.cuts = cut(stream, tap.query["batch"])
        self.next_batch = tap.origin + tap.windows + tap.query["window"] - 1

    def lag(self) -> Lag:
        cuts = self.cuts
        # The stream's own clock stands still while nothing arrives and no worker closes a batch.
        closed = cuts.calendar.number(time.time() - cuts.stream.grace) if isinstance(cuts, ClockCuts) else cuts.closed()
        if closed <= self.next_batch:
            return Lag(0, 0)
        return Lag(closed - self.next_batch, cuts.edge(closed) - cuts.edge(self.next_batch))

    def needs_from(self) -> int:
        """The first basket that another worker would read to take the run over."""
        cuts, number = self.cuts, self.tap.origin + max(self.tap.windows - 1, 0)
        if not isinstance(cuts, ClockCuts):
            return cuts.edge(number)
        first = cuts.chunks_from(number).order_by("arrived", "first").values_list("first", flat=True).first()
        return cuts.stream.head if first is None else first
