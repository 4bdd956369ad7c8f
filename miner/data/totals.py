"""A ledger's headline figures, as the command line and the dataset's page give them."""

from typing import Any

import numpy as np

from miner.data.amounts import amount
from miner.data.ledger import Ledger
from miner.data.spans import moment

TOP_ITEMS = 10


def totals(ledger: Ledger) -> dict[str, Any]:
    """`total` is in the default `measure`."""
    measure, (values, scale) = next(iter(ledger.measures.items()))
    start, end = (None, None) if ledger.times is None else (moment(each).isoformat() for each in ledger.times[[0, -1]])
    counts = {"baskets": ledger.size, "items": len(ledger.catalog)}
    return counts | {"total": amount(values.sum(), scale), "measure": measure, "start": start, "end": end}


def top_items(ledger: Ledger) -> dict[int, dict[str, Any]]:
    """The items of most value, by their numbers."""
    (values, scale), catalog = next(iter(ledger.measures.values())), ledger.catalog
    sums = np.zeros(len(catalog), np.int64)
    np.add.at(sums, ledger.items, values)
    return {
        item: {"item": catalog.labels[item], "name": catalog.name(item), "value": amount(sums[item], scale)}
        for item in np.argsort(-sums, kind="stable")[:TOP_ITEMS].tolist()
    }
