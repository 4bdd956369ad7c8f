"""Money that a shop's API nests in an order: refunds, allocated discounts, and amounts with a divisor."""

import re
from typing import Any

from miner.readers.tables.database import identifier

_REFUNDS = ("refunds", "returns")
_THEIR_LINES = re.compile("(refund|return)_?(line_?)?items", re.I)
_LINE = "line item."


def field_of(record: str, fields: dict[str, Any], name: str) -> str:
    """SQL for one field of a nested record, whose fields have these types."""
    field = f"{record}.{identifier(name)}"
    if name == "amount" and "divisor" in fields:
        return f"TRY_CAST({field} AS DOUBLE) / TRY_CAST({record}.divisor AS DOUBLE)"
    # Shopify fills in a line's total_discount only for some kinds of discount.
    if name == "total_discount" and "amount" in _entry_fields(fields.get("discount_allocations")):
        return f"coalesce({_sum(f'{record}.discount_allocations', 'entry.amount')}, {field}::VARCHAR)"
    return field


def refunded_lines(kinds: dict[str, Any]) -> str | None:
    """SQL for the list of a record's refunded line items. `kinds` are the types of its columns."""
    for column in _REFUNDS:
        for field, kind in _entry_fields(kinds.get(column)).items():
            if _THEIR_LINES.fullmatch(field) and "quantity" in _entry_fields(kind):
                return f"flatten(list_transform({column}, lambda refund: refund.{identifier(field)}))"
    return None


def refunded_amount(kinds: dict[str, Any]) -> str | None:
    """SQL for the sum of a record's refunds."""
    fields = _entry_fields(kinds.get("refunds"))
    if not (path := next(filter(fields.__contains__, ("total", "amount")), None)):
        return None
    if fields[path].id != "struct":
        return _sum("refunds", f"entry.{path}")
    money = dict(fields[path].children)
    return _sum("refunds", field_of(f"entry.{path}", money, "amount")) if "amount" in money else None


def _sum(entries: str, amount: str) -> str:
    total = f"list_sum(list_transform({entries}, lambda entry: TRY_CAST(({amount})::VARCHAR AS DECIMAL(18, 4))))"
    return rf"regexp_replace({total}::VARCHAR, '\.0+$|(\.\d\d)00$', '\1')"


def as_returns(columns: list[str], of_sales: list[str]) -> str:
    """A select list that gives refunded lines' columns the names that the sales have, and the quantity a minus."""
    chosen = {}
    # A refund may hold a copy of the line that it is for, but its own fields stand over the copy's.
    for column in sorted(columns, key=lambda column: not column.startswith(f"{_LINE}line_item.")):
        name = column.replace(f"{_LINE}line_item.", _LINE).replace("gross_return_", "gross_sales_")
        minus = "'-' || ltrim({}::VARCHAR, '-')" if name == f"{_LINE}quantity" else "{}"
        if name in of_sales:
            chosen[name] = f"{minus.format(identifier(column))} AS {identifier(name)}"
    return ", ".join(chosen.values())


def _entry_fields(kind: Any) -> dict[str, Any]:
    entry = kind.children[0][1] if kind is not None and kind.id == "list" else None
    return dict(entry.children) if entry is not None and entry.id == "struct" else {}
