"""The rows of one answer: as arrays, and as Python values made a column at a time."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import Amount, amounts
from miner.data.baskets import Int32s, Int64s
from miner.data.catalog import Catalog
from miner.results.columns import COLUMNS

# A float prints back exactly as any decimal of up to 15 digits.
_FLOAT_EXACT = 10**15
# Rounding multiplies first, and a long itemset's lift can be close to the largest float.
_MOST_ROUNDED = 1e12


class Ranking(NamedTuple):
    """Row `r`, best first, holds `items[starts[r]:starts[r + 1]]` in label order, each earning the part beside it."""

    starts: Int64s
    items: Int32s
    parts: Int64s
    utilities: Int64s
    baskets: Int64s
    previous: Int64s  # the row's rank in the last window, or 0
    statistics: dict[str, NDArray[Any]]  # by name in `COLUMNS`, then by row

    @classmethod
    def empty(cls) -> "Ranking":
        none = np.zeros(0, np.int64)
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), none, none, none, none, {})

    def head(self, count: int) -> "Ranking":
        starts = self.starts[: count + 1]
        by_row = self.utilities[:count], self.baskets[:count], self.previous[:count]
        statistics = {name: array[:count] for name, array in self.statistics.items()}
        return Ranking(starts, self.items[: starts[-1]], self.parts[: starts[-1]], *by_row, statistics)


class Rows:
    """A ranking's columns. Each is made when it is first read, because most callers read two or three."""

    def __init__(self, ranking: Ranking, catalog: Catalog, scale: int, total: Amount, names: tuple[str, ...]) -> None:
        self.ranking: Ranking = ranking
        self.catalog: Catalog = catalog
        self.scale, self.names = scale, names
        self.total_units: float = float(total) * 10**scale if total > 0 else np.nan  # NaN where shares mean nothing
        self._values: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self.ranking.utilities)

    def array(self, name: str) -> Any:
        """A column as its kind describes it, or None if it was not computed."""
        column = COLUMNS[name]
        array = column.source(self) if column.source else self.ranking.statistics.get(name)
        if array is not None and column.kind in ("share", "ratio", "number"):
            return np.where(array < _MOST_ROUNDED, np.minimum(array, _MOST_ROUNDED).round(column.places), array)
        return array

    def values(self, name: str) -> list[Any]:
        """A Python value for each row, with None where there is none."""
        if name not in self._values:
            self._values[name] = self._listed(name, tuple)
        return self._values[name]

    def records(self, names: Iterable[str], for_json: bool = False) -> list[dict[str, Any]]:
        """A dictionary for each row. For JSON, amounts are floats where that loses no digit, which is far quicker."""
        columns = {name: self._listed(name, list, for_json) for name in names}
        return list(map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True))))

    def texts(self, by_item: list[str]) -> list[str]:
        return [by_item[item] for item in self.ranking.items.tolist()]

    def split(self, flat: Any) -> list[Any]:
        """One value for each item of each row, as a slice for each row."""
        starts = self.ranking.starts.tolist()
        return list(map(flat.__getitem__, map(slice, starts, starts[1:])))

    def _listed(self, name: str, group: type, floats: bool = False) -> list[Any]:
        kind, array = COLUMNS[name].kind, self.array(name)
        if array is None:
            return [None] * len(self)
        if kind == "labels":
            flat = array
        elif kind in ("amount", "amounts") and self.scale:
            fits = floats and np.abs(array).max(initial=0) < _FLOAT_EXACT
            flat = (array / 10.0**self.scale).tolist() if fits else amounts(array.tolist(), self.scale)
        elif kind == "rank":
            flat = [rank or None for rank in array.tolist()]
        else:
            flat = [value if value == value else None for value in array.tolist()]
        return self.split(group(flat)) if kind in ("labels", "amounts") else flat


class Itemset:
    """One row of an answer, with an attribute for each column. Amounts are int for whole-number data, else Decimal.

    A column that only some queries have is None in the others.
    """

    __slots__ = ("_row", "_rows")

    rank: int
    items: tuple[str, ...]
    names: tuple[str, ...]
    utility: Amount
    baskets: int
    parts: tuple[Amount, ...]
    share: float | None
    lift: float
    largest_order_share: float
    change: str
    previous_rank: int | None
    excess: Amount | None
    expected_baskets: float | None
    confirmed: bool | None

    def __init__(self, rows: Rows, row: int) -> None:
        self._rows = rows
        self._row = row

    def __repr__(self) -> str:
        return f"Itemset(rank={self.rank}, items={self.items}, utility={self.utility}, baskets={self.baskets})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Itemset) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.items, self.utility))

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._rows.names}


def _attribute(name: str) -> property:
    return property(lambda itemset: itemset._rows.values(name)[itemset._row], doc=COLUMNS[name].help)


for _name in COLUMNS:
    setattr(Itemset, _name, _attribute(_name))
