"""Taking pushed baskets in. One transaction, under the stream's lock, decides what is new and stores it."""

import math
import time
from itertools import compress
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from django.db import transaction
from django.db.models import F

from miner.data.baskets import Int64s
from thudsweb.streams import catalogue, chunks, payload, receipts
from thudsweb.streams.batching import ClockCuts
from thudsweb.streams.models import Stream, Tap
from thudsweb.streams.progress import Progress
from thudsweb.streams.signals import wake

BURST_SECONDS = 2
MAX_BACKLOG = 500_000  # baskets that a working run may be behind before senders must wait
MAX_HELD = 20_000_000  # baskets kept for runs, beyond the stream's own retention
_WORKING_SECONDS = 90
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


def push(stream: Stream, body: bytes) -> Acknowledgement:
    """When this returns, the baskets are committed."""
    _check_rate(stream)
    delivery = payload.parse(body, stream.scale, ZoneInfo(stream.time_zone), time.time())
    with transaction.atomic():
        stream = Stream.locked(stream.dataset_id)
        runs = [Progress(stream, tap) for tap in stream.taps.all()]
        _check_rate(stream)
        _check_backlog(stream, runs)
        now = time.time()
        stream.busy_until = now + _debt(stream) + len(delivery.ids) / stream.rate
        stream.clock = stream.last_arrival = max(stream.clock, now)

        new = receipts.claim(stream, delivery.ids)
        accepted = sum(new)
        late = _store(stream, delivery, new, runs) if accepted else 0
        answer = Acknowledgement(accepted, len(new) - accepted, late, sum(new[each] for each in delivery.rounded))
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


def _check_backlog(stream: Stream, runs: list[Progress]) -> None:
    for run in runs:
        # A run that is working through the baskets from before it started is not behind the sender.
        if run.tap.worked > time.time() - _WORKING_SECONDS and stream.head - run.tap.joined > MAX_BACKLOG:
            lag = run.lag()
            if lag.windows > 1 and lag.baskets > MAX_BACKLOG:
                raise TooFast(f"A run on this stream is {lag.baskets:,} baskets behind.", 2)


def _store(stream: Stream, delivery: payload.Delivery, new: list[bool], runs: list[Progress]) -> int:
    """Append the new baskets, and return how many of them are late."""
    labels = list(compress(delivery.labels, np.repeat(new, delivery.sizes).tolist()))
    items = np.array(catalogue.numbers(stream, labels), np.int32)
    arrived = int(stream.clock)
    times = np.array([arrived if each is None else each for each in compress(delivery.times, new)], np.int64)
    chunk = chunks.pack(stream, delivery, new, items, times)
    chunk.save()

    open_before = [run.cuts.closed() for run in runs]
    stream.head = chunk.stop
    wake(run.tap.pk for run, before in zip(runs, open_before, strict=True) if run.cuts.closed() > before)
    step = min(_PRUNE_EVERY, stream.keep // 10)
    if chunk.first // step != chunk.stop // step:
        _prune(stream, runs)
    late = times[chunks.late(stream, times)]
    if len(late):
        _count_missed(stream, late, runs)
    return len(late)


def _count_missed(stream: Stream, times: Int64s, runs: list[Progress]) -> None:
    for run in runs:
        if isinstance(run.cuts, ClockCuts) and (missed := run.cuts.missed(times, stream.clock)):
            Tap.objects.filter(pk=run.tap.pk).update(missed=F("missed") + missed)


def _prune(stream: Stream, runs: list[Progress]) -> None:
    """Remove the oldest chunks, but none that a run needs, unless the run has been left far behind."""
    floor = stream.head - stream.keep
    if floor <= stream.kept_from:
        return
    needs = [run.needs_from() for run in runs if run.lag().baskets <= stream.keep + 2 * MAX_BACKLOG]
    floor = max(min([floor, *needs]), floor - MAX_HELD)
    expired = stream.chunks.filter(stop__lte=min(floor, stream.kept_from + _PRUNE_AT_MOST))
    if rows := list(expired.values_list("stop", "latest", "orders")):
        stops, latest, orders = zip(*rows, strict=True)
        stream.kept_from, stream.expired_time = max(stops), max(stream.expired_time, *latest)
        receipts.forget(stream, b"".join(orders).decode().split("\n"))
        expired.delete()
