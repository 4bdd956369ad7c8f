"""What can be read: a path, a path under another name, an open binary file, or a data frame."""

import os
from collections.abc import Iterator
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


def files_among(sources: Any) -> Iterator[Path]:
    """The real paths of the regular files that are given by name, or in a folder."""
    for source in listed(sources):
        path = source.path if isinstance(source, InputFile) else source
        if isinstance(path, str | os.PathLike):
            path = Path(path).expanduser()
            # Unlike `Path`, these never raise. What cannot be opened is refused later, by its name.
            yield from map(Path, filter(os.path.isfile, map(os.path.realpath, (path, *path.glob("*")))))
