"""Lines with a negative quantity: matched to earlier sales, kept as they are, or left out."""

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.arrays import (
    Integers,
    among,
    combined,
    dense,
    distinct,
    filled_from_group,
    pieces,
    starts_of_runs,
)
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.orders import Orders
from miner.readers.errors import Question
from miner.readers.mapping.vocabulary import MISSING
from miner.readers.tables.database import Flags, gathered, literal

NO_SALE = "returns with no earlier sale"
_MOST_UNMATCHED = 0.05
_ENOUGH_RETURNS, _ENOUGH_LINES = 10, 500
_SOLD_AND_RETURNED = ("cancelled", "sales that were later returned")
_MATCHED = ("cancelled", "returns matched to an earlier sale")


def settle_returns(lines: MappedLines, orders: Orders, items: Int32s, measures: dict[str, Measure]) -> None:
    mode = lines.mapping.returns or ("match" if lines.mapping.customer else "net")
    lines.decide(returns=mode)
    returns = (measures["units"].values < 0) & lines.audit.kept
    if not returns.any():
        return
    if mode == "drop":
        lines.audit.leave_out(returns, "returns")
    elif mode == "match":
        _match(lines, orders, items, measures)
    elif not lines.given.returns:
        lines.notes.append(
            Message(
                "returns_netted",
                "Returns ({count:,}) count as negative lines. To leave them out, set {option}.",
                Option("returns", "drop"),
                count=int(returns.sum()),
            )
        )


def _match(lines: MappedLines, orders: Orders, items: Int32s, measures: dict[str, Measure]) -> None:
    audit, units = lines.audit, measures["units"].values
    kept = audit.kept
    buyers, returns = _buyers(lines, orders), kept & (units < 0)
    chosen = _returned_goods(kept & (units != 0), returns, buyers, items)
    pairs = combined(buyers[chosen], items[chosen])
    del buyers
    when = gathered(orders.owners if orders.line_times is None else orders.line_times, chosen)
    # At one and the same time, the sale comes before its return.
    order = np.lexsort((*_tie_breaks(orders, chosen, pairs, measures), units[chosen] < 0, when, pairs))
    chosen = chosen[order]
    before = units[chosen]
    after = _left_after_matching(before, dense(pairs[order]))

    _ask_about_unmatched(lines, chosen[(after == before) & (before < 0)], next(iter(measures.values())))
    audit.mark(chosen[(after == 0) & (before > 0)], _SOLD_AND_RETURNED)
    audit.mark(chosen[(after == 0) & (before < 0)], _MATCHED)
    audit.leave_out(chosen[after < 0], NO_SALE)
    part = (after != 0) & (after != before)
    for place, (values, scale) in enumerate(measures.values()):
        whole = values[chosen[part]]
        values[chosen[part]] = lines.arithmetic.share(whole, scale, np.abs(after[part]), np.abs(before[part]))
        if not place:
            taken = whole - values[chosen[part]]
            audit.taken |= {
                _SOLD_AND_RETURNED: int(taken[before[part] > 0].sum()),
                _MATCHED: int(taken[before[part] < 0].sum()),
            }
    count, matched = (before < 0).sum(), ((before < 0) & (after == 0)).sum()
    lines.notes.append(
        Message(
            "returns_matched",
            "Of {count:,} returns, {matched:,} are matched in full to the customer's earlier sales, which they cancel. "
            "For other ways to count them, set {option}.",
            Option("returns"),
            count=int(count),
            matched=int(matched),
        )
    )


def _tie_breaks(orders: Orders, chosen: Int64s, pairs: Int64s, measures: dict[str, Measure]) -> list[Integers]:
    """Sort keys, the weakest first, by which lines of one time are in the same order however the file is sorted.

    A return cancels a sale of its own order if it can, and else one with the highest order number.
    """
    owners = orders.owners[chosen]
    own = dense(combined(pairs, owners))
    numbers = [owners] if orders.labels is None else [orders.labels[owners], np.strings.str_len(orders.labels[owners])]
    amounts = [values[chosen] for values, _ in measures.values()]
    return [*amounts, *numbers, among(own, own[measures["units"].values[chosen] < 0])]


def are_many(unmatched: int, their_money: float, lines: int, money: float) -> bool:
    """A file's first weeks always have some returns of sales from before it."""
    is_judged = unmatched >= _ENOUGH_RETURNS or lines >= _ENOUGH_LINES
    return is_judged and (unmatched > _MOST_UNMATCHED * lines or their_money > _MOST_UNMATCHED * abs(money))


def _ask_about_unmatched(lines: MappedLines, unmatched: Int64s, money: Measure) -> None:
    kept = lines.audit.kept
    if lines.given.returns or "customer" not in lines.doubts.guessed:
        return
    if are_many(len(unmatched), np.abs(money.values[unmatched]).sum(), kept.sum(), money.values.sum(where=kept)):
        text = "Some returns ({count:,}) have no earlier sale to the same {column}. How are returns to count?"
        choices = {
            "net": "As negative lines",
            "match": "Against the customer's earlier sales, leaving those out",
            "drop": "Not at all",
        }
        question = Message("unmatched_returns", text, count=len(unmatched), column=lines.mapping.customer)
        raise Question("returns", question, choices)


def _returned_goods(lines: Flags, returns: Flags, buyers: Int32s, items: Int32s) -> Int64s:
    """Those of the lines whose buyer returns their item at some time."""
    width = (int(items.max()) + 1) | 1

    def pairs(chosen: Flags | slice) -> Int64s:
        return buyers[chosen].astype(np.int64) * width + items[chosen]

    returned = distinct(pairs(returns))
    # A table of remainders rules out most lines, which is far quicker than a search for each.
    slots = np.zeros(1 << (16 * len(returned)).bit_length(), bool)
    slots[returned & (len(slots) - 1)] = True
    found = []
    for piece in pieces(len(items)):
        keys = pairs(piece)
        places = np.flatnonzero(slots[keys & (len(slots) - 1)] & lines[piece])
        is_returned = returned.take(np.searchsorted(returned, keys[places]), mode="clip") == keys[places]
        found.append(places[is_returned] + piece.start)
    return np.concatenate(found)


def _buyers(lines: MappedLines, orders: Orders) -> Int32s:
    """Where the customer is not known, a return can cancel only a line of its own order."""
    if not lines.mapping.customer:
        return orders.owners
    cells = lines.column(lines.mapping.customer)
    same = cells.database.firsts(cells.words, "join_key(text)")
    [is_missing] = cells.compute(f"regexp_full_match(text, {literal(MISSING)}, 'i')")
    codes = cells.without(~lines.audit.kept).codes
    codes = filled_from_group((same * ~is_missing).astype(codes.dtype)[codes], orders.owners, orders.size)
    buyers = orders.owners + cells.size
    np.copyto(buyers, codes, where=codes != 0)
    return buyers


def _left_after_matching(units: Int64s, groups: Int32s) -> Int64s:
    """What is left of each sale and return, in time order within each group, when returns undo the latest sales.

    Sales pile up and returns take from the top, but never from an empty pile. What is left of a sale is the part of
    it that lies below the lowest level to which the pile sinks afterwards.

    >>> _left_after_matching(np.array([5, 3, -4, -2, 1, -3]), np.array([0, 0, 0, 1, 1, 1])).tolist()
    [4, 0, 0, -2, 0, -2]
    """
    starts = np.flatnonzero(starts_of_runs(groups))
    balance = np.cumsum(units)
    balance -= (balance - units)[starts][groups]
    # Lifting each group clear of the others lets one running minimum serve them all.
    weights = np.add.reduceat(np.abs(units), starts)
    lift = (np.cumsum(weights) - weights)[groups]
    shortfall = np.minimum(np.minimum.accumulate(np.minimum(balance, 0) - lift) + lift, 0)
    level = balance - shortfall
    lowest = np.minimum.accumulate((level + lift)[::-1])[::-1] - lift
    unmatched = shortfall - np.where(starts_of_runs(groups), 0, np.roll(shortfall, 1))
    return np.where(units > 0, np.maximum(lowest - (level - units), 0), unmatched)
