"""What each line is worth: revenue, profit and units."""

import re

import numpy as np

from miner.data.baskets import Int32s
from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.audit import BLANK
from miner.readers.baskets.lines import Lines
from miner.readers.mapping.vocabulary import MISSING, RATE, plain, rank
from miner.readers.tables.database import Flags
from miner.readers.values.numbers import NumberColumn, Numbers, ask_for_mark, mark_of_sample

_AMOUNTS = ("quantity", "price", "value", "discount", "cost", "profit")
_EXPECTED = "a number"
_IN_MONEY = re.compile("amount|value|betrag|line|[$€£]|eur|usd|gbp|chf|cad|aud|inr|sek|nok|dkk|pln", re.I)
_COMPARED_LINES = 30_000


def read_measures(lines: Lines, items: Int32s, not_money: Flags) -> dict[str, Measure]:
    """The default measure comes first, and `units` last."""
    numbers = _read_numbers(lines, not_money)
    for role in ("quantity", "price", "value"):
        if role in numbers:
            lines.refuse(numbers[role].unreadable | numbers[role].blank, getattr(lines.mapping, role), _EXPECTED)
    units = numbers["quantity"].measure if "quantity" in numbers else Measure((~not_money).astype(np.int64), 0)
    if lines.mapping.shape == "matrix":
        lines.audit.mark(units.values == 0, BLANK)
    if numbers.keys() >= {"price", "quantity"} and _is_line_total(
        numbers["price"].measure, units, items, lines.audit.kept
    ):
        _take_price_as_value(lines, numbers)
    if "price" in numbers:
        price = numbers.pop("price").measure
        # Some tills put the minus on both the quantity and the price of a refund.
        price.values[(price.values < 0) & (units.values < 0)] *= -1
        money = lines.arithmetic.times(price, units)
    elif "value" in numbers:
        money = numbers.pop("value").measure
        returned = money.values[units.values < 0]
        if _measure_name(lines) == "revenue" and returned.any() and returned.min() >= 0:
            lines.notes.append(
                Message(
                    "unsigned_returns",
                    "{column} has no minus on returns, so it is given one.",
                    column=lines.mapping.value,
                )
            )
            money.values[units.values < 0] *= -1
    else:
        return {"units": units}
    if "discount" in numbers:
        money = _discounted(lines, money, numbers.pop("discount"))
    measures = {_measure_name(lines): money}
    if profit := _profit(lines, money, units, numbers):
        measures.setdefault("profit", profit)
    return measures | {"units": units}


def _read_numbers(lines: Lines, not_money: Flags) -> dict[str, Numbers]:
    names = {role: name for role in _AMOUNTS if (name := getattr(lines.mapping, role))}
    columns = {role: NumberColumn(name, lines.column(name).without(not_money)) for role, name in names.items()}
    kept = lines.audit.kept
    own = {role: column.own_mark(kept) for role, column in columns.items()}
    if told := lines.given.decimal:
        # A lookup table may come from another system than the file that the user had in mind.
        own = {role: (names[role] in lines.lookups.by_column and mark) or told for role, mark in own.items()}
    shown = set(filter(None, own.values()))
    numbers = {}
    for role, column in columns.items():
        lookup = lines.lookups.by_column.get(column.name)
        table = lookup.table if lookup else lines.audit.table
        mark = own[role]
        if not mark and (line := column.first_in_doubt(kept)) is not None:
            # A spreadsheet's or a frame's own numbers were written here, with a point.
            ours = table.layout.spmf or (table.files[0].part.origin != "text" and "," not in column.cells.text(line))
            others = (cell for row in table.layout.rows[:200] for cell in row)
            mark = "." if ours else min(shown) if len(shown) == 1 and not lookup else mark_of_sample(others)
            if not mark:
                raise ask_for_mark(lines.audit.place(line), column.name, column.cells.text(line))
        numbers[role] = column.read(mark or ".", lines.arithmetic)
        own[role] = mark
    if len(used := {mark for role, mark in own.items() if mark and names[role] not in lines.lookups.by_column}) == 1:
        lines.decide(decimal=used.pop())
    return numbers


def _is_line_total(price: Measure, units: Measure, items: Int32s, kept: Flags) -> bool:
    """Where several units are bought, is the "price" that many times what one unit costs on other lines?"""
    some = np.flatnonzero(kept[:_COMPARED_LINES] & (price.values[:_COMPARED_LINES] > 0))
    one = 10**units.scale
    prices, counts, items = price.values[some], units.values[some], items[some]
    single, several = counts == one, (counts > 0) & (counts != one)

    singles = set(zip(items[single].tolist(), prices[single].tolist(), strict=True))

    def seen_singly(unit_prices: np.ndarray) -> int:
        return sum(map(singles.__contains__, zip(items[several].tolist(), np.rint(unit_prices).tolist(), strict=True)))

    as_unit, as_total = seen_singly(prices[several]), seen_singly(prices[several] / counts[several] * one)
    return as_total > 3 * as_unit and 4 * as_total >= np.isin(items[several], items[single]).sum()


def _take_price_as_value(lines: Lines, numbers: dict[str, Numbers]) -> None:
    name = lines.mapping.price or ""
    finding = f"{name} grows with the quantity, so it looks like the value of the whole line"
    if lines.given.price or re.search("unit|each|einzel", plain(name)):
        lines.notes.append(
            Message(
                "price_like_total",
                "{finding}. It is multiplied by the quantity all the same; if it is a total, set {option}.",
                Option("value", name),
                finding=finding,
            )
        )
    else:
        lines.notes.append(
            Message(
                "price_is_total",
                "{finding}, and is read as that. If it is the price of one unit, set {option}.",
                Option("price", name),
                finding=finding,
            )
        )
        lines.decide(price="", value=name)
        numbers["value"] = numbers.pop("price")
        if not lines.given.discount and "discount" in numbers:  # a line's total has had it taken off
            del numbers["discount"]
            lines.decide(discount="")


def _measure_name(lines: Lines) -> str:
    name = lines.mapping.value or lines.mapping.price or ""
    if rank("profit", name) is not None or rank("unit_profit", name) is not None:
        return "profit"
    return "utility" if plain(name) == "utility" else "revenue"


def _discounted(lines: Lines, money: Measure, discount: Numbers) -> Measure:
    name = lines.mapping.discount or ""
    cells = lines.column(name)
    lines.refuse(discount.unreadable & ~cells.matches(MISSING), name, _EXPECTED)
    sizes, scale = np.abs(discount.measure.values), discount.measure.scale
    if not sizes.any():
        return money
    kind = lines.given.discount_as
    if not kind:
        signed = cells.matches(".*%").any()
        small = sizes.max() <= 10**scale and scale > 0 and not signed
        if signed or RATE.search(name):
            kind = "fraction" if small else "percent"
        else:
            in_money = _IN_MONEY.search(name) or cells.matches(r".*\p{Sc}.*").any()
            too_large = np.any(sizes / 10**scale > np.abs(money.values) / 10**money.scale + 1e-9)
            percent = too_large and sizes.max() <= 100 * 10**scale
            kind = "amount" if in_money else "fraction" if small else "percent" if percent else "amount"
        meaning = {"amount": "money off the line", "percent": "a percentage", "fraction": "a fraction of the line"}
        lines.notes.append(
            Message(
                "discount_kind",
                "{column} is taken off as {meaning}. To change that, set {option}, or set {none}.",
                Option("discount_as"),
                column=name,
                meaning=meaning[kind],
                none=Option("discount", ""),
            )
        )
    lines.decide(discount_as=kind)
    if kind == "amount":
        return lines.arithmetic.minus(money, Measure(sizes * np.sign(money.values), scale))
    scale += 2 * (kind == "percent")
    lines.refuse(sizes > 10**scale, name, f"a {'percentage up to 100' if kind == 'percent' else 'fraction up to 1'}")
    return lines.arithmetic.times(money, Measure(10**scale - sizes, scale))


def _profit(lines: Lines, money: Measure, units: Measure, numbers: dict[str, Numbers]) -> Measure | None:
    role = "profit" if "profit" in numbers else "cost"
    if role not in numbers:
        return None
    name, (amounts, unreadable, blank) = getattr(lines.mapping, role), numbers[role]
    if getattr(lines.given, role):
        lines.refuse(unreadable | blank, name, _EXPECTED)
    elif (gaps := (unreadable | blank) & lines.audit.kept).any():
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


def _cost_basis(lines: Lines, name: str, cost: Measure, money: Measure, units: Measure) -> str:
    """A cost's share of the line's value does not depend on the quantity, which tells a unit's cost from a line's."""
    if name in lines.lookups.by_column or re.search("unit|each|price|preis", plain(name)):
        return "unit"
    some = np.flatnonzero(lines.audit.kept & (cost.values > 0) & (money.values > 0) & (units.values > 0))[
        :_COMPARED_LINES
    ]
    if rank("cost", name) == 1 or not len(some):
        return "line" if len(some) else "unit"
    shares = np.log(cost.values[some] / money.values[some])
    return "line" if shares.var() < (shares + np.log(units.values[some])).var() - 1e-9 else "unit"
