"""The rows of one answer: as arrays, and as Python values made a column at a time."""

from decimal import Context, Decimal
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import Amount
from miner.data.baskets import Int32s, Int64s
from miner.data.catalog import Catalog

_CHANGES = np.array(["up", "same", "down", "new"], object)
_EVERY_DIGIT = Context(prec=40)


class Ranking(NamedTuple):
    """Row `r`, best first, holds `items[starts[r]:starts[r + 1]]` in label order, each earning the part beside it."""

    starts: Int64s
    items: Int32s
    parts: Int64s
    utilities: Int64s
    baskets: Int64s
    largest: Int64s  # what the row's best basket gives
    lifts: NDArray[np.float64]
    previous: Int64s  # the row's rank in the last window, or 0

    @classmethod
    def empty(cls) -> "Ranking":
        none = np.zeros(0, np.int64)
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), none, none, none, none, np.zeros(0), none)

    def head(self, count: int) -> "Ranking":
        starts = self.starts[: count + 1]
        by_row: list[Any] = [column[:count] for column in self[3:]]
        return Ranking(starts, self.items[: starts[-1]], self.parts[: starts[-1]], *by_row)


class Rows:
    """A ranking's columns. Each is made when it is first read, because most callers read two or three."""

    def __init__(self, ranking: Ranking, catalog: Catalog, scale: int, total: Amount) -> None:
        self.ranking = ranking
        self.catalog = catalog
        self.scale = scale
        self.total_units = float(total) * 10**scale if total > 0 else np.nan  # NaN where shares mean nothing

    def __len__(self) -> int:
        return len(self.ranking.utilities)

    @cached_property
    def items(self) -> list[tuple[str, ...]]:
        return self.split(_texts(self.catalog.labels, self.ranking.items))

    @cached_property
    def names(self) -> list[tuple[str, ...]]:
        return self.split(_texts(self.catalog.names, self.ranking.items)) if self.catalog.names else self.items

    @cached_property
    def utilities(self) -> list[Amount]:
        return self._amounts(self.ranking.utilities)

    @cached_property
    def parts(self) -> list[tuple[Amount, ...]]:
        return self.split(self._amounts(self.ranking.parts))

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        return (self.ranking.utilities / self.total_units).round(8)

    @cached_property
    def lifts(self) -> NDArray[np.float64]:
        # Rounding multiplies first, and a long itemset's lift can be close to the largest float.
        lifts = self.ranking.lifts
        return np.where(lifts < 1e12, np.minimum(lifts, 1e12).round(4), lifts)

    @cached_property
    def largest_order_shares(self) -> NDArray[np.float64]:
        return (self.ranking.largest / self.ranking.utilities).round(4)

    @cached_property
    def changes(self) -> list[str]:
        previous = self.ranking.previous
        return _CHANGES[np.where(previous, np.sign(np.arange(1, len(self) + 1) - previous) + 1, 3)].tolist()

    def split(self, flat: list[Any]) -> list[tuple[Any, ...]]:
        """One value for each item of each row, as a tuple for each row."""
        starts = self.ranking.starts.tolist()
        return list(map(tuple(flat).__getitem__, map(slice, starts, starts[1:])))

    def _amounts(self, units: Int64s) -> list[Any]:
        if not self.scale:
            return units.tolist()
        return list(map(_EVERY_DIGIT.multiply, units.tolist(), repeat(Decimal(f"1e-{self.scale}"))))


def _texts(texts: list[str], items: Int32s) -> list[str]:
    return [texts[item] for item in items.tolist()]


class Itemset:
    """One row of an answer, with its evidence. Amounts are exact: int for whole-number data, else Decimal."""

    __slots__ = ("_row", "_rows")
    FIELDS = (
        *("rank", "items", "names", "utility", "baskets", "parts"),
        *("share", "lift", "largest_order_share", "change", "previous_rank"),
    )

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
        return {name: getattr(self, name) for name in self.FIELDS}

    @property
    def rank(self) -> int:
        return self._row + 1

    @property
    def items(self) -> tuple[str, ...]:
        return self._rows.items[self._row]

    @property
    def names(self) -> tuple[str, ...]:
        """Display names where the data has them, else the same as `items`."""
        return self._rows.names[self._row]

    @property
    def utility(self) -> Amount:
        return self._rows.utilities[self._row]

    @property
    def baskets(self) -> int:
        return self._rows.ranking.baskets.item(self._row)

    @property
    def parts(self) -> tuple[Amount, ...]:
        """Each item's part of the utility."""
        return self._rows.parts[self._row]

    @property
    def share(self) -> float | None:
        """Of the window's total, where that is above zero."""
        share = self._rows.shares.item(self._row)
        return share if share >= 0 else None

    @property
    def lift(self) -> float:
        """Its baskets, over those expected if the items were unrelated."""
        return self._rows.lifts.item(self._row)

    @property
    def largest_order_share(self) -> float:
        return self._rows.largest_order_shares.item(self._row)

    @property
    def change(self) -> str:
        """Since the last window: new, up, down or same."""
        return self._rows.changes[self._row]

    @property
    def previous_rank(self) -> int | None:
        return self._rows.ranking.previous.item(self._row) or None
