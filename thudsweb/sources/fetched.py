"""What each kind of source hands over."""

from dataclasses import dataclass, field
from typing import Any

from miner.errors import InputError
from thudsweb.datasets.receiving import Received


class SourceError(InputError):
    """The source cannot be read. The message holds no secret."""


@dataclass
class Fetched:
    """`progress` has the source's fields to save with the files, and `seen` their signatures by key."""

    files: list[Received] = field(default_factory=list)
    count: int = 0
    progress: dict[str, Any] = field(default_factory=dict)
    seen: dict[str, str] = field(default_factory=dict)
    has_more: bool = False
