"""The two ways in: read everything, or look at the start."""

from pathlib import Path
from typing import Any

from miner.data.ledger import Ledger
from miner.errors import InputError
from miner.readers.errors import Question
from miner.readers.options import Limits, ReadOptions
from miner.readers.reading import Preview, Progress, Reading

_PREVIEW_ROWS = 10


def read(
    sources: Any,
    options: ReadOptions | None = None,
    *,
    lookups: Any = (),
    onto: Ledger | None = None,
    left_out: Path | None = None,
    progress: Progress | None = None,
    limits: Limits | None = None,
    scratch: Path | None = None,
) -> Reading:
    """Read a shop's export into a ledger, and account for every line.

    `sources` and `lookups` are each one, or a list, of: a path to a file or a folder, a `Source`, an open file, or a
    pandas or polars frame. With `onto`, the result is that ledger with the new lines added, and none counted twice.
    `left_out` is where to write the lines that were merged, cancelled or left out.
    Temporary files go in a folder under `scratch`. Bad input raises `InputError`.
    """
    from miner.readers.pipeline import Import
    from miner.readers.tables.database import scratch_database

    with scratch_database(scratch) as database:
        job = Import(database, options or ReadOptions(), limits or Limits(), progress or _silent)
        job.open(sources, lookups)
        return job.finish(onto, left_out)


def preview(
    sources: Any,
    options: ReadOptions | None = None,
    *,
    lookups: Any = (),
    limits: Limits | None = None,
    scratch: Path | None = None,
) -> Preview:
    """What `read` makes of the start of the files. Bad input is described in the result, not raised."""
    from miner.readers.pipeline import Import
    from miner.readers.tables.database import scratch_database

    result = Preview(options or ReadOptions())
    with scratch_database(scratch) as database:
        job = Import(database, result.mapping, limits or Limits(), _silent, preview=True)
        try:
            job.open(sources, lookups)
            result.reading = job.finish_preview()
        except Question as question:
            result.question = question
        except InputError as error:
            result.error = error.message
    result.mapping = result.reading.mapping if result.reading else job.mapping
    result.columns, result.sheets = list(job.sample), job.unpacker.sheets
    result.rows = [
        list(row) for row in zip(*(column.cells[:_PREVIEW_ROWS] for column in job.sample.values()), strict=True)
    ]
    return result


def _silent(fraction: float, stage: str) -> None:
    """No one is watching the progress."""
