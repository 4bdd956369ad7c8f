"""Text files with the same columns, loaded into DuckDB as one table whose rows can be traced to their lines."""

import csv
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import NamedTuple, TypeVar

import duckdb
import numpy as np

from miner.data.baskets import Int64s
from miner.errors import InputError
from miner.readers.errors import refusal
from miner.readers.formats.text import CsvError, Part, csv_reader
from miner.readers.mapping.vocabulary import plain
from miner.readers.options import Limits
from miner.readers.tables.database import Cells, Database, literal
from miner.readers.tables.dialect import SAMPLE_ROWS, Layout

_WHOLE_LINE = "\x1a"  # no part holds this character, so as a delimiter it splits nothing
_SCAN_MB = 64

T = TypeVar("T")


class File(NamedTuple):
    part: Part
    layout: Layout

    def place(self, name: str) -> int | None:
        names = self.layout.names
        if name in names:
            return names.index(name)
        return next((place for place, each in enumerate(names) if plain(each) == plain(name)), None)


class Table:
    """The files may differ in dialect and in the order of their columns. Names and sample are those of the first."""

    def __init__(self, files: list[File], limits: Limits) -> None:
        self.files = files
        self.limits = limits
        self.name = files[0].part.name
        self.layout = files[0].layout
        self.names = self.layout.names
        # Columns that some of the files may lack, and that are empty there.
        self.optional: set[str] = set()
        self.starts = np.zeros(1, np.int64)
        self._lines: dict[int, Int64s] = {}

    def sample(self) -> dict[str, list[str]]:
        """Without the rows that an earlier file has too, which would make every order seem to have several."""
        rows: list[tuple[str, ...]] = []
        for file in self.files:
            if len(rows) >= SAMPLE_ROWS:
                break
            places, earlier = [file.place(name) for name in self.names], set(rows)
            own = (tuple(row[n] if n is not None and n < len(row) else "" for n in places) for row in file.layout.rows)
            rows += [row for row in own if row not in earlier]
        return {name: [row[place] for row in rows[:SAMPLE_ROWS]] for place, name in enumerate(self.names)}

    def find(self, pattern: str) -> Iterator[str]:
        return (match for file in self.files for match in file.part.find(pattern))

    def encode(self, database: Database, names: list[str]) -> dict[str, Cells]:
        columns = [f"c{place}" for place in range(len(names))] + ["file"] * (len(self.files) > 1)
        # DuckDB keeps the text that it has read until its memory is full.
        with database.memory_limit(_SCAN_MB + len(columns)):
            cells = self._read(lambda query: database.encode(query, columns), names)
        files = cells[-1]
        if len(self.files) > 1:
            self._index(files.compute("('0' || text)::SMALLINT")[0][files.codes], checked=True)
        else:
            self._index(np.zeros_like(files.codes), checked=True)
        return dict(zip(names, cells, strict=False))

    def load(self, database: Database, names: list[str] | None, select: str = "coalesce(COLUMNS(*), '')") -> str:
        """A table with `file` and the named columns as c0, c1 and so on; or, with no names, each whole line as c0."""
        table = self._read(lambda query: database.create(f"SELECT {select} FROM ({query})"), names)
        self._index(database.arrays(f"SELECT file::SMALLINT FROM {table}")[0], checked=names is not None)
        return table

    def _read(self, use: Callable[[str], T], names: list[str] | None) -> T:
        try:
            result = use(self._query(names))
            changed = [part for part, _ in self.files if part.original and part.original.has_changed()]
            for part in changed:
                part.copy_original()
            return use(self._query(names)) if changed else result
        except duckdb.InvalidInputException:
            for file in self.files:
                _rewrite(file)
        try:
            return use(self._query(names))
        except duckdb.InvalidInputException:
            text = "{file} has a quoted field that runs on past the limit for a line."
            raise refusal("long_line", text, file=self.name) from None

    def _index(self, file_of_row: np.ndarray, checked: bool) -> None:
        self.starts = np.searchsorted(file_of_row, np.arange(len(self.files) + 1, dtype=file_of_row.dtype))
        for number, (file, count) in enumerate(zip(self.files, np.diff(self.starts), strict=True)):
            if checked and count + file.layout.skip != file.part.lines:
                # A field spans lines, or else a quote never closes, which DuckDB passes over in silence.
                self._lines[number] = np.fromiter((line for line, _ in _records(file)), np.int64)
                if len(self._lines[number]) != count:
                    text = "{file} has quotes that leave it unclear where its lines end."
                    raise refusal("unclear_quotes", text, file=file.part.name)

    def _query(self, names: list[str] | None) -> str:
        runs = groupby(range(len(self.files)), lambda number: id(self.files[number].layout))
        return " UNION ALL ".join(self._scan(list(numbers), names) for _, numbers in runs)

    def _scan(self, numbers: list[int], names: list[str] | None) -> str:
        file = self.files[numbers[0]]
        if names is None:
            width, cells, dialect = 1, ["f0"], f"delim = '{_WHOLE_LINE}', quote = '', escape = ''"
        else:
            width, cells = len(file.layout.names), [_field(file, name, self.optional) for name in names]
            dialect = f"delim = {literal(file.layout.delimiter)}, quote = '\"', escape = '\"'"
        paths = ", ".join(literal(self.files[number].part.path) for number in numbers)
        fields = ", ".join(f"f{place}: 'VARCHAR'" for place in range(width))
        columns = ", ".join(f"{cell} AS c{place}" for place, cell in enumerate(cells))
        # Each file is given a buffer of its own, which for a zip of small files would be most of the work.
        buffer = min(
            max(self.files[number].part.path.stat().st_size for number in numbers) + 1024, 4 * self.limits.line_length
        )
        return rf"""
            SELECT (file_index + {numbers[0]})::VARCHAR AS file, {columns}
            FROM read_csv([{paths}], columns = {{{fields}}}, {dialect}, skip = {file.layout.skip}, header = false,
                auto_detect = false, null_padding = true, parallel = false, compression = 'none', new_line = '\n',
                hive_partitioning = false, max_line_size = {buffer}, buffer_size = {buffer})"""

    def file_of(self, records: Int64s) -> Int64s:
        return np.searchsorted(self.starts, records, side="right") - 1

    def line_of(self, records: Int64s) -> Int64s:
        """The line of its file on which each row of the loaded table starts."""
        numbers = self.file_of(records)
        within = records - self.starts[numbers]
        lines = within + np.array([file.layout.skip + 1 for file in self.files])[numbers]
        for number, known in self._lines.items():
            lines[numbers == number] = known[within[numbers == number]]
        return lines

    def place(self, record: int) -> str:
        records = np.array([record])
        return self.files[self.file_of(records)[0]].part.place(int(self.line_of(records)[0]))


def _field(file: File, name: str, optional: set[str]) -> str:
    if (place := file.place(name)) is None:
        if name in optional:
            return "''"
        text = "{file} has no column {column!r}, which the first file has."
        raise refusal("no_column", text, file=file.part.name, column=name)
    return f"f{place}"


def _records(file: File) -> Iterator[tuple[int, list[str]]]:
    """Each data row with its first line. This is the slow, careful reading, for files that DuckDB balks at."""
    part, layout = file
    with part.path.open(encoding="utf-8", newline="\n") as text:
        lines = islice(text, layout.skip, None)
        reader = csv_reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
        while True:
            line = layout.skip + reader.line_num + 1
            try:
                yield line, next(reader)
            except StopIteration:
                return
            except CsvError:
                raise _bad_quote(part, line) from None


def _bad_quote(part: Part, line: int) -> InputError:
    text = (
        '{place} has a quote (") that is not closed where its field ends. '
        'A quote inside a quoted field must be doubled ("").'
    )
    return refusal("unclosed_quote", text, place=part.place(line), file=part.name)


def _rewrite(file: File) -> None:
    """Write the file again in strict CSV, line for line, or name the line that cannot be read."""
    part, layout = file
    width = len(layout.names)
    part.copy_original()
    tidy = part.path.with_suffix(".tidy")
    with part.path.open(encoding="utf-8", newline="\n") as text, tidy.open("w", encoding="utf-8", newline="") as out:
        out.write(" \n" * layout.skip)
        writer = csv.writer(out, delimiter=layout.delimiter, lineterminator="\n")
        held: list[str] = []

        def lines() -> Iterator[str]:
            for line in islice(text, layout.skip, None):
                held.append(line)
                yield line

        line = layout.skip + 1
        for row in csv_reader(lines(), delimiter=layout.delimiter, skipinitialspace=True):
            if len(held) > 1:
                try:
                    next(csv_reader(held, delimiter=layout.delimiter, skipinitialspace=True, strict=True))
                except CsvError:
                    raise _bad_quote(part, line) from None
            elif any("\n" in cell for cell in row):
                raise _bad_quote(part, line)
            if any(cell.strip() for cell in row[width:]):
                raise too_many_fields(file, line, len(row))
            writer.writerow(row[:width] or [""])
            line += len(held)
            held.clear()
    tidy.replace(part.path)


def too_many_fields(file: File, line: int, count: int) -> InputError:
    part, layout = file
    text = (
        "{place} has {count} fields, but {above} {width}. A value that holds {delimiter!r} must be in quotes; "
        "export the file again with quoting, or with another delimiter."
    )
    above, width = "the header has" if layout.header else "earlier lines have", len(layout.names)
    values = {"count": count, "above": above, "width": width, "delimiter": layout.delimiter}
    return refusal("too_many_fields", text, place=part.place(line), **values)


def check_widths(table: Table) -> None:
    """Refuse lines that outgrow the header before their shifted values mislead any guess."""
    file, width = table.files[0], len(table.names)
    if any(any(row[width:]) for row in file.layout.rows):
        _rewrite(file)
