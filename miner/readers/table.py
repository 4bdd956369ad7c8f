"""Text files with the same columns, loaded into DuckDB as one table whose rows can be traced to their lines."""

import csv
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import duckdb
import numpy as np

from miner.baskets import Int64s, offsets
from miner.errors import InputError
from miner.readers.database import Database, literal
from miner.readers.layout import SAMPLE_ROWS, EmptyFile, Layout, find_layout
from miner.readers.options import Limits, ReadOptions
from miner.readers.text import Part
from miner.readers.vocabulary import plain

_WHOLE_LINE = "\x1a"  # no part holds this character, so as a delimiter it splits nothing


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
        self.starts = np.zeros(1, np.int64)
        self._lines: dict[int, Int64s] = {}

    def sample(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {name: [] for name in self.names}
        for file in self.files:
            rows = file.layout.rows[: SAMPLE_ROWS - len(columns[self.names[0]])]
            for name, cells in columns.items():
                place = file.place(name) if rows else None
                cells += [row[place] if place is not None and place < len(row) else "" for row in rows]
        return columns

    def load(self, database: Database, names: list[str] | None) -> str:
        """A table with the named columns as c0, c1 and so on; or, with no names, each whole line as c0."""
        columns = ", ".join(f"''::VARCHAR AS c{place}" for place in range(len(names or [""])))
        table = database.create(f"SELECT 0::SMALLINT AS file, {columns} LIMIT 0")
        for _, group in groupby(range(len(self.files)), lambda number: id(self.files[number].layout)):
            numbers = list(group)
            try:
                self._insert(database, table, numbers, names)
            except duckdb.InvalidInputException:
                for number in numbers:
                    _rewrite(self.files[number])
                self._insert(database, table, numbers, names)
        counts = np.zeros(len(self.files), np.int64)
        for number, count in database.rows(f"SELECT file, count(*) FROM {table} GROUP BY file"):
            counts[number] = count
        self.starts = offsets(counts)
        for number, file in enumerate(self.files):
            if names is not None and counts[number] + file.layout.skip != file.part.lines:
                # A field spans lines, or else a quote never closes, which DuckDB passes over in silence.
                self._lines[number] = np.fromiter((line for line, _ in _records(file)), np.int64)
                if len(self._lines[number]) != counts[number]:
                    raise InputError(f"{file.part.name} has quotes that leave it unclear where its lines end.")
        return table

    def _insert(self, database: Database, table: str, numbers: list[int], names: list[str] | None) -> None:
        file = self.files[numbers[0]]
        if names is None:
            width, cells, dialect = 1, ["f0"], f"delim = '{_WHOLE_LINE}', quote = '', escape = ''"
        else:
            width, cells = len(file.layout.names), [_field(file, name) for name in names]
            dialect = f"delim = {literal(file.layout.delimiter)}, quote = '\"', escape = '\"'"
        paths = ", ".join(literal(self.files[number].part.path) for number in numbers)
        fields = ", ".join(f"f{place}: 'VARCHAR'" for place in range(width))
        database.run(
            f"INSERT INTO {table} SELECT file_index + {numbers[0]}, "
            + ", ".join(f"coalesce({cell}, '')" for cell in cells)
            + f" FROM read_csv([{paths}], columns = {{{fields}}}, {dialect}, skip = {file.layout.skip}, header = false, "
            "auto_detect = false, null_padding = true, parallel = false, compression = 'none', new_line = '\\n', "
            f"hive_partitioning = false, max_line_size = {4 * self.limits.line_length}, "
            f"buffer_size = {8 * self.limits.line_length})"
        )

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


def _field(file: File, name: str) -> str:
    if (place := file.place(name)) is None:
        raise InputError(f"{file.part.name} has no column {name!r}, which the first file has.")
    return f"f{place}"


def _records(file: File) -> Iterator[tuple[int, list[str]]]:
    """Each data row with its first line. This is the slow, careful reading, for files that DuckDB balks at."""
    part, layout = file
    with part.path.open(encoding="utf-8", newline="\n") as text:
        lines = islice(text, layout.skip, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
        while True:
            line = layout.skip + reader.line_num + 1
            try:
                yield line, next(reader)
            except StopIteration:
                return
            except csv.Error:
                raise _bad_quote(part, line) from None


def _bad_quote(part: Part, line: int) -> InputError:
    return InputError(
        f'{part.place(line)} has a quote (") that is not closed where its field ends. '
        'A quote inside a quoted field must be doubled ("").'
    )


def _rewrite(file: File) -> None:
    """Write the file again in strict CSV, line for line, or name the line that cannot be read."""
    part, layout = file
    width = len(layout.names)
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
        for row in csv.reader(lines(), delimiter=layout.delimiter, skipinitialspace=True):
            if len(held) > 1:
                try:
                    next(csv.reader(held, delimiter=layout.delimiter, skipinitialspace=True, strict=True))
                except csv.Error:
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
    return InputError(
        f"{part.place(line)} has {count} fields, but {'the header has' if layout.header else 'earlier lines have'} "
        f"{len(layout.names)}. A value that holds {layout.delimiter!r} must be in quotes; "
        "export the file again with quoting, or with another delimiter."
    )


def check_widths(table: Table) -> None:
    """Refuse lines that outgrow the header before their shifted values mislead any guess."""
    file, width = table.files[0], len(table.names)
    if any(any(row[width:]) for row in file.layout.rows):
        _rewrite(file)


def open_files(parts: list[Part], options: ReadOptions, limits: Limits, notes: list[str]) -> list[File]:
    files: list[File] = []
    top, sampled = None, 0
    for part in parts:
        if (
            top
            and sampled >= SAMPLE_ROWS
            and part.origin == files[-1].part.origin
            and part.head(len(top)).startswith(top)
        ):
            files.append(File(part, files[-1].layout))
            continue
        try:
            layout = find_layout(part, options, limits)
        except EmptyFile as error:
            if len(parts) == 1 or (part is parts[-1] and not files):
                raise
            notes.append(str(error))
            continue
        files.append(File(part, layout))
        sampled += len(layout.rows)
        top = "".join(part.head(2**16).splitlines(keepends=True)[: layout.skip]) if layout.header else None
    return files
