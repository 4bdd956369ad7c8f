"""The answer for one window. It is computed as arrays; Python objects and JSON are made when they are asked for."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from hashlib import blake2b
from itertools import repeat
from typing import Any

import orjson

from miner.data.amounts import Amount, amount, to_json
from miner.data.catalog import Catalog
from miner.results import display, frames
from miner.results.columns import column_names
from miner.results.rows import Itemset, Ranking, Rows

__all__ = ["Itemset", "Ranking", "SearchStats", "WindowResult"]

_NO_ROWS = Ranking.empty()


@dataclass
class SearchStats:
    """What the engine did for one window. Thresholds are whole units, in the order in which the search met them."""

    tree_nodes: int = 0
    candidates: int = 0
    thresholds: dict[str, int] = field(default_factory=dict)
    start_from: str | None = None  # the key of `thresholds` that gave the start
    phases: dict[str, float] = field(default_factory=dict)  # seconds
    statistics: dict[str, Any] = field(default_factory=dict)  # columns of the rows that the search computed anyway
    note: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class WindowResult:
    """`threshold` is the k-th row's utility, or its excess in that ranking: 0 while fewer than k itemsets qualify."""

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
    effort: SearchStats = field(default_factory=SearchStats)
    columns: tuple[str, ...] = field(default_factory=column_names)
    ranking: Ranking = _NO_ROWS
    last_ranking: Ranking = _NO_ROWS

    def __repr__(self) -> str:
        return f"<WindowResult {self.window}: {len(self.ranking.utilities)} itemsets from {self.baskets} baskets>"

    def _repr_html_(self) -> str:
        return display.window_html(self)

    @property
    def tree_nodes(self) -> int:
        return self.effort.tree_nodes

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.ranking, self.catalog, self.scale, self.total, self.columns)

    @cached_property
    def itemsets(self) -> list[Itemset]:
        return list(map(Itemset, repeat(self.rows), range(len(self.rows))))

    @cached_property
    def gone(self) -> list[dict[str, Any]]:
        """The last window's rows that are not in this one: their `items`, `previous_rank` and any `names`."""
        last = Rows(self.last_ranking, self.catalog, self.scale, 0, self._written(("items", "names")))
        stayed = set(self.ranking.previous.tolist())
        rows = enumerate(last.records(last.names), 1) if len(stayed - {0}) < len(last) else ()
        return [row | {"previous_rank": rank} for rank, row in rows if rank not in stayed]

    def to_frame(self, library: frames.Library = "pandas") -> Any:
        """A pandas or polars DataFrame with a row for each itemset."""
        return frames.to_frame([self], library)

    def to_json(self) -> bytes:
        """The object that `thuds mine --format jsonl` prints."""
        return to_json(self.json_object())

    def json_object(self) -> dict[str, Any]:
        """What `to_json` writes. Its rows' amounts are floats where that loses no digit."""
        return self._object(for_json=True)

    def to_dict(self) -> dict[str, Any]:
        """The same object as Python values. Every amount is an int for whole-number data, else a Decimal."""
        return self._object(for_json=False)

    def outline(self, count: int) -> dict[str, Any]:
        """Like `to_dict`, but with only the first rows and nothing of those gone, so its cost is not k's."""
        rows = Rows(self.ranking.head(count), self.catalog, self.scale, self.total, self.columns)
        return self._heading() | {"itemsets": rows.records(self._written(self.columns))}

    def digest(self) -> str:
        """The same for equal answers on the same data, whatever the engine."""
        ranking, labels = self.ranking, self.catalog.labels
        answer = blake2b(orjson.dumps([labels[item] for item in ranking.items.tolist()]), digest_size=8)
        for column in (ranking.starts, ranking.utilities, ranking.baskets):
            answer.update(column.tobytes())
        return answer.hexdigest()

    def _object(self, for_json: bool) -> dict[str, Any]:
        rows = self.rows.records(self._written(self.columns), for_json)
        return self._heading() | {"itemsets": rows, "gone": self.gone}

    def _written(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """JSON leaves out what it would say twice: a row's place, and names that are only the labels."""
        return tuple(name for name in names if name != "rank" and (name != "names" or self.catalog.names))

    def _heading(self) -> dict[str, Any]:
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
        }
