"""Whole units at a decimal scale, turned into the numbers that users see, without rounding."""

from collections.abc import Iterable
from decimal import Context, Decimal
from itertools import repeat

import orjson

Amount = int | Decimal

# Arithmetic that neither rounds nor follows the caller's decimal context.
EVERY_DIGIT = Context(prec=100)


def amount(units: int, scale: int) -> Amount:
    return amounts([int(units)], scale)[0]


def amounts(units: Iterable[int], scale: int) -> list[Amount]:
    return list(map(EVERY_DIGIT.multiply, units, repeat(Decimal(f"1e-{scale}"))) if scale else units)


def to_json(value: object) -> bytes:
    """JSON in which a Decimal is a number with all its digits."""
    return orjson.dumps(value, default=_decimal)


def _decimal(value: object) -> orjson.Fragment:
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}")
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
