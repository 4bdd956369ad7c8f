"""Which columns hold the quantity and the money."""

import re
from collections import defaultdict
from statistics import median

from miner.messages import Message, Option
from miner.readers.baskets.lines import Lines
from miner.readers.mapping.assignment import Casting
from miner.readers.mapping.vocabulary import RATE, named, plain, rank
from miner.readers.options import ReadOptions
from miner.readers.tables.dialect import SAMPLE_ROWS
from miner.readers.tables.sample import Column, Sample

_FEW_LINES = 20
_MONEY = re.compile("price|amount|total|revenue|preis|prix|precio", re.I)


def guess_quantity(cast: Casting) -> None:
    cast.settle("quantity", _amounts(cast, "quantity"))


def guess_money(cast: Casting, shape: str) -> None:
    if not (cast["price"] or cast["value"]):
        _price_or_value(cast)
    if shape == "lines":
        _unnamed_amounts(cast)
    price, value = cast["price"], cast["value"]
    if not (price or value):
        _point_out_money(cast)
        return
    if price and cast.is_open("quantity"):
        _point_out_quantity(cast)
    # Other values have had their discount taken off already.
    if price or (value and re.search("gross|brutto", plain(value.name))):
        _discount(cast, shape)
    if not (cast["cost"] or cast["profit"] or (value and rank("profit", value.name) is not None)):
        cast.settle("profit", (each for each in _per_line(cast, "profit") if "%" not in each.name + each.filled[0]))
        if not cast["profit"]:
            cast.settle("cost", _amounts(cast, "cost"))


def judge_late_discount(lines: Lines, name: str) -> None:
    """Decide as the sample would have, from the lines around the column's first discount."""
    if not (given := lines.column(name).matches(".*[1-9].*")).any():
        return
    first = max(int(given.argmax()) - _FEW_LINES, 0)
    order = lines.mapping.order or ()
    cells = {each: lines.column(each) for each in (*order, name)}
    sample = Sample.of({each: part.texts()[part.codes[first:][:SAMPLE_ROWS]].tolist() for each, part in cells.items()})
    cast = Casting(sample, ReadOptions(order=order), {}, {})
    _discount(cast, "lines")
    lines.decide(discount=cast.roles.get("discount", ""))
    lines.notes += cast.notes


def _discount(cast: Casting, shape: str) -> None:
    columns = [cast.sample[name] for name in named("discount", cast.sample)]
    shown = [column.name for column in columns if column.some("[1-9]")]
    # A long file's first discount may come after the sample.
    possible = [column.name for column in columns if column.name in shown or len(column.cells) > SAMPLE_ROWS / 2]
    late = [name for name in possible if shape == "lines" and name not in shown and name not in cast.joined]
    judged_now = (column for column in cast.named("discount") if column.name not in late)
    cast.settle("discount", (column for column in judged_now if _is_line_discount(cast, column)))
    if cast.is_open("discount"):
        cast.late_discount = next(iter(late), None)
        if left := [name for name in possible if name not in late]:
            cast.notes.append(
                Message(
                    "discount_unused",
                    "{column} is not taken off. If it is each line's own, set {option}.",
                    Option("discount", left[0]),
                    column=left[0],
                )
            )


def _amounts(cast: Casting, sign: str) -> list[Column]:
    """A column called Quantity is the quantity even if it is garbled: better to stop than to count 1 a line."""
    order = cast["order"]
    own = (column for column in cast.named(sign) if not order or cast.joined.get(column.name) != order.name)
    return [column for column in own if column.some(r"\d") and not (sign == "price" and column.share("%") > 0.5)]


def _per_line(cast: Casting, sign: str) -> list[Column]:
    """Amounts that are not the whole order's, repeated on each of its lines."""

    def is_sure(column: Column) -> bool:
        too_little_to_tell = (sign != "total" and len(column.cells) < _FEW_LINES) or column.distinct == 1
        return too_little_to_tell or bool(re.match("line|item", plain(column.name)))

    return [column for column in cast.own(_amounts(cast, sign)) if is_sure(column) or not cast.is_per_order(column)]


def _is_line_discount(cast: Casting, column: Column) -> bool:
    """A rate holds for each line even if it is the same on all. Money off the whole order cannot be shared out."""
    is_rate = RATE.search(column.name) or column.some("%")
    is_fraction = column.every(r"0([.,]\d+)?") and "amount" not in plain(column.name)
    is_own = column.name not in cast.joined and (rank("discount", column.name) == 0 or _differs_by_line(cast, column))
    return column.numeric and bool(is_rate or is_fraction or is_own)


def _differs_by_line(cast: Casting, discount: Column) -> bool:
    """Most orders have no discount, so only the others show whether it is repeated or on their first line alone."""
    if not (order := cast["order"]):
        return True
    by_order = defaultdict(list)
    for key, cell in zip(order.cells, discount.cells, strict=True):
        by_order[key].append(cell)
    given = [cells for key, cells in by_order.items() if key and len(cells) > 1 and re.search("[1-9]", "".join(cells))]
    if not given:
        return not cast.is_per_order(discount)
    return 10 * sum(bool(set(cells[1:]) - {"", cells[0]}) for cells in given) >= len(given)


def _price_or_value(cast: Casting) -> None:
    prices = _amounts(cast, "price") if cast.is_open("price") else []
    if prices:
        counts = (each for each in cast.named("total") if plain(each.name) == "amount" and each.holds("whole"))
        cast.settle("quantity", counts)
    cast.settle("value", _per_line(cast, "value"))
    # A bare "total" may hold tax, so price times quantity is the safer of the two.
    if not (prices and cast["quantity"]):
        cast.settle("value", _per_line(cast, "total"))
    if cast["value"]:
        return
    # Whatever a table of items calls its money, it is for one unit. So is a cost where nothing else is money.
    listed = [each for sign in ("profit", "value") for each in _amounts(cast, sign) if each.name in cast.joined]
    costs = [each for each in _amounts(cast, "cost") if plain(each.name) in ("itemcost", "cost")]
    cast.settle("price", prices + _amounts(cast, "unit_profit") + listed + costs)
    if not cast["price"]:
        cast.settle("value", _per_line(cast, "profit"))


def _unnamed_amounts(cast: Casting) -> None:
    """With no header, small whole numbers are the quantity and decimals are the price."""

    def is_count(column: Column) -> bool:
        digits = median(len(cell.lstrip("-").removesuffix(".0")) for cell in column.filled)
        return not column.kinds["number"] and digits <= 2 and (column.repeats or len(column.filled) < 5)

    unnamed = [column for column in cast.free() if re.fullmatch(r"column \d+", column.name) and column.numeric]
    counts = sorted(filter(is_count, unnamed), key=lambda column: column.is_position_in(cast["order"]))
    cast.settle("quantity", counts)
    if not cast["value"]:
        cast.settle("price", (column for column in unnamed if column.kinds["number"]))


def _point_out_quantity(cast: Casting) -> None:
    for column in cast.own(cast.unknown()):
        if column.share(r"^-?\d\d?([.,]0+)?$") > 0.8 and column.distinct > 1 and not cast.is_per_order(column):
            cast.notes.append(
                Message(
                    "no_quantity",
                    "Each line counts as one unit. If {column} is the quantity, set {option}.",
                    Option("quantity", column.name),
                    column=column.name,
                )
            )
            return


def _point_out_money(cast: Casting) -> None:
    numeric = [column for column in cast.free() if column.numeric]
    likely = [
        each.name
        for each in numeric
        if each.kinds["number"] or rank("total", each.name) is not None or _MONEY.search(each.name)
    ]
    if likely and cast.is_open("price"):
        cast.notes.append(
            Message(
                "no_money",
                "No column is taken as money, so items count by units. If {columns} is a unit price "
                "or a line value, set {option} or {other}.",
                Option("price"),
                columns=likely[:3],
                other=Option("value"),
            )
        )
