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
from miner.results.rows import Itemset, Ranking, Rows

__all__ = ["Effort", "Itemset", "Ranking", "WindowResult"]

_NO_ROWS = Ranking.empty()
# A float prints back exactly as any decimal of up to 15 digits.
_FLOAT_EXACT = 10**15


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
        return Rows(self.ranking, self.catalog, self.scale, self.total)

    @cached_property
    def itemsets(self) -> list[Itemset]:
        return list(map(Itemset, repeat(self.rows), range(len(self.rows))))

    @cached_property
    def gone(self) -> list[dict[str, Any]]:
        """The last window's rows that are not in this one: their `items`, `previous_rank` and any `names`."""
        return self.to_dict()["gone"]

    def to_frame(self, library: frames.Library = "pandas") -> Any:
        """A pandas or polars DataFrame with a row for each itemset."""
        return frames.to_frame([self], library)

    def to_json(self) -> bytes:
        """The object that `thuds mine --format jsonl` prints."""
        return self._with_rows(to_json(self._heading())[:-1])

    def to_dict(self) -> dict[str, Any]:
        """The same object as Python values. An amount in a row is a float only if that keeps all its digits."""
        window = self._heading()
        window |= orjson.loads(self._with_rows(b'{"window":%d' % self.window))
        if self.scale and abs(self.ranking.parts).sum(dtype=float) >= _FLOAT_EXACT:
            for row, utility, parts in zip(window["itemsets"], self.rows.utilities, self.rows.parts, strict=True):
                row.update(utility=utility, parts=list(parts))
        return window

    def outline(self, count: int) -> dict[str, Any]:
        """Like `to_dict`, but with only the items, names and utility of the first rows, so its cost is not k's."""
        rows = Rows(self.ranking.head(count), self.catalog, self.scale, self.total)
        columns = zip(rows.items, rows.names, rows.utilities, strict=True)
        leaders = [{"items": items, "names": names, "utility": utility} for items, names, utility in columns]
        return self._heading() | {"itemsets": leaders}

    def digest(self) -> str:
        """The same for equal answers on the same data, whatever the engine."""
        ranking, labels = self.ranking, self.catalog.labels
        answer = blake2b(orjson.dumps([labels[item] for item in ranking.items.tolist()]), digest_size=8)
        for column in (ranking.starts, ranking.utilities, ranking.baskets):
            answer.update(column.tobytes())
        return answer.hexdigest()

    def _with_rows(self, opening: bytes) -> bytes:
        skipped = {"rank"} if self.catalog.names else {"rank", "names"}
        rows = [{name: value for name, value in row.to_dict().items() if name not in skipped} for row in self.itemsets]
        last, stayed = Rows(self.last_ranking, self.catalog, self.scale, 0), set(self.ranking.previous.tolist())
        gone = [
            {"items": items, **({"names": names} if self.catalog.names else {}), "previous_rank": rank}
            for rank, (items, names) in enumerate(zip(last.items, last.names, strict=True), 1)
            if rank not in stayed
        ]
        return opening + b"," + to_json({"itemsets": rows, "gone": gone})[1:]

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
