"""Baskets written as plain Python, turned into arrays. Only new labels and unusual values are looked at one by one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, filterfalse
from numbers import Integral, Number, Real
from typing import Any, NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s, offsets
from miner.data.catalog import Catalog
from miner.data.units import BadEntry, Units, to_units
from miner.errors import InputError

# Item -> value; or (item, value) pairs; or items, each worth 1.
PlainBasket = Mapping[Any, Any] | Iterable[Any]

_EXAMPLE = "such as [{'tea': 3, 'milk': 1.5}, {'tea': 6}]"


class PlainLines(NamedTuple):
    """The lines of some baskets, in the order given."""

    starts: Int64s
    labels: list[Any]
    units: Units


class Converter:
    """Two steps, so that a caller can refuse a batch before the catalogue changes. Remembers each label as given."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._known: dict[Any, int] = {}

    def flatten(self, baskets: Iterable[PlainBasket]) -> PlainLines:
        is_one_thing = isinstance(baskets, str | bytes | Mapping) or hasattr(baskets, "columns")
        if is_one_thing or not isinstance(baskets, Iterable):
            raise InputError(f"Give a list of baskets, {_EXAMPLE}, not one {type(baskets).__name__}.")
        rows, values = _pairs_as_dicts(list(baskets)), None
        if not set(map(type, rows)) <= {dict, defaultdict, Counter}:
            rows, values = _split_lines(rows)
        starts = offsets(np.fromiter(map(len, rows), np.int64, len(rows)))
        if values is None:
            values = list(chain.from_iterable(map(dict.values, rows)))
        labels = list(chain.from_iterable(rows))
        try:
            return PlainLines(starts, labels, to_units(values))
        except BadEntry as bad:
            where = _place(starts, bad.line)
            raise InputError(f"{where}, the value of {labels[bad.line]!r:.60} {bad.reason}.") from None

    def baskets(self, lines: PlainLines, scale: int) -> Baskets:
        """Number the new labels. If one is refused, the catalogue stays as it was."""
        try:
            items = self._look_up(lines.labels)
        except (KeyError, TypeError):
            self._learn(lines)
            items = self._look_up(lines.labels)
        unsorted = Baskets(lines.starts, items, lines.units.at(scale))
        return Baskets.from_lines(unsorted.size, unsorted.owners(), items, unsorted.values)

    def _look_up(self, labels: list[Any]) -> Int32s:
        return np.fromiter(map(self._known.__getitem__, labels), np.int32, len(labels))

    def _learn(self, lines: PlainLines) -> None:
        try:
            counts = Counter(filterfalse(self._known.__contains__, lines.labels))
            # An item keeps the first spelling that the catalogue meets, so the commonest goes first.
            texts = {label: _text(label) for label, _ in counts.most_common()}
        except TypeError:
            texts = {None: None}
        if None in texts.values():
            bad = next(index for index, label in enumerate(lines.labels) if _text(label) is None)
            where = _place(lines.starts, bad)
            raise InputError(f"{where}, {lines.labels[bad]!r:.60} cannot be an item: use text or a whole number.")
        self._known |= {label: self.catalog.add(text or "") for label, text in texts.items()}


def _pairs_as_dicts(baskets: list[Any]) -> list[Any]:
    """Dictionaries are read far faster, and say the same if every line is a pair and no basket repeats an item."""
    if set(map(type, baskets)) <= {list, tuple} and set(map(type, chain.from_iterable(baskets))) <= {list, tuple}:
        with suppress(TypeError, ValueError):
            dicts: list[Any] = list(map(dict, baskets))
            if sum(map(len, dicts)) == sum(map(len, baskets)):
                return dicts
    return baskets


def _split_lines(baskets: list[Any]) -> tuple[list[Any], list[Any]]:
    """Each basket's labels, and all the values."""
    rows: list[Any] = []
    values: list[Any] = []
    for number, basket in enumerate(baskets):
        if hasattr(basket, "iloc"):
            basket = _series_lines(basket, number)
        elif hasattr(basket, "keys"):
            basket = basket.items()
        elif isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
            raise InputError(f"Basket {number} is {basket!r:.60}. Give a list of baskets, {_EXAMPLE}.")
        lines = list(basket)
        if not lines or not isinstance(lines[0], tuple | list):
            rows.append(lines)
            values += [1] * len(lines)
        elif set(map(type, lines)) & {str, bytes} or not _are_pairs(lines):
            raise InputError(f"Basket {number} must hold only items, or only (item, value) pairs.")
        else:
            labels, worth = zip(*lines, strict=True)
            rows.append(labels)
            values += worth
    return rows, values


def _series_lines(series: Any, number: int) -> Iterable[Any]:
    """A pandas Series is a mapping if its index holds items, and a list if the index only numbers its rows."""
    index = series.index
    if series.ndim > 1:
        raise InputError(f"Basket {number} is a frame. Give its items, or mine the whole frame with `miner.mine`.")
    if index.dtype.kind != "i" or index.name is not None:
        return series.items()
    if series.dtype.kind not in "iuf" and not isinstance(next(iter(series), None), Number):
        return series
    if series.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index))):
        return series
    raise InputError(
        f"Basket {number} is a Series with numbers in both its index and its values, so either could be the items. "
        "Give `series.to_dict()` for items and their values, or `series.tolist()` for items alone."
    )


def _are_pairs(lines: list[Any]) -> bool:
    try:
        return set(map(len, lines)) == {2}
    except TypeError:
        return False


def _text(label: object) -> str | None:
    if isinstance(label, str):
        label = str.__str__(label)  # a subclass may print otherwise, as an Enum does
        # Half of a surrogate pair could not be written as JSON later.
        return label if label.strip() and label.encode(errors="replace").decode() == label else None
    # A column of whole numbers often turns into floats, and 7.0 is the same dictionary key as 7.
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return str(int(label))  # type: ignore[call-overload]
    return None


def _place(starts: Int64s, line: int) -> str:
    return f"In basket {np.searchsorted(starts, line, side='right') - 1}"
