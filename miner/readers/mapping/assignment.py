"""The roles that columns have been given so far, and the columns that are still free."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from miner.messages import Message, Option
from miner.readers.errors import OptionError
from miner.readers.mapping.vocabulary import named, plain, roles_named
from miner.readers.options import LIST_ROLES, ROLES, ReadOptions
from miner.readers.tables.sample import SampleColumn, TableSample

# Made by the reader: "price" or "value" on lines whose money is not what the first file's is.
MONEY_IS = "(money is)"
_MOST_RIVALS = 8
_NEVER_A_ROLE = re.compile("name|mail|address|phone|zip|postal|note|comment|tax|vat|mwst|city|cashier|staff|employee")


@dataclass
class Doubts:
    """What the sample leaves for all the lines to confirm.

    `guessed` are the roles that neither the user nor a vendor profile gave. `checks` are columns with no role that the
    discounts are checked against, and `totals` those that may be the line's value. `rivals` could play a role instead.
    With `mixed_money`, some files have unit prices and others line values, and the column `MONEY_IS` says which.
    """

    guessed: set[str] = field(default_factory=set)
    checks: list[str] = field(default_factory=list)
    totals: list[str] = field(default_factory=list)
    rivals: dict[str, list[str]] = field(default_factory=dict)
    mixed_money: bool = False

    @property
    def columns(self) -> list[str]:
        amounts = self.rivals.get("quantity", []) + self.rivals.get("value", [])
        return self.checks + self.totals + amounts + [MONEY_IS] * self.mixed_money


class Assignment:
    """`settled` are the roles that the table's shape gives, and `per_basket` its columns that describe a whole basket.

    `joined` maps each column of a lookup table to the column of the lines by which it is found.
    """

    def __init__(
        self,
        sample: TableSample,
        given: ReadOptions,
        settled: Mapping[str, str],
        per_basket: Collection[str],
        joined: Mapping[str, str],
    ) -> None:
        self.sample = sample
        self.given = given
        self.per_basket = per_basket
        self.joined = joined
        # Each record was an order with a list of its items.
        self.lists_items = any(name.startswith("line item.") for name in sample)
        self.notes: list[str] = []
        self.doubts = Doubts()
        # Columns that a profile knows, and that must not be guessed to be something else.
        self.reserved: set[str] = set()
        # Options other than columns, such as the profile.
        self.options: dict[str, Any] = {}
        # A unit price from a lookup table may stand in for the values that the shape has.
        self.roles: dict[str, Any] = {
            role: name for role, name in settled.items() if role != "value" or not given.price
        }
        for role in ROLES:
            if (name := getattr(given, role)) is not None:
                self.roles[role] = name and sample.find(role, name)
        for role in LIST_ROLES:
            if (names := getattr(given, role)) is not None:
                self.roles[role] = tuple(dict.fromkeys(sample.find(role, name) for name in names))
        for role in ("price", "value", "cost", "profit"):
            if self.roles.get(role) in per_basket:
                text = "{column} belongs to the whole basket, so it cannot be given to each item"
                raise OptionError(role, Message("basket_amount", text, column=self.roles[role]))

    def __getitem__(self, role: str) -> SampleColumn | None:
        """The column that has the role; of several, the first."""
        name = self.roles.get(role)
        return self.sample[name[0] if role in LIST_ROLES else name] if name else None

    def is_open(self, role: str) -> bool:
        return role not in self.roles

    def settle(self, role: str, candidates: Iterable[SampleColumn]) -> None:
        if self.is_open(role) and (best := next(iter(candidates), None)):
            self.roles[role] = (best.name,) if role in LIST_ROLES else best.name

    def note(self, code: str, text: str, about: Option | None = None, **values: Any) -> None:
        self.notes.append(Message(code, text, about, **values))

    def free(self, empty_too: bool = False) -> list[SampleColumn]:
        """The columns that have no role. One that is empty in the sample may have values further down."""
        taken = {*self.reserved, *self.roles.get("order", ()), *map(self.roles.get, ROLES)}
        return [column for name, column in self.sample.items() if name not in taken and (column.filled or empty_too)]

    def own(self, columns: Iterable[SampleColumn]) -> list[SampleColumn]:
        """Those that are not from a lookup table."""
        return [column for column in columns if column.name not in self.joined]

    def named(self, sign: str, empty_too: bool = False) -> list[SampleColumn]:
        return [self.sample[name] for name in named(sign, [column.name for column in self.free(empty_too)])]

    def unknown(self) -> list[SampleColumn]:
        """The free columns whose names say nothing, so that only their values can."""
        unnamed = (column for column in self.free() if not roles_named([column.name]))
        return [column for column in unnamed if not _NEVER_A_ROLE.search(plain(column.name))]

    def rivals(self, role: str, *signs: str) -> list[str]:
        """The columns to offer if the one with the role turns out to leave many lines out."""
        likely = [column for sign in signs for column in self.named(sign)]
        others = [each for each in self.free() if each.holds("whole", "text") and each.distinct > 1]
        columns = self.own(likely + [each for each in others if not roles_named([each.name])])
        least = len(chosen.filled) if (chosen := self[role]) else 0
        return list(dict.fromkeys(column.name for column in columns if len(column.filled) >= least))[:_MOST_RIVALS]

    def is_of(self, role: str, column: SampleColumn) -> bool:
        """It comes from a table that is looked up by the column with this role."""
        key = self[role]
        return key is not None and self.joined.get(column.name) == key.name

    def describes_order(self, column: SampleColumn) -> bool:
        """Where it stands shows that it is the order's, whatever its values."""
        is_outer = self.lists_items and column.name not in self.joined and not column.name.startswith("line item.")
        return is_outer or column.name in self.per_basket or self.is_of("order", column)

    def is_per_order(self, column: SampleColumn) -> bool:
        order = self["order"]
        return self.describes_order(column) or (order is not None and column.is_constant_within(order))
