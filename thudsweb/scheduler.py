"""Work that recurs. Its time is a row in the database, and every worker's heartbeat looks for rows that are due."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from django.apps import apps
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.utils import timezone

from thudsweb.celery import app, enqueue
from thudsweb.leases import TERM, Job, LeaseLost

log = logging.getLogger(__name__)


class Scheduled(Job):
    """A subclass's rows are performed by one worker each, within a few seconds of `due`; with None, never.

    If the worker dies or `perform` raises, it is performed again when the lease has run out, with `attempts` one
    higher. To do something exactly once, call `renew` in the transaction that does it.
    """

    class Meta:
        abstract = True

    def perform(self) -> float | None:
        """Do the work, and return the seconds until it is next due, or None to wait for `wake`."""
        raise NotImplementedError

    def wake(self) -> None:
        """Perform it now or, if it is being performed, straight afterwards."""
        row = type(self)._default_manager.filter(pk=self.pk)
        row.update(due=timezone.now())
        for job in row:
            transaction.on_commit(partial(_send, job))


def recover() -> None:
    for model in apps.get_models():
        if issubclass(model, Scheduled):
            for job in model.lost():
                _send(job)


def _send(job: Scheduled) -> None:
    enqueue(perform, job._meta.label, str(job.pk), job.token)


@app.task
def perform(label: str, pk: str, token: int) -> None:
    model: Any = apps.get_model(label)
    if (job := model.claim(pk, token)) is None:
        return
    try:
        with _renewing(job):
            wait = job.perform()
        if wait is None:
            job.held.update(leased_until=None, attempts=0)
        elif not job.release(wait):
            _send(job)
    except LeaseLost:
        log.info("%s %s was deleted, or went to another worker.", label, pk)


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    """On a thread, since the work may wait a long time for another server."""
    finished = threading.Event()

    def renew() -> None:
        with suppress(LeaseLost):
            while not finished.wait(TERM.total_seconds() / 4):
                with suppress(DatabaseError):
                    job.renew()
        connection.close()

    thread = threading.Thread(target=renew, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
