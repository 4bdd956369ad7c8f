"""The keywords of `mine` and `StreamMiner`, typed for editors. `Query` and `ReadOptions` check their values."""

from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from inspect import Parameter, signature
from typing import Any, Literal, TypedDict, TypeVar

from miner.query import Query

Function = TypeVar("Function", bound=Callable[..., Any])

Labels = str | int | Collection[str | int]
ColumnName = str | int | None


class StreamKeywords(TypedDict, total=False):
    k: int | None
    min_utility: str | float | Decimal | None
    rank: Literal["utility", "excess"]
    chance: bool
    window: int
    min_items: int
    max_items: int | None
    min_baskets: int
    closed: bool
    with_items: Labels
    without_items: Labels
    engine: str
    strategies: Collection[str]
    estimate: str
    threads: int
    max_seconds: float
    max_memory_mb: int
    max_nodes: int


class MineKeywords(StreamKeywords, total=False):
    batch: int | str | None
    measure: str | None
    where: Mapping[str, Labels]
    roll_up: str | None
    without_orders: Labels

    lookup: Any
    order: ColumnName | Sequence[str | int]
    item: ColumnName
    name: ColumnName
    quantity: ColumnName
    price: ColumnName
    value: ColumnName
    discount: ColumnName
    order_discount: ColumnName
    refund: ColumnName
    cost: ColumnName
    profit: ColumnName
    currency_column: ColumnName
    time: ColumnName
    clock: ColumnName
    customer: ColumnName
    status: ColumnName | Sequence[str | int]
    keep: ColumnName | Sequence[str | int]
    profile: str | None
    shape: str | None
    returns: str | None
    cancelled: Literal["drop", "keep"] | None
    currency: str | None
    amounts_in: Literal["units", "cents"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal[".", ","] | None
    discount_as: Literal["amount", "percent", "fraction", "unit", "order", "price"] | None
    discount_lines: Literal["spread", "keep"] | None
    cost_per: Literal["unit", "line"] | None
    reused_orders: Literal["split", "join"] | None
    encoding: str | None
    delimiter: str | None
    header: bool | None
    sheet: str | None
    skip_unreadable: bool


def shows_keywords(keywords: type) -> Callable[[Function], Function]:
    """Spell out `**settings` for `help` and for notebooks, which read the signature and not the annotation."""

    def decorate(function: Any) -> Any:
        *named, _ = (written := signature(function)).parameters.values()
        for name, kind in keywords.__annotations__.items():
            named.append(Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(Query, name, None), annotation=kind))
        function.__signature__ = written.replace(parameters=named)
        return function

    return decorate
