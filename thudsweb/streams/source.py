"""What every kind of stream gives a run: numbered batches."""

from abc import ABC, abstractmethod
from datetime import date
from typing import Any

from miner.data.baskets import Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger
from miner.data.spans import moment
from miner.errors import QueryError
from miner.query import Query
from thudsweb.streams.models import Stream

LONGEST_WAIT = 15.0
MAX_WINDOW_BASKETS = 10_000_000


class StreamSource(ABC):
    """A stream up to `stream.head`, cut into a query's batches. The defaults are those of counted batches.

    Batches are numbered on one grid for the whole stream, so every run, worker and page cuts it at the same places.
    """

    # A new run starts between one and two times this many windows back, so runs started together share their numbers.
    history: int

    def __init__(self, stream: Stream, query: Query) -> None:
        self.stream, self.query = stream, query

    @abstractmethod
    def sample(self) -> Ledger:
        """A small ledger with the stream's items, measures and columns."""

    @abstractmethod
    def read(self, first: int, stop: int, catalog: Catalog) -> tuple[Ledger, Int64s]:
        """The baskets of these batches, and where each batch starts among them and the last one ends."""

    def position(self, number: int) -> int:
        """The place in the stream before which there is no basket of this batch or a later one."""
        return number * int(self.query.batch or 0)

    def batch_at(self, position: int) -> int:
        return position // int(self.query.batch or 0)

    def labels(self, number: int, times: Int64s) -> tuple[date | None, date | None]:
        """The `start` and `end` of a batch whose baskets have these times."""
        return (moment(times.min()), moment(times.max())) if len(times) else (None, None)

    def closed(self) -> int:
        """The number of the first batch that is still open."""
        return self.batch_at(self.stream.head)

    def oldest(self) -> int:
        """The number of the first batch that is kept whole."""
        return self.batch_at(self.stream.kept_from - 1) + 1 if self.stream.kept_from else self.batch_at(0)

    def first_recent(self) -> int:
        """The first batch that is about the present, and not history that is being sent."""
        return self.oldest()

    def first_filled(self, number: int) -> int | None:
        """The first batch from this one on that has baskets, or is sure to get some."""
        return number

    def count(self, first: int, stop: int) -> int:
        """The baskets in these batches."""
        return self.position(stop) - self.position(first)

    def late(self, since: int, before: int | None) -> dict[int, int]:
        """The baskets from position `since` on, by batch, that belong before batch `before`; with None, all."""
        return {}

    def wait(self, number: int) -> float:
        """Seconds after which this batch may have closed, with no push to say so."""
        return LONGEST_WAIT

    def awaited(self, number: int) -> dict[str, Any]:
        """What this batch lacks to close."""
        return {
            "next_window_seconds": None,
            "next_window_baskets": max(self.position(number + 1) - self.stream.head, 0),
        }

    def marks(self, first: int, stop: int) -> list[tuple[int, dict[str, Any]]]:
        """The latest events from batch `first` on, foreseen up to `stop`, each with the batch in which it starts."""
        return []

    def check(self) -> None:
        """Refuse a query that this stream cannot answer."""
        first = self.oldest()
        if self.count(first, first + self.query.window) > MAX_WINDOW_BASKETS:
            raise QueryError(
                "batch", f"a stream's window can hold {MAX_WINDOW_BASKETS:,} baskets; choose a smaller one"
            )
