"""Taking pushed baskets in, and removing old ones. The caller holds the stream's lock for both."""

import math
import time
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from thudsweb.streams.models import Stream
from thudsweb.streams.pushed import catalogue, chunks, payload, receipts, watermark

BURST_SECONDS = 2
MAX_HELD = 20_000_000  # baskets kept for runs, beyond the stream's own retention
_PRUNE_EVERY, _PRUNE_AT_MOST = 5_000, 50_000


class TooFast(Exception):
    def __init__(self, reason: str, seconds: float) -> None:
        self.retry_after = max(math.ceil(seconds), 1)
        super().__init__(f"{reason} Nothing was stored; send the same request again in {self.retry_after} s.")


class Acknowledgement(NamedTuple):
    accepted: int
    duplicates: int
    late: int
    rounded: int


def parse(stream: Stream, body: bytes) -> payload.Push:
    """This needs no lock."""
    _check_rate(stream)
    return payload.parse(body, stream.scale, ZoneInfo(stream.time_zone), time.time())


def accept(stream: Stream, push: payload.Push, needed: Iterable[int]) -> Acknowledgement:
    """Store what is new. `needed` has the first position that each run needs, and is read only to remove baskets."""
    _check_rate(stream)
    now = time.time()
    stream.busy_until = now + _debt(stream) + len(push.ids) / stream.rate
    stream.clock = max(stream.clock, now)

    new, head = receipts.claim(stream, push.ids), stream.head
    accepted = sum(new)
    late = _store(stream, push, new) if accepted else 0
    step = min(_PRUNE_EVERY, stream.keep // 10)
    if head // step != stream.head // step and stream.head - stream.keep > stream.kept_from:
        _prune(stream, needed)
    answer = Acknowledgement(accepted, len(new) - accepted, late, sum(new[each] for each in push.rounded))
    stream.last_arrival = stream.clock
    stream.duplicates += answer.duplicates
    stream.late += answer.late
    stream.rounded += answer.rounded
    stream.save()
    return answer


def _debt(stream: Stream) -> float:
    """The seconds by which the sender is ahead of the stream's rate."""
    debt = stream.busy_until - time.time()
    # No request can run up more than this, so the server's clock must have been set back.
    return debt if 0 < debt <= BURST_SECONDS + payload.MAX_BASKETS / stream.rate else 0


def _check_rate(stream: Stream) -> None:
    if (ahead := _debt(stream) - BURST_SECONDS) > 0:
        raise TooFast(f"This stream takes {stream.rate:,} baskets a second.", ahead)


def _store(stream: Stream, push: payload.Push, new: list[bool]) -> int:
    """Append the new baskets, and return how many of them are older than the grace period."""
    labels = list(compress(push.labels, np.repeat(new, push.sizes).tolist()))
    items = np.array(catalogue.numbers(stream, labels), np.int32)
    arrived = int(stream.clock)
    times = np.array([arrived if each is None else each for each in compress(push.times, new)], np.int64)
    chunk = chunks.pack(stream, push, new, items, times)
    chunk.save()
    stream.head = chunk.stop
    watermark.advance(stream, chunk.earliest, chunk.latest)
    return int(np.sum(times < arrived - stream.grace))


def _prune(stream: Stream, needed: Iterable[int]) -> None:
    floor = stream.head - stream.keep
    floor = max(min([floor, *needed]), floor - MAX_HELD)
    expired = stream.chunks.filter(stop__lte=min(floor, stream.kept_from + _PRUNE_AT_MOST))
    if rows := list(expired.values_list("stop", "latest", "orders")):
        stops, latest, orders = zip(*rows, strict=True)
        stream.kept_from, stream.expired_time = max(stops), max(stream.expired_time, *latest)
        receipts.forget(stream, b"".join(orders).decode().split("\n"))
        expired.delete()
