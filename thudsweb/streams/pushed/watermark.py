"""A pushed stream's watermark: the time, on its baskets' own scale, up to which they are taken to have arrived.

It trails the newest basket by the grace period. While a live stream is quiet it moves on with the clock, as far behind
it as the last request was. Any other stream is sending history, and the clock says nothing of its progress.
"""

import math

from thudsweb.streams.models import Stream

LIVE_SECONDS = 15 * 60
# A sender of history that has been silent for this long has finished, so the batch that it was filling can close.
IDLE_SECONDS = 10
NEVER = math.inf


def at(stream: Stream, now: float) -> float:
    # A till whose clock is fast must not close a batch that the others are still filling.
    progress = min(stream.latest, now)
    if is_live(stream):
        progress = max(progress, now - stream.delay)
    return max(stream.watermark, progress - stream.grace)


def is_live(stream: Stream) -> bool:
    return stream.last_arrival is not None and stream.delay <= LIVE_SECONDS


def advance(stream: Stream, earliest: int, latest: int) -> None:
    """Take in baskets of these times, which arrive at `stream.clock`."""
    stream.watermark = at(stream, stream.clock)
    stream.latest = max(stream.latest, latest)
    stream.delay = max(int(stream.clock) - earliest, 0)


def closes_at(stream: Stream, start: int, end: int) -> float:
    """When a batch of this span closes if nothing more arrives."""
    due = end + stream.grace
    if stream.watermark >= end:
        return 0
    if stream.latest >= due:
        return due
    if is_live(stream):
        return due + stream.delay
    if stream.last_arrival is not None and start <= stream.latest:
        return max(due, stream.last_arrival + max(stream.grace, IDLE_SECONDS))
    return NEVER
