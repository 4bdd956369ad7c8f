"""The worked example of each paper, as data and a query that are ready to run."""

from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from miner.query import Query


class Example(NamedTuple):
    title: str
    description: str
    ledger: Ledger
    query: Query


def _ledger(profits: dict[str, int], orders: list[dict[str, int]]) -> Ledger:
    """Orders of `{item: quantity}`, numbered T1, T2 and so on as in the papers."""
    labels = list(profits)
    lines = [(owner, labels.index(item), count) for owner, order in enumerate(orders) for item, count in order.items()]
    units = Baskets.from_lines(len(orders), *np.array(lines, np.int64).T)
    profit = units.values * np.array(list(profits.values()))[units.items]
    return Ledger(
        units.starts,
        units.items,
        Catalog(labels),
        {"profit": Measure(profit, 0), "units": Measure(units.values, 0)},
        orders=np.array([f"T{number}" for number in range(1, len(orders) + 1)], "S"),
    )


EXAMPLES = {
    # Zihayat and An, "Mining top-k high utility patterns over data streams" (2014), Fig. 1.
    "thuds": Example(
        "The T-HUDS paper's example",
        "Six baskets in batches of two: the top 5 of two windows, with the tree and its rising threshold.",
        _ledger(
            {"a": 3, "b": 6, "c": 5, "d": 8, "e": 4, "f": 3},
            [
                {"a": 1, "c": 1, "d": 2},
                {"a": 2, "c": 6, "e": 2, "f": 5},
                {"a": 1, "b": 2, "c": 3, "d": 3, "e": 1},
                {"b": 4, "c": 3, "d": 3, "e": 2},
                {"b": 2, "c": 2, "e": 1, "f": 2},
                {"a": 2, "f": 5},
            ],
        ),
        Query(k=5, batch=2, window=2, engine="thuds"),
    ),
    # Chang, Li, Chen, Du and Yen, "A Subset-Lattice Algorithm for Mining High Utility Patterns over the Data Stream
    # Sliding Window", Fig. 5.
    "lattice": Example(
        "The Subset-Lattice paper's example",
        "Eight baskets in batches of two: every bundle worth 22% of its window, with the lattice of intersections.",
        _ledger(
            {"A": 3, "B": 2, "C": 4, "D": 7, "E": 5},
            [
                {"C": 2, "D": 3, "E": 2},
                {"A": 4, "B": 6},
                {"A": 3, "B": 5},
                {"A": 2, "B": 2, "C": 1, "D": 1},
                {"A": 4, "C": 3, "D": 1},
                {"B": 5, "C": 5},
                {"C": 2, "D": 1, "E": 1},
                {"A": 1, "B": 3, "C": 3},
            ],
        ),
        Query(min_utility="22%", batch=2, window=3, engine="lattice"),
    ),
}
