"""Checks on guessed money: whether it is for a unit, a line or an order, and whether line totals agree with it."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from miner.data.baskets import Int32s
from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.amounts import agree, floats, read_check
from miner.readers.baskets.arrays import combined, distinct, some_places, starts_of_runs
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.losses import FEW_PERCENT
from miner.readers.errors import Question
from miner.readers.mapping.order_totals import ZERO, is_order_total, only_units
from miner.readers.mapping.vocabulary import plain
from miner.readers.options import REVENUE_ROLES
from miner.readers.values.exact import Floats

COMPARED_LINES = 15_000
_ENOUGH_LINES = 5
# How far an item's price may move, as a logarithm, and still count as its usual price.
_REPRICING = 0.25
_MOST_TAX = 0.3


def rule_out_order_totals(lines: MappedLines, items: Int32s) -> None:
    """Guessed money may show only after the first rows that it is the whole order's."""
    mapping, doubts = lines.mapping, lines.doubts
    if not mapping.order or mapping.shape != "lines" or doubts.mixed_money:
        return
    lines.doubts = replace(doubts, totals=[name for name in doubts.totals if not _is_the_orders(lines, name, items)])
    for role in ("price", "value", "profit"):
        name = getattr(lines.mapping, role)
        if not (name and role in doubts.guessed and _is_the_orders(lines, name, items)):
            continue
        if role == "profit":
            lines.decide(profit="")
            continue
        for option, rivals in (("value", lines.doubts.totals), ("price", doubts.rivals.get("price"))):
            if rivals:
                text = "{column} belongs to the whole order. Which column holds the {role}?"
                question = Message("which_price", text, column=name, role=option)
                raise Question(option, question, {each: each for each in rivals})
        lines.notes.append(only_units(name))
        lines.decide(**dict.fromkeys((*REVENUE_ROLES, "cost", "profit"), ""))


def _is_the_orders(lines: MappedLines, name: str, items: Int32s) -> bool:
    if name in lines.lookups.by_column:
        return False
    cells, mapping = lines.column(name), lines.mapping
    zeros = cells.matches(ZERO)
    amounts, numbers = cells.codes * ~zeros, lines.column((mapping.order or ("",))[0]).codes
    # Most files show at once that it differs within an order, which saves grouping their lines.
    follows = numbers[1:] == numbers[:-1]
    differs = follows & (amounts[1:] != amounts[:-1]) & (amounts[1:] != 0) & (amounts[:-1] != 0)
    if np.count_nonzero(differs) > follows.sum() / 2:
        return False
    kept, purchases = lines.audit.kept, combined(items, lines.column(mapping.quantity or mapping.item).codes)
    return is_order_total(name, lines.order_keys[kept], purchases[kept], cells.codes[kept], zeros[kept])


def judge_price(lines: MappedLines, price: Measure, units: Measure, items: Int32s) -> bool:
    """Whether the "price" is the value of the whole line. If it is, the mapping is changed to say so."""
    name, guessed = lines.mapping.price or "", lines.doubts.guessed
    if name in lines.lookups.by_column or (lines.profile and "price" not in guessed and not lines.given.price):
        return False
    as_unit, as_total, compared = _count_readings(lines, price, units, items)
    is_clear = as_total > 3 * as_unit and 2 * as_total >= compared
    is_mixed = min(as_unit, as_total) >= max(_ENOUGH_LINES, compared / 4) and as_unit + as_total >= 0.8 * compared
    if not (is_clear or is_mixed):
        return False
    finding = f"{name} grows with the quantity, so it looks like the value of the whole line"
    if not guessed >= {"price", "value"}:
        if is_clear:
            text = "{finding}. It is multiplied by the quantity all the same; if it is a total, set {option}."
            lines.notes.append(Message("price_like_total", text, Option("value", name), finding=finding))
        return False
    if is_mixed or re.search("unit|each|einzel", plain(name)):
        text = "{column} grows with the quantity on {count:,} of {compared:,} lines. What is it the price of?"
        question = Message("unit_or_line", text, column=name, count=as_total, compared=compared)
        raise Question("value", question, {name: "The whole line", "": "One unit"})
    text = "{finding}, and is read as that. If it is the price of one unit, set {option}."
    lines.notes.append(Message("price_is_total", text, Option("price", name), finding=finding))
    lines.decide(price="", value=name)
    return True


def judge_value(lines: MappedLines, value: Measure, units: Measure, items: Int32s) -> None:
    """A guessed line value that stays the same whatever the quantity may be the price of one unit."""
    name = lines.mapping.value or ""
    if not lines.doubts.guessed >= {"price", "value"}:
        return
    as_unit, as_total, compared = _count_readings(lines, value, units, items)
    if as_unit >= max(_ENOUGH_LINES, 0.8 * compared, 3 * as_total):
        text = "{column} does not grow with the quantity on {count:,} of {compared:,} lines. What is it the price of?"
        question = Message("line_or_unit", text, column=name, count=as_unit, compared=compared)
        raise Question("price", question, {name: "One unit", "": "The whole line"})


def _count_readings(lines: MappedLines, price: Measure, units: Measure, items: Int32s) -> tuple[int, int, int]:
    """Of the lines with more of an item than its least purchase: those at its price, those at a multiple, and all."""
    sales = lines.audit.kept & (price.values > 0) & (units.values > 0)
    # Lines of several units say most, and may be few.
    several = sales & (units.values > 10**units.scale)
    some = distinct(np.concatenate([some_places(each, COMPARED_LINES) for each in (sales, several)]))
    some = some[np.lexsort((price.values[some], units.values[some], items[some]))]
    if not len(some):
        return 0, 0, 0
    prices, counts = np.log(price.values[some]), np.log(units.values[some])
    starts = starts_of_runs(items[some])
    firsts, item = np.flatnonzero(starts), np.cumsum(starts) - 1
    growth = counts - counts[firsts][item]
    median = firsts + np.bincount(item[growth == 0]) // 2
    larger = growth >= np.log(1.5)
    rise, growth = (prices - prices[median][item])[larger], growth[larger]
    # A few lines say nothing unless they fit exactly.
    leeway = np.minimum(_REPRICING, growth / 2) if len(rise) >= _ENOUGH_LINES else 0.005
    return int((np.abs(rise) < leeway).sum()), int((np.abs(rise - growth) < leeway).sum()), len(rise)


def judge_total(lines: MappedLines, money: Measure, units: Measure) -> bool:
    """Whether a column of line totals is the better value. If it is, the mapping is changed to say so.

    A total that equals the money on some lines and is lower on the rest has had discounts taken off.
    """
    mapping = lines.mapping
    if lines.given.discount or not (compared := _beside_total(lines, money, units)):
        return False
    if compared.excess.max() != 0 or compared.excess.min() == 0 or compared.total.min() < 0:
        return False
    text = "{column} is lower than {other} on some lines, and is read as their value. If it is not, set {option}."
    undo = Option("value", mapping.value)
    lines.notes.append(Message("total_is_lower", text, undo, column=compared.name, other=_described(lines)))
    lines.decide(price="", value=compared.name, discount="")
    checks = [name for name in lines.doubts.checks if name != compared.name]
    lines.doubts = replace(lines.doubts, totals=[], checks=[*checks, mapping.price or mapping.value or ""])
    return True


def ask_about_total(lines: MappedLines, money: Measure, units: Measure) -> None:
    """A column of line totals may be higher than the money by tax. Any other large difference is a question."""
    if lines.mapping.order_discount or not (compared := _beside_total(lines, money, units)):
        return
    ours, theirs = compared.money.sum(), compared.total.sum()
    if not -FEW_PERCENT <= compared.excess.sum() / ours <= _MOST_TAX:
        choices = {
            lines.mapping.value: f"{_described(lines)}: {ours:,.2f}",
            compared.name: f"{compared.name}: {theirs:,.2f}",
        }
        raise Question(
            "value", Message("two_values", "The lines' money can be read in two ways. Which is it?"), choices
        )


class _Comparison(NamedTuple):
    """The sales' money beside a column of totals. `excess` is 0 where they differ only by rounding."""

    name: str
    money: Floats
    total: Floats
    excess: Floats


def _beside_total(lines: MappedLines, money: Measure, units: Measure) -> _Comparison | None:
    is_before_discounts = lines.mapping.price or re.search("sub|gross|brutto|^ext", plain(lines.mapping.value or ""))
    if not (lines.doubts.totals and is_before_discounts) or lines.doubts.mixed_money:
        return None
    name, sold = lines.doubts.totals[0], lines.sold
    total, sales = read_check(lines, name), sold & (units.values > 0) & (money.values > 0)
    if not sales.any() or ((total.blank | total.unreadable) & sold).any():
        return None
    ours, theirs = floats(money)[sales], floats(total.measure)[sales]
    return _Comparison(name, ours, theirs, np.where(agree(ours, theirs, floats(units)[sales]), 0, theirs - ours))


def _described(lines: MappedLines) -> str:
    return f"{lines.mapping.price} times the quantity" if lines.mapping.price else lines.mapping.value or ""
