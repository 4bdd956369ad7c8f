"""What can hold work up: no worker, no Redis, no room on the disk."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.core.cache import caches
from django.db import InterfaceError, OperationalError, close_old_connections
from django.db.models import QuerySet
from django.utils import timezone
from redis import RedisError

from thudsweb.runs.models import Worker
from thudsweb.server import disk

log = logging.getLogger(__name__)

SILENCE = timedelta(seconds=6)
_FULL_KEY = "database-full"
_FULL_SECONDS = 6

NOTICES = {
    "disk-full": "The server's disk is full, so nothing new can be stored. Delete a dataset or a run, or free some "
    "space; work goes on by itself.",
    "no-redis": "The server cannot reach Redis, so work is waiting. Nothing is lost; it goes on by itself when Redis "
    "is back.",
    "no-worker": "No worker is running, so work is waiting. Nothing is lost; it goes on by itself when a worker "
    "starts (thuds worker).",
    "no-database": "The server cannot use its database just now. Nothing is lost; try again in a moment.",
    "compiling": "Compiling the mining engine for this machine. This happens once, and runs start by themselves.",
}


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=timezone.now() - SILENCE)


def disk_is_low() -> bool:
    """Work stops a little before the disk is full, so that signing in and deleting remain possible."""
    return shutil.disk_usage(settings.THUDS_HOME).free < settings.THUDS_MIN_FREE


def outage(error: BaseException) -> str | None:
    """The key in NOTICES of the passing fault that this error shows, if it shows one."""
    if disk.is_full(error):
        # The web process may not see this disk, which could be the database server's.
        with suppress(RedisError):
            caches["shared"].set(_FULL_KEY, True, _FULL_SECONDS)
        return "disk-full"
    return "no-database" if isinstance(error, OperationalError | InterfaceError) else None


@contextmanager
def outage_tolerated(subject: str) -> Iterator[None]:
    """Give up the block if the database or the disk fails. What it was to do is on record, and is tried again."""
    try:
        yield
    except Exception as error:
        if not outage(error):
            raise
        log.warning("%s: will try again: %s", subject, error)
        close_old_connections()


def trouble() -> str | None:
    """The key in NOTICES of what stops all work just now."""
    try:
        if disk_is_low() or caches["shared"].get(_FULL_KEY):
            return "disk-full"
    except RedisError:
        return "no-redis"
    # With no Redis the worker is a thread of this process.
    return "no-worker" if settings.REDIS_URL and not live_workers().exists() else None
