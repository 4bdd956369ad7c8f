"""Work that one worker at a time may do. The row is the record; a broker's message only gets it started sooner."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Self

from django.db import models
from django.db.models import F
from django.utils import timezone

TERM = timedelta(seconds=8)
# A job that is this long overdue may have lost its message. A second message does no harm.
PATIENCE = timedelta(seconds=3)


class LeaseLost(Exception):
    """The job was revoked or deleted, or went to another worker."""


class Job(models.Model):
    """`token` is a fencing token: it grows when the job changes hands, which voids older messages and writes."""

    token = models.BigIntegerField(default=0)
    leased_until = models.DateTimeField(null=True)
    due = models.DateTimeField(null=True, default=timezone.now, help_text="When to look at it; None while leased.")
    attempts = models.IntegerField(default=0, help_text="Leases in a row that ended with the worker's death.")

    class Meta:
        abstract = True

    @classmethod
    def claim(cls, pk: Any, token: int) -> Self | None:
        """Of all the messages with this token, the first gets the lease."""
        job = cls._default_manager.filter(pk=pk)
        offered = job.filter(token=token, leased_until=None)
        if not offered.update(token=token + 1, leased_until=timezone.now() + TERM, due=None):
            return None
        return job.filter(token=token + 1).first()

    @property
    def held(self) -> models.QuerySet[Self]:
        """This row, for as long as the lease holds."""
        return type(self)._default_manager.filter(pk=self.pk, token=self.token)

    def renew(self, **values: Any) -> None:
        """Extend the lease, and save these values with it."""
        self.leased_until = timezone.now() + TERM
        if not self.held.update(leased_until=self.leased_until, **values):
            raise LeaseLost

    def release(self, wait: float) -> float:
        """Give the job back, due after `wait` seconds, or at once if it was woken meanwhile. Return that delay."""
        due = timezone.now() + timedelta(seconds=wait)
        if self.held.filter(due=None).update(leased_until=None, due=due, attempts=0):
            return wait
        if not self.held.update(leased_until=None):
            raise LeaseLost
        return 0

    @classmethod
    def lost(cls) -> Iterator[Self]:
        """The jobs whose worker or message was lost, to be sent again. Each goes to one caller."""
        jobs, now = cls._default_manager, timezone.now()
        expired = jobs.filter(leased_until__lt=now)
        # A row at a time, so that this never holds one lock while it waits for another.
        for job in expired:
            expired.filter(pk=job.pk).update(
                token=F("token") + 1, leased_until=None, due=now - TERM, attempts=F("attempts") + 1
            )
        overdue = jobs.filter(leased_until=None, due__lt=now - PATIENCE)
        return (job for job in overdue if overdue.filter(pk=job.pk).update(due=now))
