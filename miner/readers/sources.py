"""What can be read: a path, a path under another name, an open binary file, or a data frame."""

from pathlib import Path
from typing import Any, NamedTuple


class Source(NamedTuple):
    """A file that messages should call by another name, such as an upload."""

    path: Path | str
    name: str


def listed(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) and not isinstance(sources, Source) else [sources]
