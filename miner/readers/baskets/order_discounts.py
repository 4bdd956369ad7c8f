"""A discount on a whole order, spread over its lines in proportion to their value, to the cent."""

import numpy as np

from miner.data.amounts import amount
from miner.data.baskets import Int32s, Int64s
from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.amounts import A_NUMBER, cent_digits, read_check
from miner.readers.baskets.arrays import among, counted, dense, most
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import Orders
from miner.readers.baskets.shares import at_scale, in_cents, once_each, order_groups, sums, take_off
from miner.readers.mapping.profile import columns_among
from miner.readers.mapping.vocabulary import DISCOUNT_LINE, MISSING, RATE

_SPREAD = ("merged", "discounts spread over their order's items")


def spread_order_discounts(lines: MappedLines, orders: Orders, measures: dict[str, Measure]) -> None:
    name, first = lines.mapping.order_discount, next(iter(measures))
    if not name or first == "units":
        return
    discount = read_check(lines, name)
    lines.refuse(discount.unreadable & ~lines.column(name).matches(MISSING), name, A_NUMBER)
    if not discount.measure.values.any():
        return
    kept, groups = lines.audit.kept, order_groups(lines, orders)
    size = int(groups.max()) + 1
    sold, units = lines.sold, measures["units"].values
    # The discount of an order that has only returns makes the refund smaller.
    signs = np.where(counted(groups, size, kept & (units > 0)) > 0, 1, -1).astype(np.int8)[groups]
    # A line that was voided has no share, unless its whole order was.
    is_void = (counted(groups, size, sold) == 0)[groups]
    signs *= (sold | (kept & is_void)) & (units * signs > 0)

    digits = cent_digits(lines)
    scale = max(measures[first].scale, discount.measure.scale, digits)
    due = once_each(groups, np.abs(at_scale(scale, discount.measure)), size)
    del discount
    weights = at_scale(scale, measures[first]) * signs
    net = sums(groups, weights, size)
    goods = sums(groups, np.maximum(weights, 0, out=weights), size)
    if (is_percent := lines.column(name).matches(".*%").any()) or RATE.search(name):
        whole = 10**scale * (100 if is_percent or due.max() > 10**scale else 1)
        cent = 10 ** (scale - digits)
        due = ((2 * goods.astype(object) * due + whole * cent) // (2 * whole * cent) * cent).astype(np.int64)
    due = np.clip(_off_the_goods(lines, groups, net, due, scale), 0, goods)
    if not due.any():
        return
    off = Measure(in_cents(lines, due, weights, groups, scale) * signs, scale)
    del weights
    take_off(lines, measures, off)
    text = "{column} is spread over each order's lines, {total:,} in all. To leave it out, set {option}."
    if total := int(off.values.sum(where=sold)):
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
            known = counted(groups, size, ~subtotal.blank & ~subtotal.unreadable) > 0
            net = most(groups, at_scale(scale, subtotal.measure), size) - included
            return np.where(known, np.minimum(goods - net, stated), stated)
    if profile.gross_subtotal:  # the vendor's prices are after its discounts
        return np.zeros_like(stated)
    if lines.mapping.discount:
        return stated - sums(groups, np.abs(at_scale(scale, read_check(lines, lines.mapping.discount).measure)), size)
    return stated


def spread_discount_lines(lines: MappedLines, orders: Orders, measures: dict[str, Measure]) -> None:
    """A till may write an order's discount as one more line, such as "Discount" for -5.00, which is no item."""
    first, mapping = next(iter(measures)), lines.mapping
    money = measures[first].values
    if first == "units" or mapping.discount_lines == "keep" or money.min() >= 0:
        return
    named = np.logical_or.reduce(
        [lines.column(name).matches(DISCOUNT_LINE) for name in (mapping.item, mapping.name) if name]
    )
    if not (rows := named & (money < 0) & (sold := lines.sold)).any():
        return
    some = np.flatnonzero(among(orders.owners, orders.owners[rows]) & sold)
    groups, rows = dense(orders.owners[some]), rows[some]
    weights = np.maximum(money[some], 0) * (measures["units"].values[some] > 0)
    # A discount with no goods to take it off is a credit, and stays a line.
    rows &= (sums(groups, weights + money[some] * rows, len(some)) >= 0)[groups]
    if not rows.any():
        return
    for values, scale in (measure for name, measure in measures.items() if name != "units"):
        due = sums(groups, values[some] * rows, len(some))
        values[some] += (
            in_cents(lines, np.abs(due), weights, groups, scale) * np.sign(due)[groups] - values[some] * rows
        )
    count = lines.audit.mark(some[rows], _SPREAD)
    text = "Lines that are a discount ({count:,}) are spread over their order's items. To keep them, set {option}."
    lines.notes.append(Message("discount_lines", text, Option("discount_lines", "keep"), count=count))
