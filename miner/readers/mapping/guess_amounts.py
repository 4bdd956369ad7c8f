"""Which columns hold the quantity and the money. All the lines then confirm or question the guess."""

import re
from statistics import median

from miner.messages import Option
from miner.readers.baskets.arrays import combined, fill_from_above
from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.order_totals import ZERO, is_order_total, only_units
from miner.readers.mapping.vocabulary import CURRENCY_CODES, NAMED_CURRENCY, WITH_CENTS, hints, plain, rank, roles_named
from miner.readers.tables.sample import SampleColumn

_MOST_CHECKS = 4


def guess_quantity(assigned: Assignment) -> None:
    assigned.settle("quantity", _amounts(assigned, "quantity"))


def guess_money(assigned: Assignment, shape: str) -> None:
    if not (assigned["price"] or assigned["value"]):
        _price_or_value(assigned)
    if shape == "lines":
        _unnamed_amounts(assigned)
    if not (money := assigned["price"] or assigned["value"]):
        _doubt_money(assigned)
        return
    if assigned["price"] and assigned.is_open("quantity"):
        _doubt_quantity(assigned)
    # Beside "Price USD", a currency column says only what the customer paid in.
    if not NAMED_CURRENCY.search(money.name):
        coded = [each for each in assigned.unknown() if each.every(CURRENCY_CODES)]
        assigned.settle("currency_column", assigned.named("currency", empty_too=True) + coded)
    if rank("profit", money.name) is not None:
        return
    if rank("value", money.name) != 0:  # which is net, as its name says
        _reductions(assigned)
    if not assigned["cost"]:
        assigned.settle("profit", (each for each in _per_line(assigned, "profit") if "%" not in each.name))
    if not assigned["profit"]:
        assigned.settle("cost", _amounts(assigned, "cost"))
    _choose_checks(assigned)


def _amounts(assigned: Assignment, *signs: str) -> list[SampleColumn]:
    """A column called Quantity is the quantity even if it is garbled: better to stop than to count 1 a line."""
    columns = (each for sign in signs for each in assigned.named(sign) if each.some(r"\d") and each.share("%") <= 0.5)
    return [each for each in columns if not (assigned.describes_order(each) or assigned.is_of("customer", each))]


def _per_line(assigned: Assignment, *signs: str) -> list[SampleColumn]:
    return [each for each in assigned.own(_amounts(assigned, *signs)) if not _is_the_orders(assigned, each)]


def _is_the_orders(assigned: Assignment, column: SampleColumn) -> bool:
    order, item = assigned["order"], assigned["item"]
    # In a shape with a basket in each row, the order's columns are known.
    if assigned.per_basket or column.name in assigned.joined or not (order and item):
        return assigned.describes_order(column)
    orders, purchases = order.codes.copy(), combined(item.codes, (assigned["quantity"] or item).codes)
    fill_from_above(orders, orders == 0)
    return is_order_total(column.name, orders, purchases, column.codes, column.matches(ZERO))


def _price_or_value(assigned: Assignment) -> None:
    prices = [each for each in _amounts(assigned, "price") if not _is_the_orders(assigned, each)]
    if prices := prices * assigned.is_open("price"):
        paid = (each for each in assigned.free() if _is_paid_instead(each, prices[0]))
        prices = [each for each in paid if not assigned.describes_order(each)] + prices
        counts = (each for each in _amounts(assigned, "total") if plain(each.name) == "amount" and each.holds("whole"))
        assigned.settle("quantity", counts)
    # A bare "total" may hold tax, so price times quantity is the safer of the two.
    assigned.settle("value", _per_line(assigned, "value", *["total"] * (not (prices and assigned["quantity"]))))
    if assigned["value"]:
        assigned.doubts.rivals["price"] = [each.name for each in prices]
        return
    # Money in a table of items is for one unit, unless it sums up sales. So is a cost where nothing else is money.
    listed = [each for each in _amounts(assigned, "profit", "value") if each.name in assigned.joined]
    listed = [each for each in listed if not hints("sum", each.name)]
    costs = [each for each in _amounts(assigned, "cost") if hints("price as cost", each.name)]
    assigned.settle("price", prices + _amounts(assigned, "unit_profit") + listed + costs)
    assigned.settle("value", [] if assigned["price"] else _per_line(assigned, "profit"))


def _is_paid_instead(column: SampleColumn, price: SampleColumn) -> bool:
    """A higher amount is usually the whole line's. But below a selling price, a bare price is what the shop paid."""
    is_marked_up = plain(price.name) == "price" and "selling" in plain(column.name) and column.is_complete
    return hints("price paid", column.name) and (is_marked_up or column.is_at_most(price))


def _unnamed_amounts(assigned: Assignment) -> None:
    """With no header, small whole numbers are the quantity and decimals are the price."""

    def is_count(column: SampleColumn) -> bool:
        digits = median(len(cell.lstrip("-").removesuffix(".0")) for cell in column.filled)
        return not column.kinds["number"] and digits <= 2 and (column.repeats or len(column.filled) < 5)

    unnamed = [column for column in assigned.free() if re.fullmatch(r"column \d+", column.name) and column.numeric]
    assigned.settle(
        "quantity", sorted(filter(is_count, unnamed), key=lambda each: each.is_position_in(assigned["order"]))
    )
    assigned.settle("price", (each for each in unnamed if each.kinds["number"] and not assigned["value"]))


def _reductions(assigned: Assignment) -> None:
    """By name alone: a long file's first discount may come after the sample, so all the lines judge what it means."""

    amounts = [each for each in assigned.free(empty_too=True) if each.numeric or not each.kinds]

    def candidates(role: str, loosely: bool = False) -> list[SampleColumn]:
        columns = [each for each in assigned.named(role, empty_too=True) if each in amounts]
        columns += [each for each in amounts if loosely and _may_be(role, each)]
        return sorted(columns, key=lambda each: not each.some("[1-9]"))

    either = candidates("discount", loosely=bool(assigned["price"]))
    is_listed = assigned["price"] and "price" in assigned.doubts.guessed
    lower = [each for each in assigned.own(amounts) if is_listed and hints("price paid", each.name)]
    assigned.settle("discount", (each for each in either + lower if not assigned.describes_order(each)))
    # Beside a discount that is named the line's, a bare one is the order's.
    is_lines = (own := assigned["discount"]) and rank("discount", own.name) == 0
    bare = [each for each in either if assigned.describes_order(each) or (is_lines and rank("discount", each.name))]
    assigned.settle("order_discount", candidates("order_discount") + [each for each in bare if each is not own])
    assigned.settle("refund", candidates("refund", loosely=True))


def _may_be(role: str, column: SampleColumn) -> bool:
    """Under a loose name, a whole number may be a flag, a code or a count."""
    others = roles_named([column.name])
    is_like_money = others <= {"void"} if column.some(WITH_CENTS) else not (others or column.some("[1-9]"))
    return is_like_money and hints(role, column.name)


def _choose_checks(assigned: Assignment) -> None:
    guessed = assigned.doubts.guessed
    names = [column.name for column in assigned.free() if _is_money(column)]
    totals = [each.name for each in _per_line(assigned, "value", "total") if each.name in names]
    if guessed >= {"price", "value"}:
        assigned.doubts.totals = [name for name in totals if not re.search("sub|gross|brutto", plain(name))][:1]
    if any(assigned[role] and role in guessed for role in ("discount", "order_discount")):
        assigned.doubts.checks += list(dict.fromkeys(totals + names))[:_MOST_CHECKS]


def _doubt_quantity(assigned: Assignment) -> None:
    """Small numbers that go with neither the item nor the order may be the quantity, and so may a column of ones."""
    item, order = assigned["item"], assigned["order"]

    def is_free(column: SampleColumn) -> bool:
        # Mostly ones go with anything by chance, so the other numbers are the ones to judge by.
        keys = [key for key in (item, order) if key and key.repeats]
        return not (column.is_position_in(order) or any(column.goes_with(key, but="1([.,]0+)?") for key in keys))

    small = [each for each in assigned.own(assigned.unknown()) if each.share(r"^-?[1-9]\d?([.,]0+)?$") > 0.8]
    likely = [each for each in small if is_free(each) and not assigned.describes_order(each)]
    assigned.doubts.rivals["quantity"] = [each.name for each in _still_empty(assigned, "quantity") + likely]


def _still_empty(assigned: Assignment, *signs: str) -> list[SampleColumn]:
    return [each for sign in signs for each in assigned.own(assigned.named(sign, empty_too=True)) if not each.filled]


def _doubt_money(assigned: Assignment) -> None:
    """A column that is surely money becomes a question, and any other column of decimals a note."""
    numeric = [each for each in assigned.free() if each.numeric and assigned.is_open("price")]
    cents = [each for each in assigned.unknown() if each.share(r"\d[.,]\d\d$") > 0.5]
    money = [each for each in numeric if _is_money(each, each in cents) or rank("total", each.name) is not None]
    totals = [each for each in money if assigned.is_per_order(each) or _is_the_orders(assigned, each)]
    own = [each for each in assigned.own(money) if each not in totals]
    empty = _still_empty(assigned, "price", "value") * assigned.is_open("price")
    assigned.doubts.rivals["value"] = [each.name for each in own + empty]
    if own:
        return
    if totals:
        assigned.notes.append(only_units(totals[0].name))
    elif likely := [each.name for each in numeric if each.kinds["number"] and not assigned.is_per_order(each)]:
        text = "Items count by units. If {columns} is a unit price or a line value, set {option} or {other}."
        assigned.note("no_money", text, Option("price"), columns=likely[:3], other=Option("value"))


def _is_money(column: SampleColumn, has_cents: bool = False) -> bool:
    is_like_money = has_cents or hints("money", column.name) or column.some("[$€£]")
    return column.numeric and is_like_money and not hints("not the goods", column.name)
