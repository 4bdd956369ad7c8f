"""What can hold work up: no worker, no Redis, no room on the disk."""

import errno
import shutil
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.cache import caches
from django.db.models import QuerySet
from django.utils import timezone
from redis import RedisError

from thudsweb.runs.models import Worker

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
    "compiling": "Compiling the mining engine for this machine. This happens once; the run starts by itself.",
}


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gt=timezone.now() - SILENCE)


def disk_is_low() -> bool:
    """Work stops a little before the disk is full, so that signing in and deleting remain possible."""
    return shutil.disk_usage(settings.THUDS_HOME).free < settings.THUDS_MIN_FREE


def means_full_disk(error: BaseException) -> bool:
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
    )


def report_full_disk() -> None:
    """For a disk that the web process cannot see, such as the database server's."""
    with suppress(RedisError):
        caches["shared"].set(_FULL_KEY, True, _FULL_SECONDS)


def trouble() -> str | None:
    """The key in NOTICES of what stops all work just now."""
    try:
        if disk_is_low() or caches["shared"].get(_FULL_KEY):
            return "disk-full"
    except RedisError:
        return "no-redis"
    # With no Redis the worker is a thread of this process.
    return "no-worker" if settings.REDIS_URL and not live_workers().exists() else None
