"""Amounts, ratios and bundles as text, for pages and the report."""

from collections.abc import Sequence
from decimal import Decimal

from miner.data.amounts import Amount
from miner.results import display

_LISTED, _LETTERS = 12, 120


def money(value: Amount | float | None) -> str:
    """Every digit of the amount; with two decimals or more, unless its measure is whole.

    >>> money(1200), money(1200.5), money(Decimal("0.1250"))
    ('1,200', '1,200.50', '0.125')
    """
    if value is None or isinstance(value, int):
        return "–" if value is None else f"{value:,}"
    whole, _, fraction = f"{Decimal(str(value)):,f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def lift(ratio: float | None) -> str:
    return "–" if ratio is None else display.ratio(ratio)


def listed(names: Sequence[str]) -> str:
    """The names in a line of bounded length."""
    shown = " + ".join(name if len(name) <= _LETTERS else name[:_LETTERS] + "…" for name in names[:_LISTED])
    return shown if len(names) <= _LISTED else f"{shown} and {len(names) - _LISTED:,} more"
