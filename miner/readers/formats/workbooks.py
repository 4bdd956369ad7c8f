"""Excel and OpenDocument workbooks: each sheet is a table, and one or more of them hold the sales."""

import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from miner.data.catalog import fold
from miner.messages import Message, Option
from miner.readers.errors import OptionError, refusal
from miner.readers.formats.text import Part, csv_reader
from miner.readers.mapping.vocabulary import roles_named
from miner.readers.options import PREVIEW_LINES, Limits, check_size

_CONVERTER = Path(__file__).with_name("sheets_to_csv.py")
_TOP_ROWS = 30


class Sheet(NamedTuple):
    name: str
    part: Part
    visible: bool
    height: int
    width: int


class Workbook(NamedTuple):
    parts: list[Part]
    sheets: list[str]
    notes: list[str]


def convert(path: Path, name: str, size: int, stem: Path, limits: Limits, preview: bool) -> list[Sheet]:
    """Write the sheets as CSV, in the memory and time that an honest workbook of this unpacked size needs."""
    memory, seconds = min(2**30 + 16 * size, 6 * 2**30), 30 + size // 2**20
    job = [str(path), str(stem), PREVIEW_LINES if preview else None, limits.columns, limits.unpacked_bytes, memory]
    try:
        command = [sys.executable, "-P", str(_CONVERTER), json.dumps(job)]
        answer = json.loads(subprocess.run(command, capture_output=True, timeout=seconds, check=True).stdout)
    except subprocess.SubprocessError:
        text = (
            "{file} cannot be opened in {megabytes:,} MB of memory and {seconds:,} s. It may be damaged, or have a "
            "stray cell far from the table or very heavy formulas. Save its sheet of sales as CSV."
        )
        raise refusal("heavy_workbook", text, file=name, megabytes=memory >> 20, seconds=seconds) from None
    if number := answer.get("errno"):
        raise OSError(number, os.strerror(number), str(stem.parent))
    if "error" in answer:
        raise refusal("damaged", "{file} cannot be read as a workbook: {cause}.", file=name, cause=answer["error"])
    sheets = []
    for each in answer["sheets"]:
        label = f"{name}, sheet {each['name']}" if len(answer["sheets"]) > 1 else name
        part = Part(label, Path(each.pop("path")), origin="sheet", cut=preview and each["height"] > PREVIEW_LINES)
        sheets.append(Sheet(part=part, **each))
    check_size(name, sum(sheet.part.path.stat().st_size for sheet in sheets), limits.unpacked_bytes)
    if widest := max((sheet for sheet in sheets if sheet.visible), key=lambda sheet: sheet.height, default=None):
        limits.check_columns(widest.part.name, widest.width)
    return sheets


def choose(sheets: list[Sheet], name: str, wanted: str | None) -> Workbook:
    """The wanted sheet; or else the one most like order lines, with any others that have the same header.

    The visible sheets with other headers follow, as spare parts.
    """
    named = _named(wanted, sheets, name) if wanted else None
    filled = [sheet for sheet in sheets if (sheet.visible or sheet is named) and sheet.part.path.stat().st_size]
    if not filled or (named and named not in filled):
        raise refusal("empty", "{file} is empty.", file=named.part.name if named else name)
    headers = {sheet.name: _header(sheet.part) for sheet in filled}
    main = named or max(filled, key=lambda sheet: ({"order", "item"} <= roles_named(headers[sheet.name]), sheet.height))
    chosen = [named] if named else [sheet for sheet in filled if headers[sheet.name] == headers[main.name]]
    spare = [sheet.part for sheet in filled if headers[sheet.name] != headers[main.name]]
    for part in spare:
        part.spare = part.packed = True
    notes: list[str] = []
    if len(filled) > 1 and not named:
        text = "Of the {count} sheets in {file}, the sales are read from: {used}. To read another, set {option}."
        used = ", ".join(sheet.name for sheet in chosen)
        notes.append(Message("sheets", text, Option("sheet"), count=len(filled), file=name, used=used))
    return Workbook([sheet.part for sheet in chosen] + spare, [sheet.name for sheet in sheets], notes)


def _named(wanted: str, sheets: list[Sheet], book: str) -> Sheet:
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)} | {
        fold(each.name): each for each in sheets
    }
    if fold(wanted) not in by_name:
        text, names = "{file} has no sheet {sheet!r}; it has {sheets}", ", ".join(sheet.name for sheet in sheets)
        raise OptionError("sheet", Message("no_sheet", text, file=book, sheet=wanted, sheets=names))
    return by_name[fold(wanted)]


def _header(part: Part) -> set[str]:
    with part.path.open(encoding="utf-8", newline="") as file:
        rows = [{fold(cell) for cell in row if cell.strip()} for row in islice(csv_reader(file), _TOP_ROWS)]
    return max(rows, key=lambda row: (len(roles_named(row)), bool(row)))
