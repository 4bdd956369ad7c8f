"""Who may mine a range, and every write that its holder makes.

A transaction locks the run before any of its ranges, so that workers and users never deadlock.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple, Self
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, Q, QuerySet, Sum
from django.utils import timezone

from thudsweb.runs.execution import conditions
from thudsweb.runs.live import events
from thudsweb.runs.models import Range, Run, Window
from thudsweb.streams import feed

log = logging.getLogger(__name__)

TERM = timedelta(seconds=8)
MAX_ATTEMPTS = 5
KILLED = (
    "Workers died {} times in a row on window {}, most likely for lack of memory. "
    "Lower max_memory_mb or k, or shorten the window, and run it again."
)


class LeaseLost(Exception):
    """The run was paused, cancelled or deleted, or the range went to another worker."""


class Mined(NamedTuple):
    """A window that is ready to store."""

    window: Window
    seconds: float
    begun: datetime


class Lease:
    def __init__(self, held: Range) -> None:
        self.range = held
        self.run = held.run

    @classmethod
    def claim(cls, range_id: int, ticket: int) -> Self | None:
        """Of all the messages with this ticket, the first gets the lease."""
        offered = Range.objects.filter(pk=range_id, ticket=ticket, leased_until=None)
        if not offered.update(ticket=ticket + 1, leased_until=timezone.now() + TERM, due=None):
            return None
        held = Range.objects.select_related("run__version").filter(pk=range_id, ticket=ticket + 1).first()
        return cls(held) if held else None

    @property
    def _held(self) -> QuerySet[Range]:
        return Range.objects.filter(pk=self.range.pk, ticket=self.range.ticket)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with transaction.atomic():
            run = lock(self.run.pk)
            if run is None or not self._held.update(leased_until=(until := timezone.now() + TERM)):
                raise LeaseLost
            self.range.leased_until = until
            for name in ("status", "pace", "compiling", "first_window", "next_window"):
                setattr(self.run, name, getattr(run, name))
            yield

    def keep(self, compiling: bool) -> None:
        """Check that the lease holds, and renew it in good time. Mostly this only reads."""
        pace = self._held.values_list("run__pace", flat=True).first()
        if pace is None:
            raise LeaseLost
        self.run.pace = pace
        if (self.run.status, self.run.compiling) != (Run.Status.RUNNING, compiling):
            with self._writing():
                self._change(status=Run.Status.RUNNING, compiling=compiling)
        elif self.range.leased_until is None or self.range.leased_until - timezone.now() < TERM * 0.75:
            with self._writing():
                pass

    def store(self, mined: list[Mined]) -> None:
        """Commit a group of windows together with the progress that they make, so that each is stored once."""
        reached = mined[-1].window.index + 1
        with self._writing():
            Window.objects.bulk_create([each.window for each in mined], batch_size=200)
            if reached == self.range.stop:
                self._held.delete()
            else:
                self._held.update(next=reached, begun_at=mined[-1].begun, attempts=0)
            unmined = Range.objects.filter(run=self.run).aggregate(first=Min("next"))["first"]
            self._change(
                status=Run.Status.DONE if unmined is None else Run.Status.RUNNING,
                finished=timezone.now() if unmined is None else None,
                compiling=False,
                mined_at=mined[-1].begun + timedelta(seconds=mined[-1].seconds),
                next_window=self.run.total_windows if unmined is None else unmined,
                first_window=self._forget_old(reached),
                mining_seconds=F("mining_seconds") + sum(each.seconds for each in mined),
            )
            if self.run.is_endless:
                feed.stored(self.run.pk, reached)
        self.range.next = reached
        self.run.status, self.run.compiling = Run.Status.RUNNING, False
        if unmined is None:
            log.info("run %s: done, %d windows", self.run.pk, self.run.total_windows)

    def _forget_old(self, reached: int) -> int:
        first = max(reached - settings.THUDS_KEEP_WINDOWS, 0) if self.run.is_endless else 0
        if first > self.run.first_window:
            Window.objects.filter(run=self.run, index__lt=first).delete()
        return max(first, self.run.first_window)

    def _change(self, **values: object) -> None:
        Run.objects.filter(pk=self.run.pk).change(**values)
        events.announce(self.run.pk)

    def split(self, at: int) -> Range:
        """Give up the windows from `at` on, as a range for another worker."""
        with self._writing():
            self._held.update(stop=at)
            rest = Range.objects.create(run=self.run, next=at, stop=self.range.stop)
        self.range.stop = at
        log.info("run %s: windows %d to %s go to another worker", self.run.pk, at, rest.stop)
        return rest

    def release(self, wait: float) -> float:
        """Give the range back, due after `wait` seconds, or at once if it was woken meanwhile. Return that delay."""
        now = timezone.now()
        if self._held.filter(due=None).update(leased_until=None, due=now + timedelta(seconds=wait), attempts=0):
            return wait
        if not self._held.update(leased_until=None):
            raise LeaseLost
        return 0

    def fail(self, reason: str) -> None:
        with self._writing():
            end(self.run, Run.Status.FAILED, reason)


def lock(run_id: UUID) -> Run | None:
    return Run.objects.select_for_update(no_key=True).filter(pk=run_id).first()


def revoke(run: Run) -> None:
    """Void the run's leases and messages. Their holders notice within a tick, and stop their kernels."""
    run.ranges.update(ticket=F("ticket") + 1, leased_until=None, due=None)
    if run.is_endless:
        feed.release(run.pk)


def end(run: Run, status: Run.Status, error: str = "") -> None:
    """Stop a locked run for good. It keeps the windows that readers have seen."""
    revoke(run)
    run.ranges.all().delete()
    run.windows.filter(index__gte=run.next_window).delete()
    Run.objects.filter(pk=run.pk).change(status=status, error=error, finished=timezone.now())
    events.announce(run.pk)
    log.info("run %s: %s. %s", run.pk, status, error)


def spare_lanes() -> int:
    lanes = conditions.live_workers().aggregate(lanes=Sum("lanes"))["lanes"] or 1
    now = timezone.now()
    return lanes - Range.objects.filter(Q(leased_until__gt=now) | Q(due__lte=now)).count()


def reclaim_expired() -> None:
    """Take back the ranges of dead workers. A window that kills worker after worker fails its run."""
    expired = Range.objects.filter(leased_until__lt=timezone.now())
    for range_id, run_id in expired.values_list("pk", "run_id"):
        with transaction.atomic():
            run, lost = lock(run_id), expired.select_for_update().filter(pk=range_id).first()
            if run is None or lost is None:
                continue
            attempts = lost.attempts + 1
            log.warning("run %s: its worker fell silent at window %d (attempt %d)", run_id, lost.next, attempts)
            if attempts >= MAX_ATTEMPTS:
                end(run, Run.Status.FAILED, KILLED.format(attempts, lost.next))
            else:
                overdue = timezone.now() - TERM
                run.ranges.filter(pk=range_id).update(
                    ticket=F("ticket") + 1, leased_until=None, due=overdue, attempts=attempts
                )
