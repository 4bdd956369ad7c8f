"""Python and numpy numbers, turned into whole units at the smallest decimal scale that holds them."""

import warnings
from array import array
from contextlib import suppress
from decimal import Decimal, localcontext
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import EVERY_DIGIT
from miner.data.baskets import Int64s
from miner.errors import InputError

FLOAT_PLACES = 6
MAX_PLACES = 18
# A little under what a window holds, so that a batch is refused before it has changed anything.
MAX_UNITS = 4 * 10**18

# Below this, a float in millionths is a whole number that float64 holds with digits to spare.
_QUICK_FLOATS = 1e9
# 0.1 * 3 differs from 0.3 by less than this share of itself, which is not worth a warning.
_FLOAT_NOISE = 1e-15


class RoundingWarning(UserWarning):
    """Some floats had more decimal places than are kept."""


class BadEntry(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line = line
        self.reason = reason


class Units(NamedTuple):
    values: Int64s
    scale: int
    rounded: int = 0  # how many values lost digits

    def at(self, scale: int) -> Int64s:
        return self.values if scale == self.scale else self.values * 10 ** (scale - self.scale)

    def weight(self) -> float:
        """The sum of the amounts, signs aside, which no itemset's utility can pass."""
        return float(np.abs(self.values, dtype=np.float64).sum()) / 10**self.scale

    def report_rounding(self) -> None:
        """Warn at the user's line, two calls above the caller."""
        if self.rounded:
            message = f"Some values were rounded to {FLOAT_PLACES} decimal places. Pass Decimals to keep more."
            warnings.warn(message, RoundingWarning, stacklevel=4)


def check_fits(weight: float, scale: int) -> None:
    if weight * 10**scale >= MAX_UNITS:
        raise _overflow(scale)


def _overflow(scale: int) -> InputError:
    return InputError(
        f"The values are too large to add up exactly: at {scale} decimal places, those mined together must stay "
        f"under {MAX_UNITS / 10**scale:.3g}. Round them, or use a larger unit."
    )


def to_units(values: list[Any]) -> Units:
    with suppress(TypeError, OverflowError):
        return Units(np.frombuffer(array("q", values), np.int64), 0)
    kinds = set(map(type, values))
    if kinds <= {Decimal, int}:
        with suppress(ArithmeticError, ValueError):
            return _from_decimals(values)
    elif all(issubclass(kind, float | Integral) for kind in kinds):
        with suppress(OverflowError):
            floats = np.frombuffer(array("d", values))
            if np.abs(floats).max() < _QUICK_FLOATS:  # false for NaN too
                return _from_floats(floats)
    return _from_any(values)


def _from_floats(floats: NDArray[np.float64]) -> Units:
    """For values below _QUICK_FLOATS."""
    units = floats.astype(np.int64)
    if np.array_equal(units, floats):
        return Units(units, 0)
    scaled = floats * 10**FLOAT_PLACES
    whole = np.rint(scaled)
    rounded = int(np.count_nonzero(np.abs(scaled - whole) > np.abs(scaled) * _FLOAT_NOISE))
    # A sample settles most of the scale; division is then checked on every value.
    for scale in range(FLOAT_PLACES + 1):
        step = 10 ** (FLOAT_PLACES - scale)
        if not np.any(whole[:32] % step):
            units = np.rint(whole / step)
            if np.array_equal(units * step, whole):
                break
    return Units(units.astype(np.int64), scale, rounded)


def _from_decimals(values: list[Decimal]) -> Units:
    """For amounts written with few places. Anything else raises, and is left to `_from_any`."""
    with localcontext(EVERY_DIGIT):
        # A sum has the places of its finest term.
        scale = -int(sum(values, Decimal(0)).as_tuple().exponent)
        if not 0 <= scale <= FLOAT_PLACES:
            raise ValueError
        units = map(Decimal.__int__, map(Decimal(10**scale).__mul__, values))
        return Units(np.fromiter(units, np.int64, len(values)), scale)


def _from_any(values: list[Any]) -> Units:
    # Prices repeat, so each distinct one is converted once.
    try:
        exact = {value: _exact(value) for value in set(values)}
    except (TypeError, ValueError):
        for line, value in enumerate(values):
            try:
                _exact(value)
            except ValueError as error:
                raise BadEntry(line, f"is {value!r:.60}, {error}") from None
        raise
    scale = max(_places(number) for number, _ in exact.values())
    units = {value: int(number.scaleb(scale, EVERY_DIGIT)) for value, (number, _) in exact.items()}
    if max(map(abs, units.values())) >= MAX_UNITS:
        raise _overflow(scale)
    lossy = {value for value, (_, lost) in exact.items() if lost}
    rounded = sum(map(lossy.__contains__, values)) if lossy else 0
    return Units(np.fromiter(map(units.__getitem__, values), np.int64, len(values)), scale, rounded)


def _exact(value: Any) -> tuple[Decimal, bool]:
    """The decimal that stands for a value, and whether digits were lost on the way."""
    if isinstance(value, Integral | np.bool_):
        number = Decimal(int(value))
    elif isinstance(value, Fraction):
        number = EVERY_DIGIT.divide(value.numerator, value.denominator)
    elif isinstance(value, Decimal | Real):
        number = Decimal(str(value))  # as it prints, so that a 32-bit 19.99 is 19.99
    else:
        raise ValueError("which is not a number")
    if not number.is_finite():
        raise ValueError("which is not a finite number")
    if number.copy_abs() >= MAX_UNITS:
        raise ValueError("which is too large to add up exactly")
    if not isinstance(value, Decimal):
        kept = number.quantize(Decimal(f"1e-{FLOAT_PLACES}"), context=EVERY_DIGIT)
        return kept, abs(float(kept - number)) > abs(float(number)) * _FLOAT_NOISE
    if number != number.quantize(Decimal(f"1e-{MAX_PLACES}"), context=EVERY_DIGIT):
        raise ValueError(f"which has over {MAX_PLACES} decimal places; round it")
    return number, False


def _places(number: Decimal) -> int:
    return max(-int(number.normalize(EVERY_DIGIT).as_tuple().exponent), 0)
