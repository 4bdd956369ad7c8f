"""What a column of discounts means, judged from all the lines, and taking a line's own discount off it."""

import re

import numpy as np

from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.amounts import A_NUMBER, floats
from miner.readers.baskets.discount_evidence import DiscountEvidence
from miner.readers.baskets.lines import MappedLines
from miner.readers.errors import Question
from miner.readers.mapping.vocabulary import MISSING, hints, plain, rank
from miner.readers.values.numbers import Numbers

_MEANINGS = {
    "amount": "money off the line",
    "percent": "a percentage",
    "fraction": "a fraction of the line",
    "unit": "money off each unit",
    "order": "money off the whole order, once",
    "price": "a lower unit price, where it is given",
}
_AFTER_DISCOUNT = re.compile("^net(?!to)|net$|final|discounted|afterdiscount|paid")
_BEFORE_DISCOUNT = re.compile("gross|brutto|beforediscount")


def take_off_discounts(lines: MappedLines, money: Measure, units: Measure, numbers: dict[str, Numbers]) -> Measure:
    """The money after each line's own discount. Afterwards the mapping has only discounts that are to be taken off."""
    gross = money
    for role in ("discount", "order_discount"):
        is_guess = role in numbers and role in lines.doubts.guessed
        if is_guess and not numbers[role].measure.values[lines.audit.kept & (money.values > 0)].any():
            lines.decide(**{role: ""})
    if name := lines.mapping.discount:
        kind = lines.mapping.discount_as
        if not kind or "discount" in lines.doubts.guessed:
            kind = _judge(lines, DiscountEvidence(lines, name, money, units, numbers["discount"]))
        is_free = lines.given.order_discount is None and not lines.mapping.order_discount
        if kind == "order" and (is_free or lines.given.discount_as):
            numbers["order_discount"] = numbers["discount"]
            lines.decide(order_discount=name)
            if lines.given.discount_as:
                lines.doubts.guessed.discard("order_discount")
        if kind in (None, "order"):
            lines.decide(discount="", discount_as=None)
        else:
            lines.decide(discount_as=kind)
            money = _discounted(lines, money, units, numbers["discount"])
    if (name := lines.mapping.order_discount) and "order_discount" in lines.doubts.guessed:
        evidence = DiscountEvidence(lines, name, gross, units, numbers["order_discount"])
        is_their_sum = bool(lines.mapping.discount) and evidence.adds_up(floats(gross) - floats(money))
        if is_their_sum or not _is_still_due(lines, evidence):
            lines.decide(order_discount="")
    return money


def _judge(lines: MappedLines, evidence: DiscountEvidence) -> str | None:
    """How the discount is to be taken off, or None if it has been already."""
    name, mapping = evidence.name, lines.mapping
    if not evidence.sizes.any():
        return mapping.discount_as or "amount"
    is_guess = "discount" in lines.doubts.guessed
    if hints("price paid", name) and (is_guess or not mapping.discount_as):
        if (evidence.sizes * evidence.units > evidence.money + 1e-9).any():
            return None
        return _noted(lines, name, "price")
    shown = evidence.shown_kind()
    if is_guess and not shown and evidence.is_in_money():
        return None
    kinds = [known] if (known := mapping.discount_as or shown) else evidence.kinds_by_look()
    may_be_the_orders = is_guess and rank("discount", name) != 0
    if may_be_the_orders and not known and "amount" in kinds and (placement := evidence.placement()):
        kinds = [each for each in kinds if each != "amount" or placement == "unclear"] + ["order"]
    if is_guess and not shown and "order" not in kinds:
        if (is_due := _is_before_discounts(lines, evidence)) is None:
            raise _ask_if_taken(lines, "discount", name)
        if not is_due:
            text = "{money} is read as what was paid, after {column}. To take that off, set {option}."
            lines.notes.append(
                Message("discount_unused", text, Option("discount", name), money=mapping.value, column=name)
            )
            return None
    if len(kinds) > 1:
        question = Message("discount_meaning", "{column} can be read in more than one way. What is it?", column=name)
        raise Question("discount_as", question, {kind: _MEANINGS[kind].capitalize() for kind in kinds})
    return _noted(lines, name, kinds[0])


def _noted(lines: MappedLines, name: str, kind: str) -> str:
    if not lines.mapping.discount_as and kind != "order":
        text = "{column} is taken off as {meaning}. To change that, set {option}, or set {none}."
        if kind == "price":
            text = text.replace("taken off", "read")
        values = {"column": name, "meaning": _MEANINGS[kind], "none": Option("discount", "")}
        lines.notes.append(Message("discount_kind", text, Option("discount_as"), **values))
    return kind


def _is_before_discounts(lines: MappedLines, evidence: DiscountEvidence) -> bool | None:
    """As a rule, a price is what was asked and a line's value is what was paid. None is a doubt."""
    name = lines.mapping.price or lines.mapping.value or ""
    if _AFTER_DISCOUNT.search(plain(name)):
        return None if lines.mapping.price else False
    if lines.mapping.price or _BEFORE_DISCOUNT.search(plain(name)) or evidence.is_price_times_quantity():
        return True
    return None if rank("price", name) is not None or "subtotal" in plain(name) else False


def _is_still_due(lines: MappedLines, evidence: DiscountEvidence) -> bool:
    """Whether a guessed discount on the whole order is still to be taken off."""
    if evidence.leads_to_order_total():
        return True
    if evidence.is_in_money():
        return False
    if not _is_before_discounts(lines, evidence):
        raise _ask_if_taken(lines, "order_discount", evidence.name)
    return True


def _ask_if_taken(lines: MappedLines, role: str, name: str) -> Question:
    money = lines.mapping.price or lines.mapping.value
    question = Message("discount_taken", "Has {column} been taken off {money} already?", column=name, money=money)
    return Question(role, question, {name: "No, take it off", "": "Yes, it has"})


def _discounted(lines: MappedLines, money: Measure, units: Measure, discount: Numbers) -> Measure:
    name, kind = lines.mapping.discount or "", lines.mapping.discount_as
    lines.refuse(discount.unreadable & ~lines.column(name).matches(MISSING), name, A_NUMBER)
    sizes, scale = np.abs(discount.measure.values), discount.measure.scale
    if not sizes.any():
        return money
    if kind == "price":
        listed = Measure(money.values * (sizes == 0), money.scale)
        return lines.arithmetic.minus(listed, lines.arithmetic.times(Measure(-sizes, scale), units))
    if kind == "unit":
        return lines.arithmetic.minus(money, lines.arithmetic.times(Measure(sizes, scale), units))
    if kind == "amount":
        return lines.arithmetic.minus(money, Measure(sizes * np.sign(money.values), scale))
    scale += 2 * (kind == "percent")
    lines.refuse(sizes > 10**scale, name, f"a {'percentage up to 100' if kind == 'percent' else 'fraction up to 1'}")
    return lines.arithmetic.times(money, Measure(10**scale - sizes, scale))
