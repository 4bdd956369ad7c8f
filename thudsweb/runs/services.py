"""What a user can do with a run. Pages and the API both come here."""

import json
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from miner.engines import engine_for
from miner.errors import QueryError
from miner.query import Query
from thudsweb.datasets.models import Dataset, LedgerVersion
from thudsweb.runs.execution import leases, sources, tasks
from thudsweb.runs.live import events
from thudsweb.runs.models import Range, Run
from thudsweb.streams import feed

log = logging.getLogger(__name__)

MAX_PACE = 3600
MAX_NAME = 200
# PostgreSQL stores neither a NUL nor half a surrogate pair.
_UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")
NOT_READY = {
    Dataset.Status.IMPORTING: "is still being read; wait until its status is ready",
    Dataset.Status.NEEDS_MAPPING: "needs its columns mapped first",
    Dataset.Status.FAILED: "could not be read, so it has no baskets",
}


class Conflict(Exception):
    """The run's status does not allow the action. The message is fit to show."""


def start(
    owner: User,
    dataset: Dataset,
    query: Query,
    *,
    pace: float = 0,
    name: str = "",
    version: LedgerVersion | None = None,
) -> Run:
    """Save and enqueue a run, by default on the newest data. An impossible setting raises QueryError instead."""
    engine_for(query)
    for setting, value in query.to_dict().items():
        if _UNSTORABLE.search(json.dumps(value, ensure_ascii=False)):
            raise QueryError(setting, "holds a character that is not text")
    if len(name) > MAX_NAME or not name.isprintable():
        raise QueryError("name", f"must be one line of at most {MAX_NAME} characters")
    run = Run(owner=owner, dataset=dataset, name=name.strip(), settings=query.to_dict(), pace=_checked_pace(pace))
    if not dataset.is_stream:
        run.version = version or dataset.current
        if run.version is None:
            raise QueryError("dataset", NOT_READY[Dataset.Status(dataset.status)])
        replay = sources.replay(run)
        if unknown := [label for label in query.with_items if not replay.log.catalog.match(label)]:
            raise QueryError("with_items", f"this data has no item {unknown[0]!r}")
        run.total_windows = replay.schedule.windows
    with transaction.atomic():
        # The lock keeps the dataset from being deleted before the run is committed.
        Dataset.objects.select_for_update(no_key=True).only("pk").get(pk=dataset.pk)
        run.save()
        if dataset.is_stream:
            feed.attach(run.pk, dataset, query)
        transaction.on_commit(partial(tasks.send, Range.objects.create(run=run, next=0, stop=run.total_windows)))
    log.info("run %s: queued on dataset %s: %s", run.pk, dataset.pk, run.question)
    return run


def pause(run: Run) -> None:
    with _changing(run, "paused", Run.UNFINISHED) as locked:
        leases.revoke(locked)
        _set(run, status=Run.Status.PAUSED)


def resume(run: Run) -> None:
    with _changing(run, "resumed", Run.UNFINISHED) as locked:
        if locked.status == Run.Status.PAUSED:
            _set(run, status=Run.Status.RUNNING if locked.next_window else Run.Status.QUEUED)
            tasks.wake(run.pk)


def cancel(run: Run) -> None:
    with _changing(run, "cancelled", (*Run.UNFINISHED, Run.Status.CANCELLED)) as locked:
        if locked.status != Run.Status.CANCELLED:
            leases.end(locked, Run.Status.CANCELLED)


def set_pace(run: Run, seconds: float) -> None:
    with _changing(run):
        _set(run, pace=_checked_pace(seconds))
        tasks.wake(run.pk)


def share(run: Run) -> None:
    """Give the run a read-only link, `run.share_url`, unless it has one."""
    with _changing(run) as locked:
        _set(run, share_token=locked.share_token or secrets.token_urlsafe(24))


def unshare(run: Run) -> None:
    with _changing(run):
        _set(run, share_token="")


def delete(run: Run) -> None:
    Run.objects.filter(pk=run.pk).delete()


@receiver(pre_delete, sender=Run)
def _let_go(instance: Run, **_: Any) -> None:
    # The lock keeps a worker from adding windows between the deletion of the others and that of the run.
    leases.lock(instance.pk)
    if instance.is_endless:
        feed.detach(instance.pk)
    events.announce(instance.pk)


@contextmanager
def _changing(run: Run, done: str = "changed", allowed: tuple[str, ...] = tuple(Run.Status)) -> Iterator[Run]:
    with transaction.atomic():
        locked = leases.lock(run.pk)
        if locked is None:
            raise Conflict("This run has been deleted.")
        if locked.status not in allowed:
            raise Conflict(f"This run has ended ({locked.status}), so it cannot be {done}.")
        yield locked
        run.refresh_from_db()


def _set(run: Run, **values: object) -> None:
    Run.objects.filter(pk=run.pk).change(**values)
    events.announce(run.pk)


def _checked_pace(seconds: float) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 <= seconds <= MAX_PACE:
        raise QueryError("pace", f"must be a number of seconds from 0 to {MAX_PACE:,}, not {seconds!r}")
    return seconds
