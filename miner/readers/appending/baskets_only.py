"""Appending to a ledger that has no history, such as one stored by the first release. Its baskets cannot change."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Baskets, Int64s
from miner.data.catalog import Catalog
from miner.data.ledger import Column, Ledger, Measure
from miner.data.spans import DAY
from miner.errors import InputError
from miner.messages import Message, Option
from miner.readers.baskets.arrays import Integers, combined, dense
from miner.readers.baskets.grouping import group_lines
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import APART, Orders
from miner.readers.baskets.overlap import fingerprints
from miner.readers.baskets.returns import NO_SALE
from miner.readers.stages import Outcome, Stages
from miner.readers.values.exact import Arithmetic
from miner.readers.values.labels import NO_VALUE

ALREADY_STORED = "already stored"


def append(stored: Ledger, stages: Stages, titles: dict[str, str]) -> Outcome:
    """The reconciliation is that of the new files alone."""
    if stages.measure().orders.size:
        _check_appendable(stored, stages.orders, stages.measures)
        _leave_out_stored(stages.lines, stored, stages.orders, stages.items)
    outcome = stages.group(titles)
    if any(entry.reason == NO_SALE for entry in outcome.reconciliation.entries):
        text = "Returns cannot cancel sales that are already stored. For that, read all the files together."
        stages.lines.notes.append(Message("returns_unmatched", text))
    return replace(outcome, make_ledger=lambda: _join(stored, outcome.ledger) if outcome.ledger.size else stored)


def _check_appendable(stored: Ledger, orders: Orders, measures: dict[str, Measure]) -> None:
    if missing := [name for name in stored.measures if name not in measures]:
        raise InputError(f"The stored data has {missing[0]}, but the new files have no columns that give it.")
    if (stored.times is None) != (orders.times is None):
        has, lacks = ("stored data", "new files") if orders.times is None else ("new files", "stored data")
        raise InputError(f"There are times in the {has} but not in the {lacks}, so they cannot make one stream.")
    if (stored.orders is None) != (orders.labels is None):
        raise InputError("Only one of the stored data and the new files has order numbers, so they cannot be joined.")


def _owners(ledger: Ledger) -> Int64s:
    return np.repeat(np.arange(ledger.size), np.diff(ledger.starts))


def _places(stored: Ledger, labels: NDArray[np.bytes_] | None, times: Int64s | None, size: int) -> Int64s:
    """For each new basket, the stored one with the same order number on the same day, or -1."""
    if stored.orders is None or labels is None:
        return np.full(size, -1)
    numbers = np.strings.partition(np.concatenate([stored.orders, labels]), APART)[0]
    keys = dense(np.unique(numbers, return_inverse=True)[1])
    if stored.times is not None and times is not None:
        keys = dense(combined(keys, dense(np.concatenate([stored.times, times]) // DAY)))
    places = np.full(len(keys), -1)
    places[keys[: stored.size]] = np.arange(stored.size)
    return places[keys[stored.size :]]


def _date_as_stored(stored: Ledger, orders: Orders) -> None:
    """An order that spans days starts on another day in an export that has only part of it. Give it the stored time."""
    if stored.orders is None or stored.times is None or orders.labels is None or orders.times is None:
        return
    numbers, firsts, counts = np.unique(stored.orders, return_index=True, return_counts=True)
    _, old, new = np.intersect1d(numbers[counts == 1], orders.labels, return_indices=True)
    old = firsts[counts == 1][old]
    old_days, new_days = stored.times // DAY, orders.times // DAY
    apart = old_days[old] != new_days[new]
    if apart.sum() > max(1, min(stored.size, orders.size) // 3):
        return  # the numbers are reused
    # The export with the order's start can only have the rest too if it has that day at all.
    covered = np.where(
        old_days[old] < new_days[new], np.isin(new_days[new], old_days), np.isin(old_days[old], new_days)
    )
    orders.times[new[apart & covered]] = stored.times[old[apart & covered]]


def _leave_out_stored(lines: MappedLines, stored: Ledger, orders: Orders, items: Column) -> None:
    _date_as_stored(stored, orders)
    kept = np.flatnonzero(lines.audit.kept)
    known = np.array([-1 if (item := stored.catalog.find(label)) is None else item for label in items.labels], np.int64)
    owners = _owners(stored)
    places = _places(stored, orders.labels, orders.times, orders.size)
    if stored.orders is None and (start := _run_of(stored, orders, known[items.codes[kept]], kept)) is not None:
        places = np.arange(orders.size) + start
    keys = places[orders.owners[kept]] << 32 | known[items.codes[kept]]
    repeated = np.isin(keys, (owners << 32 | stored.items)[np.isin(owners, places)])
    shared = places[orders.owners[kept]] >= 0
    if len(np.unique(orders.owners[kept[shared]])) > 2 and repeated.sum() < shared.sum() / 2:
        place = lines.audit.place(int(kept[(shared & ~repeated).argmax()]))
        raise InputError(
            Message(
                "order_numbers_clash",
                "{place}: this order number, like many others, is already stored with other items. "
                "Add a store or a date to {option} to tell them apart.",
                Option("order"),
                place=place,
            )
        )
    lines.audit.leave_out(kept[repeated], ALREADY_STORED)


def _run_of(stored: Ledger, orders: Orders, items: Int64s, kept: Int64s) -> int | None:
    """Baskets with no numbers are a repeat if they are all stored, in the same order. Returns where they start."""
    if (items < 0).any() or not len(items):
        return None

    def prints(owners: Integers, items: Integers) -> bytes:
        """A number for each basket, which depends only on its set of items."""
        baskets = Baskets.from_lines(int(owners.max()) + 1, owners, items, np.zeros(len(items), np.int64))
        return fingerprints(baskets.owners(), baskets.items).tobytes()

    start = prints(_owners(stored), stored.items).find(prints(dense(orders.owners[kept]), items))
    return start // 8 if start >= 0 and not start % 8 else None


def _join(stored: Ledger, new: Ledger) -> Ledger:
    """One stream in time order. A new line of a stored order joins its basket."""
    places = _places(stored, new.orders, new.times, new.size)
    fresh = places < 0
    places[fresh] = stored.size + np.arange(fresh.sum())
    owners = np.concatenate([_owners(stored), np.repeat(places, np.diff(new.starts))])
    times = labels = None
    stream = np.arange(stored.size + fresh.sum())
    if stored.times is not None and new.times is not None:
        times = np.concatenate([stored.times, new.times[fresh]])
        stream = np.argsort(times, kind="stable")
        times = times[stream]
    if stored.orders is not None and new.orders is not None:
        labels = np.concatenate([stored.orders, new.orders[fresh]])[stream]

    items = _joined(Column(stored.items, stored.catalog.labels), Column(new.items, new.catalog.labels))
    names = None
    if stored.catalog.names or new.catalog.names:
        added = [
            new.catalog.name(item)
            for item, label in enumerate(new.catalog.labels)
            if stored.catalog.find(label) is None
        ]
        names = (stored.catalog.names or stored.catalog.labels) + added
    nothing = Column(np.zeros(len(new.items), np.int32), [NO_VALUE])
    columns = {name: _joined(column, new.columns.get(name, nothing)) for name, column in stored.columns.items()}
    measures = {name: Arithmetic().joined(measure, new.measures[name]) for name, measure in stored.measures.items()}
    orders = Orders(np.argsort(stream).astype(np.int32)[owners], len(stream), labels, times, None)
    grouping = group_lines(np.ones(len(owners), bool), orders, [each.codes for each in (items, *columns.values())])
    return grouping.ledger(items.codes, Catalog(items.labels, names), measures, columns)


def _joined(old: Column, new: Column) -> Column:
    catalog = Catalog(old.labels)
    codes = np.array([catalog.add(label) for label in new.labels], np.int32)
    return Column(np.concatenate([old.codes, codes[new.codes]]), catalog.labels)
