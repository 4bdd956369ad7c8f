"""Which columns hold the quantity and the money."""

import re
from collections import Counter, defaultdict
from statistics import median

from miner.messages import Option
from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.vocabulary import CURRENCY_CODES, NAMED_CURRENCY, plain, rank
from miner.readers.tables.sample import SampleColumn

_FEW_ORDERS = 3
_ENOUGH_LINES = 10
_MOST_CHECKS = 4
_MONEY = re.compile(
    "price|amount|total|revenue|sales|value|spend|gross|net$|retail|preis|betrag|summe|prix|precio", re.I
)
_A_SUM = re.compile("total|sales|revenue|turnover|umsatz")
_NOT_THE_GOODS = re.compile(
    "tax|vat|mwst|ship|fee|tip|refund|discount(?!ed)|cost|compare|qty|quantity|weight|((?<!pa)id|no|nr|number|rep|person|rank|count|units|items)$"
)
_PRICE_PAID = re.compile(
    "(discounted|final|actual|paid|net|sales?|selling|sold)(unit)?price|(unit)?price(paid|afterdiscounts?)"
)
_A_REDUCTION = re.compile(
    "(?!.*(ship|tax|code|id$|no$|price|after|before)).*(discount|promo|coupon|voucher|markdown|rabat|remise|gutschein)"
)


def guess_quantity(assigned: Assignment) -> None:
    assigned.settle("quantity", _amounts(assigned, "quantity"))


def guess_money(assigned: Assignment, shape: str) -> None:
    if not (assigned["price"] or assigned["value"]):
        _price_or_value(assigned)
    if shape == "lines":
        _unnamed_amounts(assigned)
    price, value = assigned["price"], assigned["value"]
    if not (money := price or value):
        _point_out_money(assigned)
        return
    if price and assigned.is_open("quantity"):
        _point_out_quantity(assigned)
    # Beside "Price USD", a currency column says only what the customer paid in.
    if not NAMED_CURRENCY.search(money.name):
        assigned.settle("currency_column", assigned.named("currency", empty_too=True))
        assigned.settle("currency_column", (each for each in assigned.unknown() if each.every(CURRENCY_CODES)))
    divisor = assigned.sample.get(money.name.removesuffix("amount") + "divisor")
    if divisor and divisor.every("100") and not assigned.given.amounts_in:
        assigned.options["amounts_in"] = "cents"
    if value and rank("profit", value.name) is not None:
        return
    if not (value and rank("value", value.name) == 0):  # net of discounts, as its name says
        _discounts(assigned)
    if not (assigned["cost"] or assigned["profit"]):
        profits = _per_line(assigned, "profit")
        assigned.settle("profit", (each for each in profits if "%" not in each.name + each.filled[0]))
        if not assigned["profit"]:
            assigned.settle("cost", _amounts(assigned, "cost"))
    _choose_checks(assigned)


def _discounts(assigned: Assignment) -> None:
    """By name alone: a long file's first discount may come after the sample, so all the lines judge what it means."""

    def candidates(sign: str) -> list[SampleColumn]:
        columns = [each for each in assigned.named(sign, empty_too=True) if each.numeric or not each.kinds]
        return sorted(columns, key=lambda each: not each.some("[1-9]"))

    either = candidates("discount")
    if assigned["price"]:  # under a looser name, a whole number may be a flag or a code
        either += [each for each in assigned.unknown() if _A_REDUCTION.match(plain(each.name)) and _has_cents(each)]
    assigned.settle("discount", (each for each in either if not assigned.describes_order(each)))
    # Beside a discount that is named the line's, a bare one is the order's.
    is_lines = (own := assigned["discount"]) and rank("discount", own.name) == 0
    bare = [
        each
        for each in either
        if each is not own and (assigned.describes_order(each) or (is_lines and rank("discount", each.name)))
    ]
    assigned.settle("order_discount", candidates("order_discount") + bare)


def _choose_checks(assigned: Assignment) -> None:
    guessed = assigned.doubts.guessed
    names = [column.name for column in assigned.free() if _is_money(column)]
    totals = [each.name for sign in ("value", "total") for each in _per_line(assigned, sign) if each.name in names]
    if guessed >= {"price", "value"}:
        assigned.doubts.totals = [name for name in totals if not re.search("sub|gross|brutto", plain(name))][:1]
    if any(assigned[role] and role in guessed for role in ("discount", "order_discount")):
        assigned.doubts.checks += list(dict.fromkeys(totals + names))[:_MOST_CHECKS]


def _amounts(assigned: Assignment, sign: str) -> list[SampleColumn]:
    """A column called Quantity is the quantity even if it is garbled: better to stop than to count 1 a line."""
    own = (
        each
        for each in assigned.named(sign)
        if not (assigned.describes_order(each) or assigned.is_of("customer", each))
    )
    return [column for column in own if column.some(r"\d") and not (sign == "price" and column.share("%") > 0.5)]


def _per_line(assigned: Assignment, sign: str) -> list[SampleColumn]:
    return [column for column in assigned.own(_amounts(assigned, sign)) if not _is_order_total(assigned, column)]


def _is_order_total(assigned: Assignment, column: SampleColumn) -> bool:
    """It is repeated on an order's lines or written on one of them, and that is not because items cost the same."""
    order, item, quantity = assigned["order"], assigned["item"], assigned["quantity"]
    # In a shape with a basket in each row, the order's columns are known.
    is_the_lines = assigned.per_basket or re.match("line|item", plain(column.name))
    if is_the_lines or not (order and item and column.is_constant_within(order)):
        return False
    if not column.is_complete or rank("total", column.name) is not None:
        return column.distinct > 1 or not column.is_complete
    amounts = defaultdict(set)
    for *purchase, cell in zip(item.cells, (quantity or item).cells, column.cells, strict=True):
        amounts[tuple(purchase)].add(cell)
    several_lines = sum(count > 1 for count in Counter(order.cells).values())
    return any(len(cells) > 1 for cells in amounts.values()) or (several_lines >= _FEW_ORDERS and column.distinct > 1)


def _is_priced_by_order(assigned: Assignment, column: SampleColumn) -> bool:
    """A "price" that goes with the order and not with the item is the order's total."""
    order, item = assigned["order"], assigned["item"]
    if not (order and item) or len(order.filled) - order.distinct < _ENOUGH_LINES or column.name in assigned.joined:
        return False
    return column.is_constant_within(order) and not item.decides(column) and _is_order_total(assigned, column)


def _price_or_value(assigned: Assignment) -> None:
    prices = _amounts(assigned, "price") if assigned.is_open("price") else []
    prices = [each for each in prices if not _is_priced_by_order(assigned, each)]
    if prices:
        paid = (each for each in assigned.free() if _PRICE_PAID.fullmatch(plain(each.name)))
        prices = [each for each in paid if each.is_at_most(prices[0]) and not assigned.describes_order(each)] + prices
        counts = (each for each in _amounts(assigned, "total") if plain(each.name) == "amount" and each.holds("whole"))
        assigned.settle("quantity", counts)
    assigned.settle("value", _per_line(assigned, "value"))
    # A bare "total" may hold tax, so price times quantity is the safer of the two.
    if not (prices and assigned["quantity"]):
        assigned.settle("value", _per_line(assigned, "total"))
    if assigned["value"]:
        return
    # Money in a table of items is for one unit, unless it sums up sales. So is a cost where nothing else is money.
    listed = [
        each
        for sign in ("profit", "value")
        for each in _amounts(assigned, sign)
        if each.name in assigned.joined and not _A_SUM.search(plain(each.name))
    ]
    costs = [each for each in _amounts(assigned, "cost") if plain(each.name) in ("itemcost", "cost")]
    assigned.settle("price", prices + _amounts(assigned, "unit_profit") + listed + costs)
    if not assigned["price"]:
        assigned.settle("value", _per_line(assigned, "profit"))


def _unnamed_amounts(assigned: Assignment) -> None:
    """With no header, small whole numbers are the quantity and decimals are the price."""

    def is_count(column: SampleColumn) -> bool:
        digits = median(len(cell.lstrip("-").removesuffix(".0")) for cell in column.filled)
        return not column.kinds["number"] and digits <= 2 and (column.repeats or len(column.filled) < 5)

    unnamed = [column for column in assigned.free() if re.fullmatch(r"column \d+", column.name) and column.numeric]
    counts = sorted(filter(is_count, unnamed), key=lambda column: column.is_position_in(assigned["order"]))
    assigned.settle("quantity", counts)
    if not assigned["value"]:
        assigned.settle("price", (column for column in unnamed if column.kinds["number"]))


def _point_out_quantity(assigned: Assignment) -> None:
    """Small numbers that are often 1, and vary for one item, become a question. Other small numbers get a note."""
    item, order = assigned["item"], assigned["order"]
    counts = [
        column
        for column in assigned.own(assigned.unknown() + assigned.named("time"))
        if column.share(r"^-?\d\d?([.,]0+)?$") > 0.8 and column.distinct > 1
        if not (assigned.is_per_order(column) or column.is_position_in(order))
    ]
    likely = [each.name for each in counts if each.share(r"^1([.,]0+)?$") > 0.15 and not each.some("^0$")]
    if likely := [name for name in likely if item and not item.decides(assigned.sample[name])]:
        assigned.doubts.rivals["quantity"] = likely
    elif counts:
        text = "Each line counts as one unit. If {column} is the quantity, set {option}."
        assigned.note("no_quantity", text, Option("quantity", counts[0].name), column=counts[0].name)


def _point_out_money(assigned: Assignment) -> None:
    """A column that is surely money becomes a question, and any other column of decimals a note."""
    numeric = [each for each in assigned.free() if each.numeric and assigned.is_open("price")]
    money = [each for each in numeric if _is_money(each) or rank("total", each.name) is not None]
    money += [each for each in assigned.unknown() if each in numeric and each not in money and _is_like_money(each)]
    if own := [each.name for each in assigned.own(money) if not assigned.is_per_order(each)]:
        assigned.doubts.rivals["value"] = own
    elif money and assigned.is_per_order(money[0]):
        text = "{column} belongs to the whole order, so items count by units. For revenue, add a table of prices."
        assigned.note("order_total_only", text, column=money[0].name)
    elif likely := [each.name for each in numeric if each.kinds["number"] and not assigned.is_per_order(each)]:
        text = "Items count by units. If {columns} is a unit price or a line value, set {option} or {other}."
        assigned.note("no_money", text, Option("price"), columns=likely[:3], other=Option("value"))


def _has_cents(column: SampleColumn) -> bool:
    return column.numeric and column.some(r"[.,]\d\d\D*$")


def _is_like_money(column: SampleColumn) -> bool:
    return column.share(r"\d[.,]\d\d$") > 0.5 and not _NOT_THE_GOODS.search(plain(column.name))


def _is_money(column: SampleColumn) -> bool:
    name = plain(column.name)
    return column.numeric and bool(_MONEY.search(name) or column.some("[$€£]")) and not _NOT_THE_GOODS.search(name)
