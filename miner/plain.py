"""Baskets written as plain Python, turned into arrays. Only new labels and unusual values are looked at one by one."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, filterfalse
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from miner.baskets import Baskets, Int32s, Int64s, offsets
from miner.catalog import Catalog
from miner.errors import InputError
from miner.units import BadEntry, Units, to_units

# Item -> value; or (item, value) pairs; or items, each worth 1.
PlainBasket = Mapping[Any, Any] | Iterable[Any]

_EXAMPLE = "such as [{'tea': 3, 'milk': 1.5}, {'tea': 6}]"


class Lines(NamedTuple):
    """The lines of some baskets, in the order given, before any of them has touched a catalogue."""

    lengths: Int64s
    labels: list[Any]
    units: Units

    def baskets(self, items: Int32s, scale: int) -> Baskets:
        owners = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return Baskets.from_lines(len(self.lengths), owners, items, self.units.at(scale))


def flatten(baskets: Iterable[PlainBasket]) -> Lines:
    if isinstance(baskets, str | bytes | Mapping) or hasattr(baskets, "columns") or not isinstance(baskets, Iterable):
        raise InputError(f"Give a list of baskets, {_EXAMPLE}, not one {type(baskets).__name__}.")
    rows: list[Any] = list(baskets)
    if set(map(type, rows)) <= {dict, Counter}:
        values = list(chain.from_iterable(map(dict.values, rows)))
    else:
        rows, values = _split_lines(rows)
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    labels = list(chain.from_iterable(rows))
    try:
        return Lines(lengths, labels, to_units(values))
    except BadEntry as bad:
        where = _place(lengths, bad.line)
        raise InputError(f"{where}, the value of {labels[bad.line]!r:.60} {bad.reason}.") from None


def _split_lines(baskets: list[Any]) -> tuple[list[Any], list[Any]]:
    """Each basket's labels, and all the values."""
    rows: list[Any] = []
    values: list[Any] = []
    for number, basket in enumerate(baskets):
        if hasattr(basket, "keys"):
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


def _are_pairs(lines: list[Any]) -> bool:
    try:
        return set(map(len, lines)) == {2}
    except TypeError:
        return False


class ItemNumbers:
    """Numbers the items of plain baskets, and remembers each label exactly as it was given."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._known: dict[Any, int] = {}

    def number(self, lines: Lines) -> Int32s:
        """The item of each line. If a label is refused, the catalogue stays as it was."""
        try:
            return self._look_up(lines.labels)
        except (KeyError, TypeError):
            self._learn(lines)
            return self._look_up(lines.labels)

    def _look_up(self, labels: list[Any]) -> Int32s:
        return np.fromiter(map(self._known.__getitem__, labels), np.int32, len(labels))

    def _learn(self, lines: Lines) -> None:
        try:
            counts = Counter(filterfalse(self._known.__contains__, lines.labels))
            # An item keeps the first spelling that the catalogue meets, so the commonest goes first.
            texts = {label: _text(label) for label, _ in counts.most_common()}
        except TypeError:
            texts = {None: None}
        if None in texts.values():
            line = next(line for line, label in enumerate(lines.labels) if _text(label) is None)
            where = _place(lines.lengths, line)
            raise InputError(f"{where}, {lines.labels[line]!r:.60} cannot be an item: use text or a whole number.")
        self._known |= {label: self._catalog.add(str(text)) for label, text in texts.items()}


def _text(label: object) -> str | None:
    if isinstance(label, str):
        # Half of a surrogate pair could not be written as JSON later.
        return label if label.strip() and label.encode(errors="replace").decode() == label else None
    # A column of whole numbers often turns into floats, and 7.0 is the same dictionary key as 7.
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return str(int(label))  # type: ignore[call-overload]
    return None


def _place(lengths: Int64s, line: int) -> str:
    return f"In basket {np.searchsorted(offsets(lengths), line, side='right') - 1}"
