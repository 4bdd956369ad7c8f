from itertools import pairwise

import numpy as np
import pytest

from miner.data.baskets import Baskets, Batch
from miner.data.catalog import Catalog
from miner.kernels.spec import SearchSpec
from miner.mining.budget import Budget
from miner.mining.window import SlidingWindow


class Bench:
    """An engine on its own window, with no driver, so that a test can look inside it."""

    def __init__(self, engine_type, query, labels):
        self.catalog = Catalog(labels)
        self.window = SlidingWindow(query.window, self.catalog)
        self.engine = engine_type(query, self.window, Budget(query))

    def push(self, baskets):
        """Slide in a list of `{label: value}` baskets."""
        lines = [(n, self.catalog.add(label), value) for n, each in enumerate(baskets) for label, value in each.items()]
        added = Baskets.from_lines(len(baskets), *np.array(lines, np.int64).reshape(-1, 3).T)
        self.engine.slide(added, self.window.push(Batch(added)))

    def goal(self, k):
        excluded = np.zeros(len(self.catalog), bool)
        return SearchSpec(k, 1, 1, 2**31, 1, False, np.zeros(0, np.int32), excluded, self.catalog.ranks())

    def spell(self, items):
        return "".join(sorted(self.catalog.labels[item] for item in items))


@pytest.fixture
def bench():
    return Bench


@pytest.fixture
def batches_of():
    """An example's batches, as lists of `{label: value}` baskets."""

    def batches(example):
        log = example.ledger.select(example.query)
        starts, items, values = (each.tolist() for each in log.baskets)
        baskets = [{log.catalog.labels[items[n]]: values[n] for n in range(*span)} for span in pairwise(starts)]
        return [baskets[first : first + example.query.batch] for first in range(0, len(baskets), example.query.batch)]

    return batches
