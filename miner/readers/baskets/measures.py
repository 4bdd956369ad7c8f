"""What each line is worth: revenue, profit and units."""

import re

import numpy as np

from miner.data.baskets import Int32s
from miner.data.ledger import Measure
from miner.messages import Message
from miner.readers.baskets.amounts import A_NUMBER, read_numbers
from miner.readers.baskets.arrays import some_places
from miner.readers.baskets.audit import BLANK
from miner.readers.baskets.cancellations import find_cancelled, marked_as_returns
from miner.readers.baskets.currencies import leave_out_other_currencies
from miner.readers.baskets.discounts import take_off_discounts
from miner.readers.baskets.line_values import (
    COMPARED_LINES,
    ask_about_total,
    judge_price,
    judge_total,
    judge_value,
    rule_out_order_totals,
)
from miner.readers.baskets.lines import MappedLines
from miner.readers.mapping.assignment import MONEY_IS
from miner.readers.mapping.vocabulary import WITH_CENTS, hints, plain, rank
from miner.readers.tables.database import Flags
from miner.readers.values.numbers import Numbers


def read_measures(lines: MappedLines, items: Int32s, not_money: Flags) -> dict[str, Measure]:
    """The default measure comes first, and `units` last. A discount on a whole order is not yet taken off."""
    rule_out_order_totals(lines, items)
    _rule_out_flags(lines)
    find_cancelled(lines)
    not_money = not_money | leave_out_other_currencies(lines)
    numbers = read_numbers(lines, not_money)
    _refuse_gaps(lines, numbers)
    units = numbers["quantity"].measure if "quantity" in numbers else Measure((~not_money).astype(np.int64), 0)
    if lines.mapping.shape == "matrix":
        lines.audit.mark(units.values == 0, BLANK)
    units.values[marked_as_returns(lines) & (units.values > 0)] *= -1
    if lines.mapping.refund and "refund" in lines.doubts.guessed and (units.values[lines.audit.kept] < 0).any():
        lines.decide(refund="")  # the refunds are lines already
    judged = units
    if lines.doubts.mixed_money:
        judged = Measure(units.values * lines.column(MONEY_IS).blank, units.scale)
    if numbers.keys() >= {"value", "quantity"}:
        judge_value(lines, numbers["value"].measure, judged, items)
    if numbers.keys() >= {"price", "quantity"} and judge_price(lines, numbers["price"].measure, judged, items):
        numbers["value"] = numbers.pop("price")
    if lines.doubts.mixed_money:
        money = _mixed(lines, numbers.pop("price" if "price" in numbers else "value").measure, units)
    elif "price" in numbers:
        price = numbers.pop("price").measure
        # Some tills put the minus on both the quantity and the price of a refund.
        price.values[(price.values < 0) & (units.values < 0)] *= -1
        money = lines.arithmetic.times(price, units)
    elif "value" in numbers:
        money = _signed(lines, numbers.pop("value").measure, units)
    else:
        return {"units": units}
    if judge_total(lines, money, units):
        money = _signed(lines, read_numbers(lines, not_money)["value"].measure, units)
    money = take_off_discounts(lines, money, units, numbers)
    ask_about_total(lines, money, units)
    measures = {_measure_name(lines): money}
    if profit := _profit(lines, money, units, numbers):
        measures.setdefault("profit", profit)
    return measures | {"units": units}


def _rule_out_flags(lines: MappedLines) -> None:
    """A loosely named column, such as Promo, that was empty in the first rows is money only if it has cents."""
    for role in lines.doubts.guessed & {"discount", "refund"}:
        name = getattr(lines.mapping, role)
        is_loose = name and rank(role, name) is None and hints(role, name)
        if is_loose and not lines.column(name).matches(WITH_CENTS).any():
            lines.decide(**{role: ""})


def _refuse_gaps(lines: MappedLines, numbers: dict[str, Numbers]) -> None:
    """A cancelled line need not have amounts, nor need a line of a vendor that leaves prices out until it is paid."""
    for role in ("quantity", "price", "value"):
        if role not in numbers:
            continue
        name, gaps = getattr(lines.mapping, role), numbers[role].blank & lines.sold
        if role != "quantity" and lines.profile and lines.profile.unpriced_lines and gaps.any():
            text = "Lines with no {column} ({count:,}) count at no money."
            lines.notes.append(Message("unpriced", text, column=name, count=int(gaps.sum())))
            gaps[:] = False
        lines.refuse(numbers[role].unreadable | gaps, name, A_NUMBER)


def _mixed(lines: MappedLines, amounts: Measure, units: Measure) -> Measure:
    """The lines' money, where some files give it for one unit and others for the line."""
    kinds = lines.column(MONEY_IS)
    is_price = kinds.matches("price") | (kinds.blank & bool(lines.mapping.price))
    counts = np.where(is_price, np.abs(units.values), 10**units.scale)
    signed = np.where(units.values < 0, -np.abs(amounts.values), amounts.values)
    return lines.arithmetic.times(Measure(signed, amounts.scale), Measure(counts, units.scale))


def _signed(lines: MappedLines, money: Measure, units: Measure) -> Measure:
    returned = money.values[units.values < 0]
    if _measure_name(lines) == "revenue" and returned.any() and returned.min() >= 0:
        text = "{column} has no minus on returns, so it is given one."
        lines.notes.append(Message("unsigned_returns", text, column=lines.mapping.value))
        money.values[units.values < 0] *= -1
    return money


def _measure_name(lines: MappedLines) -> str:
    name = lines.mapping.value or lines.mapping.price or ""
    if rank("profit", name) is not None or rank("unit_profit", name) is not None:
        return "profit"
    return "utility" if plain(name) == "utility" else "revenue"


def _profit(lines: MappedLines, money: Measure, units: Measure, numbers: dict[str, Numbers]) -> Measure | None:
    role = "profit" if "profit" in numbers else "cost"
    if role not in numbers:
        return None
    name, (amounts, unreadable, blank) = getattr(lines.mapping, role), numbers[role]
    if getattr(lines.given, role):
        lines.refuse((unreadable | blank) & lines.sold, name, A_NUMBER)
    elif (gaps := (unreadable | blank) & lines.sold).any():
        place = lines.audit.place(int(gaps.argmax()))
        lines.notes.append(
            Message(
                "no_profit",
                "Profit is not worked out: {column} is missing or unreadable at {place}.",
                column=name,
                place=place,
            )
        )
        lines.decide(**{role: ""})
        return None
    if role == "profit":
        return amounts
    per = lines.given.cost_per or _cost_basis(lines, name, amounts, money, units)
    lines.decide(cost_per=per)
    return lines.arithmetic.minus(money, lines.arithmetic.times(amounts, units) if per == "unit" else amounts)


def _cost_basis(lines: MappedLines, name: str, cost: Measure, money: Measure, units: Measure) -> str:
    """A cost's share of the line's value does not depend on the quantity, which tells a unit's cost from a line's."""
    if name in lines.lookups.by_column or re.search("unit|each|price|preis", plain(name)):
        return "unit"
    some = some_places(lines.audit.kept & (cost.values > 0) & (money.values > 0) & (units.values > 0), COMPARED_LINES)
    if rank("cost", name) == 1 or not len(some):
        return "line" if len(some) else "unit"
    shares = np.log(cost.values[some] / money.values[some])
    return "line" if shares.var() < (shares + np.log(units.values[some])).var() - 1e-9 else "unit"
