"""What is done to a stream with its runs in mind: backpressure, retention, and waking them when there is work."""

from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from thudsweb.runs.execution import tasks
from thudsweb.runs.models import Run
from thudsweb.runs.offsets import RunPosition
from thudsweb.streams import status
from thudsweb.streams.models import Stream
from thudsweb.streams.pushed import intake
from thudsweb.streams.simulated import simulation

MAX_BACKLOG = 500_000  # baskets that a working run may be behind before senders must wait
_WORKING = timedelta(seconds=90)


def push(stream: Stream, body: bytes) -> intake.Acknowledgement:
    """When this returns, the baskets are committed."""
    parsed = intake.parse(stream, body)
    with transaction.atomic():
        stream = Stream.locked(stream.dataset_id)
        offsets = list(stream.offsets.select_related("run").filter(run__status__in=Run.UNFINISHED))
        before, head = [RunPosition(offset, stream) for offset in offsets], stream.head
        for position in before:
            _check_backlog(position)
        closed = [position.source.closed() for position in before]
        # A run that has been left far behind holds nothing back.
        needed = (each.needs_from() for each in before if each.lag().baskets <= stream.keep + 2 * MAX_BACKLOG)
        answer = intake.accept(stream, parsed, needed)
        for offset, was_closed in zip(offsets, closed, strict=True):
            source = RunPosition(offset, stream).source
            if offset.origin is None or source.closed() != was_closed or source.late(head, was_closed):
                # A failure here must not turn a stored push into an error. A run also comes back by itself.
                transaction.on_commit(partial(tasks.wake, offset.pk), robust=True)
    return answer


def _check_backlog(position: RunPosition) -> None:
    run = position.run
    is_working = run.status in Run.ACTIVE and run.mined_at and run.mined_at > timezone.now() - _WORKING
    # A run that is working through the baskets from before it started is not behind the sender.
    if is_working and position.source.stream.head - position.offset.joined > MAX_BACKLOG:
        lag = position.lag()
        if lag.windows > 1 and lag.baskets > MAX_BACKLOG:
            raise intake.TooFast(f"A run on this stream is {lag.baskets:,} baskets behind.", 2)


def watched(dataset_id: UUID) -> None:
    """Someone is looking, which keeps a simulated stream awake."""
    if simulation.watched(dataset_id):
        wake(dataset_id)


def wake(dataset_id: UUID) -> None:
    for run_id in Run.objects.filter(dataset=dataset_id, status__in=Run.ACTIVE).values_list("pk", flat=True):
        transaction.on_commit(partial(tasks.wake, run_id))


def describe(stream: Stream) -> dict[str, Any]:
    runs = [_describe_run(RunPosition(offset, stream)) for offset in stream.offsets.select_related("run")]
    return status.describe(stream) | {"runs": runs}


def _describe_run(position: RunPosition) -> dict[str, Any]:
    run, lag, batch = position.run, position.lag(), position.next_batch
    state = {"id": run.pk, "status": run.status, "lag": lag.baskets, "lag_windows": lag.windows}
    state |= {"missed": position.offset.missed, "next_window_seconds": None, "next_window_baskets": None}
    return state if batch is None else state | position.source.awaited(batch)
