"""The queue's side of runs. A message names a range and its token; all else is in the database."""

from functools import partial
from uuid import UUID

from celery.signals import task_success
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from thudsweb.celery import app, enqueue
from thudsweb.datasets.tasks import import_files
from thudsweb.runs.execution import leases, runner
from thudsweb.runs.models import Range, Run


@app.task
def advance(range_id: int, token: int) -> None:
    runner.advance(range_id, token, send)


def send(work: Range, delay: float = 0) -> None:
    enqueue(advance, work.pk, work.token, countdown=delay)


def enqueue_rest(run: Run) -> None:
    transaction.on_commit(partial(send, Range.objects.create(run=run, next=run.next_window, stop=run.total_windows)))


def wake(run_id: UUID) -> None:
    """Have a worker look at the run now. A worker that is already at it looks again when its slice ends."""
    now = timezone.now()
    with transaction.atomic():
        run = leases.lock(run_id)
        if run and run.status in Run.ACTIVE and run.ranges.filter(Q(due=None) | Q(due__gt=now)).update(due=now):
            for idle in run.ranges.filter(leased_until=None):
                transaction.on_commit(partial(send, idle))


@transaction.atomic
def follow(run_id: UUID) -> None:
    """Reopen a finished run that follows a dataset with newer data. An unfinished one finds that in its next slice."""
    run = leases.lock(run_id)
    if run and run.status == Run.Status.DONE and run.follow and run.has_newer_data:
        leases.change(run, status=Run.Status.QUEUED, finished=None)
        enqueue_rest(run)


def recover() -> None:
    """Enqueue every range whose worker or message was lost, and every run whose dataset has moved on."""
    for work in Range.lost():
        send(work)
    _follow_datasets()


# Straight after an import, so that runs need not wait for the next heartbeat.
@task_success.connect(sender=import_files)
def _follow_datasets(**_: object) -> None:
    behind = Run.objects.filter(follow=True, status=Run.Status.DONE).exclude(version=F("dataset__current"))
    for run_id in behind.values_list("pk", flat=True):
        follow(run_id)
