"""Whose baskets are compared: a dataset's, or those that a run selects."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from django.http import Http404

from miner.analysis.comparison.samples import lines_of, rearranged
from miner.analysis.comparison.sides import CLOCK_COLUMNS
from miner.data.ledger import Ledger
from miner.data.spans import DAY
from miner.query import Query
from thudsweb.datasets.models import Dataset, LedgerVersion
from thudsweb.runs import offsets
from thudsweb.runs.models import Run

# A stream's baskets are read afresh, so only its latest can be compared by their days or columns.
STREAM_BASKETS = 250_000


@dataclass(frozen=True)
class Subject:
    """Equal subjects have the same baskets, so this is a key for what is worked out from them."""

    identity: tuple[object, ...]
    is_owner: bool
    dataset: Dataset = field(compare=False)
    version: LedgerVersion | None = field(compare=False)
    run: Run | None = field(compare=False)

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        if dataset.current is None:
            raise Http404("This dataset has no stored baskets. For a stream, compare from one of its runs.")
        return cls((dataset.current.pk,), True, dataset, dataset.current, None)

    @classmethod
    def of_run(cls, run: Run, is_owner: bool) -> Self:
        return cls((run.pk, run.version_id, run.revision, run.next_window), is_owner, run.dataset, run.version, run)

    @property
    def query(self) -> Query:
        query = self.run.query if self.run else Query()
        if self.version or not query.without_orders or (orders := self.ledger.orders) is None:
            return query
        # An excluded order may be older than the baskets at hand.
        return replace(query, without_orders=tuple(each for each in query.without_orders if each.encode() in orders))

    @cached_property
    def ledger(self) -> Ledger:
        if self.version:
            return self.version.open()
        assert self.run is not None
        return _latest(self.run)

    def columns(self) -> list[str]:
        """What a side may name. A share link opens the run's baskets, and not the dataset's other columns."""
        times = self.ledger.times
        clock = (
            () if times is None else CLOCK_COLUMNS if (times[:: len(times) // 1000 + 1] % DAY).any() else ["weekday"]
        )
        return [*(self.ledger.columns if self.is_owner else ()), *clock]


def _latest(run: Run) -> Ledger:
    """The stream's latest baskets that the run has mined, in the order of their times."""
    reader, width = offsets.reader(run), run.query.window
    source, stop = reader.source, reader.origin + run.next_window + width - 1
    first = max(source.oldest(), reader.origin)
    if run.next_window and first < stop:
        batches = max((stop - first) * STREAM_BASKETS // max(source.count(first, stop), 1), 2 * width)
        ledger, _ = source.read(max(stop - batches, first), stop, reader.catalog)
        if ledger.size and ledger.times is not None:
            order = np.argsort(ledger.times, kind="stable")
            return rearranged(ledger, order, *lines_of(ledger.starts, order))
    raise Http404("This run has no baskets to compare yet.")
