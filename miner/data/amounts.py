"""Whole units at a decimal scale, turned into the numbers that users see, without rounding."""

from decimal import Decimal

import orjson

Amount = int | Decimal


def amount(units: int, scale: int) -> Amount:
    return Decimal(f"{units}e-{scale}") if scale else int(units)


def to_json(value: object) -> bytes:
    """JSON in which a Decimal is a number with all its digits."""
    return orjson.dumps(value, default=_decimal)


def _decimal(value: object) -> orjson.Fragment:
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}")
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
