"""Parquet, JSON and data frames, written out as CSV so that one path reads everything."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import orjson

from miner.errors import InputError
from miner.readers.formats.text import Part
from miner.readers.mapping.vocabulary import roles_named
from miner.readers.options import PREVIEW_LINES, Limits
from miner.readers.tables.database import Database, identifier, literal


def from_parquet(database: Database, path: Path, name: str, limits: Limits, preview: bool) -> Part:
    try:
        [(rows,)] = database.rows(f"SELECT num_rows FROM parquet_file_metadata({literal(path)})")
        query = f"SELECT * FROM read_parquet({literal(path)}, hive_partitioning = false)"
        # A cell takes at least two bytes as text.
        if 2 * rows * len(database.connection.sql(query).columns) > limits.unpacked_bytes:
            raise InputError(f"{name} unpacks to more than the limit of {limits.unpacked_bytes / 2**20:,.0f} MB.")
        return _write(database, query, name, limits, preview)
    except duckdb.Error:
        raise InputError(f"{name} is damaged or cut short, and cannot be read as Parquet.") from None


def from_json(database: Database, part: Part, limits: Limits, preview: bool) -> Part:
    """JSON Lines, or one array of objects. Every value is taken as text, since DuckDB would guess at dates."""
    head = part.head(4096).lstrip()
    layout = "array" if re.match(r"\[\s*\{", head) else "unstructured"
    records = f"read_json_objects({literal(part.path)}, format = '{layout}')"
    try:
        [(shape, count)] = database.rows(f"SELECT json_group_structure(json), count(*) FROM {records}")
        structure = _as_text(orjson.loads(shape))
        if structure == "VARCHAR":
            raise InputError(f"{part.name} mixes JSON objects with other values. Each line must be one object.")
        values = f"json_transform(json, {literal(orjson.dumps(structure).decode())})"
        columns = f"unnest({values})" if isinstance(structure, dict) else f"{values} AS items"
        query = f"SELECT {columns} FROM {records}"
        if count == 1 and (key := _wrapped(structure)):
            query = f"SELECT unnest(entry) FROM (SELECT unnest({identifier(key)}) AS entry FROM ({query}))"
        table = _write(database, query, part.name, limits, preview)
        return replace(table, cut=table.cut or part.cut)
    except duckdb.Error:
        raise _json_error(part, whole=layout == "array" or head.startswith("{\n")) from None


def _wrapped(structure: Any) -> str | None:
    """The key under which an API's answer lists its records, as in {"orders": [...]}."""

    def lists(fields: Any) -> dict[str, Any]:
        entries = fields.items() if isinstance(fields, dict) else ()
        return {key: each[0] for key, each in entries if isinstance(each, list) and isinstance(each[0], dict)}

    for key, entry in lists(structure).items():
        has_lines = any(re.search("item|product|lines$", inner, re.I) for inner in lists(entry))
        is_one_order = "order" in roles_named(structure.keys() - {key})
        if len(structure) == 1 or (not is_one_order and (has_lines or "order" in roles_named(entry))):
            return key
    return None


def _as_text(structure: Any) -> Any:
    if isinstance(structure, dict) and structure:
        return {key: _as_text(value) for key, value in structure.items() if key}
    return [_as_text(structure[0])] if isinstance(structure, list) else "VARCHAR"


def _json_error(part: Part, whole: bool) -> InputError:
    with part.path.open("rb") as file:
        for before, text in enumerate([file.read()] if whole else file):
            try:
                orjson.loads(text.rstrip() or b"{}")
            except orjson.JSONDecodeError as error:
                return InputError(f"{part.place(before + error.lineno)} is not valid JSON: {error.msg}.")
    return InputError(f"{part.name} is JSON, but its records do not make a table. Do two keys differ only in case?")


def from_frame(database: Database, frame: Any, limits: Limits, preview: bool) -> Part:
    library = type(frame).__module__.partition(".")[0]
    if library == "polars" and hasattr(frame, "lazy"):
        import polars as pl

        # Through Parquet, because handing a polars frame to DuckDB needs pyarrow.
        path = database.new_file()
        frame.lazy().with_columns(pl.selectors.datetime().dt.replace_time_zone(None)).collect().write_parquet(path)
        return from_parquet(database, path, "the frame", limits, preview)
    if not hasattr(frame, "select_dtypes"):
        raise InputError(
            f"Cannot read a {type(frame).__name__}. Give a path, an open file or a pandas or polars frame."
        )
    frame = frame.reset_index(drop=not any(frame.index.names) or any(name in frame for name in frame.index.names))
    frame.columns = [str(name) for name in frame.columns]
    if frame.empty:
        raise InputError("The frame is empty.")
    for place, kind in enumerate(frame.dtypes):
        if getattr(kind, "tz", None):  # keep the shop's own clock
            frame.isetitem(place, frame.iloc[:, place].dt.tz_localize(None))
        elif str(kind).startswith("Sparse"):
            frame.isetitem(place, frame.iloc[:, place].sparse.to_dense())
        elif str(kind).startswith(("period", "interval", "complex")):
            frame.isetitem(place, frame.iloc[:, place].astype(str))
    try:
        database.connection.register("frame", frame)
        return _write(database, "SELECT * FROM frame", "the frame", limits, preview)
    except duckdb.Error as error:
        raise InputError(f"The frame cannot be read: {str(error).splitlines()[0]}") from None


def _write(database: Database, query: str, name: str, limits: Limits, preview: bool) -> Part:
    database.run("SET TimeZone = 'UTC'")
    relation = database.connection.sql(query := _flattened(database, query))
    limits.check_columns(name, len(relation.columns))
    cells = ", ".join(
        f"{_text(identifier(column), kind.id)} AS {identifier(column)}"
        for column, kind in zip(relation.columns, relation.types, strict=True)
    )
    path = database.new_file()
    limit = f"LIMIT {PREVIEW_LINES}" if preview else ""
    [(rows,)] = database.rows(f"COPY (SELECT {cells} FROM ({query}) {limit}) TO {literal(path)} (FORMAT csv, HEADER)")
    return Part(name, path, origin="records", lines=rows + 1, cut=preview and rows == PREVIEW_LINES)


def _text(column: str, kind: str) -> str:
    if kind in ("float", "double"):
        # Whole numbers turn into floats in a column with gaps, but order 17850.0 is order 17850.
        return rf"regexp_replace({column}::VARCHAR, '\.0$|^-?nan$', '')"
    if kind in ("list", "array"):
        return f"to_json({column})::VARCHAR"
    return f"translate({column}::VARCHAR, chr(10) || chr(13), '  ')" if kind in ("varchar", "enum") else column


def _flattened(database: Database, query: str) -> str:
    """Nested fields become columns, and an order's list of line items becomes lines."""
    while True:
        relation = database.connection.sql(query)
        kinds: dict[str, Any] = dict(zip(relation.columns, relation.types, strict=True))
        lists = [
            column
            for column, kind in kinds.items()
            if kind.id == "list" and (entry := kind.children[0][1]).id == "struct" and _holds_items(column, entry)
        ]
        if any(kind.id == "struct" for kind in kinds.values()):
            columns = [each for column, kind in kinds.items() for each in _fields(column, kind)]
            query = f"SELECT {', '.join(columns)} FROM ({query})"
        elif lists and not any(column.startswith("line item.") for column in kinds):
            inner = identifier(max(lists, key=lambda column: bool(re.search("item|product", column, re.I))))
            query = f'SELECT * EXCLUDE ({inner}), unnest({inner}) AS "line item" FROM ({query})'
        else:
            return query


def _holds_items(column: str, entry: Any) -> bool:
    named = roles_named([field for field, _ in entry.children])
    return bool(named & {"item", "quantity"} or re.search("item|product", column, re.I))


def _fields(column: str, kind: Any) -> list[str]:
    if kind.id != "struct":
        return [identifier(column)]
    parent = identifier(column)
    return [f"{parent}.{identifier(field)} AS {identifier(f'{column}.{field}')}" for field, _ in kind.children]
