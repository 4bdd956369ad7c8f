"""Where the table is in a text file: its delimiter, the rows above it, and its header."""

import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from miner.errors import InputError
from miner.messages import Message
from miner.readers.formats.text import Part, csv_reader
from miner.readers.mapping.vocabulary import NO, YES, cell_kind, roles_named
from miner.readers.options import Limits, ReadOptions

SAMPLE_ROWS = 1_000
_SAMPLE_BYTES = 2**18
_TOP_ROWS = 60
_DELIMITERS = "\t;|,"
_SPMF_LINE = re.compile(r"\d+([ \t]+\d+)*\s*|[^\s:,;]+([ \t]+[^\s:,;]+)*\s*:\s*[-+.\deE]+\s*:[-+.\deE\s]+(:\s*\d+)?\s*")
_TICK = re.compile(f"{YES}|{NO}", re.I)
_TITLE = re.compile(r"(?=.* ).*\b(report|export(ed)?|baskets|transactions|sales|orders|receipts|purchases)\b", re.I)
NUMBERED_ITEM = re.compile(r"(item|product|produkt|produit|artikel|article|sku)s?[ _.#-]*\d+", re.I)

Row = list[str]


class EmptyFile(InputError):
    """Among several files this is only worth a note: a shop was closed that day."""


@dataclass
class Layout:
    """`skip` counts the lines before the first data row. `rows` is a sample of the data, with cells trimmed."""

    delimiter: str
    skip: int
    header: bool
    names: list[str]
    rows: list[Row]
    titles: int = 0
    spmf: bool = False


def find_layout(part: Part, options: ReadOptions, limits: Limits) -> Layout:
    text = part.head(_SAMPLE_BYTES)
    if not text.strip(" \t\n,;"):
        raise _empty(part)
    lines = _spmf_lines(part)
    if options.shape == "spmf" or (part.origin == "text" and not (options.shape or options.item) and _is_spmf(lines)):
        return Layout(" ", 0, False, [], [line.split() for line in lines], spmf=True)
    delimiter = "," if part.origin != "text" else options.delimiter or _delimiter(text)
    records = _records(text, delimiter, SAMPLE_ROWS)
    if not records:
        raise _empty(part)
    rows = [row for _, _, row in records]
    limits.check_columns(part.name, len(rows[0]))
    first, header = (0, True) if part.origin == "records" else _table_start(records[:_TOP_ROWS], options.header)
    data = rows[first + header :]
    if not data:
        raise EmptyFile(Message("empty", "{file} has a header but no lines below it.", file=part.name))
    width = len(rows[first]) if header else max(map(len, data))
    limits.check_columns(part.name, width)
    names = _unique(rows[first] if header else [""] * width)
    before, through, _ = records[first]
    return Layout(delimiter, through if header else before, header, names, data, titles=first)


def _empty(part: Part) -> EmptyFile:
    return EmptyFile(Message("empty", "{file} is empty.", file=part.name))


def _spmf_lines(part: Part) -> list[str]:
    """The first lines of data, below however many lines name the items."""
    with part.path.open(encoding="utf-8", newline="\n") as file:
        lines = (line for line in map(str.strip, file) if line and line[0] != "@")
        found, size = [], 0
        for line in islice(lines, SAMPLE_ROWS):
            found += [line] if line[0] not in "#%" else []
            if (size := size + len(line)) > _SAMPLE_BYTES:
                break
        return found


def _is_spmf(lines: list[str]) -> bool:
    lines = lines[:_TOP_ROWS]
    # Values between tabs are more likely a table.
    fitting = [line for line in lines if _SPMF_LINE.fullmatch(line) and "\t" not in line.partition(":")[0]]
    return (
        2 * len(fitting) >= len(lines) > 0
        and lines[0] in fitting
        and any(" " in line or ":" in line for line in fitting)
    )


def _records(text: str, delimiter: str, most: int) -> list[tuple[int, int, Row]]:
    """The rows that are not blank, each with the count of lines before it and of lines up to its end."""
    reader = csv_reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    records, before = [], 0
    for row in islice(reader, most):
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells) and not re.fullmatch(r"sep=.?", cells[0]):
            records.append((before, reader.line_num, cells))
        before = reader.line_num
    return records


def _delimiter(text: str) -> str:
    if told := re.match(r'"?sep=(.)"?\s*\n', text):
        return told[1]

    def fit(delimiter: str) -> tuple[int, int]:
        rows = [row for _, _, row in _records(text, delimiter, _TOP_ROWS) if len(row) > 1]
        roles = max((len(roles_named(row)) for row in rows[:15] if _is_names(row)), default=0)
        return roles if roles > 1 else 0, len(rows) + max(Counter(map(len, rows)).values(), default=0)

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS if delimiter in text}
    # The papers' profit tables are often a label and a number with a space between them; so are small trials.
    spaced = all(re.fullmatch(r"\S+ -?[\d.]+", line.strip()) for line in text.splitlines()[1:_TOP_ROWS] or [""])
    spaced |= (
        len({len(line.split()) for line in text.splitlines()[:_TOP_ROWS]}) == 1
        and len(roles_named(text.split()[:10])) > 2
    )
    spaced = spaced or (not fits and _are_spaced_baskets(text))
    return max((each for each in fits if fits[each][1]), key=fits.__getitem__, default=" " if spaced else ",")


def _are_spaced_baskets(text: str) -> bool:
    """In "green tea" the words keep their places, but a basket's items can stand anywhere."""
    rows = [row for line in text.splitlines()[:SAMPLE_ROWS] if (row := line.split())]
    firsts, later = {row[0] for row in rows}, {word for row in rows for word in row[1:]}
    return len(set(map(len, rows))) > 1 and 2 * len(firsts & later) > len(firsts)


def _typed(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if cell_kind(cell) not in ("text", "blank")}


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_names(row: Row) -> bool:
    return 4 * len(_typed(row)) < _filled(row)


def _table_start(records: list[tuple[int, int, Row]], header: bool | None) -> tuple[int, bool]:
    """The row at which the table starts, and whether that row is a header."""
    rows = [row for _, _, row in records]
    first, found = _by_names(rows) or _above_ticks(rows) or _by_values(rows) or _below_title(records)
    return first, found if header is None else header


def _by_names(rows: list[Row]) -> tuple[int, bool] | None:
    def signs(row: Row) -> int:
        numbered = sum(bool(NUMBERED_ITEM.fullmatch(cell)) for cell in row)
        keyed = any(re.fullmatch(r".*[ _]id|id|name", cell, re.I) and not roles_named([cell]) for cell in row)
        return len(roles_named(row)) + keyed + 2 * (numbered > 1) if _is_names(row) else 0

    best = max(range(len(rows)), key=lambda place: signs(rows[place]))
    counting = [[str(number) for number in range(start, start + len(rows[0]))] for start in (0, 1)]
    if len(rows[0]) > 2 and rows[0] in counting and not _typed(rows[-1]):
        return 0, True
    # Shops sell "Dates" and "Goods", so a header must also be about as wide as the rows below it.
    if signs(rows[best]) > 1 and (best == 0 or 2 * _filled(rows[best]) > _filled(rows[min(best + 1, len(rows) - 1)])):
        return best, True
    return (0, True) if _filled(rows[0]) == 1 and roles_named(rows[0]) & {"item", "order"} else None


def _above_ticks(rows: list[Row]) -> tuple[int, bool] | None:
    """A matrix's header, where its cells are words such as yes and no."""
    ticks = len(rows) > 2 and all(_TICK.fullmatch(cell) for row in rows[1:] for cell in row)
    return (0, True) if ticks and _is_names(rows[0]) and not any(map(_TICK.fullmatch, rows[0])) else None


def _by_values(rows: list[Row]) -> tuple[int, bool] | None:
    """Data starts where the columns that hold numbers or dates begin to do so."""
    body = rows[len(rows) // 2 :]
    counts = Counter(place for row in body for place in _typed(row))
    if not (usual := {place for place, count in counts.items() if count > 0.8 * len(body)}):
        sparse = len(counts) > 1 and not any(cell_kind(cell) == "text" for row in body for cell in row[1:])
        return (0, True) if sparse and _is_names(rows[0]) else None
    start = next((place for place, row in enumerate(rows) if 4 * len(usual & _typed(row)) > 3 * len(usual)), 0)
    if not start:
        flags = all(cell in ("0", "1") for row in rows[1:] for cell in row[1:])
        return 0, flags and len(rows) > 2 and len(rows[0]) > 2 and len(set(rows[0])) == len(rows[0])
    above = [place for place in range(start) if _filled(rows[place]) >= max(_filled(rows[start]) - 1, 2)]
    if names := [place for place in above if not usual & _typed(rows[place])]:
        return max(reversed(names), key=lambda place: len(set(rows[place]) - {""})), True
    return (above[0] if above else start), False


def _below_title(records: list[tuple[int, int, Row]]) -> tuple[int, bool]:
    """With only words to go by, a title says what no other row does, and is set off by a blank line or its wording."""
    gaps = [place for place in range(1, len(records)) if records[place][0] > records[place - 1][1]]
    if len(gaps) != 1 and len(records) > 2 and _filled(records[0][2]) == 1 and _TITLE.match(records[0][2][0]):
        gaps = [1]
    if len(gaps) == 1 and gaps[0] <= 6 and _filled(records[0][2]) <= 2:
        above = [row for _, _, row in records[: gaps[0]]]
        below = [cell for _, _, row in records[gaps[0] :] for cell in row if cell]
        if 2 * len(set(below)) < len(below) + 20 and not set(below) & {cell for row in above for cell in row}:
            return gaps[0], False
    return 0, False


def _unique(header: Row) -> list[str]:
    names: dict[str, str] = {}
    for place, cell in enumerate(header, 1):
        name = unicodedata.normalize("NFC", cell) or f"column {place}"
        while name.casefold() in names:
            name = f"{name} ({place})"
        names[name.casefold()] = name
    return list(names.values())
