"""What the values of a column of discounts, and the other columns of money, show about its meaning."""

import re

import numpy as np

from miner.data.ledger import Measure
from miner.readers.baskets.amounts import agree, floats, read_check
from miner.readers.baskets.arrays import starts_of_runs
from miner.readers.baskets.lines import MappedLines
from miner.readers.mapping.vocabulary import RATE, plain
from miner.readers.tables.database import Flags
from miner.readers.values.exact import Floats
from miner.readers.values.numbers import Numbers

_LINE_KINDS = ("amount", "percent", "fraction", "unit")
_IN_MONEY = re.compile(
    "amount|amt|value|total|betrag|line|cents|[$€£]|eur|usd|gbp|chf|cad|aud|inr|[snd][eok]k|pln", re.I
)
_ENOUGH_ORDERS = 3
_NEARLY_ALL = 0.9
# Nobody offers less than this share of a line, and few offer less than this percentage.
_LEAST_SHARE = 0.002
_LEAST_PERCENTAGE = 5


class DiscountEvidence:
    """The sales, roughly, with one column of discounts and the columns of money that have no role."""

    def __init__(self, lines: MappedLines, name: str, money: Measure, units: Measure, discount: Numbers) -> None:
        rows = np.flatnonzero(lines.audit.kept & (money.values > 0))
        rows = rows[np.argsort(lines.order_keys[rows], kind="stable")]
        self._rows = rows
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
        return bool(agree(left, right, self.units)[self.sizes > 0].mean() >= _NEARLY_ALL)

    def _checks_of_lines(self) -> list[Floats]:
        return [each for check in self.checks for each in (check, check * self.units)]

    def shown_kind(self) -> str | None:
        """The way of taking it off that gives another column, for each line or for each order."""
        for kind in _LINE_KINDS:
            net = self.after(kind, self.money)
            of_order = self.by_order(net)[self.orders]
            if any(self._agree(each, check) for each in (net, of_order) for check in self._checks_of_lines()):
                return kind
        return "order" if self.leads_to_order_total() else None

    def leads_to_order_total(self) -> bool:
        return any(self._agree(self.by_order(self.money)[self.orders] - self.sizes, check) for check in self.checks)

    def is_in_money(self) -> bool:
        """Taking it off another column gives the money."""
        kinds, sums = _LINE_KINDS, self.by_order(self.money)[self.orders]
        checks = self._checks_of_lines()
        return any(self._agree(self.after(kind, check), self.money) for kind in kinds for check in checks) or any(
            self._agree(self.by_order(check)[self.orders] - self.sizes, sums) or self._agree(check - self.sizes, sums)
            for check in checks
        )

    def adds_up(self, line_discounts: Floats) -> bool:
        """It only repeats the sum of the lines' own discounts."""
        return self._agree(self.by_order(line_discounts[self._rows])[self.orders], self.sizes)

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
            is_trifling = sizes.sum() < _LEAST_SHARE * self.money[self.sizes > 0].sum()
            return ["fraction"] if exceeds_line or is_trifling else ["fraction", "amount"]
        if exceeds_line:
            exceeds_order = (self.sizes > self.by_order(self.money)[self.orders] + 1e-9).any()
            if exceeds_order or not self.placement():
                return ["percent"]
            return ["amount"] if (sizes % 1).any() else ["percent", "amount"]
        is_whole = not (sizes % 1).any() and not self.cells.matches(r".*[.,]\d\d").any()
        return ["amount", "percent"] if is_whole and np.median(sizes) >= _LEAST_PERCENTAGE else ["amount"]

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
