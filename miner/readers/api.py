"""The two ways in: read everything, or look at the start."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from miner.data.ledger import Ledger
from miner.errors import InputError
from miner.readers.errors import Question
from miner.readers.options import Limits, ReadOptions
from miner.readers.reading import FACTS, Preview, Progress, Reading
from miner.readers.sources import InputFile, files_among

_PREVIEW_ROWS = 10


def read(
    sources: Any,
    options: ReadOptions | None = None,
    *,
    lookups: Any = (),
    onto: Ledger | None = None,
    appendable: bool = True,
    left_out: Path | None = None,
    progress: Progress | None = None,
    limits: Limits | None = None,
    scratch: Path | None = None,
) -> Reading:
    """Read a shop's export into a ledger, and account for every line.

    `sources` and `lookups` are each one, or a list, of: a path to a file or a folder, a `InputFile`, an open file, or a
    pandas or polars frame. With `onto`, the result is that of reading that ledger's files and these together.
    A ledger that will never be appended to need not be `appendable`, which saves time and memory.
    `left_out` is where to write the lines that were merged, cancelled or left out.
    Temporary files go in a folder under `scratch`. Bad input raises `InputError`.
    """
    from miner.readers.pipeline import Pipeline
    from miner.readers.tables.database import scratch_database

    with scratch_database(scratch, files_among(sources)) as database:
        (progress := progress or _silent)(0.0, "Unpacking")
        job = Pipeline(database, options or ReadOptions(), limits or Limits(), onto)
        job.open(sources, lookups)
        reading = job.finish(progress, left_out, appendable)
    progress(1.0, "Done")
    return reading


def preview(
    sources: Any,
    options: ReadOptions | None = None,
    *,
    lookups: Any = (),
    onto: Ledger | None = None,
    shown: Collection[InputFile] = (),
    limits: Limits | None = None,
    scratch: Path | None = None,
) -> Preview:
    """What `read` makes of the start of the files. Bad input is described in the result, not raised.

    With `onto`, these are the new files' baskets alone, under the new files' names for the columns.
    Likewise if some of the sources are `shown`, and have sales.
    """
    from miner.readers.pipeline import Pipeline
    from miner.readers.tables.database import scratch_database

    result = Preview(options or ReadOptions())
    with scratch_database(scratch) as database:
        job = Pipeline(database, result.mapping, limits or Limits(), onto, preview=True)
        try:
            with database.explaining_failure():
                job.open(sources, lookups, shown)
                result.reading = job.preview(_silent)
        except Question as question:
            result.question = question
        except InputError as error:
            result.error = error.message
    result.sheets, encodings = job.exports.unpacker.sheets, job.exports.unpacker.encodings
    result.encoding = encodings.pop() if len(encodings) == 1 else None
    result.is_of_shown = job.has_shown_sales
    if job.series:
        series = job.shown or job.series[-1]
        result.mapping, result.columns = (
            result.reading.mapping if result.reading else series.mapping,
            list(series.sample),
        )
        starts = (column.cells[:_PREVIEW_ROWS] for column in series.sample.values())
        result.rows = [list(row) for row in zip(*starts, strict=True)]
    return result


def has_history(ledger: Ledger) -> bool:
    """Whether appending to it equals reading all the files together. Otherwise its baskets can only be added to."""
    return FACTS in ledger.history


def _silent(fraction: float, stage: str) -> None:
    """No one is watching the progress."""
