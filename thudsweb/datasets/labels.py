"""The reading options as the pages name and group them."""

from typing import Any

from miner.messages import Option, worded
from miner.readers import HELP, LIST_ROLES, PROFILES, ROLES

LABELS = {
    "order": "Order",
    "item": "Item",
    "name": "Display name",
    "quantity": "Quantity",
    "price": "Unit price",
    "value": "Line value",
    "time": "Date",
    "clock": "Time of day",
    "customer": "Customer",
    "discount": "Discount",
    "order_discount": "Order discount",
    "refund": "Refunded amount",
    "currency_column": "Currency column",
    "status": "Cancellation marks",
    "cost": "Cost",
    "profit": "Profit",
    "keep": "Keep for filtering",
    "profile": "Kind of export",
    "cancelled": "Cancelled orders",
    "currency": "Currency",
    "amounts_in": "Money is in",
    "returns": "Returns",
    "reused_orders": "Reused order numbers",
    "discount_as": "The discount is",
    "discount_lines": "Discount lines",
    "cost_per": "The cost is",
    "date_order": "Dates",
    "decimal": "Decimal mark",
    "skip_unreadable": "Unreadable values",
    "sheet": "Sheet",
    "shape": "Layout",
    "header": "Column names",
    "delimiter": "Delimiter",
    "encoding": "Encoding",
}

ANSWERS: dict[str, dict[Any, str]] = {
    "returns": {"match": "Cancel the earlier sale", "net": "Keep as negative lines", "drop": "Leave out"},
    "reused_orders": {"split": "Separate baskets", "join": "One basket"},
    "discount_as": {
        "amount": "Money off the line",
        "percent": "A percentage (15)",
        "fraction": "A fraction (0.15)",
        "unit": "Money off each unit",
        "order": "Money off the whole order",
        "price": "A lower unit price",
    },
    "profile": {key: profile.title for key, profile in PROFILES.items()} | {"none": "Another: guess the columns"},
    "cancelled": {"drop": "Leave out", "keep": "Count as sales"},
    "amounts_in": {"units": "Whole units (12.50)", "cents": "Cents (1250)"},
    "discount_lines": {"spread": "Spread over the order", "keep": "Keep as items"},
    "cost_per": {"unit": "For one unit", "line": "For the whole line"},
    "date_order": {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"},
    "decimal": {".": "Point (1,234.50)", ",": "Comma (1.234,50)"},
    "skip_unreadable": {False: "Stop the import", True: "Leave such lines out"},
    "shape": {"lines": "Order lines", "baskets": "One basket a row", "matrix": "One column an item", "spmf": "SPMF"},
    "header": {True: "The file has them", False: "The file has none"},
    "delimiter": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Space"},
    "encoding": {
        "utf-8": "UTF-8",
        "utf-16": "UTF-16",
        "cp1252": "Western European (1252)",
        "cp1250": "Central European (1250)",
        "cp1251": "Cyrillic (1251)",
        "cp1253": "Greek (1253)",
        "cp1254": "Turkish (1254)",
        "cp1255": "Hebrew (1255)",
        "cp1256": "Arabic (1256)",
        "cp1257": "Baltic (1257)",
        "cp874": "Thai (874)",
        "cp932": "Japanese (Shift JIS)",
        "gb18030": "Simplified Chinese (GB 18030)",
        "cp950": "Traditional Chinese (Big5)",
        "cp949": "Korean (949)",
        "mac-roman": "Mac Roman",
        "cp850": "DOS Western European (850)",
        "koi8-r": "Cyrillic (KOI8-R)",
        "euc_jis_2004": "Japanese (EUC)",
    },
}

GROUPS = {
    "main": ("profile", "sheet", "order", "item", "quantity", "price", "value", "time"),
    "columns": (
        "name",
        "clock",
        "customer",
        "discount",
        "order_discount",
        "refund",
        "cost",
        "profit",
        "currency_column",
        "status",
        "keep",
    ),
    "values": (
        "returns",
        "cancelled",
        "currency",
        "amounts_in",
        "reused_orders",
        "discount_as",
        "discount_lines",
        "cost_per",
        "date_order",
        "decimal",
        "skip_unreadable",
    ),
    "format": ("shape", "header", "delimiter", "encoding"),
}


def as_control(option: Option) -> str:
    """An option of the reader's, as the mapping page shows it."""
    label = f"“{LABELS.get(option.name, option.name)}”"
    if option.value is None:
        return label
    return f"{label} to “{ANSWERS.get(option.name, {}).get(option.value, option.value or 'None')}”"


def for_page(message: str) -> str:
    return worded(message, as_control)


def form_fields() -> list[dict[str, Any]]:
    """What the mapping page builds its controls from."""
    return [
        {
            "option": option,
            "group": group,
            "label": LABELS[option],
            "help": HELP[option],
            "takes": "columns" if option in LIST_ROLES else "column" if option in ROLES else "answer",
            "answers": list(ANSWERS.get(option, {}).items()),
        }
        for group, options in GROUPS.items()
        for option in options
    ]


def in_words(mapping: dict[str, Any]) -> list[tuple[str, str]]:
    """The options that played a part, as (label, choice)."""
    return [
        (label, ", ".join(choice) if option in LIST_ROLES else ANSWERS.get(option, {}).get(choice, choice))
        for option, label in LABELS.items()
        if (choice := mapping.get(option)) not in (None, "", [])
    ]
