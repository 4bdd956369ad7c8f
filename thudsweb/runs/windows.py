"""Reading a run's stored windows and their summaries."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, Literal

import orjson

from thudsweb.runs.models import Run

PAGE_WINDOWS = 1000
PAGE_BYTES = 8 << 20
PAGE_SUMMARIES = 2000
SMALL_BYTES = 256 << 10


def one(run: Run, index: int | None = None, column: Literal["body", "summary"] = "body") -> bytes | None:
    """The window with this index, or else the newest."""
    index = run.next_window - 1 if index is None else index
    body = run.shown().filter(index=index).values_list(column, flat=True).first()
    return None if body is None else bytes(body)


def small(run: Run, index: int) -> bytes | None:
    """The window with this index, if it is small enough to send without being asked for."""
    body = run.shown().filter(index=index, size__lte=SMALL_BYTES).values_list("body", flat=True).first()
    return None if body is None else bytes(body)


def page(run: Run, after: int = -1, limit: int = PAGE_WINDOWS) -> dict[int, bytes]:
    """The next windows by index: as many as fit in PAGE_BYTES, and at least one if there are any."""
    later = run.shown().filter(index__gt=after)
    sizes = accumulate(later.values_list("size", flat=True)[:limit])
    count = max(sum(total <= PAGE_BYTES for total in sizes), 1)
    return {index: bytes(body) for index, body in later.values_list("index", "body")[:count]}


def pages(run: Run) -> Iterator[list[bytes]]:
    """Every window, a page at a time."""
    after = -1
    while bodies := page(run, after):
        yield list(bodies.values())
        after = max(bodies)


def summaries(run: Run, after: int = -1, limit: int = PAGE_SUMMARIES) -> dict[int, bytes]:
    rows = run.shown().filter(index__gt=after).values_list("index", "summary")[:limit]
    return {index: bytes(summary) for index, summary in rows}


def summaries_of(run: Run, indexes: Iterable[int]) -> list[dict[str, Any]]:
    rows = run.shown().filter(index__in=list(indexes)).values_list("summary", flat=True)
    return [orjson.loads(bytes(summary)) for summary in rows]
