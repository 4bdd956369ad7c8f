"""The CSV file that lists the lines which were merged, cancelled or left out."""

import codecs
import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import amount
from miner.output.csv import quoted, safe_cell
from miner.readers.baskets.arrays import Integers, pieces
from miner.readers.baskets.audit import Audit
from miner.readers.tables.database import Cells, SpilledMeasure, gathered

_NUMBER = re.compile(r"-[\d.,]+").fullmatch  # safe as it is, and of more use as a number

Fields = NDArray[np.object_]


def left_out_csv(audit: Audit, columns: dict[str, Cells], name: str, measure: SpilledMeasure) -> Iterator[bytes]:
    """Each distinct value is made into a field once, since there may be millions of rows."""
    headings = ["file", "line", "fate", "reason", *map(safe_cell, columns), f"counted as {name}"]
    yield codecs.BOM_UTF8 + _rows([map(quoted, headings)])
    lines, fates, reasons = audit.not_kept()
    table, scale = audit.table, measure.scale
    files = _array(quoted(safe_cell(file.part.name)) for file in table.files)
    values, which = np.unique(gathered(measure.values, lines), return_inverse=True)
    coded = [
        (_array(f"{kind},{quoted(reason)}" for kind, reason in reasons), fates),
        *(_fields(cells, gathered(cells.spilled, lines)) for cells in columns.values()),
        (_array(format(amount(units, scale), "f" if scale else "d") for units in values.tolist()), which),
    ]
    for piece in pieces(len(lines)):
        records = audit.records(lines[piece])
        origins = files[table.file_of(records)].tolist(), map(str, table.line_of(records).tolist())
        yield _rows(zip(*origins, *(fields[codes[piece]].tolist() for fields, codes in coded), strict=True))


def _fields(cells: Cells, codes: Integers) -> tuple[Fields, Integers]:
    """A field for each of the codes that are used, with the codes."""
    fields, used = np.empty(cells.size, object), np.zeros(cells.size, bool)
    used[codes] = True
    for piece, texts in cells.texts_in_pieces():
        wanted = used[piece]
        fields[piece][wanted] = [quoted(text if _NUMBER(text) else safe_cell(text)) for text in texts[wanted]]
    return fields, codes


def _array(texts: Iterable[str]) -> Fields:
    return np.fromiter(texts, object)


def _rows(rows: Iterable[Iterable[str]]) -> bytes:
    return "\r\n".join([*map(",".join, rows), ""]).encode()
