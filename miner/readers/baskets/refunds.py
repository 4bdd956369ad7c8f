"""Money that was paid back with no line of its own, such as Shopify's Refunded Amount."""

import numpy as np

from miner.data.amounts import amount
from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.amounts import A_NUMBER, cent_digits, read_check
from miner.readers.baskets.arrays import spread, starts_of_runs
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import Orders
from miner.readers.baskets.shares import at_scale, in_cents, once_each, order_groups, sums, take_off
from miner.readers.mapping.status_words import REFUNDED
from miner.readers.mapping.vocabulary import MISSING

PARTLY_REFUNDED = ("cancelled", "partial refunds")


def take_off_refunds(lines: MappedLines, orders: Orders, measures: dict[str, Measure]) -> None:
    """A refund comes off the order's sales in proportion. One that covers them all leaves the order out."""
    name, first, audit = lines.mapping.refund, next(iter(measures)), lines.audit
    if not name or first == "units" or lines.mapping.cancelled == "keep" or not orders.size:
        return
    refunds = read_check(lines, name)
    lines.refuse(refunds.unreadable & ~lines.column(name).matches(MISSING), name, A_NUMBER)
    if not refunds.measure.values.any():
        return
    scale = max(measures[first].scale, refunds.measure.scale, cent_digits(lines))
    sizes, groups = np.abs(at_scale(scale, refunds.measure)), order_groups(lines, orders)
    weights = np.maximum(at_scale(scale, measures[first]), 0) * audit.kept
    # An order's field is on its first row or the same on all. Anything else is each line's own.
    is_uneven = (spread(groups, sizes, len(groups)) > 0)[groups] & ~starts_of_runs(groups) & (sizes > 0)
    if not lines.profile and is_uneven[audit.kept].any() and (sizes <= weights)[audit.kept].all():
        groups = np.arange(len(groups), dtype=np.int32)
    size = int(groups.max()) + 1
    due, goods = once_each(groups, sizes, size), sums(groups, weights, size)
    audit.leave_out(((due >= goods) & (goods > 0))[groups], REFUNDED)
    off = in_cents(lines, due * (due < goods), weights, groups, scale)
    if total := int(off.sum()):
        take_off(lines, measures, Measure(off, scale))
        # What is left may need fewer decimal places than what was taken.
        measures[first] = Measure(at_scale(scale, measures[first]), scale)
        audit.taken[PARTLY_REFUNDED] = total
        text = "{column} is taken off the sales as partial refunds, {total:,} in all. To leave it on, set {option}."
        lines.notes.append(Message("refunds", text, Option("refund", ""), column=name, total=amount(total, scale)))
