"""Kept lines, sorted into baskets and added up into a ledger."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from miner.data.baskets import Int32s, Int64s, offsets
from miner.data.catalog import Catalog
from miner.data.ledger import Column, Ledger, Measure
from miner.readers.baskets.arrays import Integers, combined, counted, distinct, starts_of_runs
from miner.readers.baskets.orders import Orders
from miner.readers.tables.database import Flags, SpilledMeasure, gathered
from miner.readers.values.exact import trimmed

# Baskets are sorted a share at a time, so that the sort needs little memory.
_SHARES = 32
_LEAST_SHARE = 2**17


class LineGrouping(NamedTuple):
    """The ledger's line `n` starts as line `firsts[n]`, and line `merged[n]` is added to its line `targets[n]`.

    `baskets` are the orders that have any lines.
    """

    firsts: Int32s
    merged: Int64s
    targets: Int64s
    baskets: Int64s
    starts: Int64s
    times: Int64s | None
    labels: Integers | None

    def _summed(self, measure: Measure | SpilledMeasure) -> Measure:
        values = gathered(measure.values, self.firsts)
        np.add.at(values, self.targets, gathered(measure.values, self.merged))
        return trimmed(Measure(values, measure.scale))

    def ledger(
        self,
        items: Integers,
        catalog: Catalog,
        measures: Mapping[str, Measure | SpilledMeasure],
        columns: dict[str, Column],
    ) -> Ledger:
        in_order = partial(gathered, places=self.firsts, dtype=np.int32)
        summed = {name: self._summed(measure) for name, measure in measures.items()}
        return Ledger(
            starts=self.starts,
            items=in_order(items),
            catalog=catalog,
            measures=summed,
            columns={name: Column(in_order(column.codes), column.labels) for name, column in columns.items()},
            times=self.times,
            orders=self.labels,
        )


def group_lines(kept: Flags, orders: Orders, keys: list[Integers]) -> LineGrouping:
    """Lines of one order that agree in all the keys become one."""
    lengths = counted(orders.owners, orders.size, kept)
    total = int(lengths.sum())
    shares = ((np.cumsum(lengths) - lengths) // max(total // _SHARES, _LEAST_SHARE)).astype(np.int8)
    line_shares = np.where(kept, shares[orders.owners], np.int8(-1)) if total else np.zeros(0, np.int8)
    firsts, end = np.empty(total, np.min_scalar_type(-max(len(kept), 2**31))), 0
    merged, targets = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for share in distinct(shares[lengths > 0]):
        lines = np.flatnonzero(line_shares == share)
        # With each line's place as the last key, a plain sort is a stable one, and much the quicker.
        packed = combined(orders.owners[lines], *(key[lines] for key in keys), np.arange(len(lines)))
        packed.sort()
        groups, places = np.divmod(packed, len(lines))
        lines, is_first = lines[places], starts_of_runs(groups)
        repeats = np.flatnonzero(~is_first)
        merged.append(lines[repeats])
        targets.append(end + repeats - np.arange(1, len(repeats) + 1))
        firsts[end : (end := end + len(lines) - len(repeats))] = lines[is_first]
    every = np.concatenate(merged)
    lengths -= counted(orders.owners[every], orders.size)
    left = np.flatnonzero(lengths)
    times = None if orders.times is None else orders.times[left]
    labels = None if orders.labels is None else orders.labels[left]
    return LineGrouping(firsts[:end], every, np.concatenate(targets), left, offsets(lengths[left]), times, labels)
