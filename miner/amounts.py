"""Whole units at a decimal scale, turned into the numbers that users see, without rounding."""

from decimal import Decimal
from typing import Any

import orjson

Amount = int | Decimal

# A float prints back exactly as any decimal of up to 15 digits.
_FLOAT_EXACT = 10**15


def amount(units: int, scale: int) -> Amount:
    return Decimal(f"{units}e-{scale}") if scale else int(units)


def json_amounts(units: list[int], scale: int) -> list[Any]:
    """The amounts in a form that `to_json` prints digit for digit, and quickly."""
    if not scale:
        return units
    divisor = 10**scale
    return [each / divisor if abs(each) < _FLOAT_EXACT else amount(each, scale) for each in units]


def to_json(value: object) -> bytes:
    """JSON in which a Decimal is a number with all its digits."""
    return orjson.dumps(value, default=_decimal)


def _decimal(value: object) -> orjson.Fragment:
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}")
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
