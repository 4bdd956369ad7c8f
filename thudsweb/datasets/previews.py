"""A quick look at the start of uploaded files, before anything is imported."""

import logging
import traceback
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from miner import readers
from miner.messages import Message
from miner.readers import InputFile, Limits, Preview, ReadOptions
from thudsweb.datasets.models import Upload
from thudsweb.datasets.scratch import scratch_folder
from thudsweb.server import disk

if TYPE_CHECKING:
    from miner.data.ledger import Ledger

log = logging.getLogger(__name__)

UNEXPECTED = "The files could not be read, because of a fault in thudsweb. The server's log says where."


def sources(uploads: Iterable[Upload], lookups: Sequence[str]) -> list[InputFile]:
    return [
        InputFile(each.path, each.name, ReadOptions.from_dict(each.chosen), each.delivery, str(each.pk) in lookups)
        for each in uploads
    ]


def is_beyond_mending(error: str, name: str) -> bool:
    """Whether the error is about the file with this name, and no option would get past it."""
    if not isinstance(error, Message) or error.code != "unclosed_quote":
        return False
    return name in (error.values["file"], error.values["file"].rpartition(" in ")[2])


def look(
    files: list[InputFile], options: dict[str, Any], onto: "Ledger | None" = None, shown: Sequence[InputFile] = ()
) -> Preview:
    chosen = ReadOptions.from_dict(options)
    if not onto and all(file.is_lookup for file in files):
        return Preview(chosen, error="Every file is marked as a lookup table. At least one has to hold the sales.")
    try:
        with scratch_folder() as folder:
            limits = Limits(files=Limits.files + len(files))
            return readers.preview(files, chosen, onto=onto, shown=shown, limits=limits, scratch=folder)
    except Exception as error:
        if disk.is_full(error):
            raise
        log_fault(error, "A preview")
        return Preview(chosen, error=UNEXPECTED)


def log_fault(error: Exception, subject: str) -> None:
    """Log where it went wrong but not the message, in which a library may quote a line with its customer's details."""
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s\n%s", subject, type(error).__name__, place)
