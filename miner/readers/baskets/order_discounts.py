"""A discount on a whole order, spread over its lines in proportion to their value, to the cent."""

import numpy as np

from miner.data.amounts import amount
from miner.data.baskets import Int32s, Int64s
from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.amounts import A_NUMBER, cent_digits, read_check
from miner.readers.baskets.arrays import combined, dense, filled_from_group, least, starts_of_runs
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import Orders
from miner.readers.mapping.profile import columns_among
from miner.readers.mapping.vocabulary import MISSING, RATE


def spread_order_discounts(lines: MappedLines, orders: Orders, measures: dict[str, Measure]) -> None:
    """Change the money in `measures`, and the profit if that was worked out from a cost."""
    name, first = lines.mapping.order_discount, next(iter(measures))
    if not name or first == "units":
        return
    discount = read_check(lines, name)
    lines.refuse(discount.unreadable & ~lines.column(name).matches(MISSING), name, A_NUMBER)
    if not discount.measure.values.any():
        return
    kept = lines.audit.kept
    # A row that is left out may still be the one that carries its order's fields.
    owners = filled_from_group(np.where(kept, orders.owners + 1, 0), lines.order_keys, len(kept))
    # Overlapping exports each have the whole order.
    groups = dense(combined(owners, lines.files))
    size = int(groups.max()) + 1
    sold, units = lines.sold, measures["units"].values
    # The discount of an order that has only returns makes the refund smaller.
    signs = np.where(np.bincount(groups[kept & (units > 0)], minlength=size) > 0, 1, -1)[groups]
    # A line that was voided has no share, unless its whole order was.
    is_void = (np.bincount(groups[sold], minlength=size) == 0)[groups]
    signs *= (sold | (kept & is_void)) & (units * signs > 0)

    digits = cent_digits(lines)
    scale = max(measures[first].scale, discount.measure.scale, digits)
    values = _at(scale, measures[first]) * signs
    weights = np.maximum(values, 0)
    goods = _sums(groups, weights, size)
    due = _once_each(groups, np.abs(_at(scale, discount.measure)), size)
    if (is_percent := lines.column(name).matches(".*%").any()) or RATE.search(name):
        whole = 10**scale * (100 if is_percent or due.max() > 10**scale else 1)
        cent = 10 ** (scale - digits)
        due = ((2 * goods.astype(object) * due + whole * cent) // (2 * whole * cent) * cent).astype(np.int64)
    due = np.clip(_off_the_goods(lines, groups, _sums(groups, values, size), due, scale), 0, goods)
    if not due.any():
        return
    step = next(10**places for places in range(scale - digits, -1, -1) if not (due % 10**places).any())
    off = Measure(shares(due // step, weights, groups) * step * signs, scale)
    for measure in (first, "profit") if lines.mapping.cost and "profit" in measures and first != "profit" else (first,):
        measures[measure] = lines.arithmetic.minus(measures[measure], off)
    text = "{column} is spread over each order's lines, {total:,} in all. To leave it out, set {option}."
    if total := int(off.values[sold].sum()):
        lines.notes.append(
            Message("order_discount", text, Option("order_discount", ""), column=name, total=amount(total, scale))
        )


def _off_the_goods(lines: MappedLines, groups: Int32s, goods: Int64s, stated: Int64s, scale: int) -> Int64s:
    """A vendor's discount may take in the lines' own and one on shipping. Its subtotal shows what is left to spread."""
    profile = lines.profile
    if not profile or not columns_among(profile.order_discount, [lines.mapping.order_discount or ""]):
        return stated
    size = len(stated)
    for wanted, included in ((profile.net_subtotal, 0), (profile.gross_subtotal, stated)):
        for name in columns_among(wanted, lines.cells):
            subtotal = read_check(lines, name)
            known = np.bincount(groups[~subtotal.blank & ~subtotal.unreadable], minlength=size) > 0
            net = -least(groups, -_at(scale, subtotal.measure), size) - included
            return np.where(known, np.minimum(goods - net, stated), stated)
    if profile.gross_subtotal:  # the vendor's prices are after its discounts
        return np.zeros_like(stated)
    if lines.mapping.discount:
        return stated - _sums(groups, np.abs(_at(scale, read_check(lines, lines.mapping.discount).measure)), size)
    return stated


def shares(totals: Int64s, weights: Int64s, groups: Int32s) -> Int64s:
    """Each group's total, split by weight into whole numbers. What is left over goes to the largest remainders.

    >>> shares(np.array([100, 5]), np.array([1, 1, 1, 30, 10]), np.array([0, 0, 0, 1, 1])).tolist()
    [34, 33, 33, 4, 1]
    """
    result = np.zeros(len(weights), np.int64)
    some = np.flatnonzero((totals[groups] > 0) & (weights > 0))
    groups, weights = groups[some], weights[some]
    sums = _sums(groups, weights, len(totals))[groups]
    overflows = int(totals.max(initial=0)) * int(weights.max(initial=0)) >= 2**63
    products = weights.astype(object if overflows else np.int64) * totals[groups]
    floors, remainders = (products // sums).astype(np.int64), (products % sums).astype(np.int64)
    order = np.lexsort((-remainders, groups))
    places = np.arange(len(order))
    ranks = places - np.maximum.accumulate(np.where(starts_of_runs(groups[order]), places, 0))
    floors[order] += ranks < (totals - _sums(groups, floors, len(totals)))[groups[order]]
    result[some] = floors
    return result


def _once_each(groups: Int32s, sizes: Int64s, size: int) -> Int64s:
    """Each order's discount, which is on one of its rows or on all of them. If the rows differ, it is their sum."""
    some = sizes > 0
    lowest, highest = least(groups[some], sizes[some], size), -least(groups, -sizes, size)
    given = np.bincount(groups[some], minlength=size)
    several, differ = given > 1, (lowest != highest) | (given < np.bincount(groups, minlength=size))
    return _sums(groups, sizes, size) if 2 * differ[several].sum() > several.sum() else highest


def _sums(groups: Int32s, values: Int64s, size: int) -> Int64s:
    sums = np.zeros(size, np.int64)
    np.add.at(sums, groups, values)
    return sums


def _at(scale: int, measure: Measure) -> Int64s:
    places = scale - measure.scale
    return measure.values * 10**places if places >= 0 else measure.values // 10**-places
