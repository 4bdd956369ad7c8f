"""A quick look at the start of uploaded files, before anything is imported."""

import logging
import traceback
from collections.abc import Iterable, Sequence
from typing import Any

from miner import readers
from miner.readers import Preview, ReadOptions
from thudsweb.datasets.models import Upload
from thudsweb.datasets.receiving import Received
from thudsweb.datasets.scratch import scratch_folder
from thudsweb.server import disk

log = logging.getLogger(__name__)

UNEXPECTED = "The files could not be read, because of a fault in thudsweb. The server's log says where."


def as_received(uploads: Iterable[Upload], lookups: Sequence[str]) -> list[Received]:
    return [Received(upload.path, upload.name, str(upload.pk) in lookups) for upload in uploads]


def split(files: Sequence[Received]) -> tuple[list[readers.Source], list[readers.Source]]:
    """The sales and the lookup tables, as the reader takes them."""
    sales = [readers.Source(file.path, file.name) for file in files if not file.is_lookup]
    return sales, [readers.Source(file.path, file.name) for file in files if file.is_lookup]


def look(files: Sequence[Received], options: dict[str, Any]) -> Preview:
    chosen = ReadOptions.from_dict(options)
    sales, lookups = split(files)
    if not sales:
        return Preview(chosen, error="Every file is marked as a lookup table. At least one has to hold the sales.")
    try:
        with scratch_folder() as folder:
            return readers.preview(sales, chosen, lookups=lookups, scratch=folder)
    except Exception as error:
        if disk.is_full(error):
            raise
        log_fault(error, "A preview")
        return Preview(chosen, error=UNEXPECTED)


def log_fault(error: Exception, subject: str) -> None:
    """Log where it went wrong but not the message, in which a library may quote a line with its customer's details."""
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s\n%s", subject, type(error).__name__, place)
