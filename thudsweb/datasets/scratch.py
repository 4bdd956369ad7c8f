"""Temporary folders for the web process's copies of uploads."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

PREFIX = "upload-"
ABANDONED_AFTER_SECONDS = 3600


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix=PREFIX, dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        yield Path(folder)


def remove_abandoned() -> None:
    """A killed process leaves its folder behind, or Django's `*.upload*` file, with somebody's data in it."""
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).glob("*upload*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
