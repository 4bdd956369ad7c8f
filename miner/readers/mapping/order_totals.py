"""Whether a column of money is the whole order's. The guess asks it of the first rows, and the import of them all."""

import re

import numpy as np

from miner.messages import Message
from miner.readers.baskets.arrays import Integers, among, combined, dense, distinct, spread, starts_of_runs
from miner.readers.mapping.vocabulary import plain, rank
from miner.readers.tables.database import Flags

ZERO = r"\D*0[0.,]*\D*"
_FEW_ORDERS = 3
_ENOUGH_LINES = 10


def is_order_total(name: str, orders: Integers, purchases: Integers, amounts: Integers, zeros: Flags) -> bool:
    """It is written once an order or repeated on its lines, and that is not because the items cost the same.

    The arrays number each line's order, its item and quantity, and its cell, with 0 for an empty cell.
    """
    if re.match("line|item", plain(name)) or not amounts.any():
        return False
    # Zeros may stand for empty cells, but a few prove nothing: those items may be free.
    if len(distinct(orders[zeros])) >= _ENOUGH_LINES:
        amounts = amounts * ~zeros
    # Orders' rows may be scattered, or else their numbers may be reused.
    runs = np.cumsum(starts_of_runs(orders)) - 1
    return any(_goes_with(dense(groups), name, dense(purchases), amounts) for groups in (orders, runs))


def _goes_with(orders: Integers, name: str, purchases: Integers, amounts: Integers) -> bool:
    size, filled = len(orders), amounts > 0
    ranges = spread(orders, amounts, size, filled)
    # Two lines of the same purchase cost the same anyway.
    mixed = ((spread(orders, purchases, size) > 0) | among(np.arange(size), orders[~filled])) & (ranges >= 0)
    if (ranges[mixed] == 0).sum() <= 0.9 * mixed.sum():
        return False
    judged, priced = mixed[orders], dense(combined(purchases, amounts))
    if among(priced, priced[~judged & filled])[judged & filled].mean() > 0.75:  # as in orders of their own
        return False
    varies = (spread(purchases, amounts, size, filled) > 0)[: purchases.max() + 1]
    is_written_once = filled[judged].mean() < 0.7 and (
        size < 2 * _ENOUGH_LINES or (mixed.sum() >= _FEW_ORDERS and varies.any())
    )
    if rank("price", name) is not None:
        return bool(judged.sum() - mixed.sum() >= _ENOUGH_LINES and varies.mean() > 0.3)
    is_likely = rank("total", name) is not None or varies.any() or mixed.sum() >= _FEW_ORDERS
    is_repeated = filled[judged].mean() >= 0.7 and np.ptp(amounts[filled]) > 0
    return bool(is_written_once or (is_repeated and is_likely))


def only_units(column: str) -> Message:
    text = "{column} belongs to the whole order, so items count by units. For revenue, add a table of prices."
    return Message("order_total_only", text, column=column)
