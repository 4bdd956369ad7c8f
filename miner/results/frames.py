"""Results as a pandas or polars DataFrame, built from whole columns."""

from collections.abc import Iterable
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.errors import QueryError

if TYPE_CHECKING:
    from miner.results.window import WindowResult

Library = Literal["pandas", "polars"]


def to_frame(results: "Iterable[WindowResult]", library: Library) -> Any:
    """One row for each itemset of one or more windows. Amounts with decimals become floats, to suit arithmetic."""
    if library not in ("pandas", "polars"):
        raise QueryError("library", f"must be 'pandas' or 'polars', not {library!r}")
    module = import_module(library)
    windows = [_columns(result) for result in results]
    columns = {name: _join([window[name] for window in windows]) for name in windows[0]}
    if library == "pandas":
        columns["previous_rank"] = module.arrays.IntegerArray(columns["previous_rank"], columns["previous_rank"] == 0)
        return module.DataFrame(columns)
    frame = module.DataFrame(columns, nan_to_null=True)
    return frame.with_columns(module.col("previous_rank").replace(0, None))


def _columns(result: "WindowResult") -> dict[str, Any]:
    rows, ranking = result.rows, result.ranking
    size = len(rows)

    def amounts(units: Int64s) -> NDArray[Any]:
        return units / float(10**result.scale) if result.scale else units

    def moments(moment: Any) -> NDArray[np.datetime64]:
        on_the_clock = moment.replace(tzinfo=None) if hasattr(moment, "tzinfo") else moment
        return np.full(size, np.datetime64(on_the_clock, "us"))

    return {
        "window": np.full(size, result.window),
        "start": moments(result.start),
        "end": moments(result.end),
        "partial": np.full(size, result.partial),
        "rank": np.arange(1, size + 1),
        "items": rows.items,
        "names": rows.names,
        "utility": amounts(ranking.utilities),
        "baskets": ranking.baskets,
        "parts": rows.split(amounts(ranking.parts).tolist()),
        "share": rows.shares,
        "lift": rows.lifts,
        "largest_order_share": rows.largest_order_shares,
        "change": rows.changes,
        "previous_rank": ranking.previous.astype(np.int64),
    }


def _join(parts: list[Any]) -> Any:
    return list(chain.from_iterable(parts)) if isinstance(parts[0], list) else np.concatenate(parts)
