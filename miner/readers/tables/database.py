"""A private DuckDB, and columns of text as a dictionary with a code for each line.

Values repeat, so each distinct one is parsed once, in SQL, and the lines themselves are only ever integers.
"""

import ctypes
import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from miner.data.baskets import Int32s
from miner.data.ledger import Measure
from miner.data.mapped import mapped, opened, release
from miner.readers.errors import refusal
from miner.readers.tables.dictionary import Dictionary

Flags = NDArray[np.bool_]
Spilled = NDArray[Any] | Path

# Tables past this go to disk, which keeps a large import within a worker's memory.
_MEMORY = "800MB"
_THREADS = 2
_BATCH = 2**15
_SPILLED_LINES = 2**21
_SHARES = 16
_TEXTS_AT_ONCE = 2**17

# DuckDB would take some of these characters in a path for a pattern, and the others are not Unicode.
_UNFIT_NAME = re.compile(r"[*?[\ud800-\udfff]")
_STREAM_ERRORS = {"Invalid Input": duckdb.InvalidInputException, "Out of Memory": duckdb.OutOfMemoryException}

# Control characters and odd spaces become one space; ="007" is how exports stop Excel from dropping zeros.
_MACROS = r"""
CREATE MACRO clean(text) AS CASE WHEN regexp_full_match(text, '[!-<>-~]+( [!-~]+)*') THEN text ELSE regexp_replace(
    trim(regexp_replace(nfc_normalize(text), '[\p{Z}\p{Cc}\x{200B}\x{FEFF}]+', ' ', 'g')), '^="(.*)"$', '\1') END;
CREATE MACRO join_key(text) AS regexp_replace(lower(clean(text)), '^(\d+)\.0$', '\1');
"""


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    """It can open no file but those `readable` and those in `folder`, and can neither fetch nor load an extension."""

    def __init__(self, folder: Path, readable: Iterable[Path] = ()) -> None:
        self.folder = folder
        self._readable = {path for path in readable if not _UNFIT_NAME.search(str(path))}
        self._numbers = count()
        self.instance = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "enable_external_file_cache": False,
                "memory_limit": _MEMORY,
                "threads": _THREADS,
                "temp_directory": str(folder / "spill"),
            }
        )
        # The first connection draws a progress bar, which cannot be turned off in a notebook without ipywidgets.
        self.connection = self.instance.cursor()
        self.run(f"SET allowed_paths = [{', '.join(map(literal, self._readable))}]")
        self.run(f"SET allowed_directories = [{literal(folder)}]; SET enable_external_access = false")
        self.run(_MACROS)

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            with _full_disk_as_os_error(self.folder):
                yield
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            text = "There is not enough memory or temporary disk space to read this. {cause}"
            raise refusal("out_of_memory", text, cause=str(error).partition("\n")[0]) from None

    @contextmanager
    def memory_limit(self, megabytes: int) -> Iterator[None]:
        self.run(f"SET memory_limit = '{megabytes}MB'")
        try:
            yield
        finally:
            self.run(f"SET memory_limit = '{_MEMORY}'")

    def new_file(self) -> Path:
        return self.folder / f"part{next(self._numbers)}"

    def take_readable(self, path: Path) -> Path | None:
        """The name by which it can open the file, if it can. That is given only once, since parts go by their paths."""
        if (path := path.resolve()) not in self._readable:
            return None
        self._readable.remove(path)
        return path

    def run(self, sql: str, *parameters: object) -> duckdb.DuckDBPyConnection:
        with _full_disk_as_os_error(self.folder):
            return self.connection.execute(sql, parameters or None)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.run(sql, *parameters).fetchall()

    def arrays(self, sql: str) -> list[Any]:
        return list(self.run(sql).fetchnumpy().values())

    def create(self, query: str, *parameters: object) -> str:
        """Store the result and return the table's name. Rows keep their order, unless the query joins or groups."""
        table = f"t{next(self._numbers)}"
        self.run(f"CREATE TABLE {table} AS {query}", *parameters)
        return table

    def drop(self, table: str) -> None:
        self.run(f"DROP TABLE {table}")

    def firsts(self, table: str, key: str) -> Int32s:
        """For each row, the first one that has the same key."""
        firsts = f"SELECT rowid AS place, min(rowid) OVER (PARTITION BY {key})::INTEGER AS first FROM {table}"
        return self.arrays(f"SELECT first FROM ({firsts}) ORDER BY place")[0]

    def encode(self, query: str, columns: list[str]) -> list["Cells"]:
        """The cells of some text columns of a query. The rows stream by once, and are not stored."""
        dictionaries = [Dictionary() for _ in columns]
        texts = ", ".join(f"coalesce({column}, '')" for column in columns)
        with _errors_of_stream():
            for batch in (
                self.connection.sql(f"SELECT {texts} FROM ({query})").to_arrow_reader(_BATCH) if columns else ()
            ):
                for dictionary, column in zip(dictionaries, batch.columns, strict=True):
                    dictionary.add(column)
        cells = [self._cells(dictionaries.pop(0)) for _ in columns]
        give_back_memory()
        return cells

    def _cells(self, dictionary: Dictionary) -> "Cells":
        codes, size = dictionary.codes(), len(dictionary.words)
        self.connection.register("words", pa.RecordBatch.from_arrays([dictionary.words], ["raw"]))
        words = self.create("SELECT clean(raw) AS text, text <> raw AS changed FROM words")
        self.connection.unregister("words")
        if self.rows(f"SELECT 1 FROM {words} WHERE changed LIMIT 1"):
            codes = self.firsts(words, "text").astype(codes.dtype)[codes]
        return Cells(self, words, size, self.spill(codes))

    def encode_table(self, table: str, columns: list[str]) -> list["Cells"]:
        return self.encode(f"SELECT * FROM {table}", columns)

    def spill(self, array: NDArray[Any]) -> Spilled:
        """Keep an array that is not needed for now, in a file if it is large. `restored` gives it back."""
        if len(array) < _SPILLED_LINES:
            return array
        np.save(path := self.new_file().with_suffix(".npy"), array)
        return path

    def lasting(self, pieces: Iterable[NDArray[Any]], size: int) -> NDArray[Any]:
        """The pieces as one array of `size` entries, which outlives the folder. A large one is mapped from a file."""
        return np.concatenate(list(pieces)) if size < _SPILLED_LINES else mapped(pieces, self.folder.parent)


def give_back_memory() -> None:
    """Allocators keep what is freed for later use, but a long array is never made from that."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def restored(array: Spilled) -> NDArray[Any]:
    return np.load(array) if isinstance(array, Path) else array


def part_of(array: Spilled, piece: slice) -> NDArray[Any]:
    """A copy, for which the rest of the array is not read."""
    part = np.array(opened(array)[piece])
    if not isinstance(array, Path):
        release(array)
    return part


def gathered(array: Spilled, places: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`restored(array)[places]`. If the places ascend, more or less, only a share of a file is in memory at a time."""
    result = np.empty(len(places), dtype or opened(array).dtype)
    for share, some in zip(np.array_split(result, _SHARES), np.array_split(places, _SHARES), strict=True):
        share[:] = opened(array)[some]
        release(places)
    return result


class SpilledMeasure(NamedTuple):
    values: Spilled
    scale: int

    def restored(self) -> Measure:
        return Measure(restored(self.values), self.scale)


@dataclass(frozen=True)
class Cells:
    """Line `n` holds the `text` of row `codes[n]` of the table `words`. Code 0 is the empty cell."""

    database: Database
    words: str
    size: int
    spilled: Spilled

    @property
    def codes(self) -> Int32s:
        return restored(self.spilled)

    def with_codes(self, codes: NDArray[Any]) -> "Cells":
        return replace(self, spilled=codes)

    def take(self, lines: NDArray[Any]) -> "Cells":
        return self.with_codes(self.codes[lines])

    def without(self, lines: Flags) -> "Cells":
        """The same, but empty on these lines."""
        return self.with_codes(self.codes * ~lines) if lines.any() else self

    def compute(self, expressions: str) -> list[Any]:
        """An array for each SQL expression of `text`, with an entry for each code."""
        return self.database.arrays(f"SELECT {expressions} FROM {self.words}")

    def texts(self) -> NDArray[np.object_]:
        return self.compute("text")[0]

    def texts_in_pieces(self, expression: str = "text") -> Iterator[tuple[slice, NDArray[np.object_]]]:
        """Ranges of codes with their texts. Millions of Python strings would take ten times the room of the table."""
        for start in range(0, self.size, _TEXTS_AT_ONCE):
            stop = start + _TEXTS_AT_ONCE
            query = f"SELECT {expression} FROM {self.words} WHERE rowid >= {start} AND rowid < {stop}"
            yield slice(start, stop), self.database.arrays(query)[0]

    def text(self, line: int) -> str:
        return self.database.rows(f"SELECT text FROM {self.words} WHERE rowid = {int(self.codes[line])}")[0][0]

    def matches(self, pattern: str) -> Flags:
        """The lines whose whole text matches, in any letter case."""
        [found] = self.compute(f"regexp_full_match(text, {literal(pattern)}, 'i')")
        return self.on_lines(found)

    def on_lines(self, flags: Flags) -> Flags:
        """The flag of each line, from that of each code."""
        codes = self.codes
        if flags[1:].any() and not flags[1:].all():
            return flags[codes]
        return (codes == 0) ^ flags[-1] if flags[0] != flags[-1] else np.full(len(codes), flags[0])

    @property
    def blank(self) -> Flags:
        return self.codes == 0


@contextmanager
def _errors_of_stream() -> Iterator[None]:
    """Arrow passes on only the words of DuckDB's errors."""
    try:
        yield
    except OSError as error:
        raise next((kind for start, kind in _STREAM_ERRORS.items() if start in str(error)[:40]), duckdb.IOException)(
            str(error)
        ) from None


@contextmanager
def _full_disk_as_os_error(folder: Path) -> Iterator[None]:
    """A full disk is no fault of the input. DuckDB tells of one only in words."""
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        for code in (errno.ENOSPC, errno.EDQUOT):
            if os.strerror(code) in str(error):
                raise OSError(code, os.strerror(code), str(folder.parent)) from None
        # It stops spilling by itself when it has used most of the free space.
        if "max_temp_directory_size" in str(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent)) from None
        raise


@contextmanager
def scratch_database(parent: Path | None = None, readable: Iterable[Path] = ()) -> Iterator[Database]:
    parent = None if _UNFIT_NAME.search(str(parent)) else parent
    with TemporaryDirectory(prefix="thuds-", dir=parent) as folder:
        database = Database(Path(folder).resolve(), readable)
        with database.instance, database.explaining_failure():
            yield database
