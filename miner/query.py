"""The one description of a mining job. The form, the API, the CLI and Python all fill it; it validates itself."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from typing import Any, Self

from miner.data.spans import Span
from miner.errors import QueryError

DEFAULT_K = 20
MAX_ROWS = 100_000
MAX_WINDOW = 10_000
STRATEGIES = ("max-util", "miu", "last-window", "verify")
RANKS = ("utility", "excess")
MAX_EXCESS_ROWS = 1_000
ESTIMATES = ("prefix", "up-growth", "twu")


@dataclass(frozen=True, kw_only=True)
class Query:
    """What to mine, and how. Numbers may come as text, and lists as one string.

    >>> Query(k=5, batch="1W", with_items="tea").to_dict()["batch"]
    '1w'
    """

    # The top k, or else every itemset worth `min_utility`: an amount, or a share of the window such as "22%".
    k: int | None = None
    min_utility: str | float | Decimal | None = None

    # What the top k are the top of. `chance` adds `expected_baskets` and `confirmed` to rows ranked by utility.
    rank: str = "utility"
    chance: bool = False

    # Baskets in a batch, or a calendar span; with no batch the whole input is one window.
    batch: int | str | None = None
    window: int = 4

    min_items: int = 1
    max_items: int | None = None
    min_baskets: int = 1
    closed: bool = False
    with_items: tuple[str, ...] = ()
    without_items: tuple[str, ...] = ()

    # Which lines count, and for how much: see `Ledger.select`.
    measure: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    roll_up: str | None = None
    without_orders: tuple[str, ...] = ()

    engine: str = "closure"
    # T-HUDS only: its threshold strategies, and the over-estimate that it prunes with.
    strategies: tuple[str, ...] = STRATEGIES
    estimate: str = "prefix"
    threads: int = 1

    # Budgets for one window. `max_nodes` bounds the Subset-Lattice.
    max_seconds: float = 60.0
    max_memory_mb: int = 2048
    max_nodes: int = 200_000

    def __post_init__(self) -> None:
        if self.k is not None and self.min_utility is not None:
            raise QueryError("k", "give either k or a minimum utility, not both")
        if self.min_utility is None:
            self._set("k", _whole("k", DEFAULT_K if self.k is None else self.k, MAX_ROWS))
        else:
            self._set("min_utility", _amount_or_share(self.min_utility))
        if self.batch is not None:
            self._set("batch", _count_or_span(self.batch))
        for name, most in _WHOLE_LIMITS.items():
            if name != "max_items" or self.max_items is not None:
                self._set(name, _whole(name, getattr(self, name), most))
        for name in ("with_items", "without_items", "without_orders", "strategies"):
            self._set(name, texts(name, getattr(self, name)))
        if not isinstance(self.where, Mapping):
            raise QueryError("where", "must map a column to the values to keep")
        self._set("where", {str(column): texts("where", values) for column, values in self.where.items()})
        self._check_agreement()
        self._check_rank()

    def _check_agreement(self) -> None:
        if self.max_items is not None and self.max_items < self.min_items:
            raise QueryError("max_items", f"must be at least the minimum number of items, {self.min_items}")
        if self.max_items is not None and self.max_items < len(self.with_items):
            raise QueryError("max_items", f"must be at least {len(self.with_items)}, to hold the required items")
        if both := set(self.with_items) & set(self.without_items):
            raise QueryError("without_items", f"{min(both)!r} cannot be both required and excluded")
        if unknown := set(self.strategies) - set(STRATEGIES):
            raise QueryError("strategies", f"{min(unknown)!r} is not one of {', '.join(STRATEGIES)}")
        if self.estimate not in ESTIMATES:
            raise QueryError("estimate", f"{self.estimate!r} is not one of {', '.join(ESTIMATES)}")
        for name in ("closed", "chance"):
            if not isinstance(getattr(self, name), bool):
                raise QueryError(name, "must be true or false")
        if not isinstance(self.max_seconds, Real) or not 0 < self.max_seconds <= 86_400:
            raise QueryError("max_seconds", "must be a number above 0 and at most 86,400")

    def _check_rank(self) -> None:
        if self.rank not in RANKS:
            raise QueryError("rank", f"{self.rank!r} is not one of {', '.join(RANKS)}")
        if self.rank == "utility":
            return
        if unfit := [name for name in _UTILITY_ONLY if getattr(self, name) != getattr(Query, name)]:
            raise QueryError(unfit[0], "applies only to the ranking by utility")
        if self.max_items == 1:
            raise QueryError("max_items", "must be at least 2 to rank by excess")
        _whole("k", self.k, MAX_EXCESS_ROWS)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @property
    def span(self) -> Span | None:
        return Span.parse(self.batch) if isinstance(self.batch, str) else None

    @property
    def against_chance(self) -> bool:
        return self.chance or self.rank == "excess"

    def ranked_by(self, rank: str) -> Self:
        """The same baskets, windows and items under a ranking, with rows that say what chance would give."""
        if rank == self.rank:
            return self
        settings = self.to_dict() | dict.fromkeys(_UTILITY_ONLY) | {"rank": rank, "chance": rank == "utility"}
        if rank == "excess":
            settings["k"], settings["min_baskets"] = min(self.k or DEFAULT_K, MAX_EXCESS_ROWS), None
            settings["max_items"] = self.max_items and max(self.max_items, 2)
        return self.from_dict(settings)

    def minimum(self, total: Decimal) -> Decimal:
        """The least utility that a minimum-utility query accepts in a window worth `total`."""
        text = str(self.min_utility)
        return total * Decimal(text[:-1]) / 100 if text.endswith("%") else Decimal(text)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """Build a query from JSON or keywords. None stands for the default."""
        known = [each.name for each in fields(cls)]
        if unknown := [name for name in settings if name not in known]:
            raise QueryError(unknown[0], f"is not a setting; the settings are {', '.join(known)}")
        return cls(**{name: value for name, value in settings.items() if value is not None})

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """This query with the settings that are not None. Giving `k` or `min_utility` replaces the other."""
        given = {name: value for name, value in settings.items() if value is not None}
        replaced = {"k": None, "min_utility": None} if given.keys() & {"k", "min_utility"} else {}
        return self.from_dict(self.to_dict() | dict.fromkeys(settings.keys() - vars(self).keys()) | replaced | given)

    def departures(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        usual = vars(Query())
        return {name: value for name, value in vars(self).items() if value != usual[name] and value is not None}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


_UTILITY_ONLY = ("min_utility", "closed", "engine", "strategies", "estimate")
_WHOLE_LIMITS = {
    "window": MAX_WINDOW,
    "min_items": 100_000,
    "max_items": 100_000,
    "min_baskets": 1_000_000_000,
    "threads": 256,
    "max_memory_mb": 1_000_000,
    "max_nodes": 100_000_000,
}


def _whole(name: str, value: object, most: int) -> int:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 20:
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise QueryError(name, f"must be a whole number from 1 to {most:,}, not {value!r}")
    return int(value)


def _count_or_span(batch: int | str) -> int | str:
    if not isinstance(batch, str) or batch.strip().isdecimal():
        return _whole("batch", batch, 1_000_000_000)
    if span := Span.parse(batch):
        return str(span)
    raise QueryError("batch", f"must be a number of baskets or a span such as 15m, 1h, 1d, 1w or 1mo, not {batch!r}")


def _amount_or_share(value: object) -> str:
    text = str(value).strip()
    share = text.endswith("%")
    try:
        number = Decimal(text.removesuffix("%"))
        valid = Decimal("1e-18") <= number <= (100 if share else 10**19)
    except InvalidOperation:
        valid = False
    if not valid:
        raise QueryError("min_utility", f"must be an amount above 0 or a share up to 100%, not {text!r}")
    return f"{number:f}{'%' if share else ''}"


def texts(name: str, values: object) -> tuple[str, ...]:
    if isinstance(values, str | int):
        values = [values]
    if not isinstance(values, list | tuple | set | frozenset):
        raise QueryError(name, "must be a list")
    return tuple(dict.fromkeys(map(str, values)))
