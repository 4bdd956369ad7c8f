"""Deleting a dataset's folders. Windows cannot delete a file while any process has it mapped."""

import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from thudsweb.datasets import ledgers

# Left in a folder that could not be deleted whole, for the sweep to find.
MARK = "deleted"


def remove(folder: Path) -> None:
    ledgers.release(folder)
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # as a rule, because the folder is gone
        (folder / MARK).touch()


def remove_marked() -> None:
    datasets = Path(settings.THUDS_HOME) / "datasets"
    for place in ("*", "*/ledgers/*", "*/ledgers/*/history", "*/importing/*"):
        for mark in list(datasets.glob(f"{place}/{MARK}")):
            remove(mark.parent)
