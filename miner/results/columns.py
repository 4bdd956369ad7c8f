"""The columns of a row. JSON, CSV, frames, text, the report and the page all follow this one table.

To add a statistic, put an array with an entry for each row in `Ranking.statistics`, and describe it here.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from miner.query import Query

if TYPE_CHECKING:
    from miner.results.rows import Rows

# labels, amounts: an entry for each item of each row. amount, amounts: whole units, shown exactly at the data's scale.
# count: 0 or more. rank: from 1, with 0 for none. share, ratio, number: floats, with NaN for none.
Kind = Literal["labels", "amount", "amounts", "count", "rank", "share", "ratio", "number", "flag", "word"]

_CHANGES = np.array(["up", "same", "down", "new"], object)


class ResultColumn(NamedTuple):
    name: str
    kind: Kind
    help: str
    heading: str | None = None  # gives it a column of figures in tables that people read
    places: int = 4  # decimals kept of a float
    source: "Callable[[Rows], Any] | None" = None  # its array, if that is not in `Ranking.statistics`
    when: Callable[[Query], bool] | None = None  # the queries whose rows have it, if not all do


def _changes(rows: "Rows") -> Any:
    previous = rows.ranking.previous
    return _CHANGES[np.where(previous, np.sign(rows.array("rank") - previous) + 1, 3)]


COLUMNS = {
    column.name: column
    for column in (
        ResultColumn("rank", "rank", "Its place in the answer", source=lambda rows: np.arange(1, len(rows) + 1)),
        ResultColumn(
            "items", "labels", "The items' labels, sorted as text", source=lambda rows: rows.texts(rows.catalog.labels)
        ),
        ResultColumn(
            "names",
            "labels",
            "The items' display names, or their labels where the data has none",
            source=lambda rows: rows.texts(rows.catalog.names or rows.catalog.labels),
        ),
        ResultColumn(
            "excess",
            "amount",
            "What the bundle earns beyond what chance would give, with bulk orders capped",
            "Excess",
            when=lambda query: query.rank == "excess",
        ),
        ResultColumn(
            "utility",
            "amount",
            "What the items earn in the baskets that hold them all",
            "Utility",
            source=lambda rows: rows.ranking.utilities,
        ),
        ResultColumn(
            "baskets",
            "count",
            "Baskets that hold every item of the bundle",
            "Baskets",
            source=lambda rows: rows.ranking.baskets,
        ),
        ResultColumn(
            "expected_baskets",
            "number",
            "Baskets that would hold it by chance, given how well its items sell and how large the baskets are",
            "By chance",
            places=2,
            when=lambda query: query.against_chance,
        ),
        ResultColumn(
            "confirmed",
            "flag",
            "Whether every item is too common beside the others for chance, allowing for the many bundles tried",
            "Confirmed",
            when=lambda query: query.against_chance,
        ),
        ResultColumn(
            "share",
            "share",
            "Of the window's total",
            "Share",
            places=8,
            source=lambda rows: rows.ranking.utilities / rows.total_units,
        ),
        ResultColumn(
            "lift", "ratio", "Its baskets over the product of its items' rates, which ignores basket size", "Lift"
        ),
        ResultColumn(
            "largest_order_share", "share", "The part that comes from the bundle's largest order", "Top order"
        ),
        ResultColumn("change", "word", "Since the last window: new, up, down or same", source=_changes),
        ResultColumn("previous_rank", "rank", "Its rank in the last window", source=lambda rows: rows.ranking.previous),
        ResultColumn("parts", "amounts", "Each item's part of the utility", source=lambda rows: rows.ranking.parts),
    )
}


def column_names(query: Query | None = None) -> tuple[str, ...]:
    """The columns of this query's rows, or without one, those that every row has."""
    return tuple(name for name, column in COLUMNS.items() if not column.when or (query and column.when(query)))


def figure_columns(names: tuple[str, ...]) -> list[ResultColumn]:
    """Those that a table shows beside a row's rank, items and change. Lift gives way to a better measure of chance."""
    hidden = "lift" if "expected_baskets" in names else None
    return [COLUMNS[name] for name in names if COLUMNS[name].heading and name != hidden]
