"""Every write that the holder of a range's lease makes.

A transaction locks the run before any of its ranges, so that workers and users never deadlock.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, Q, Sum
from django.utils import timezone

from thudsweb.leases import TERM, LeaseLost
from thudsweb.runs.execution import conditions
from thudsweb.runs.live import events
from thudsweb.runs.models import Range, Run, Window
from thudsweb.runs.signals import windows_stored

log = logging.getLogger(__name__)


class Mined(NamedTuple):
    """A window that is ready to store, and the index of the next one that its range has to mine."""

    window: Window
    seconds: float
    begun: datetime
    next: int


class Lease:
    def __init__(self, held: Range) -> None:
        self.range = held
        self.run = held.run

    @contextmanager
    def writing(self) -> Iterator[Run]:
        """A transaction that fails unless the lease holds. It gives the run as it now is, locked."""
        with transaction.atomic():
            if (run := lock(self.run.pk)) is None:
                raise LeaseLost
            self.range.renew()
            yield run

    def keep(self, compiling: bool) -> None:
        """Check that the lease holds, and renew it in good time. Mostly this only reads."""
        found = self.range.held.values_list("run__pace", "run__status", "run__compiling").first()
        if found is None:
            raise LeaseLost
        self.run.pace = found[0]
        if found[1:] != (Run.Status.RUNNING, compiling):
            with self.writing() as run:
                change(run, status=Run.Status.RUNNING, compiling=compiling)
        elif self.range.leased_until is None or self.range.leased_until - timezone.now() < TERM * 0.75:
            self.range.renew()

    def store(self, mined: list[Mined]) -> None:
        """Commit a group of windows together with the progress that they make, so that each is stored once."""
        reached, now = mined[-1].next if mined else self.range.next, timezone.now()
        with self.writing() as run:
            shown, values = run.next_window, {}
            revised = [each.window.index for each in mined if each.window.index < shown]
            if revised:
                run.windows.filter(index__in=revised).delete()
                run.revisions.filter(index__in=revised).update(mined_at=now)
                values["revised_at"] = now
            if mined:
                Window.objects.bulk_create([each.window for each in mined], batch_size=200)
                self.range.held.update(next=reached, begun_at=self.range.begun_at, attempts=0)
                values["mined_at"] = mined[-1].begun + timedelta(seconds=mined[-1].seconds)
            if reached == self.range.stop:
                self.range.held.delete()
            unmined = run.ranges.aggregate(first=Min("next"))["first"]
            ready = (run.total_windows or 0) if unmined is None else unmined
            first = max(ready - settings.THUDS_KEEP_WINDOWS, run.first_window) if run.is_endless else 0
            if first > run.first_window:
                forget(run, index__lt=first)
            news = range(max(run.news_from, first), ready - (unmined is None and _ends_open(run)))
            change(
                run,
                status=Run.Status.DONE if unmined is None else Run.Status.RUNNING,
                finished=now if unmined is None else None,
                compiling=False,
                first_window=first,
                next_window=max(ready, shown),
                news_from=max(run.news_from, news.stop),
                mining_seconds=run.mining_seconds + sum(each.seconds for each in mined),
                **values,
            )
            history = [index for index in range(max(shown, first), ready) if index not in news]
            windows_stored.send(Run, run=run, news=list(news), history=history, revised=revised)
        self.range.next, self.run.pace = reached, run.pace
        if unmined is None:
            log.info("run %s: done, %d windows", run.pk, ready)

    def split(self, at: int) -> Range:
        """Give up the windows from `at` on, as a range for another worker."""
        with self.writing():
            self.range.held.update(stop=at)
            rest = Range.objects.create(run=self.run, next=at, stop=self.range.stop)
        self.range.stop = at
        log.info("run %s: windows %d to %s go to another worker", self.run.pk, at, rest.stop)
        return rest

    def halt(self) -> None:
        """Take the status of the primary run, if that has stopped and this one has caught up with it."""
        with self.writing() as run:
            if run.primary and run.halted_at is not None and run.halted_at <= run.next_window:
                if run.primary.status == Run.Status.PAUSED:
                    pause(run)
                else:
                    end(run, run.primary.status, run.primary.error)

    def fail(self, reason: str) -> None:
        with self.writing() as run:
            end(run, Run.Status.FAILED, reason)


def _ends_open(run: Run) -> bool:
    last = orjson.loads(bytes(run.windows.values_list("summary", flat=True).latest("index")))
    return is_open(last["partial"], last["end"])


def is_open(partial: bool, end: object) -> bool:
    """Whether a dataset's last window may still grow. A day that is pulled hourly is not partial, but has not ended."""
    return partial or (end is not None and datetime.fromisoformat(str(end)).replace(tzinfo=UTC) > timezone.now())


def lock(run_id: UUID) -> Run | None:
    return Run.objects.select_for_update(no_key=True).filter(pk=run_id).first()


def change(run: Run, **values: object) -> None:
    """Update a locked run, and tell the pages that watch it."""
    for name, value in (values := values | {"revision": run.revision + 1}).items():
        setattr(run, name, value)
    run.save(update_fields=values)
    events.announce(run.pk)


def forget(run: Run, **indexes: int) -> None:
    run.windows.filter(**indexes).delete()
    run.revisions.filter(**indexes).delete()


def pause(run: Run) -> None:
    """Void a locked run's leases and messages. Their holders notice within a tick, and stop their kernels."""
    run.ranges.update(token=F("token") + 1, leased_until=None, due=None)
    change(run, status=Run.Status.PAUSED)


def end(run: Run, status: str, error: str = "") -> None:
    """Stop a locked run for good. It keeps the windows that readers have seen, up to any that is out of date."""
    run.ranges.all().delete()
    outdated = run.revisions.filter(mined_at=None)
    if run.is_endless:
        # A stream's windows could not be mined again by another run, so none is given up.
        outdated.delete()
    stop = outdated.aggregate(first=Min("index", default=run.next_window))["first"]
    forget(run, index__gte=stop)
    change(run, status=status, error=error, next_window=stop, finished=timezone.now())
    log.info("run %s: %s. %s", run.pk, status, error)


def spare_slots() -> int:
    slots = conditions.live_workers().aggregate(slots=Sum("slots"))["slots"] or 1
    now = timezone.now()
    return slots - Range.objects.filter(Q(leased_until__gt=now) | Q(due__lte=now)).count()
