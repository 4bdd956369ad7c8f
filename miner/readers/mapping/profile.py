"""What is known of one vendor's export, and how its header is recognised."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Columns are written `first|second`: of those that the file has, the first is used.

    Any one of `headers` identifies the export, if the file has all its columns. Of `price` and `value`, the value is
    used if the file has it. A discount is listed only if it is still to be taken off them.
    """

    title: str
    headers: tuple[str, ...]
    order: str
    time: str
    name: str
    code: str = ""
    clock: str = ""
    customer: str = ""
    quantity: str = ""
    price: str = ""
    value: str = ""
    discount: str = ""
    order_discount: str = ""
    # Money paid back that is not in the file as lines.
    refund: str = ""
    currency_column: str = ""
    # Every one of these that the file has is used.
    status: str = ""
    keep: str = ""
    # What the goods come to after, or before, all discounts. It shows how much of the order's discount is still to be
    # taken off them, and how much is in their prices already or was off the shipping.
    net_subtotal: str = ""
    gross_subtotal: str = ""
    # A column, and a pattern for its value on the rows that are sales or refunds of an item.
    sales_rows: tuple[str, str] | None = None
    cents: bool = False
    # A line may have no price, and then counts at no money.
    unpriced_lines: bool = False
    # Used where the dates themselves leave the order open.
    date_order: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)

    def fits(self, header: Iterable[str]) -> bool:
        present = set(map(_key, header))
        return any(present >= set(map(_key, each.split("|"))) for each in self.headers)


def columns_among(wanted: str, names: Iterable[str]) -> list[str]:
    """A tool that has rewritten the header may have changed its case, spaces and punctuation.

    >>> columns_among("Net Sales|Gross Sales|Tax", ["gross_sales", "net_sales"])
    ['net_sales', 'gross_sales']
    """
    present = {_key(name): name for name in reversed(list(names))}
    return list(dict.fromkeys(present[key] for key in map(_key, wanted.split("|")) if key and key in present))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "no"))
