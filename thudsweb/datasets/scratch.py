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
    """A killed process leaves its folder behind, with somebody's file in it."""
    for folder in Path(settings.FILE_UPLOAD_TEMP_DIR).glob(f"{PREFIX}*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
