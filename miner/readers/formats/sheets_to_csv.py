"""A program that writes a workbook's sheets as CSV, within a limit on its memory. `workbooks.convert` runs it.

A workbook is loaded whole, and a small file can describe a vast sheet, so this is kept out of the reader's process.
It takes a `Conversion` as JSON, and prints the sheets or an error. It imports little, so as to start quickly.
"""

import csv
import io
import json
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import python_calamine as calamine

_RESULT = re.compile(rb"(?:</f>|<f [^<>]*/>)\s*<v>(?!0?<)")


class Conversion(NamedTuple):
    """Sheet `n` goes to `stem` with `-n` added. No sheet is written past `rows`, nor all together past `size` bytes."""

    path: str
    stem: str
    rows: int | None
    columns: int
    size: int
    memory: int


def convert(job: Conversion) -> Iterator[dict[str, Any]]:
    content, room = Path(job.path).read_bytes(), job.size
    if _is_uncalculated(content):
        import formualizer

        content = formualizer.recalculate_xlsx_bytes(content)["bytes"]
    with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        for number, about in enumerate(book.sheets_metadata):
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            except calamine.MergedCellsNotSupported:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            path = f"{job.stem}-{number}"
            height = sheet.end[0] + 1 if sheet.end else 0
            with Path(path).open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                for row in islice(_rows(sheet), job.rows if sheet.width <= job.columns else 0):
                    if (room := room - writer.writerow(row)) < 0:
                        break
            visible = about.visible == calamine.SheetVisibleEnum.Visible
            yield {"name": about.name, "path": path, "visible": visible, "height": height, "width": sheet.width}


def _is_uncalculated(content: bytes) -> bool:
    """A program that writes formulas leaves their results empty or 0, for Excel to work out on opening."""
    if not content.startswith(b"PK"):
        return False
    has_formulas = False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                while chunk := sheet.read(2**22):
                    if b"</f>" in chunk:
                        has_formulas = True
                        if _RESULT.search(chunk):
                            return False
    return has_formulas


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """A cell that is merged down several rows gives its value to each."""
    if not sheet.start:
        return
    merged = defaultdict(list)
    with suppress(calamine.MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if bottom > top and 0 <= left - sheet.start[1] < sheet.width:
                merged[top].append((left - sheet.start[1], bottom))
    above: list[Any] = []
    repeating: list[tuple[int, int]] = []
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True)):
        if cells.count("") == len(cells):
            yield [" "]
            continue
        row = list(map(_cell, cells))
        if repeating := [(column, bottom) for column, bottom in repeating if bottom >= number]:
            for column, _ in repeating:
                row[column] = above[column]
        repeating += merged.get(number, ())
        yield (above := row)


def _cell(value: object) -> object:
    if isinstance(value, float):
        # Excel shows 15 digits; more is the noise of binary fractions.
        return int(value) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, str):
        return value.replace("\n", " ").replace("\r", " ")
    return value.value if isinstance(value, calamine.CellError) else value


def main() -> None:
    job = Conversion(*json.loads(sys.argv[1]))
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (job.memory, job.memory))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(json.dumps({"sheets": list(convert(job))}))
    except MemoryError:
        raise
    except Exception as error:
        print(json.dumps({"error": str(error), "errno": getattr(error, "errno", None)}))


if __name__ == "__main__":
    main()
