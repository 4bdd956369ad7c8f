"""Room that is set aside in the data folder, because SQLite has to write before it can delete."""

import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from thudsweb.runs.execution import conditions

MOST_BYTES = 16 << 20


def release_if_needed() -> None:
    if shutil.disk_usage(settings.THUDS_HOME).free < _size():
        _file().unlink(missing_ok=True)


def maintain() -> None:
    if connection.vendor != "sqlite":
        return
    if conditions.disk_is_low():
        # The room of deleted rows goes back to the disk only at a checkpoint.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
    elif not _file().exists() and shutil.disk_usage(settings.THUDS_HOME).free > settings.THUDS_MIN_FREE + _size():
        with suppress(OSError):
            _file().write_bytes(bytes(_size()))


def _file() -> Path:
    return settings.THUDS_HOME / "reserve"


def _size() -> int:
    return min(MOST_BYTES, shutil.disk_usage(settings.THUDS_HOME).total // 8)
