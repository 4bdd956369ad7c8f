"""JSON Lines, an array of records, or an API's answer that wraps them, as in {"orders": [...]}."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import duckdb
import orjson

from miner.errors import InputError
from miner.readers.errors import refusal
from miner.readers.formats.json_structure import JsonStructure
from miner.readers.formats.json_wrappers import documents, unwrap
from miner.readers.formats.records import write_records
from miner.readers.formats.text import Part
from miner.readers.options import PREVIEW_LINES, Limits
from miner.readers.tables.database import Database, literal

_RECORD_BYTES = 2**24  # the most that DuckDB takes


def from_json(database: Database, part: Part, limits: Limits, preview: bool) -> Part:
    """Every value is taken as text, since DuckDB would guess at dates."""
    with part.path.open("rb") as file:
        head = file.read(2**17)
    is_array = bool(re.match(rb"\s*\[\s*[\[\]{]", head))
    path = part.path
    if head.lstrip().startswith(b"{") and unwrap(part, inner := database.new_file(), limits):
        path, is_array = inner, True
    records = (
        f"SELECT json FROM read_json_objects({literal(path)}, format = '{'array' if is_array else 'unstructured'}')"
    )
    records += f" LIMIT {PREVIEW_LINES}" * preview
    try:
        structure = JsonStructure(part.name, limits).of(_fetched(database, records))
        values = f"json_transform(json, {literal(orjson.dumps(structure).decode())})"
        columns = f"unnest({values})" if isinstance(structure, dict) else f"{values} AS items"
        table = write_records(database, f"SELECT {columns} FROM ({records})", part.name, limits, preview)
    except (duckdb.InvalidInputException, json.JSONDecodeError):
        raise _invalid(part, limits) from None
    return replace(
        table, cut=table.cut or part.cut or (preview and (table.lines or 0) > PREVIEW_LINES), encoding=part.encoding
    )


def _fetched(database: Database, query: str) -> Iterator[str]:
    result = database.run(query)
    while rows := result.fetchmany(256):
        yield from (text for (text,) in rows if text)


def _invalid(part: Part, limits: Limits) -> InputError:
    """`documents` names the line of a syntax error. Where there is none, DuckDB met a record too long for it."""
    for _ in documents(part, limits):
        pass
    text = "{file} has a JSON record of over {megabytes} MB, which is the limit, or more than one array of records."
    return refusal("long_line", text, file=part.name, megabytes=_RECORD_BYTES >> 20)
