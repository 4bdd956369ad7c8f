"""Parquet files."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from miner.readers.errors import refusal
from miner.readers.formats.records import write_records
from miner.readers.formats.text import Part
from miner.readers.options import Limits, check_size
from miner.readers.tables.database import Database, literal


def from_parquet(database: Database, path: Path, name: str, limits: Limits, preview: bool) -> Part:
    file = literal(path)
    try:
        [(columns, cells, size)] = database.rows(
            f"""SELECT count(DISTINCT column_id), sum(num_values), sum(total_uncompressed_size)
            FROM parquet_metadata({file})"""
        )
        limits.check_columns(name, columns)
        check_size(name, max(cells or 0, size or 0), limits.unpacked_bytes)
        query = f"SELECT * FROM read_parquet({file}, hive_partitioning = false)"
        return write_records(database, query, name, limits, preview, _time_zones(database, file))
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error:
        raise refusal("damaged", "{file} is damaged or cut short, and cannot be read as Parquet.", file=name) from None


def _time_zones(database: Database, file: str) -> dict[str, str]:
    """Parquet holds instants. pandas, polars and Arrow keep the shop's zone in a schema of their own beside them."""

    def zones(fields: Iterable[Any]) -> Iterator[tuple[str, str]]:
        for field in fields:
            if zone := getattr(field.type, "tz", None):
                yield field.name, zone
            yield from zones(map(field.type.field, range(field.type.num_fields)))

    found = database.rows(f"SELECT value FROM parquet_kv_metadata({file}) WHERE key = 'ARROW:schema'")
    try:
        return dict(zones(pa.ipc.read_schema(pa.py_buffer(b64decode(found[0][0]))))) if found else {}
    except (ValueError, OSError, EOFError, pa.ArrowException):  # the data is sound without it
        return {}
