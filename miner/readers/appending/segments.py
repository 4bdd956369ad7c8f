"""The mapped cells of lines that have been read, kept so that any of them can be read again without their files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.data.ledger import Stored
from miner.data.mapped import opened
from miner.readers.baskets.arrays import counted, narrowed, pieces
from miner.readers.tables.database import Cells, Database, Spilled, part_of, restored

Hashes = NDArray[np.uint32]


# A cleaned cell holds no control character, so these can stand between cells and between columns.
_CELL, _COLUMN = b"\n", b"\x1e"
# Segments are merged up to this size: few enough to open, and no append waits long for a merge.
_MOST_MERGED = 1_000_000


def words_of(cells: Cells, expression: str = "text") -> bytes:
    """An SQL expression of each distinct text, in the order of the codes, one on each line."""
    return _CELL.join("\n".join(texts).encode() for _, texts in cells.texts_in_pieces(expression))


@dataclass
class StoredLines:
    """Lines with the number of their file and their line in it. Line `n` says `words[name][codes[name][n]]`."""

    files: NDArray[Any]
    lines: NDArray[Any]
    codes: dict[str, Spilled]
    words: dict[str, bytes]

    @classmethod
    def of(cls, cells: dict[str, Cells], files: NDArray[Any], lines: NDArray[Any]) -> Self:
        codes = {name: column.spilled for name, column in cells.items()}
        return cls(files, lines, codes, {name: words_of(column) for name, column in cells.items()})

    @classmethod
    def join(cls, parts: Sequence["StoredLines"]) -> Self:
        """One after another, with only the words that they use. A column that a part lacks is blank there."""
        codes: dict[str, Spilled] = {}
        words = {}
        for name in dict.fromkeys(name for part in parts for name in part.codes):
            numbers = {b"": 0}
            codes[name] = narrowed(np.concatenate([part._recoded(name, numbers) for part in parts]))
            words[name] = _CELL.join(numbers)
        files, lines = np.concatenate([part.files for part in parts]), np.concatenate([part.lines for part in parts])
        return cls(files, lines, codes, words)

    def _recoded(self, name: str, numbers: dict[bytes, int]) -> NDArray[np.int32]:
        if name not in self.codes or not len(self.files):
            return np.zeros(len(self.files), np.int32)
        text, codes = self.words[name], restored(self.codes[name])
        ends = np.flatnonzero(np.frombuffer(text + _CELL, np.uint8) == ord(_CELL))
        used = np.flatnonzero(counted(codes, len(ends)))
        spans = zip(np.append(0, ends + 1)[used].tolist(), ends[used].tolist(), strict=True)
        recoded = np.zeros(len(ends), np.int32)
        recoded[used] = [numbers.setdefault(text[start:end], len(numbers)) for start, end in spans]
        return recoded[codes]

    def with_columns(self, names: list[str]) -> Self:
        """Those that it lacks are blank."""
        blank = {name: np.zeros(len(self.files), np.int8) for name in names if name not in self.codes}
        return replace(self, codes=self.codes | blank, words=self.words | dict.fromkeys(blank, b""))

    def spilled(self, database: Database) -> Self:
        """The same, with long columns in files."""
        files, lines = (database.lasting([each], len(each)) for each in (self.files, self.lines))
        codes = {name: database.spill(restored(codes)) for name, codes in self.codes.items()}
        return replace(self, files=files, lines=lines, codes=codes)

    def cells(self, database: Database) -> dict[str, Cells]:
        def column(words: bytes, codes: Spilled) -> Cells:
            table = database.create("SELECT unnest(string_split(?, chr(10))) AS text", words.decode())
            return Cells(database, table, words.count(_CELL) + 1, codes)

        return {name: column(self.words[name], codes) for name, codes in self.codes.items()}


@dataclass
class Segment:
    """Consecutive lines, which never change. `index` has a hash of each one's order, and of its customer and item."""

    name: str
    columns: list[str]
    size: int
    arrays: dict[str, Stored]

    @classmethod
    def of(cls, rows: StoredLines, index: Hashes, database: Database) -> Self:
        size, columns = len(rows.files), [rows.files, rows.lines, *rows.codes.values()]
        fields = [(f"f{place}", opened(column).dtype) for place, column in enumerate(columns)]

        def records(piece: slice) -> NDArray[Any]:
            table = np.empty(len(rows.files[piece]), fields)
            for (field, _), column in zip(fields, columns, strict=True):
                table[field] = part_of(column, piece)
            return table

        words = np.frombuffer(_COLUMN.join(rows.words.values()), np.uint8)
        arrays: dict[str, Stored] = {
            "cells": database.lasting(map(records, pieces(size)), size),
            "words": database.lasting([words], size),
            "index": database.lasting([index.ravel()], size).reshape(index.shape),
        }
        return cls(uuid4().hex, list(rows.codes), size, arrays)

    @cached_property
    def index(self) -> Hashes:
        return opened(self.arrays["index"])

    def rows(self, chosen: Int64s | slice = slice(None)) -> StoredLines:
        table = opened(self.arrays["cells"])[chosen]
        files, lines, *codes = (np.array(table[field]) for field in table.dtype.names or ())
        words = opened(self.arrays["words"]).tobytes().split(_COLUMN)
        return StoredLines(
            files, lines, dict(zip(self.columns, codes, strict=True)), dict(zip(self.columns, words, strict=True))
        )


def compacted(segments: list[Segment], database: Database) -> list[Segment]:
    """Merge the last segments while they are of like size, so that a line is copied only a few times in its life."""
    count, size = 1, segments[-1].size
    while count < len(segments) and (before := segments[-count - 1].size) <= min(size * 3 // 2, _MOST_MERGED - size):
        count, size = count + 1, size + before
    if count == 1:
        return segments
    last = segments[-count:]
    index = np.concatenate([segment.index for segment in last], axis=1)
    return [*segments[:-count], Segment.of(StoredLines.join([segment.rows() for segment in last]), index, database)]


def find(segments: list[Segment], row: int, wanted: Hashes) -> Int64s:
    """The lines, counted through all the segments, that have one of these hashes in that row of the index."""
    # Testing some bits first keeps the scan at the speed of memory.
    likely = np.zeros(2**20, bool)
    likely[wanted >> 12] = True
    found, start = [np.zeros(0, np.int64)], 0
    for segment in segments if len(wanted) else ():
        places = np.flatnonzero(likely.take(segment.index[row] >> 12))
        found.append(start + places[np.isin(segment.index[row][places], wanted)])
        start += segment.size
    return np.concatenate(found)


def _split(segments: list[Segment], lines: Int64s) -> list[tuple[Segment, Int64s]]:
    starts = np.cumsum([0, *(segment.size for segment in segments)])
    parts = zip(segments, np.split(lines, np.searchsorted(lines, starts[1:-1])), starts, strict=False)
    return [(segment, piece - start) for segment, piece, start in parts if len(piece)]


def index_of(segments: list[Segment], lines: Int64s) -> Hashes:
    """`lines` are ascending, here and in `rows_of`."""
    found = [segment.index[:, piece] for segment, piece in _split(segments, lines)]
    return np.concatenate([np.zeros((2, 0), np.uint32), *found], axis=1)


def rows_of(segments: list[Segment], lines: Int64s) -> list[StoredLines]:
    return [segment.rows(piece) for segment, piece in _split(segments, lines)]
