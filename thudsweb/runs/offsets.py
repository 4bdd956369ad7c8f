"""A run's place in its stream: where it starts, how far behind it is, and what it can still read."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from miner.errors import QueryError
from thudsweb.runs.models import Run, StreamOffset
from thudsweb.streams.models import Stream
from thudsweb.streams.reader import BatchReader, source_of
from thudsweb.streams.simulated import simulation
from thudsweb.streams.source import StreamSource


class Lag(NamedTuple):
    """The windows that could be mined but are not stored yet, and the baskets that they bring in."""

    windows: int = 0
    baskets: int = 0


class RunPosition:
    """A run against the stream as the given row shows it."""

    def __init__(self, offset: StreamOffset, stream: Stream) -> None:
        self.offset, self.run = offset, offset.run
        self.source = source_of(stream, self.run.query)

    @property
    def next_batch(self) -> int | None:
        """The batch that completes the run's next window."""
        origin = self.offset.origin
        return None if origin is None else origin + self.run.next_window + self.run.query.window - 1

    def closed_windows(self) -> int:
        origin = self.offset.origin
        return 0 if origin is None else max(self.source.closed() - origin - self.run.query.window + 1, 0)

    def oldest_window(self) -> int:
        """The first window whose baskets are kept. To show its changes, a window needs the batch before it too."""
        gone = 0 if self.offset.origin is None else self.source.oldest() - self.offset.origin
        return gone + 1 if gone > 0 else 0

    def lag(self) -> Lag:
        first, windows = self.next_batch, self.closed_windows() - self.run.next_window
        if first is None or windows <= 0 or self.run.status not in Run.UNFINISHED:
            return Lag()
        return Lag(windows, self.source.count(first, first + windows))

    def needs_from(self) -> int:
        """The first basket that a worker would read to take the run over."""
        origin, position = self.offset.origin, self.offset.position
        if origin is None:
            return position
        return min(self.source.position(origin + max(self.run.next_window - 1, 0)), position)


def attach(run: Run) -> None:
    """Check a new run's query against its stream, and fix where it starts."""
    stream, query = Stream.locked(run.dataset_id), run.query
    if query.batch is None:
        raise QueryError("batch", "a stream never ends, so give a number of baskets or a span such as 15m or 1d")
    stream = simulation.advance(stream)
    source = source_of(stream, query)
    BatchReader(source, 0)
    source.check()
    back = (source.closed() - query.window - source.history) // source.history * source.history
    offset = StreamOffset(run=run, stream=stream, joined=stream.head, position=stream.head)
    offset.origin = source.first_filled(max(back, source.oldest()))
    if run.primary:
        offset.origin, offset.position = run.primary.offset.origin, run.primary.offset.position
        run.first_window = run.next_window = max(run.primary.first_window, RunPosition(offset, stream).oldest_window())
    offset.save()
    run.news_from = RunPosition(offset, stream).closed_windows()
    run.save()


def seen(run: Run) -> StreamSource:
    """The stream as far as the run has seen it, which is what its stored windows hold."""
    stream = run.offset.stream
    stream.head = run.offset.position
    return source_of(stream, run.query)


def reader(run: Run) -> BatchReader:
    return BatchReader(seen(run), run.offset.origin or 0)


def marks(run: Run) -> list[dict[str, Any]]:
    """The stream's latest events since the run's first basket, each at the first window that holds it."""
    if not run.is_endless or (origin := run.offset.origin) is None:
        return []
    width = run.query.window
    events = source_of(run.offset.stream, run.query).marks(origin, origin + run.next_window + width)
    return [{"window": max(batch - origin - width + 1, 0)} | event for batch, event in events]


def lags(runs: Iterable[Run]) -> dict[UUID, int]:
    """For each unfinished run on a stream, the baskets in closed batches that it has yet to mine."""
    wanted = [run.pk for run in runs if run.is_endless and run.status in Run.UNFINISHED]
    found = StreamOffset.objects.select_related("run", "stream").filter(run__in=wanted)
    return {offset.pk: RunPosition(offset, offset.stream).lag().baskets for offset in found}
