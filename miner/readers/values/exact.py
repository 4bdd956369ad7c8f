"""Arithmetic on columns of amounts: exact where 64 bits allow, and otherwise rounded and reported, or refused."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.data.ledger import Measure
from miner.readers.baskets.arrays import pieces
from miner.readers.errors import refusal

MAX_PLACES = 9
# To fit a large total, decimals past these may be rounded away; these may not.
_SAFE_PLACES = 4
_MAX_UNITS = 2**62

Floats = NDArray[np.float64]


def trimmed(measure: Measure) -> Measure:
    """The same amounts with no needless decimal places."""
    values, scale = measure
    step = 0
    while step < scale and not any(_has_remainder(values[piece], 10 ** (step + 1)) for piece in pieces(len(values))):
        step += 1
    step -= step > 0 and scale - step == 1  # 82.50 reads better than 82.5
    return Measure(values // 10**step, scale - step) if step else measure


def _has_remainder(values: Int64s, divisor: int) -> bool:
    return bool(np.any(values // divisor * divisor != values))  # quicker than %


def _floats(measure: Measure, piece: slice = slice(None)) -> Floats:
    return measure.values[piece] / 10.0**measure.scale


def _weight(rough: Callable[[slice], Floats], size: int) -> float:
    return sum(float(np.abs(rough(piece)).sum()) for piece in pieces(size))


class Arithmetic:
    """Every result's amounts, signs aside, add up to less than 2 ** 62 units, so that no later sum overflows."""

    def __init__(self) -> None:
        self.rounded_to: int | None = None

    def note_rounding(self, places: int, happened: bool = True) -> None:
        if happened:
            self.rounded_to = places if self.rounded_to is None else min(places, self.rounded_to)

    def from_parts(self, wholes: Int64s, fractions: Int64s, counts: Int64s) -> Measure:
        """Amounts from their whole parts and their billionths, each of which occurs `counts` times."""
        used = counts > 0
        wholes, (fractions, scale) = wholes * used, trimmed(Measure(fractions * used, MAX_PLACES))
        rough = wholes + fractions / 10.0**scale
        return self._fit(
            lambda: rough, scale, lambda: wholes * 10**scale + fractions, float((np.abs(rough) * counts).sum())
        )

    def times(self, left: Measure, right: Measure) -> Measure:
        def rough(piece: slice = slice(None)) -> Floats:
            return _floats(left, piece) * _floats(right, piece)

        weight = _weight(rough, len(left.values))
        return self._fit(rough, left.scale + right.scale, lambda: left.values * right.values, weight)

    def minus(self, left: Measure, right: Measure) -> Measure:
        scale = max(left.scale, right.scale)

        def rough(piece: slice = slice(None)) -> Floats:
            return _floats(left, piece) - _floats(right, piece)

        def exact() -> Int64s:
            values = left.values * 10 ** (scale - left.scale)
            for piece in pieces(len(values)):
                values[piece] -= right.values[piece] * 10 ** (scale - right.scale)
            return values

        return self._fit(rough, scale, exact, _weight(rough, len(left.values)))

    def joined(self, first: Measure, second: Measure) -> Measure:
        scale, both = max(first.scale, second.scale), (first, second)
        rough = np.concatenate([_floats(each) for each in both])
        return self._fit(
            lambda: rough, scale, lambda: np.concatenate([each.values * 10 ** (scale - each.scale) for each in both])
        )

    def share(self, values: Int64s, scale: int, parts: Int64s, wholes: Int64s) -> Int64s:
        """`parts / wholes` of each value, to the nearest unit."""
        products = values.astype(object) * parts  # Python's integers, which do not overflow
        self.note_rounding(scale, bool(np.any(products % wholes)))
        return ((2 * products + wholes) // (2 * wholes.astype(object))).astype(np.int64)

    def _fit(
        self, rough: Callable[[], Floats], scale: int, exact: Callable[[], Int64s], weight: float | None = None
    ) -> Measure:
        weight = float(np.abs(rough()).sum()) if weight is None else weight
        places = min(scale, MAX_PLACES)
        while weight * 10**places >= _MAX_UNITS:
            if places <= _SAFE_PLACES:
                text = (
                    "The values add up to {total:.3g}, which is too large to be exact at {places} decimal places. "
                    "Is a code or a barcode mapped as a quantity or a price?"
                )
                raise refusal("total_too_large", text, total=weight, places=places)
            places -= 1
        if places == scale:
            return trimmed(Measure(exact(), scale))
        self.note_rounding(places)
        return trimmed(Measure(np.rint(rough() * 10.0**places).astype(np.int64), places))
