"""Splitting an amount that is a whole order's among its lines, in proportion to their value, to the cent."""

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.data.ledger import Measure
from miner.readers.baskets.amounts import cent_digits
from miner.readers.baskets.arrays import combined, counted, dense, filled_from_group, least, most, starts_of_runs
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import Orders


def order_groups(lines: MappedLines, orders: Orders) -> Int32s:
    """A number for each order in each file, since overlapping exports each have the whole order."""
    kept = lines.audit.kept
    # A row that is left out may still be the one that carries its order's fields.
    owners = filled_from_group(np.where(kept, orders.owners + 1, 0), lines.order_keys, len(kept))
    return dense(combined(owners, lines.files))


def in_cents(lines: MappedLines, totals: Int64s, weights: Int64s, groups: Int32s, scale: int) -> Int64s:
    """Shares in whole cents, unless the totals are finer than that."""
    finest = max(scale - cent_digits(lines), 0)
    step = next(10**places for places in range(finest, -1, -1) if not (totals % 10**places).any())
    return shares(totals // step, weights, groups) * step


def take_off(lines: MappedLines, measures: dict[str, Measure], off: Measure) -> None:
    """From the money, and from the profit if that was worked out from a cost."""
    for name in {next(iter(measures)), *["profit"] * bool(lines.mapping.cost)} & measures.keys():
        measures[name] = lines.arithmetic.minus(measures[name], off)


def shares(totals: Int64s, weights: Int64s, groups: Int32s) -> Int64s:
    """Each group's total, split by weight into whole numbers. What is left over goes to the largest remainders.

    >>> shares(np.array([100, 5]), np.array([1, 1, 1, 30, 10]), np.array([0, 0, 0, 1, 1])).tolist()
    [34, 33, 33, 4, 1]
    """
    result = np.zeros(len(weights), np.int64)
    some = np.flatnonzero((totals > 0)[groups] & (weights > 0))
    groups, weights = groups[some], weights[some]
    wholes = sums(groups, weights, len(totals))[groups]
    overflows = int(totals.max(initial=0)) * int(weights.max(initial=0)) >= 2**63
    products = weights.astype(object if overflows else np.int64) * totals[groups]
    floors, remainders = (products // wholes).astype(np.int64), (products % wholes).astype(np.int64)
    order = np.lexsort((-remainders, groups))
    places = np.arange(len(order))
    ranks = places - np.maximum.accumulate(np.where(starts_of_runs(groups[order]), places, 0))
    floors[order] += ranks < (totals - sums(groups, floors, len(totals)))[groups[order]]
    result[some] = floors
    return result


def once_each(groups: Int32s, sizes: Int64s, size: int) -> Int64s:
    """Each order's amount, which is on one of its rows or on all of them. If the rows differ, it is their sum."""
    some = sizes > 0
    lowest, highest = least(groups, sizes, size, some), most(groups, sizes, size)
    given = counted(groups, size, some)
    several, differ = given > 1, (lowest != highest) | (given < counted(groups, size))
    return sums(groups, sizes, size) if 2 * differ[several].sum() > several.sum() else highest


def sums(groups: Int32s, values: Int64s, size: int) -> Int64s:
    result = np.zeros(size, np.int64)
    np.add.at(result, groups, values)
    return result


def at_scale(scale: int, measure: Measure) -> Int64s:
    """At the measure's own scale these are its values, not a copy."""
    if not (places := scale - measure.scale):
        return measure.values
    return measure.values * 10**places if places > 0 else measure.values // 10**-places
