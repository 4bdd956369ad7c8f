"""The answers: two sides compared, a split into segments, and a promotion. docs/compare.md describes each field."""

from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Literal

from miner.data.amounts import Amount, to_json
from miner.results import frames

Cause = Literal["together", "items", "both"]


@dataclass(frozen=True)
class Sales:
    utility: Amount
    baskets: int


@dataclass(frozen=True)
class SideSummary:
    """`start` and `end` are days, both included."""

    label: str
    baskets: int
    total: Amount
    start: date | None = None
    end: date | None = None


@dataclass(frozen=True)
class Uplift:
    """What was earned above `expected`, with its 90% range. The controls are the stores that did not take part."""

    expected: float
    value: float
    low: float
    high: float
    control_a: Sales | None = None
    control_b: Sales | None = None

    @property
    def is_clear(self) -> bool:
        return self.low * self.high > 0


@dataclass(frozen=True)
class Mover:
    """`change` is B's value above what A's rate would give it, with bulk lines capped."""

    items: tuple[str, ...]
    names: tuple[str, ...]
    a: Sales
    b: Sales
    expected_baskets: float
    change: float
    confirmed: bool
    cause: Cause | None = None
    drivers: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    uplift: Uplift | None = None

    @property
    def rose(self) -> bool:
        """Whether more baskets hold it. With losses, that can be less money."""
        return self.b.baskets > self.expected_baskets


@dataclass(frozen=True)
class SegmentSales:
    """A bundle in one segment, against the other segments' rate."""

    segment: str
    utility: Amount
    baskets: int
    expected_baskets: float
    change: float
    confirmed: bool


@dataclass(frozen=True)
class SplitRow:
    items: tuple[str, ...]
    names: tuple[str, ...]
    utility: Amount
    baskets: int
    confirmed: bool
    segments: list[SegmentSales]


@dataclass(frozen=True, kw_only=True)
class Answer:
    measure: str
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_json(self) -> bytes:
        """The object that `thuds compare --format json` prints."""
        return to_json(self)

    def records(self) -> list[dict[str, Any]]:
        """Flat rows, as in the CSV."""
        raise NotImplementedError

    def to_frame(self, library: frames.Library = "pandas") -> Any:
        """The `records` as a DataFrame. Amounts become floats, to suit arithmetic."""
        records = self.records()
        amounts = [name for name in (records[0] if records else ()) if name.endswith(("utility", "total"))]
        rows = [row | {name: float(row[name]) for name in amounts if row[name] is not None} for row in records]
        return frames.module_of(library).DataFrame(rows)


@dataclass(frozen=True, kw_only=True)
class Comparison(Answer):
    """`rows` are bundles, and `items` are single items whose change is confirmed.

    `paired` sides are mostly the same baskets, so their changes are plain differences and none is tested.
    """

    a: SideSummary
    b: SideSummary
    rows: list[Mover]
    items: list[Mover]
    over_time: bool = False
    paired: bool = False

    def _tables(self) -> dict[str, list[Mover]]:
        return {"bundle": self.rows, "item": self.items}

    def records(self) -> list[dict[str, Any]]:
        sides = {f"{name}_side{part}": value for name in "ab" for part, value in _sizes(getattr(self, name)).items()}
        return [{"kind": kind} | _flat(row) | sides for kind, rows in self._tables().items() for row in rows]


@dataclass(frozen=True, kw_only=True)
class Promotion(Comparison):
    """A is before and B is during. `rows` hold a promoted item; `others` and `items` are what else moved.

    `overall` is all the promoted items' sales, and `promoted` has each item and the items together.
    """

    overall: Mover
    extra_baskets: Uplift  # of `overall`, in baskets where that has money
    promoted: list[Mover]
    others: list[Mover]
    control_a: SideSummary | None = None
    control_b: SideSummary | None = None

    def _tables(self) -> dict[str, list[Mover]]:
        return {"overall": [self.overall], "promoted": self.promoted} | super()._tables() | {"other": self.others}


@dataclass(frozen=True, kw_only=True)
class Split(Answer):
    """Every row has all the `segments`, in their order."""

    by: str
    baskets: SideSummary
    segments: list[SideSummary]
    rows: list[SplitRow]

    def records(self) -> list[dict[str, Any]]:
        return [
            {"items": list(row.items), "names": list(row.names), **vars(sales)}
            | {"segment_baskets": segment.baskets, "segment_total": segment.total}
            for row in self.rows
            for segment, sales in zip(self.segments, row.segments, strict=True)
        ]


def _sizes(side: SideSummary) -> dict[str, Any]:
    return {"": side.label, "_baskets": side.baskets, "_total": side.total}


def _flat(value: Any, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, part in vars(value).items():
        if isinstance(part, Sales | Uplift):
            flat |= _flat(part, f"{name}_")
        elif part is not None or name == "cause":
            flat[prefix + name] = list(part) if isinstance(part, tuple) else part
    return flat
