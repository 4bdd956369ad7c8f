"""How to read a file: what the user has chosen, and the limits that no file may pass."""

import codecs
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from miner.readers.errors import OptionError, refusal
from miner.readers.mapping.vendors import PROFILES

PREVIEW_LINES = 20_000

# The roles that decide a line's revenue, and all those whose columns hold numbers.
REVENUE_ROLES = ("price", "value", "discount", "order_discount", "refund")
AMOUNT_ROLES = ("quantity", *REVENUE_ROLES, "cost", "profit")
# The roles that one column can play, and those that take several.
ROLES = (
    "item",
    "name",
    *AMOUNT_ROLES,
    "currency_column",
    "time",
    "clock",
    "customer",
)
LIST_ROLES = ("order", "status", "keep")

CHOICES = {
    "profile": (*PROFILES, "none"),
    "shape": ("lines", "baskets", "matrix", "spmf"),
    "returns": ("match", "net", "drop"),
    "cancelled": ("drop", "keep"),
    "amounts_in": ("units", "cents"),
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": (".", ","),
    "discount_as": ("amount", "percent", "fraction", "unit", "order", "price"),
    "discount_lines": ("spread", "keep"),
    "cost_per": ("unit", "line"),
    "reused_orders": ("split", "join"),
}

# One line for each option, for `--help` and for forms.
HELP = {
    "order": "Order or receipt number; several columns may make it up",
    "item": "Product code or name",
    "name": "Name to show for the item",
    "quantity": "Units sold",
    "price": "Price of one unit",
    "value": "Value of the whole line, in place of a unit price",
    "discount": "Discount still to be taken off the line",
    "order_discount": "Discount on the whole order, to be spread over its lines",
    "refund": "Money paid back on an order that stays, to be taken off its lines",
    "currency_column": "Currency of each line's money",
    "status": "Columns that mark cancelled, voided, failed or refunded orders",
    "cost": "Cost, from which profit is worked out",
    "profit": "Profit of the whole line, in place of a cost",
    "time": "Date, or date and time",
    "clock": "Time of day, where it has a column of its own",
    "customer": "Customer, used only to match returns to sales",
    "keep": "Columns to filter or roll up by, such as the store or the category",
    "profile": "Vendor whose export this is, or none to guess the columns",
    "cancelled": "Leave out cancelled, voided, failed and wholly refunded orders, or keep them",
    "currency": "The one currency to mine, such as EUR",
    "amounts_in": "Whether money is written in whole units (12.50) or in cents (1250)",
    "shape": "Order lines, one basket a row, one column an item, or SPMF",
    "returns": "Cancel the customer's earlier sale, keep as a negative line, or leave out",
    "date_order": "Order of day, month and year in a date such as 03/04/25",
    "decimal": "Decimal mark",
    "discount_as": "Money off the line, each unit or the order, a percentage (15), a fraction (0.15) or a sale price",
    "discount_lines": "Spread a line such as Discount -5.00 over its order's items, or keep it as an item",
    "cost_per": "Whether the cost is for one unit or for the whole line",
    "reused_orders": "Whether one order number on several days or in several stores means separate baskets",
    "encoding": "Text encoding, such as utf-8 or cp1250",
    "delimiter": "Character between fields",
    "header": "Whether the columns have a row of names",
    "sheet": "Sheet of a workbook",
    "skip_unreadable": "Leave out lines with an unreadable value instead of stopping",
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None asks for a guess. For a column, "" (or an empty list) says that there is none.

    A column is given by its name, in any letter case, or by its position from 1.

    >>> ReadOptions.from_dict({"order": "Receipt", "customer": ""}).to_dict()
    {'order': ['Receipt'], 'customer': ''}
    """

    order: tuple[str, ...] | None = None
    item: str | None = None
    name: str | None = None
    quantity: str | None = None
    price: str | None = None
    value: str | None = None
    discount: str | None = None
    order_discount: str | None = None
    refund: str | None = None
    cost: str | None = None
    profit: str | None = None
    currency_column: str | None = None
    time: str | None = None
    clock: str | None = None
    customer: str | None = None
    status: tuple[str, ...] | None = None
    keep: tuple[str, ...] | None = None

    profile: str | None = None
    shape: str | None = None
    returns: str | None = None
    cancelled: str | None = None
    currency: str | None = None
    amounts_in: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    discount_as: str | None = None
    discount_lines: str | None = None
    cost_per: str | None = None
    reused_orders: str | None = None

    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    skip_unreadable: bool = False

    def __post_init__(self) -> None:
        for role in LIST_ROLES:
            if (columns := getattr(self, role)) is not None:
                columns = columns if isinstance(columns, list | tuple) else [columns]
                self._set(role, tuple(dict.fromkeys(filter(None, (_text(role, each) for each in columns)))))
        for role in ROLES:
            if (column := getattr(self, role)) is not None:
                self._set(role, _text(role, column))
        for option in (*CHOICES, "currency", "encoding", "delimiter", "sheet"):
            if (given := getattr(self, option)) is not None:
                self._set(option, _text(option, given) or None)
        if self.delimiter in ("tab", "\\t"):
            self._set("delimiter", "\t")
        self._check()

    def _check(self) -> None:
        for option, choices in CHOICES.items():
            if (given := getattr(self, option)) not in (None, *choices):
                raise OptionError(option, f"must be one of {', '.join(map(repr, choices))}, not {given!r}")
        for option in ("header", "skip_unreadable"):
            if not isinstance(getattr(self, option), bool | None):
                raise OptionError(option, "must be true or false")
        if self.price and self.value:
            raise OptionError("value", "give either a unit price or a line value, not both")
        if self.cost and self.profit:
            raise OptionError("profit", "give either a cost or a profit, not both")
        if self.delimiter and (len(self.delimiter) > 1 or self.delimiter in '"\r\n\0'):
            raise OptionError("delimiter", f"must be one character, such as ; or tab, not {self.delimiter!r}")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise OptionError("encoding", f"{self.encoding!r} is not a known text encoding") from None

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        known = [each.name for each in fields(cls)]
        if unknown := [name for name in settings if name not in known]:
            raise OptionError(unknown[0], f"is not a reading option; the options are {', '.join(known)}")
        return cls(**{name: value for name, value in settings.items() if value is not None})

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, without the options that are at their defaults."""
        given = {each.name: each.default for each in fields(self)}
        settings = {name: value for name, value in asdict(self).items() if value is not given[name]}
        return {name: list(value) if name in LIST_ROLES else value for name, value in settings.items()}


@dataclass(frozen=True)
class Limits:
    """Input past one of these is refused as soon as that is known."""

    unpacked_bytes: int = 8 * 2**30
    workbook_bytes: int = 2**30
    json_bytes: int = 2**30
    files: int = 10_000
    columns: int = 5_000
    line_length: int = 2**20

    def check_columns(self, name: str, count: int) -> None:
        if count > self.columns:
            text = "{file} has {count:,} columns, and the limit is {limit:,}."
            raise refusal("too_many_columns", text, file=name, count=count, limit=self.columns)


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        text = "{file} takes the unpacked data past the limit of {megabytes:,.4g} MB."
        raise refusal("too_large", text, file=name, megabytes=limit / 2**20)


def _text(option: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise OptionError(option, f"must be text, not {value!r}")
    return str(value)
