"""What a user can do with a run. Pages and the API both come here."""

import json
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from miner.engines import engine_for
from miner.errors import QueryError
from miner.query import Query
from thudsweb.datasets.models import Dataset, LedgerVersion
from thudsweb.runs import offsets, streaming
from thudsweb.runs.execution import leases, revisions, sources, tasks
from thudsweb.runs.live import events
from thudsweb.runs.models import Run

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


class RunConflict(Exception):
    """The run's status does not allow the action. The message is fit to show."""


def start(
    owner: User,
    dataset: Dataset,
    query: Query,
    *,
    pace: float = 0,
    name: str = "",
    follow: bool = False,
    version: LedgerVersion | None = None,
    linked_to: Run | None = None,
) -> Run:
    """Save and enqueue a run, by default on the newest data. An impossible setting raises QueryError instead.

    A run that is `linked_to` another joins its group, and takes its data, pace, `follow` and share link. It
    catches up with that run at full speed, and stops where that run has stopped.
    """
    engine_for(query)
    for setting, value in query.to_dict().items():
        if _UNSTORABLE.search(json.dumps(value, ensure_ascii=False)):
            raise QueryError(setting, "holds a character that is not text")
    if len(name) > MAX_NAME or not name.isprintable():
        raise QueryError("name", f"must be one line of at most {MAX_NAME} characters")
    run = Run(owner=owner, dataset=dataset, name=name.strip(), settings=query.to_dict(), primary=linked_to)
    run.pace, run.follow = _checked_pace(pace), follow
    if not dataset.is_stream:
        run.version = linked_to.version if linked_to else version or dataset.current
        if run.version is None:
            raise QueryError("dataset", NOT_READY[Dataset.Status(dataset.status)])
        replay = sources.replay(run)
        if unknown := [label for label in query.with_items if not replay.log.catalog.match(label)]:
            raise QueryError("with_items", f"this data has no item {unknown[0]!r}")
        run.total_windows, run.news_from = replay.schedule.windows, revisions.whole_windows(replay.schedule)
    with transaction.atomic():
        # The lock keeps the dataset from being deleted before the run is committed.
        Dataset.objects.select_for_update(no_key=True).only("pk").get(pk=dataset.pk)
        if linked_to:
            linked_to.refresh_from_db()
            run.pace, run.follow, run.share_token = linked_to.pace, linked_to.follow, linked_to.share_token
        run.save()
        if dataset.is_stream:
            streaming.watched(dataset.pk)
            offsets.attach(run)
        tasks.enqueue_rest(run)
    log.info("run %s: queued on dataset %s: %s", run.pk, dataset.pk, run.question)
    return run


def pause(run: Run) -> None:
    with _changing(run, "paused", Run.UNFINISHED) as group:
        for each in group:
            leases.pause(each)


def resume(run: Run) -> None:
    with _changing(run, "resumed", Run.UNFINISHED) as group:
        for each in group:
            if each.status == Run.Status.PAUSED:
                leases.change(each, status=Run.Status.RUNNING if each.next_window else Run.Status.QUEUED)
                tasks.wake(each.pk)


def cancel(run: Run) -> None:
    with _changing(run, "cancelled", (*Run.UNFINISHED, Run.Status.CANCELLED)) as group:
        for each in group:
            if each.status != Run.Status.CANCELLED:
                leases.end(each, Run.Status.CANCELLED)


def set_pace(run: Run, seconds: float) -> None:
    with _changing(run) as group:
        for each in group:
            leases.change(each, pace=_checked_pace(seconds))
            tasks.wake(each.pk)


def set_follow(run: Run, follow: bool) -> None:
    if run.is_endless:
        raise RunConflict("A run on a stream always follows it. Pause or cancel the run to stop that.")
    with _changing(run, "changed", (*Run.UNFINISHED, Run.Status.DONE)) as group:
        for each in group:
            leases.change(each, follow=follow)
            tasks.follow(each.pk)


def share(run: Run) -> None:
    """Give the run a read-only link, `run.share_url`, unless it has one."""
    with _changing(run) as group:
        token = group[0].share_token or secrets.token_urlsafe(24)
        for each in group:
            leases.change(each, share_token=token)


def unshare(run: Run) -> None:
    with _changing(run) as group:
        for each in group:
            leases.change(each, share_token="")


@transaction.atomic
def delete(run: Run) -> None:
    # Locked in the order in which every other action locks them.
    Run.objects.filter(pk__in=[each.pk for each in run.group.select_for_update(no_key=True)]).delete()


@receiver(pre_delete, sender=Run)
def _let_go(instance: Run, **_: Any) -> None:
    # The lock keeps a worker from adding windows between the deletion of the others and that of the run.
    leases.lock(instance.pk)
    events.announce(instance.pk)


@contextmanager
def _changing(run: Run, done: str = "changed", allowed: tuple[str, ...] = tuple(Run.Status)) -> Iterator[list[Run]]:
    """Lock the run's group, and give those of it whose status allows the action."""
    with transaction.atomic():
        for each in run.group.select_for_update(no_key=True):
            # One that is about to follow its dataset reads as queued, so it must behave as such.
            tasks.follow(each.pk)
        group = list(run.group)
        if not group:
            raise RunConflict("This run has been deleted.")
        if not any(each.status in allowed for each in group):
            raise RunConflict(f"This run has ended ({group[0].status}), so it cannot be {done}.")
        yield [each for each in group if each.status in allowed]
        run.refresh_from_db()


def _checked_pace(seconds: float) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 <= seconds <= MAX_PACE:
        raise QueryError("pace", f"must be a number of seconds from 0 to {MAX_PACE:,}, not {seconds!r}")
    return seconds
