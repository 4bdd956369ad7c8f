"""The typed, nested records of a query, written out as CSV so that one path reads everything."""

import re
from collections.abc import Mapping
from typing import Any

from miner.readers.errors import refusal
from miner.readers.formats.nested_money import as_returns, field_of, refunded_amount, refunded_lines
from miner.readers.formats.text import PREVIEW_BYTES, Part
from miner.readers.mapping.vocabulary import roles_named
from miner.readers.options import Limits, check_size
from miner.readers.tables.database import Database, identifier, literal

_ANY_LENGTH = ("varchar", "blob", "enum", "list", "array", "map")


def write_records(
    database: Database, query: str, name: str, limits: Limits, preview: bool, zones: Mapping[str, str] | None = None
) -> Part:
    """`zones` gives the time zone in which to show a field's instants, by its name."""
    database.run("SET TimeZone = 'UTC'")
    relation = database.connection.sql(query := _flattened(database, query))
    kinds: dict[str, str] = {column: kind.id for column, kind in zip(relation.columns, relation.types, strict=True)}
    limits.check_columns(name, len(kinds))
    part = Part(name, database.new_file(), origin="records")
    if most := _measure(database, query, kinds, part, limits, preview):
        query, part.cut = f"{query} LIMIT {most}", True
    cells = ", ".join(
        f"{_text(identifier(column), kind, (zones or {}).get(column.rpartition('.')[2]))} AS {identifier(column)}"
        for column, kind in kinds.items()
    )
    [(rows,)] = database.rows(f"COPY (SELECT {cells} FROM ({query})) TO {literal(part.path)} (FORMAT csv, HEADER)")
    part.lines = rows + 1
    return part


def _measure(database: Database, query: str, kinds: dict[str, str], part: Part, limits: Limits, preview: bool) -> int:
    """Refuse records past a limit, and give the number at which a preview stops, or 0 for all.

    A value that is stored once may stand in every row. Measuring it makes no copies, as writing it would.
    """
    lengths = [f"strlen({identifier(column)}::VARCHAR)" for column, kind in kinds.items() if kind in _ANY_LENGTH]
    most = min(limits.unpacked_bytes, PREVIEW_BYTES) if preview else limits.unpacked_bytes
    for record, length, size in database.rows(
        f"""SELECT * FROM (SELECT row_number() OVER (), length, sum(length) OVER (ROWS UNBOUNDED PRECEDING) AS size
            FROM (SELECT list_sum([{", ".join([*lengths, str(2 * len(kinds))])}]) AS length FROM ({query})))
        WHERE length > {limits.line_length} OR size > {most} LIMIT 1"""
    ):
        check_size(part.name, size, limits.unpacked_bytes)
        if length > limits.line_length:
            text = "{place} is {length:,} bytes long, and the limit is {limit:,}."
            raise refusal("long_line", text, place=part.place(record + 1), length=length, limit=limits.line_length)
        return record
    return 0


def _text(column: str, kind: str, zone: str | None) -> str:
    if kind in ("float", "double"):
        # Whole numbers turn into floats in a column with gaps, but order 17850.0 is order 17850.
        return rf"regexp_replace({column}::VARCHAR, '\.0$|^-?nan$', '')"
    if kind in ("list", "array"):
        return f"to_json({column})::VARCHAR"
    if kind == "timestamp with time zone" and zone:
        if re.fullmatch(r"[-+]\d\d:\d\d", zone):
            return f"{column}::TIMESTAMP + INTERVAL {literal(zone.lstrip('+') + ':00')}"
        return f"timezone({literal(zone)}, {column})"
    if kind in ("varchar", "enum"):
        return f"replace(replace({column}::VARCHAR, chr(10), ' '), chr(13), ' ')"
    return column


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
            return _lines(database, query, kinds, inner)
        else:
            return query


def _lines(database: Database, query: str, kinds: dict[str, Any], items: str) -> str:
    """A row for each entry of the list `items`, and after them one for each line that was refunded."""

    def unnested(entries: str, more: str = "") -> str:
        return _flattened(
            database, f'SELECT * EXCLUDE ({items}), unnest({entries}) AS "line item"{more} FROM ({query})'
        )

    if not (refunded := refunded_lines(kinds)):
        total = refunded_amount(kinds)
        return unnested(items, f', {total} AS "refunded amount"' if total else "")
    sales, returns = unnested(items), unnested(refunded)
    columns = as_returns(*(database.connection.sql(each).columns for each in (returns, sales)))
    return f"SELECT * FROM ({sales}) UNION ALL BY NAME SELECT {columns} FROM ({returns})"


def _holds_items(column: str, entry: Any) -> bool:
    named = roles_named([field for field, _ in entry.children])
    return bool(named & {"item", "quantity"} or re.search("item|product", column, re.I))


def _fields(column: str, kind: Any) -> list[str]:
    if kind.id != "struct":
        return [identifier(column)]
    fields = dict(kind.children)
    return [f"{field_of(identifier(column), fields, field)} AS {identifier(f'{column}.{field}')}" for field in fields]
