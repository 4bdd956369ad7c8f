"""Carrying the difference between two readings of a few orders over to the ledger of them all."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s, offsets
from miner.data.catalog import Catalog
from miner.data.ledger import Column, Ledger, Measure
from miner.readers.baskets.arrays import combined
from miner.readers.values.exact import trimmed

_MOST_UNITS = 2**61


class Mismatch(Exception):
    """Read by themselves, the orders come out otherwise than they did among all the lines."""


class Numbered(NamedTuple):
    """A ledger with each basket's first line, counted through all the files, which identifies the basket."""

    ledger: Ledger
    firsts: Int64s


def splice(stored: Numbered, before: Numbered, after: Numbered) -> Numbered:
    """`stored`, changed as `before` changed into `after`. Items and labels keep their numbers, even if now unused.

    The two readings need be right only where they differ, and there `before` is checked against `stored`.
    """
    whole = stored.ledger
    if any(list(side.ledger.measures) != list(whole.measures) for side in (before, after)):
        raise Mismatch
    places = np.flatnonzero(np.isin(stored.firsts, np.union1d(before.firsts, after.firsts)))
    sides = [Numbered(_baskets(whole, places), stored.firsts[places]), before, after]
    ids = np.unique(np.concatenate([side.firsts for side in sides]))
    baskets = [np.searchsorted(ids, side.firsts) for side in sides]
    catalogs = [Catalog(whole.catalog.labels), *(Catalog(column.labels) for column in whole.columns.values())]
    scales = {name: max(side.ledger.measures[name].scale for side in sides) for name in whole.measures}

    # A cell is an item of a basket, with its kept columns. Each side says whether it has the cell, and its amounts.
    keys = np.concatenate([_keys(side.ledger, own, catalogs) for side, own in zip(sides, baskets, strict=True)], axis=1)
    _, heads, cells = np.unique(combined(*keys), return_index=True, return_inverse=True)
    was, old, new = amounts = np.zeros((3, 1 + len(scales), len(heads)), np.int64)
    ends = np.cumsum([len(side.ledger.items) for side in sides])
    for table, side, own in zip(amounts, sides, np.split(cells, ends[:-1]), strict=True):
        table[0, own] = 1
        table[1:, own] = [_at(side.ledger.measures[name], scale) for name, scale in scales.items()]
    keys, changed = keys[:, heads], (old != new).any(axis=0)
    if (was != old)[:, changed].any():
        raise Mismatch

    touched = np.bincount(keys[0, changed], minlength=len(ids)) > 0
    if whole.times is not None:
        touched[_differing(baskets[1:], [side.ledger.times for side in sides[1:]])] = True
    for field in ("times", "orders"):
        if len(_differing(baskets[:2], [getattr(side.ledger, field) for side in sides[:2]])):
            raise Mismatch
    result = np.where(changed, new, was)
    present = (result[0] > 0) & touched[keys[0]]
    keys, result = keys[:, present], result[1:, present]

    lengths = np.bincount(keys[0], minlength=len(ids))
    # Each rebuilt basket is described by its later reading if it has one, and they keep that reading's order.
    source = np.full(len(ids), -1)
    source[baskets[0]] = np.arange(len(places)) + after.ledger.size
    source[baskets[2]] = np.arange(after.ledger.size)
    rebuilt = np.flatnonzero(lengths)
    described = {
        field: np.concatenate([getattr(after.ledger, field), getattr(sides[0].ledger, field)])[source[rebuilt]]
        for field in ("times", "orders")
        if getattr(whole, field) is not None
    }
    order = np.lexsort((source[rebuilt], described.get("times", ids[rebuilt])))
    patch = Ledger(
        offsets(lengths[rebuilt]),
        keys[1].astype(np.int32),
        catalogs[0],
        {name: Measure(values, scale) for (name, scale), values in zip(scales.items(), result, strict=True)},
        {
            name: Column(codes.astype(np.int32), catalog.labels)
            for name, codes, catalog in zip(whole.columns, keys[2:], catalogs[1:], strict=True)
        },
        **described,
    )
    return _merged(stored, places[touched[baskets[0]]], Numbered(_baskets(patch, order), ids[rebuilt][order]))


def _keys(ledger: Ledger, baskets: Int64s, catalogs: list[Catalog]) -> Int64s:
    """For each line its basket, item and kept columns, as the catalogs number them."""
    columns = [Column(ledger.items, ledger.catalog.labels), *ledger.columns.values()]
    recoded = (
        np.array([catalog.add(label) for label in labels], np.int64)[codes]
        for (codes, labels), catalog in zip(columns, catalogs, strict=True)
    )
    return np.array([np.repeat(baskets, np.diff(ledger.starts)), *recoded])


def _differing(baskets: list[Int64s], values: list[Any]) -> Int64s:
    """The baskets that two sides both have, with different values."""
    both, left, right = np.intersect1d(baskets[0], baskets[1], return_indices=True)
    return both[:0] if values[0] is None else both[values[0][left] != values[1][right]]


def _at(measure: Measure, scale: int) -> Int64s:
    return measure.values if measure.scale == scale else measure.values * 10 ** (scale - measure.scale)


def _baskets(ledger: Ledger, places: Int64s) -> Ledger:
    lengths = ledger.starts[places + 1] - ledger.starts[places]
    starts = offsets(lengths)
    lines = np.repeat(ledger.starts[places] - starts[:-1], lengths) + np.arange(starts[-1])
    return Ledger(
        starts,
        ledger.items[lines],
        ledger.catalog,
        {name: Measure(values[lines], scale) for name, (values, scale) in ledger.measures.items()},
        {name: Column(codes[lines], labels) for name, (codes, labels) in ledger.columns.items()},
        None if ledger.times is None else ledger.times[places],
        None if ledger.orders is None else ledger.orders[places],
    )


def _merged(stored: Numbered, removed: Int64s, added: Numbered) -> Numbered:
    """The stored baskets but for some, and the added ones in their places: by time, and then by first line."""
    old, new = stored.ledger, added.ledger
    firsts = np.concatenate([stored.firsts, added.firsts])
    times = None if old.times is None else np.concatenate([old.times, new.times])
    ranks = firsts if times is None else combined(times - times.min(), firsts)
    stay = np.delete(np.arange(old.size), removed)
    places = np.maximum.accumulate(np.searchsorted(ranks[stay], ranks[old.size :]))
    stream = np.insert(stay, places, old.size + np.arange(new.size))
    if not len(stream):
        raise Mismatch
    # The lines are copied in a few long runs, which is far quicker than one by one.
    cuts = np.flatnonzero((np.diff(stream) != 1) | (stream[1:] == old.size)) + 1
    runs = []
    for start, stop in pairwise([0, *cuts.tolist(), len(stream)]):
        side, first = (1, stream[start] - old.size) if stream[start] >= old.size else (0, stream[start])
        starts = (old, new)[side].starts
        runs.append((side, slice(starts[first], starts[first + stop - start])))

    def lines(*sides: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([sides[side][run] for side, run in runs])

    def measure(name: str) -> Measure:
        ours, theirs = old.measures[name], new.measures[name]
        peaks = (max(-int(each.values.min(initial=0)), int(each.values.max(initial=0))) for each in (ours, theirs))
        if max(peaks) * 10 ** (theirs.scale - ours.scale) * (len(old.items) + len(new.items)) > _MOST_UNITS:
            weight = np.abs(ours.values, dtype=float).sum() * 10 ** (theirs.scale - ours.scale)
            if weight + np.abs(theirs.values, dtype=float).sum() > _MOST_UNITS:
                raise Mismatch  # only a reading of all the lines can say how far to round
        return trimmed(Measure(lines(_at(ours, theirs.scale), theirs.values), theirs.scale))

    ledger = Ledger(
        offsets(np.concatenate([np.diff(old.starts), np.diff(new.starts)])[stream]),
        lines(old.items, new.items),
        new.catalog,
        {name: measure(name) for name in old.measures},
        {name: Column(lines(old.columns[name].codes, codes), labels) for name, (codes, labels) in new.columns.items()},
        None if times is None else times[stream],
        None if old.orders is None else np.concatenate([old.orders, new.orders])[stream],
    )
    return Numbered(ledger, firsts[stream])


def relabelled(column: Column, labels: list[str]) -> Column:
    """The column under these spellings of its labels, without the labels that are not among them."""
    catalog = Catalog(labels)
    found = [catalog.find(label) for label in column.labels]
    kept = np.array([place is not None for place in found])
    codes: Int32s = column.codes if kept.all() else (np.cumsum(kept, dtype=np.int32) - 1)[column.codes]
    return Column(codes, [labels[place] for place in found if place is not None])
