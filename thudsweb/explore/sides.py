"""Two windows, of one run or of two, matched row by row."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from miner.data.catalog import fold
from thudsweb.explore import stored
from thudsweb.runs.models import Run
from thudsweb.runs.timeline import measure_of


@dataclass
class Side:
    """Each of `rows` has its `rank`, and as `other` the same bundle's row on the other side, or None."""

    run: Run
    window: dict[str, Any]
    rows: list[dict[str, Any]]

    @classmethod
    def of(cls, run: Run, index: int | None) -> "Side":
        window = stored.exactly(stored.body_of(run, index))
        return cls(run, window, [row | {"rank": rank} for rank, row in enumerate(window["itemsets"], 1)])

    @property
    def measure(self) -> str:
        return measure_of(self.run)

    @property
    def alone(self) -> int:
        return sum(row["other"] is None for row in self.rows)


def counterpart(left: Side, other: Run) -> int | None:
    """The same window of the other run, if both cut the same file alike; or else None, for its newest."""
    ours, theirs, index = left.run.query, other.query, left.window["window"]
    alike = (left.run.version_id, ours.batch, ours.window) == (other.version_id, theirs.batch, theirs.window)
    return index if alike and not other.is_endless and index < other.next_window else None


def match(left: Side, right: Side) -> int:
    """Pair the rows, and say how many bundles are on both sides. A right row also gets its `rise` and `growth`."""
    unmatched = {_key(row): row for row in left.rows}
    for row in left.rows:
        row["other"] = None
    for row in right.rows:
        row["other"] = before = unmatched.pop(_key(row), None)
        if before:
            before["other"] = row
            row["rise"] = before["rank"] - row["rank"]
            if fold(left.measure) == fold(right.measure):
                row["growth"] = f"{Decimal(row['utility']) / before['utility'] - 1:+.1%}"
    return len(left.rows) - len(unmatched)


def _key(row: dict[str, Any]) -> frozenset[str]:
    return frozenset(map(fold, row["items"]))
