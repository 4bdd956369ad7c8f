"""The roles that columns have been given so far, and the columns that are still free."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from miner.readers.mapping.vocabulary import named, plain, roles_named
from miner.readers.options import LIST_ROLES, ROLES, ReadOptions
from miner.readers.tables.sample import Column, Sample

_NEVER_A_ROLE = re.compile("name|mail|address|phone|zip|postal|note|comment|tax|vat|mwst|city|cashier|staff|employee")


class Casting:
    """`joined` maps each column of a lookup table to the column of the lines by which it is found."""

    def __init__(self, sample: Sample, given: ReadOptions, settled: dict[str, str], joined: Mapping[str, str]) -> None:
        self.sample = sample
        self.given = given
        self.joined = joined
        self.notes: list[str] = []
        self.late_discount: str | None = None  # a column that the sample shows no discount in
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

    def __getitem__(self, role: str) -> Column | None:
        """The column that has the role; of several, the first."""
        name = self.roles.get(role)
        return self.sample[name[0] if role in LIST_ROLES else name] if name else None

    def is_open(self, role: str) -> bool:
        return role not in self.roles

    def settle(self, role: str, candidates: Iterable[Column]) -> None:
        if self.is_open(role) and (best := next(iter(candidates), None)):
            self.roles[role] = (best.name,) if role in LIST_ROLES else best.name

    def free(self) -> list[Column]:
        """The columns that have values but no role."""
        taken = {*self.roles.get("order", ()), *map(self.roles.get, ROLES)}
        return [column for name, column in self.sample.items() if name not in taken and column.filled]

    def own(self, columns: Iterable[Column]) -> list[Column]:
        """Those that are not from a lookup table."""
        return [column for column in columns if column.name not in self.joined]

    def named(self, sign: str) -> list[Column]:
        return [self.sample[name] for name in named(sign, [column.name for column in self.free()])]

    def unknown(self) -> list[Column]:
        """The free columns whose names say nothing, so that only their values can."""
        unnamed = (column for column in self.free() if not roles_named([column.name]))
        return [column for column in unnamed if not _NEVER_A_ROLE.search(plain(column.name))]

    def is_per_order(self, column: Column) -> bool:
        order = self["order"]
        return order is not None and (self.joined.get(column.name) == order.name or column.is_constant_within(order))
