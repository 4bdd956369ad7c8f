"""What a column of discounts means, judged from all the lines, and taking a line's own discount off it."""

import re

import numpy as np

from miner.data.ledger import Measure
from miner.messages import Message, Option
from miner.readers.baskets.amounts import A_NUMBER, floats, read_check
from miner.readers.baskets.arrays import starts_of_runs
from miner.readers.baskets.lines import Lines
from miner.readers.errors import Question
from miner.readers.mapping.vocabulary import MISSING, RATE, plain, rank
from miner.readers.tables.database import Flags
from miner.readers.values.exact import Floats
from miner.readers.values.numbers import Numbers

_MEANINGS = {
    "amount": "money off the line",
    "percent": "a percentage",
    "fraction": "a fraction of the line",
    "unit": "money off each unit",
    "order": "money off the whole order, once",
}
_IN_MONEY = re.compile(
    "amount|amt|value|total|betrag|line|cents|[$€£]|eur|usd|gbp|chf|cad|aud|inr|sek|nok|dkk|pln", re.I
)
_AFTER_DISCOUNT = re.compile("^net(?!to)|net$|final|discounted|afterdiscount|paid")
_BEFORE_DISCOUNT = re.compile("gross|brutto|beforediscount")
_ENOUGH_ORDERS = 3
_NEARLY_ALL = 0.9


class _Evidence:
    """The sales, roughly, with one column of discounts and the columns of money that have no role."""

    def __init__(self, lines: Lines, name: str, money: Measure, units: Measure, discount: Numbers) -> None:
        rows = np.flatnonzero(lines.audit.kept & (money.values > 0))
        rows = rows[np.argsort(lines.order_keys[rows], kind="stable")]
        self.name, self.cells = name, lines.column(name)
        self.money, self.units = floats(money)[rows], floats(units)[rows]
        self.sizes, self.blank = np.abs(floats(discount.measure))[rows], discount.blank[rows]
        self.is_first = starts_of_runs(lines.order_keys[rows])
        self.orders = np.cumsum(self.is_first) - 1
        self.checks = [floats(read_check(lines, each).measure)[rows] for each in lines.doubts.checks]

    def by_order(self, values: Floats | Flags) -> Floats:
        return np.bincount(self.orders, values).astype(float)

    def after(self, kind: str, money: Floats) -> Floats:
        off = {"amount": 1, "unit": self.units, "percent": money / 100, "fraction": money}[kind]
        return money - self.sizes * off

    def _agree(self, left: Floats, right: Floats) -> bool:
        """On nearly all the lines with a discount."""
        some = self.sizes > 0
        return bool((np.abs(left - right)[some] <= 0.0051 * (self.units[some] + 1)).mean() >= _NEARLY_ALL)

    def _checks_of_lines(self) -> list[Floats]:
        return [each for check in self.checks for each in (check, check * self.units)]

    def shown_kind(self) -> str | None:
        """The way of taking it off that gives another column, for each line or for each order."""
        for kind in ("amount", "percent", "fraction", "unit"):
            net = self.after(kind, self.money)
            of_order = self.by_order(net)[self.orders]
            if any(self._agree(each, check) for each in (net, of_order) for check in self._checks_of_lines()):
                return kind
        return "order" if self.leads_to_order_total(self.money) else None

    def leads_to_order_total(self, money: Floats) -> bool:
        return any(self._agree(self.by_order(money)[self.orders] - self.sizes, check) for check in self.checks)

    def is_in_money(self) -> bool:
        """Taking it off another column gives the money."""
        kinds, sums = ("amount", "percent", "fraction", "unit"), self.by_order(self.money)[self.orders]
        checks = self._checks_of_lines()
        return any(self._agree(self.after(kind, check), self.money) for kind in kinds for check in checks) or any(
            self._agree(self.by_order(check)[self.orders] - self.sizes, sums) or self._agree(check - self.sizes, sums)
            for check in checks
        )

    def is_price_times_quantity(self) -> bool:
        return any(self._agree(check * self.units, self.money) for check in self.checks)

    def kinds_by_look(self) -> list[str]:
        """What its name and its values allow."""
        sizes, signed = self.sizes[self.sizes > 0], self.cells.matches(".*%").any()
        is_small = sizes.max() <= 1 and sizes.min() < 1
        if signed or RATE.search(self.name):
            return ["fraction" if is_small and not signed else "percent"]
        if "unit" in plain(self.name):
            return ["unit"]
        if _IN_MONEY.search(self.name) or self.cells.matches(r".*\p{Sc}.*").any() or sizes.max() > 100:
            return ["amount"]
        exceeds_line = bool((self.sizes > self.money + 1e-9).any())
        if is_small:
            is_round = (np.rint(sizes * 100) % 5 == 0).mean() >= 0.8
            return ["fraction"] if is_round or exceeds_line else ["fraction", "amount"]
        if exceeds_line:
            exceeds_order = (self.sizes > self.by_order(self.money)[self.orders] + 1e-9).any()
            if exceeds_order or not self.placement():
                return ["percent"]
            return ["amount"] if (sizes % 1).any() else ["percent", "amount"]
        is_round = not (sizes % 5).any() and not self.cells.matches(r".*[.,]\d\d").any()
        return ["amount", "percent"] if is_round else ["amount"]

    def placement(self) -> str | None:
        """`order` if it is written once an order or repeated on its lines, and `unclear` if that may be chance."""
        lengths, given = np.bincount(self.orders), self.by_order(self.sizes > 0)
        first = self.sizes[self.is_first]
        judged = (lengths > 1) & (given > 0)
        repeated = judged & (self.by_order(self.sizes == first[self.orders]) == lengths)
        once = judged & (given == 1) & (first > 0)
        if not judged.any() or max(repeated.sum(), once.sum()) < _NEARLY_ALL * judged.sum():
            return None
        if (self.sizes > self.money + 1e-9).any():
            return "order"
        if once.sum() > repeated.sum():
            is_order_field = self.blank[~self.is_first].all() and not self.blank[self.is_first].any()
            return "order" if is_order_field or once.sum() > _ENOUGH_ORDERS else None
        return "order" if repeated.sum() >= _ENOUGH_ORDERS and len(np.unique(first[repeated])) > 1 else "unclear"


def take_off_discounts(lines: Lines, money: Measure, units: Measure, numbers: dict[str, Numbers]) -> Measure:
    """The money after each line's own discount. Afterwards the mapping has only discounts that are to be taken off."""
    gross = money
    for role in ("discount", "order_discount"):
        if (
            role in numbers
            and role in lines.doubts.guessed
            and not numbers[role].measure.values[money.values > 0].any()
        ):
            lines.decide(**{role: ""})
    if name := lines.mapping.discount:
        kind = lines.mapping.discount_as
        if not kind or "discount" in lines.doubts.guessed:
            kind = _judge(lines, _Evidence(lines, name, money, units, numbers["discount"]))
        if kind == "order" and not lines.mapping.order_discount and lines.given.order_discount is None:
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
        evidence = _Evidence(lines, name, gross, units, numbers["order_discount"])
        if not _is_still_due(lines, evidence, is_lines_too=bool(lines.mapping.discount), net=money, gross=gross):
            lines.decide(order_discount="")
    return money


def _judge(lines: Lines, evidence: _Evidence) -> str | None:
    """How the discount is to be taken off, or None if it has been already."""
    name, mapping = evidence.name, lines.mapping
    if not evidence.sizes.any():
        return mapping.discount_as or "amount"
    is_guess = "discount" in lines.doubts.guessed
    shown = evidence.shown_kind()
    if is_guess and not shown and evidence.is_in_money():
        return None
    kinds = [known] if (known := mapping.discount_as or shown) else evidence.kinds_by_look()
    if is_guess and not known and "amount" in kinds and rank("discount", name) and (placement := evidence.placement()):
        kinds = [each for each in kinds if each != "amount" or placement == "unclear"] + ["order"]
    if is_guess and not shown and "order" not in kinds:
        money = plain(mapping.price or mapping.value or "")
        # A line's value is as a rule what was paid for it, and a price is as a rule what was asked.
        if mapping.value and not (_BEFORE_DISCOUNT.search(money) or evidence.is_price_times_quantity()):
            return None
        if _AFTER_DISCOUNT.search(money):
            raise _ask_if_taken(lines, "discount", name)
    if len(kinds) > 1:
        question = Message("discount_meaning", "{column} can be read in more than one way. What is it?", column=name)
        raise Question("discount_as", question, {kind: _MEANINGS[kind].capitalize() for kind in kinds})
    if not mapping.discount_as and kinds != ["order"]:
        text = "{column} is taken off as {meaning}. To change that, set {option}, or set {none}."
        values = {"column": name, "meaning": _MEANINGS[kinds[0]], "none": Option("discount", "")}
        lines.notes.append(Message("discount_kind", text, Option("discount_as"), **values))
    return kinds[0]


def _is_still_due(lines: Lines, evidence: _Evidence, is_lines_too: bool, net: Measure, gross: Measure) -> bool:
    """Whether a guessed discount on the whole order is still to be taken off."""
    if not evidence.sizes.any():
        return False
    if is_lines_too:
        # It may only add up the lines' own discounts.
        rows = lines.audit.kept & (gross.values > 0)
        own = np.bincount(lines.order_keys[rows], (floats(gross) - floats(net))[rows])
        own = own[np.unique(lines.order_keys[rows])][evidence.orders]
        if (np.abs(own - evidence.sizes)[evidence.sizes > 0] < 0.011).mean() >= _NEARLY_ALL:
            return False
    if evidence.leads_to_order_total(evidence.money):
        return True
    if evidence.is_in_money():
        return False
    money = plain(lines.mapping.price or lines.mapping.value or "")
    is_asked_price = lines.mapping.price or _BEFORE_DISCOUNT.search(money) or evidence.is_price_times_quantity()
    if is_asked_price and not _AFTER_DISCOUNT.search(money):
        return True
    raise _ask_if_taken(lines, "order_discount", evidence.name)


def _ask_if_taken(lines: Lines, role: str, name: str) -> Question:
    money = lines.mapping.price or lines.mapping.value
    question = Message("discount_taken", "Has {column} been taken off {money} already?", column=name, money=money)
    return Question(role, question, {name: "No, take it off", "": "Yes, it has"})


def _discounted(lines: Lines, money: Measure, units: Measure, discount: Numbers) -> Measure:
    name, kind = lines.mapping.discount or "", lines.mapping.discount_as
    lines.refuse(discount.unreadable & ~lines.column(name).matches(MISSING), name, A_NUMBER)
    sizes, scale = np.abs(discount.measure.values), discount.measure.scale
    if not sizes.any():
        return money
    if kind == "unit":
        return lines.arithmetic.minus(money, lines.arithmetic.times(Measure(sizes, scale), units))
    if kind == "amount":
        return lines.arithmetic.minus(money, Measure(sizes * np.sign(money.values), scale))
    scale += 2 * (kind == "percent")
    lines.refuse(sizes > 10**scale, name, f"a {'percentage up to 100' if kind == 'percent' else 'fraction up to 1'}")
    return lines.arithmetic.times(money, Measure(10**scale - sizes, scale))
