"""Amounts, ratios and bundles as text, for pages and the report."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext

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


def lift(ratio: float | None) -> str:
    return "–" if ratio is None else display.ratio(ratio)


def listed(names: Sequence[str]) -> str:
    """The names in a line of bounded length."""
    shown = " + ".join(name if len(name) <= _LETTERS else name[:_LETTERS] + "…" for name in names[:_LISTED])
    return shown if len(names) <= _LISTED else f"{shown} and {len(names) - _LISTED:,} more"
