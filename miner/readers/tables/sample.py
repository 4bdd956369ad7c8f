"""The first lines of a table, and what their values say about each column."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.data.catalog import fold
from miner.readers.errors import OptionError
from miner.readers.mapping.vocabulary import cell_kind, plain

_JUDGED = 200
_STAMP = r"^([2-7]\d{4}|(19|20)\d{6}(\d{6})?|1\d{9}(\d{3})?)([.,]\d+)?$"


class SampleColumn:
    def __init__(self, name: str, cells: list[str]) -> None:
        self.name = name
        self.cells = cells

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def codes(self) -> Int64s:
        """A number for each different cell, with 0 for an empty one."""
        numbers = {cell: number for number, cell in enumerate(dict.fromkeys(["", *self.cells]))}
        return np.array([numbers[cell] for cell in self.cells], np.int64)

    @cached_property
    def distinct(self) -> int:
        return len(set(self.filled))

    @cached_property
    def kinds(self) -> Counter[str]:
        spread = self.filled[:: len(self.filled) // _JUDGED + 1]
        return Counter(kind for kind in map(cell_kind, spread) if kind != "blank")

    def holds(self, *kinds: str) -> bool:
        """Most values are of these kinds. The few that are not get their own message when the column is read."""
        return 2 * sum(self.kinds[kind] for kind in kinds) > self.kinds.total()

    @property
    def numeric(self) -> bool:
        return self.holds("whole", "number")

    @property
    def dated(self) -> bool:
        """Dates, or numbers that may stand for them: a spreadsheet's day count, 20250131, or Unix time."""
        return self.holds("date") or self.share(_STAMP) > 0.5

    @cached_property
    def runs(self) -> int:
        return len(self.filled) and 1 + sum(a != b for a, b in pairwise(self.filled))

    @property
    def repeats(self) -> bool:
        return self.distinct < len(self.filled)

    @property
    def is_complete(self) -> bool:
        return len(self.filled) >= 0.97 * len(self.cells)

    def share(self, pattern: str) -> float:
        """The share of the values in which the pattern is found."""
        return sum(map(bool, map(re.compile(pattern).search, self.filled))) / max(len(self.filled), 1)

    def some(self, pattern: str) -> bool:
        return any(map(re.compile(pattern).search, self.filled))

    def matches(self, pattern: str) -> NDArray[np.bool_]:
        return np.array([bool(re.fullmatch(pattern, cell)) for cell in self.cells], bool)

    def every(self, pattern: str) -> bool:
        return bool(self.filled) and all(map(re.compile(pattern).fullmatch, self.filled))

    def decides(self, other: "SampleColumn") -> bool:
        """Most of its values always have one and the same value of the other column beside them."""
        seen = defaultdict(set)
        for key, cell in zip(self.cells, other.cells, strict=True):
            if key and cell:
                seen[key.casefold()].add(cell.casefold())
        return sum(len(cells) == 1 for cells in seen.values()) > 0.7 * len(seen)

    def goes_with(self, key: "SampleColumn", but: str) -> bool:
        """Most of the repeated keys that have a value other than `but` have that value on all their lines."""
        seen = defaultdict(list)
        for each, cell in zip(key.cells, self.cells, strict=True):
            if each and cell:
                seen[each].append(cell)
        telling = [set(cells) for cells in seen.values() if len(cells) > 1]
        telling = [cells for cells in telling if not all(re.fullmatch(but, cell) for cell in cells)]
        return sum(len(cells) == 1 for cells in telling) > 0.7 * len(telling)

    def is_at_most(self, other: "SampleColumn") -> bool:
        """Both are amounts, and this one is never missing or the larger, and seldom zero where the other is not."""
        pairs = [(cell, most) for cell, most in zip(self.cells, other.cells, strict=True) if most]
        if not (self.numeric and all(cell and _size(cell) <= _size(most) for cell, most in pairs)):
            return False
        return sum(_size(cell) == 0 < _size(most) for cell, most in pairs) <= len(pairs) / 4

    def identifies(self, name: "SampleColumn") -> bool:
        """As an item's code: every line has one, it tells the names apart, and it does not merely count lines."""
        pairs = zip(self.cells, name.cells, strict=True)
        complete = all(code or not other or "total" in other.lower() for code, other in pairs)
        counts_lines = not self.repeats and name.distinct < 0.7 * self.distinct
        return complete and not counts_lines and not self._counts_within_orders() and self.decides(name)

    def _counts_within_orders(self) -> bool:
        if not self.every("[0-9]{1,4}"):
            return False
        numbers = list(map(int, self.filled))
        return numbers.count(1) > 1 and all(after in (1, before + 1) for before, after in pairwise([0, *numbers]))

    def is_position_in(self, order: "SampleColumn | None") -> bool:
        """It counts each order's lines: 1, 2, 3 or 10, 20, 30."""
        if not order or self.distinct < 2 or len(self.filled) < 5 or not self.every("[0-9]{1,6}"):
            return False
        keys = [key for key, cell in zip(order.cells, self.cells, strict=True) if cell]
        places = (place for _, run in groupby(keys) for place, _ in enumerate(run, 1))
        step = int(self.filled[0])
        return all(int(cell) == place * step for cell, place in zip(self.filled, places, strict=True))

    def is_constant_within(self, order: "SampleColumn") -> bool:
        """It has one value for each order, repeated on its lines or written only on the first."""
        seen = defaultdict(list)
        for key, cell in zip(order.cells, self.cells, strict=True):
            seen[key].append(cell)
        long = [cells for key, cells in seen.items() if key and len(cells) > 1 and any(cells)]
        return sum(len(set(cells) - {""}) == 1 for cells in long) > 0.9 * len(long)


def _size(cell: str) -> float:
    """Roughly, with no sign, and whichever the decimal mark."""
    whole, fraction, *_ = *re.split(r"[.,](?=\d+$)", re.sub(r"[^\d.,]", "", cell)), ""
    return float(f"0{re.sub('[.,]', '', whole)}.{fraction}")


class TableSample(dict[str, SampleColumn]):
    @classmethod
    def of(cls, columns: dict[str, list[str]]) -> "TableSample":
        return cls({name: SampleColumn(name, cells) for name, cells in columns.items()})

    def find(self, option: str, wanted: str) -> str:
        """The column that the user means, by its name in any spelling or by its position."""
        if wanted in self:
            return wanted
        for key in (fold, plain):
            if key(wanted) and (found := [name for name in self if key(name) == key(wanted)]):
                return found[0]
        if wanted.isdecimal() and len(wanted) < 6 and 1 <= int(wanted) <= len(self):
            return list(self)[int(wanted) - 1]
        names = ", ".join(list(self)[:60]) + (", ..." if len(self) > 60 else "")
        raise OptionError(option, f"there is no column {wanted!r}; the columns are {names}")
