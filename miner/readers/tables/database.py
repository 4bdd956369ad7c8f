"""A private DuckDB, and columns of text as a dictionary with a code for each line.

Values repeat, so each distinct one is parsed once, in SQL, and the lines themselves are only ever integers.
"""

import errno
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s
from miner.readers.errors import refusal

Flags = NDArray[np.bool_]

# Tables past this go to disk, which keeps a large import within a worker's memory.
_MEMORY = "800MB"
_THREADS = 2
_CELLS_A_PASS = 20_000_000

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
    """It can open no file outside `folder`, and can neither fetch nor load an extension."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = count()
        self.instance = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "memory_limit": _MEMORY,
                "threads": _THREADS,
                "temp_directory": str(folder / "spill"),
            }
        )
        # The first connection draws a progress bar, which cannot be turned off in a notebook without ipywidgets.
        self.connection = self.instance.cursor()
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

    def new_file(self) -> Path:
        return self.folder / f"part{next(self._numbers)}"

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

    def encode(self, query: str, columns: list[str], rows: int) -> list["Cells"]:
        """The cells of some text columns of a query that has about this many rows.

        Storing the rows would cost more than reading them, so each pass groups a few columns as they stream by.
        """
        passes = max(_THREADS if rows > 50_000 else 1, -(-rows * len(columns) // _CELLS_A_PASS))
        batches = [columns[start::passes] for start in range(min(passes, len(columns)))]
        with ThreadPoolExecutor(_THREADS) as pool:
            found = {name: cells for batch in pool.map(partial(self._encode, query), batches) for name, cells in batch}
        return [found[column] for column in columns]

    def _encode(self, query: str, columns: list[str]) -> list[tuple[str, "Cells"]]:
        own = copy(self)
        with self.connection.cursor() as own.connection:
            which = " ".join(f"WHEN grouping({column}) = 0 THEN {place}" for place, column in enumerate(columns))
            groups = own.create(
                f"""SELECT CASE {which} END AS place, coalesce({", ".join(columns)}, '') AS raw, list(n) AS lines
                FROM (SELECT (row_number() OVER () - 1)::INTEGER AS n, * FROM ({query}))
                GROUP BY GROUPING SETS ({", ".join(f"({column})" for column in columns)})"""
            )
            found = [own._cells(f"{groups} WHERE place = {place}") for place in range(len(columns))]
            own.drop(groups)
        return [(column, replace(cells, database=self)) for column, cells in zip(columns, found, strict=True)]

    def _cells(self, groups: str) -> "Cells":
        words = self.create("SELECT '' AS text")
        self.run(f"INSERT INTO {words} SELECT clean(raw) FROM {groups} AND raw <> ''")
        [(size, distinct)] = self.rows(f"SELECT count(*), count(DISTINCT text) FROM {words}")
        same = (self.firsts(words, "text") if distinct < size else np.arange(size)).astype(np.min_scalar_type(-size))
        counts, filled = self.arrays(f"SELECT len(lines), raw <> '' FROM {groups}")
        [lines] = self.arrays(f"SELECT unnest(lines) FROM {groups}")
        codes = np.empty(len(lines), same.dtype)
        codes[lines] = np.repeat(same[np.cumsum(filled) * filled], counts)
        return Cells(self, words, size, codes)

    def encode_table(self, table: str, columns: list[str]) -> list["Cells"]:
        [(rows,)] = self.rows(f"SELECT count(*) FROM {table}")
        return self.encode(f"SELECT * FROM {table}", columns, rows)


@dataclass(frozen=True)
class Cells:
    """Line `n` holds the `text` of row `codes[n]` of the table `words`. Code 0 is the empty cell."""

    database: Database
    words: str
    size: int
    codes: Int32s

    def take(self, lines: NDArray[Any]) -> "Cells":
        return replace(self, codes=self.codes[lines])

    def without(self, lines: Flags) -> "Cells":
        """The same, but empty on these lines."""
        return replace(self, codes=self.codes * ~lines) if lines.any() else self

    def compute(self, expressions: str) -> list[Any]:
        """An array for each SQL expression of `text`, with an entry for each code."""
        return self.database.arrays(f"SELECT {expressions} FROM {self.words}")

    def texts(self, start: int = 0, count: int | None = None) -> NDArray[np.object_]:
        stop = start + (count or self.size)
        return self.database.arrays(f"SELECT text FROM {self.words} WHERE rowid >= {start} AND rowid < {stop}")[0]

    def text(self, line: int) -> str:
        return self.database.rows(f"SELECT text FROM {self.words} WHERE rowid = {int(self.codes[line])}")[0][0]

    def matches(self, pattern: str) -> Flags:
        """The lines whose whole text matches, in any letter case."""
        return self.compute(f"regexp_full_match(text, {literal(pattern)}, 'i')")[0][self.codes]

    @property
    def blank(self) -> Flags:
        return self.codes == 0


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
def scratch_database(parent: Path | None = None) -> Iterator[Database]:
    # DuckDB would take these characters in a folder's name for a pattern.
    parent = None if re.search(r"[*?[]", str(parent)) else parent
    with TemporaryDirectory(prefix="thuds-", dir=parent) as folder:
        database = Database(Path(folder).resolve())
        with database.instance, database.explaining_failure():
            yield database
