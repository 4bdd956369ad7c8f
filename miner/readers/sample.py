"""The first lines of a table, and what their values say about each column."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import pairwise

from miner.catalog import fold
from miner.readers.errors import OptionError
from miner.readers.vocabulary import cell_kind, plain

_JUDGED = 200


class Column:
    def __init__(self, cells: list[str]) -> None:
        self.cells = cells

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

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
        stamps = (
            re.fullmatch(r"([2-7]\d{4}|(19|20)\d{6}(\d{6})?|1\d{9}(\d{3})?)([.,]\d+)?", cell) for cell in self.filled
        )
        return self.holds("date") or 2 * sum(map(bool, stamps)) > len(self.filled)

    @cached_property
    def runs(self) -> int:
        return len(self.filled) and 1 + sum(a != b for a, b in pairwise(self.filled))


class Sample(dict[str, Column]):
    @classmethod
    def of(cls, columns: dict[str, list[str]]) -> "Sample":
        return cls({name: Column(cells) for name, cells in columns.items()})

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

    def decides(self, key: str, other: str) -> float:
        """The share of the key's values that always have one value of the other column beside them."""
        seen = defaultdict(set)
        for left, right in zip(self[key].cells, self[other].cells, strict=True):
            if left and right:
                seen[left.casefold()].add(right.casefold())
        return sum(len(values) == 1 for values in seen.values()) / max(len(seen), 1)

    def is_per_order(self, name: str, order: str) -> bool:
        """The column has one value for each order, repeated on its lines or written only on the first."""
        seen = defaultdict(list)
        for key, cell in zip(self[order].cells, self[name].cells, strict=True):
            seen[key].append(cell)
        long = [cells for key, cells in seen.items() if key and len(cells) > 1]
        return bool(long) and sum(len(set(cells) - {""}) == 1 for cells in long) > 0.9 * len(long)
