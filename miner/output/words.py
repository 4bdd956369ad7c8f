"""Amounts, shares and bundles as text, for pages and the report."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from miner.data.amounts import Amount
from miner.results import display

_LISTED, _LETTERS = 12, 120
_CENT = Decimal("0.01")


def money(value: Amount | float | None) -> str:
    """Two decimals, unless the measure is whole or the amount is under a cent. Exports keep every digit.

    >>> money(1200), money(1200.5), money(Decimal("0.1250")), money(0.001234)
    ('1,200', '1,200.50', '0.13', '0.00123')
    """
    if value is None or isinstance(value, int):
        return "–" if value is None else f"{value:,}"
    exact = Decimal(str(value))
    # Half a cent goes up, as it does in the browser.
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{exact:.3g}').normalize():f}" if 0 < abs(exact) < _CENT else f"{exact:,.2f}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def verdict(row: Mapping[str, Any]) -> str:
    """Whether a row is above chance. It is empty for a single item, and for a row that was not set against chance."""
    if len(row["items"]) < 2 or row.get("expected_baskets") is None:
        return ""
    if row["confirmed"]:
        return "Confirmed"
    return "Not confirmed" if row["baskets"] > row["expected_baskets"] else "Not above chance"


def against_chance(row: Mapping[str, Any]) -> str:
    """
    >>> against_chance({"items": ["tea", "jam"], "baskets": 90, "expected_baskets": 25.2, "confirmed": True})
    'in 90 baskets; 25 by chance'
    """
    held = f"in {display.count(row['baskets'], 'basket')}"
    if not verdict(row):
        return held
    expected = float(row["expected_baskets"])
    return f"{held}; {'under 1' if expected < 1 else f'{int(expected + 0.5):,}'} by chance"


def listed(names: Sequence[str]) -> str:
    """The names in a line of bounded length."""
    shown = " + ".join(name if len(name) <= _LETTERS else name[:_LETTERS] + "…" for name in names[:_LISTED])
    return shown if len(names) <= _LISTED else f"{shown} and {len(names) - _LISTED:,} more"
