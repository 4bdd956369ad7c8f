"""The answer for one window. It is computed as arrays; Python objects and JSON are made when they are asked for."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.amounts import Amount, amount, json_amounts, to_json
from miner.baskets import Int32s, Int64s
from miner.catalog import Catalog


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


@dataclass(frozen=True, slots=True)
class Itemset:
    """One row of an answer, with its evidence."""

    rank: int
    items: tuple[str, ...]
    names: tuple[str, ...]
    utility: Amount
    baskets: int
    parts: tuple[Amount, ...]  # each item's part of the utility
    share: float | None  # of the window's total, where that is above zero
    lift: float  # baskets, over those expected if the items were unrelated
    largest_order_share: float
    previous_rank: int | None

    @property
    def change(self) -> str:
        return _change(self.rank, self.previous_rank)


@dataclass
class Effort:
    """What the engine did for one window. Thresholds are whole units, in the order in which the search met them."""

    tree_nodes: int = 0
    candidates: int = 0
    thresholds: dict[str, int] = field(default_factory=dict)
    start_from: str | None = None  # the key of `thresholds` that gave the start
    phases: dict[str, float] = field(default_factory=dict)  # seconds


@dataclass(kw_only=True, repr=False, eq=False)
class WindowResult:
    """`threshold` is the utility needed to enter the answer: 0 while fewer than k itemsets qualify."""

    window: int
    baskets: int
    start: date | None
    end: date | None
    partial: bool
    total: Amount
    catalog: Catalog
    scale: int
    complete: bool = True
    capped: bool = False  # a minimum-utility answer cut to its best MAX_ROWS rows
    note: str | None = None
    threshold: Amount | None = None
    covered: Amount | None = None  # the value of the lines in any row, each counted once
    seconds: float = 0.0
    effort: Effort = field(default_factory=Effort)
    ranking: Ranking = field(default_factory=Ranking.empty)
    last_ranking: Ranking = field(default_factory=Ranking.empty)

    def __repr__(self) -> str:
        return f"<WindowResult {self.window}: {len(self.ranking.utilities)} itemsets from {self.baskets} baskets>"

    @property
    def tree_nodes(self) -> int:
        return self.effort.tree_nodes

    @cached_property
    def itemsets(self) -> list[Itemset]:
        ranking = self.ranking
        labels, names = self._labels(ranking)
        parts = _split([amount(part, self.scale) for part in ranking.parts.tolist()], ranking)
        utilities = [amount(utility, self.scale) for utility in ranking.utilities.tolist()]
        previous = [rank or None for rank in ranking.previous.tolist()]
        columns = (labels, names or labels, utilities, ranking.baskets.tolist(), parts, *self._ratios(), previous)
        return [Itemset(rank, *row) for rank, row in enumerate(zip(*columns, strict=True), 1)]

    @property
    def gone(self) -> list[dict[str, Any]]:
        """The last window's rows that are not in this one: their `items`, `previous_rank` and any `names`."""
        stayed = set(self.ranking.previous.tolist())
        labels, names = self._labels(self.last_ranking)
        return [
            {"items": items, "previous_rank": row + 1} | ({"names": names[row]} if names else {})
            for row, items in enumerate(labels)
            if row + 1 not in stayed
        ]

    def to_json(self) -> bytes:
        return to_json(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The object that `thuds mine --format jsonl` prints."""
        effort = self.effort
        return {
            "window": self.window,
            "baskets": self.baskets,
            "start": self.start and self.start.isoformat(),
            "end": self.end and self.end.isoformat(),
            "partial": self.partial,
            "complete": self.complete,
            "capped": self.capped,
            "note": self.note,
            "total": self.total,
            "covered": self.covered,
            "threshold": self.threshold,
            "thresholds": {name: amount(units, self.scale) for name, units in effort.thresholds.items()},
            "start_from": effort.start_from,
            "tree_nodes": effort.tree_nodes,
            "candidates": effort.candidates,
            "seconds": round(self.seconds, 7),
            "phases": {name: round(seconds, 7) for name, seconds in effort.phases.items()},
            "itemsets": self._rows(),
            "gone": self.gone,
        }

    def _rows(self) -> list[dict[str, Any]]:
        ranking = self.ranking
        labels, names = self._labels(ranking)
        utilities = json_amounts(ranking.utilities.tolist(), self.scale)
        parts = _split(json_amounts(ranking.parts.tolist(), self.scale), ranking)
        columns = (labels, utilities, ranking.baskets.tolist(), parts, *self._ratios(), ranking.previous.tolist())
        rows = [
            {
                "items": items,
                "utility": utility,
                "baskets": baskets,
                "parts": parts,
                "share": share,
                "lift": lift,
                "largest_order_share": largest,
                "change": _change(rank, previous),
                "previous_rank": previous or None,
            }
            for rank, (items, utility, baskets, parts, share, lift, largest, previous) in enumerate(
                zip(*columns, strict=True), 1
            )
        ]
        for row, row_names in zip(rows, names, strict=False):
            row["names"] = row_names
        return rows

    def _labels(self, ranking: Ranking) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
        """Each row's labels, and each row's display names where the data has any."""
        items, labels, names = ranking.items.tolist(), self.catalog.labels, self.catalog.names
        return (
            _split([labels[item] for item in items], ranking),
            _split([names[item] for item in items], ranking) if names else [],
        )

    def _ratios(self) -> tuple[list[Any], list[float], list[float]]:
        ranking, total = self.ranking, float(self.total) * 10**self.scale
        shares = (ranking.utilities / total).round(8).tolist() if total > 0 else [None] * len(ranking.utilities)
        return shares, ranking.lifts.round(4).tolist(), (ranking.largest / ranking.utilities).round(4).tolist()


def _split(flat: list[Any], ranking: Ranking) -> list[tuple[Any, ...]]:
    return [tuple(flat[low:high]) for low, high in pairwise(ranking.starts.tolist())]


def _change(rank: int, previous: int | None) -> str:
    if not previous:
        return "new"
    return "up" if rank < previous else "down" if rank > previous else "same"
