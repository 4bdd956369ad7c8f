"""A quick look at the start of uploaded files, before anything is imported."""

import logging
import traceback
from collections.abc import Iterable, Sequence
from typing import Any

from django.conf import settings

from miner import readers
from miner.catalog import fold
from miner.readers import Preview, ReadOptions
from thudsweb.datasets.models import Upload
from thudsweb.datasets.receiving import Received

log = logging.getLogger(__name__)

UNEXPECTED = "The files could not be read, because of a fault in thudsweb. The server's log says where."
# More files than this are a series of exports, and opening each one would only keep the user waiting.
MOST_FILES_TO_TELL_APART = 8


def as_received(uploads: Iterable[Upload], lookups: Sequence[str]) -> list[Received]:
    return [Received(upload.path, upload.name, str(upload.pk) in lookups) for upload in uploads]


def split(files: Sequence[Received]) -> tuple[list["readers.Source"], list["readers.Source"]]:
    """The sales and the lookup tables, as the reader takes them."""
    sales = [readers.Source(file.path, file.name) for file in files if not file.is_lookup]
    return sales, [readers.Source(file.path, file.name) for file in files if file.is_lookup]


def look(files: Sequence[Received], options: dict[str, Any]) -> Preview:
    chosen = ReadOptions.from_dict(options)
    sales, lookups = split(files)
    if not sales:
        return Preview(chosen, error="Every file is marked as a lookup table. At least one has to hold the sales.")
    try:
        return readers.preview(sales, chosen, lookups=lookups, scratch=settings.FILE_UPLOAD_TEMP_DIR)
    except Exception as error:
        log_fault(error, "A preview")
        return Preview(chosen, error=UNEXPECTED)


def guess_lookups(new: list[Received], stored: Sequence[Received]) -> list[Received]:
    """Mark the new files that have few columns in common with the sales, which are the stored file or the largest."""
    unmarked = [file for file in new if not file.is_lookup]
    if not unmarked or len(unmarked) > MOST_FILES_TO_TELL_APART:
        return new
    largest = max(unmarked, key=lambda file: file.path.stat().st_size)
    sales = next((file for file in stored if not file.is_lookup), largest)
    if unmarked == [sales]:
        return new
    known = _columns(sales)

    def differs(file: Received) -> bool:
        columns = _columns(file)
        return bool(known and columns) and len(columns & known) <= len(columns) / 2

    return [file._replace(is_lookup=file.is_lookup or (file != sales and differs(file))) for file in new]


def _columns(file: Received) -> set[str]:
    return {fold(column) for column in look([file], {}).columns}


def log_fault(error: Exception, subject: str) -> None:
    """Log where it went wrong but not the message, in which a library may quote a line with its customer's details."""
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s\n%s", subject, type(error).__name__, place)
