"""Kept lines, sorted into baskets and added up into a ledger."""

import numpy as np

from miner.data.baskets import Int32s, Int64s, offsets
from miner.data.catalog import Catalog
from miner.data.ledger import Column, Ledger, Measure
from miner.readers.baskets.arrays import combined, starts_of_runs
from miner.readers.baskets.orders import Orders
from miner.readers.values.exact import trimmed


def group_lines(
    lines: Int64s,
    orders: Orders,
    items: Int32s,
    catalog: Catalog,
    measures: dict[str, Measure],
    columns: dict[str, Column],
) -> tuple[Ledger, Int64s]:
    """The ledger of these lines, and those of them that were added to an earlier one."""
    keys = combined(orders.owners[lines], items[lines], *(column.codes[lines] for column in columns.values()))
    order = np.argsort(keys, kind="stable")
    is_first = starts_of_runs(keys[order])
    del keys
    lines = lines[order]
    del order
    firsts, merged = lines[is_first], lines[~is_first]
    targets = np.flatnonzero(~is_first) - np.arange(1, len(merged) + 1)
    del lines

    def summed(measure: Measure) -> Measure:
        values = measure.values[firsts]
        np.add.at(values, targets, measure.values[merged])
        return trimmed(Measure(values, measure.scale))

    lengths = np.bincount(orders.owners[firsts], minlength=orders.size)
    left = np.flatnonzero(lengths)
    ledger = Ledger(
        starts=offsets(lengths[left]),
        items=items[firsts],
        catalog=catalog,
        measures={name: summed(measure) for name, measure in measures.items()},
        columns={name: Column(column.codes[firsts], column.labels) for name, column in columns.items()},
        times=None if orders.times is None else orders.times[left],
        orders=None if orders.labels is None else orders.labels[left],
    )
    return ledger, merged
