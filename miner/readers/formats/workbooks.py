"""Excel and OpenDocument sheets, written out as CSV."""

import csv
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from miner.data.catalog import fold
from miner.errors import InputError
from miner.messages import Message, Option
from miner.readers.errors import OptionError
from miner.readers.formats.text import Part
from miner.readers.mapping.vocabulary import roles_named
from miner.readers.options import PREVIEW_LINES, Limits
from miner.readers.tables.database import Database


class Workbook(NamedTuple):
    parts: list[Part]
    sheets: list[str]
    notes: list[str]


def read(database: Database, file: IO[bytes], name: str, wanted: str | None, limits: Limits, preview: bool) -> Workbook:
    """The wanted sheet; or else the one most like order lines, with any others that have the same header."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_filelike(file) as book:
            found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in found]
            visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
            candidates = [_named(wanted, names, name)] if wanted else visible
            sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in candidates]
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}.") from None
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise InputError(f"{name} is empty." if not wanted else f"Sheet {wanted!r} of {name} is empty.")
    headers = {sheet.name: _header(sheet) for sheet in sheets}
    main = max(sheets, key=lambda sheet: ({"order", "item"} <= roles_named(headers[sheet.name]), sheet.height))
    chosen = [sheet for sheet in sheets if headers[sheet.name] == headers[main.name]]
    notes: list[str] = []
    if len(sheets) > 1:
        used = ", ".join(sheet.name for sheet in chosen)
        notes.append(
            Message(
                "sheets",
                "Of the {count} sheets in {file}, this reads: {used}. To read another, set {option}.",
                Option("sheet"),
                count=len(sheets),
                file=name,
                used=used,
            )
        )
    parts = [
        _write(sheet, database.new_file(), f"{name}, sheet {sheet.name}" if len(names) > 1 else name, limits, preview)
        for sheet in chosen
    ]
    return Workbook(parts, names, notes)


def _named(wanted: str, names: list[str], book: str) -> str:
    for key in (fold, lambda name: str(names.index(name) + 1)):
        if found := [name for name in names if key(name) == fold(wanted)]:
            return found[0]
    raise OptionError("sheet", f"{book} has no sheet {wanted!r}; it has {', '.join(names)}")


def _header(sheet: Any) -> list[str]:
    rows = [[fold(str(cell)) for cell in row] for row in islice(sheet.iter_rows(), 30)]
    return max(rows, key=lambda row: len(roles_named(row)))


def _write(sheet: Any, path: Path, name: str, limits: Limits, preview: bool) -> Part:
    limits.check_columns(name, sheet.width)
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = islice(sheet.iter_rows(), PREVIEW_LINES if preview else None)
        csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return Part(name, path, origin="sheet", cut=preview and sheet.height > PREVIEW_LINES)


def _cell(value: object) -> object:
    if isinstance(value, float):
        # Excel shows 15 digits; more is the noise of binary fractions.
        return int(value) if value.is_integer() else f"{value:.15g}"
    return value.replace("\n", " ").replace("\r", " ") if isinstance(value, str) else value
