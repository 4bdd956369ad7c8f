"""Exports overlap. An order that several files hold counts once, as the latest of them has it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s
from miner.data.spans import DAY
from miner.messages import Message
from miner.readers.baskets.arrays import (
    Integers,
    combined,
    dense,
    least,
    most,
    narrowed,
    pieces,
    spread,
    starts_of_runs,
)
from miner.readers.baskets.cancellations import marked_as_returns
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import find_orders
from miner.readers.reading import REPEATED
from miner.readers.tables.database import Flags, gathered

REPLACED = "replaced by a later export of the order"
# Two tills sell many equal baskets on one day, but not this share of them.
_SAME_EXPORT = 0.9


class _Compared(NamedTuple):
    """The kept lines, in file order. Lines that say the same have the same `contents`."""

    places: Integers
    files: Integers
    owners: Int32s
    items: Int32s
    times: Int64s
    returned: Flags
    contents: NDArray[np.uint64]

    def take(self, chosen: Flags) -> "_Compared":
        return _Compared(*(array[chosen] for array in self))  # type: ignore[arg-type]


def leave_out_overlap(lines: MappedLines, items: Int32s, digests: list[str]) -> None:
    """`digests` identify the files' contents. This comes before the amounts, so that no step sees an order twice."""
    audit, mapping = lines.audit, lines.mapping
    if len(audit.table.files) < 2:
        return
    files = lines.files
    _, firsts, which = np.unique(digests, return_index=True, return_inverse=True)
    audit.leave_out((firsts[which] < np.arange(len(digests)))[files], REPEATED)
    if not _may_overlap(lines, files):
        return
    # What is wrong with a line is for the real reading to say, if the line is still there by then.
    trial = replace(lines, audit=audit.lenient(), notes=[])
    returned = look_returned(lines)
    orders = find_orders(trial, items, ~returned)
    if not len(places := narrowed(np.flatnonzero(kept := trial.audit.kept))):
        return
    times = np.zeros(len(places), np.int64) if orders.line_times is None else gathered(orders.line_times, places)
    owners = orders.owners[kept]
    del orders
    every = _Compared(places, files[kept], owners, items[kept], times, returned[kept], _contents(lines, items, places))
    (_keep_latest_versions if mapping.order else _leave_out_equal_baskets)(lines, every)


def _contents(lines: MappedLines, items: Int32s, places: Integers) -> NDArray[np.uint64]:
    mapping, contents = lines.mapping, np.zeros(len(places), np.uint64)

    def mix_in(codes: Integers) -> None:
        for piece in pieces(len(places)):
            contents[piece] = _mixed(contents[piece] + codes[places[piece]].astype(np.uint64))

    mix_in(items)
    of_order = (*(mapping.status or ()), mapping.order_discount, mapping.refund)
    for name in lines.cells:
        # A newer price list does not make an old sale a new one.
        if name != mapping.item and name not in lines.lookups.by_column:
            # An order's status may be only on a row that is no line of it.
            mix_in((lines.order_field(name) if name in of_order else lines.column(name)).codes)
    return contents


def look_returned(lines: MappedLines) -> Flags:
    """The returns, as far as they can be told before the numbers are read."""
    marked, name = marked_as_returns(lines), lines.mapping.quantity
    return marked | lines.column(name).matches(".*[-−(].*") if name else marked


def _may_overlap(lines: MappedLines, files: Integers) -> bool:
    if not lines.mapping.order:
        return bool(lines.mapping.time)
    parts = [lines.column(name) for name in lines.mapping.order]
    numbered = lines.audit.kept & np.logical_or.reduce([~cells.blank for cells in parts])
    numbers = dense(combined(*(cells.codes[numbered] for cells in parts)))
    return bool((spread(numbers, files[numbered], int(numbers.max(initial=0)) + 1) > 0).any())


def _mixed(numbers: Integers) -> NDArray[np.uint64]:
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ mixed >> np.uint64(32)


def fingerprints(groups: Integers, values: Integers) -> NDArray[np.uint64]:
    """A number for each group that depends on its values, but not on their order."""
    sums = np.zeros(int(groups.max()) + 1, np.uint64)
    np.add.at(sums, groups, _mixed(values))
    return sums


def _keep_latest_versions(lines: MappedLines, every: _Compared) -> None:
    """A version is what one file says of an order's sales, or its returns, on one day.

    So a refund, or more items on a later day, under the same number is no new version of the sale.
    """
    some = every.take((spread(every.owners, every.files, int(every.owners.max()) + 1) > 0)[every.owners])
    if not (size := len(some.places)):
        return
    parts = dense(combined(some.owners, dense(some.times // DAY), some.returned))
    _, heads, versions = np.unique(combined(parts, some.files), return_index=True, return_inverse=True)
    part, file, follows = parts[heads], some.files[heads], ~starts_of_runs(parts[heads])
    prints = fingerprints(versions, some.contents)
    repeats = follows & (prints == np.roll(prints, 1))
    goods = dense(combined(parts, some.items))
    shares = np.bincount(versions, some.files > least(goods, some.files, size)[goods]) > 0
    # In a file that repeats no other order, other items under a known number are the rest of that order.
    overlaps = np.bincount(file, shares)[file] > shares
    adds = follows & ~shares & ~overlaps

    # An export may also be cut in the middle of an order, at the start of a file.
    openings = np.flatnonzero(starts_of_runs(every.files))
    for opening in openings[np.isin(every.places[openings], some.places)].tolist():
        version = versions[np.searchsorted(some.places, every.places[opening])]
        if follows[version] and not repeats[version]:
            old, new = some.take(versions == version - 1), some.take(versions == version)
            goes_on = np.count_nonzero(every.files == file[version]) > len(new.places)
            repeats[version] = goes_on and np.array_equal(old.contents[-len(new.places) :], new.contents)
            before, after = set(old.items.tolist()), set(new.items.tolist())
            differs = old.items[0] != new.items[0] and not (before <= after or after <= before)
            adds[version] |= differs and not overlaps[version] and old.places[-1] == every.places[opening - 1]

    numbers = np.arange(len(heads))
    latest = most(part, np.where(adds | repeats, -1, numbers), size)[part]
    lines.audit.leave_out(some.places[repeats[versions]], REPEATED)
    lines.audit.leave_out(some.places[(numbers < latest)[versions] | _redated(every, some, parts)], REPLACED)


def _redated(every: _Compared, some: _Compared, parts: Int32s) -> Flags:
    """Lines that a later export has on another day, although it covers theirs."""
    size, count = len(parts), int(every.files.max()) + 1
    goods = dense(combined(some.owners, some.returned, some.items))
    last = most(goods, some.files, size)[goods]
    opens, closes = least(every.files, every.times, count), most(every.files, every.times, count)
    return (last > most(parts, some.files, size)[parts]) & (opens[last] < some.times) & (some.times < closes[last])


def _leave_out_equal_baskets(lines: MappedLines, every: _Compared) -> None:
    """Baskets with no numbers are repeats where two files have (nearly) the same ones for one and the same time."""
    _, heads, baskets = np.unique(every.owners, return_index=True, return_inverse=True)
    moments, files = dense(every.times[heads]), every.files[heads]
    kinds = dense(combined(moments, np.unique(fingerprints(baskets, every.contents), return_inverse=True)[1]))
    # The second "tea" of a day in one file is the second in the other.
    order = np.lexsort((files, kinds))
    places, turns = np.arange(len(order)), np.zeros(len(order), np.int64)
    turns[order] = places - np.maximum.accumulate(places * starts_of_runs(combined(kinds, files)[order]))
    same = dense(combined(kinds, turns))
    known = files > least(same, files, len(same))[same]

    _, firsts, groups = np.unique(combined(moments, files), return_index=True, return_inverse=True)
    counts, repeats = np.bincount(groups), np.bincount(groups, known)
    new_so_far = np.cumsum(counts - repeats) - (counts - repeats)
    earlier = new_so_far - np.maximum.accumulate(new_so_far * starts_of_runs(moments[firsts]))
    alike = (repeats >= _SAME_EXPORT * np.minimum(counts, earlier))[groups]
    lines.audit.leave_out(every.places[(known & alike)[baskets]], REPEATED)
    if count := int((known & ~alike).sum()):
        text = "{count:,} baskets equal one of the same time in another file. The rest differ, so all are counted."
        lines.notes.append(Message("equal_baskets", text, count=count))
