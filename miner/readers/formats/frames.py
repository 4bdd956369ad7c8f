"""pandas and polars frames. Times stay on the clock that they show."""

from datetime import datetime
from typing import Any

import duckdb

from miner.readers.errors import refusal
from miner.readers.formats.parquet import from_parquet
from miner.readers.formats.records import write_records
from miner.readers.formats.text import Part
from miner.readers.options import Limits
from miner.readers.tables.database import Database

_NAME = "the frame"


def from_frame(database: Database, frame: Any, limits: Limits, preview: bool) -> Part:
    if type(frame).__module__.partition(".")[0] == "polars" and hasattr(frame, "lazy"):
        # Through Parquet, whose reader knows the time zones of nested fields.
        frame.lazy().collect().write_parquet(path := database.new_file())
        return from_parquet(database, path, _NAME, limits, preview)
    if not hasattr(frame, "select_dtypes"):
        text = "Cannot read a {kind}. Give a path, an open file or a pandas or polars frame."
        raise refusal("not_a_source", text, kind=type(frame).__name__)
    frame = frame.reset_index(drop=not any(frame.index.names) or any(name in frame for name in frame.index.names))
    frame.columns = [str(name) for name in frame.columns]
    if frame.empty:
        raise refusal("empty", "The frame is empty.")
    for place in range(frame.shape[1]):
        if (column := _readable(frame.iloc[:, place])) is not None:
            frame.isetitem(place, column)
    try:
        database.connection.register("frame", frame)
        return write_records(database, "SELECT * FROM frame", _NAME, limits, preview)
    except duckdb.Error as error:
        raise refusal("damaged", "The frame cannot be read: {cause}", cause=str(error).splitlines()[0]) from None


def _readable(column: Any) -> Any:
    """A column that DuckDB would refuse or move to UTC, in a form that it would not. None for any other."""
    kind = column.dtype
    if getattr(getattr(kind, "pyarrow_dtype", kind), "tz", None):
        return column.dt.tz_localize(None)
    if str(kind).startswith("Sparse"):
        return column.sparse.to_dense()
    if str(kind).startswith(("period", "interval", "complex")):
        return column.astype(str)
    if str(kind) in ("object", "category") and isinstance(next(iter(column.dropna()), None), datetime):
        return column.astype(object).map(str, na_action="ignore")
    return None
