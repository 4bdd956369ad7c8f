"""What can be read: a path, a path under another name, an open binary file, or a data frame."""

from pathlib import Path
from typing import Any, NamedTuple

from miner.readers.options import LIST_ROLES, ROLES, ReadOptions

FORMAT_OPTIONS = ("encoding", "delimiter", "header", "sheet")
# What one file may have otherwise than the rest.
FILE_OPTIONS = (*LIST_ROLES, *ROLES, "decimal", *FORMAT_OPTIONS)


class InputFile(NamedTuple):
    """A file that messages should call by another name, such as an upload, or that needs more said about it.

    `options` hold for this file alone: its columns, sheet, decimal mark and format. Files that were exported together
    have the same `delivery`, and later ones a higher number, by which a price list finds the sales that it is for.
    """

    path: Path | str
    name: str
    options: ReadOptions | None = None
    delivery: int = 0
    is_lookup: bool = False


def listed(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) and not isinstance(sources, InputFile) else [sources]
