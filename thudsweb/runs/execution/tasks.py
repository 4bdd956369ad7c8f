"""The queue's side of runs. A message names a range and its ticket; all else is in the database."""

from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from thudsweb.celery import app, enqueue
from thudsweb.runs.execution import leases, runner
from thudsweb.runs.models import Range, Run
from thudsweb.streams import feed

# A range that is this long overdue may have lost its message. A second message does no harm.
PATIENCE = timedelta(seconds=3)


@app.task
def advance(range_id: int, ticket: int) -> None:
    runner.advance(range_id, ticket, send)


def send(work: Range, delay: float = 0) -> None:
    enqueue(advance, work.pk, work.ticket, countdown=delay)


def wake(run_id: UUID) -> None:
    """Have a worker look at the run now. A worker that is already at it looks again when its slice ends."""
    now = timezone.now()
    with transaction.atomic():
        run = leases.lock(run_id)
        if run and run.status in Run.ACTIVE and run.ranges.filter(Q(due=None) | Q(due__gt=now)).update(due=now):
            for idle in run.ranges.filter(leased_until=None):
                transaction.on_commit(partial(send, idle))


@receiver(feed.batch_closed)
def _wake_streamed(run_ids: list[UUID], **_: Any) -> None:
    for run_id in run_ids:
        wake(run_id)


def recover() -> None:
    """Enqueue again every range whose worker or message was lost."""
    leases.reclaim_expired()
    now = timezone.now()
    overdue = Range.objects.filter(leased_until=None, due__lt=now - PATIENCE)
    for work in overdue:
        if overdue.filter(pk=work.pk).update(due=now):
            send(work)
