"""Results as a pandas or polars DataFrame, built from whole columns."""

from collections.abc import Iterable
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from miner.errors import QueryError
from miner.results.columns import COLUMNS
from miner.results.rows import Rows

if TYPE_CHECKING:
    from miner.results.window import WindowResult

Library = Literal["pandas", "polars"]


def module_of(library: Library) -> Any:
    if library not in ("pandas", "polars"):
        raise QueryError("library", f"must be 'pandas' or 'polars', not {library!r}")
    return import_module(library)


def to_frame(results: "Iterable[WindowResult]", library: Library) -> Any:
    """One row for each itemset of one or more windows. Amounts with decimals become floats, to suit arithmetic."""
    module = module_of(library)
    windows = [_columns(result) for result in results]
    columns = {name: _join([window[name] for window in windows]) for name in windows[0]}
    if library == "pandas":
        columns["previous_rank"] = module.arrays.IntegerArray(columns["previous_rank"], columns["previous_rank"] == 0)
        return module.DataFrame(columns)
    frame = module.DataFrame(columns, nan_to_null=True)
    return frame.with_columns(module.col("previous_rank").replace(0, None))


def _columns(result: "WindowResult") -> dict[str, Any]:
    size = len(result.rows)

    def moments(moment: Any) -> NDArray[np.datetime64]:
        on_the_clock = moment.replace(tzinfo=None) if hasattr(moment, "tzinfo") else moment
        return np.full(size, np.datetime64(on_the_clock, "us"))

    return {
        "window": np.full(size, result.window),
        "start": moments(result.start),
        "end": moments(result.end),
        "partial": np.full(size, result.partial),
    } | {name: _column(result.rows, name) for name in result.columns}


def _column(rows: Rows, name: str) -> Any:
    kind, array = COLUMNS[name].kind, rows.array(name)
    if kind in ("labels", "word"):
        return rows.values(name)
    if array is None:
        # Joined to another window's array, booleans take its type.
        array = np.full(len(rows), np.nan) if len(rows) else np.zeros(0, bool)
    if kind in ("amount", "amounts") and rows.scale:
        array = array / 10.0**rows.scale
    return rows.split(tuple(array.tolist())) if kind == "amounts" else array


def _join(parts: list[Any]) -> Any:
    return list(chain.from_iterable(parts)) if isinstance(parts[0], list) else np.concatenate(parts)
