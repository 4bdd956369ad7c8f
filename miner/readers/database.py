"""A private DuckDB, and columns of text as a dictionary with a code for each line.

Values repeat, so each distinct one is parsed once, in SQL, and the lines themselves are only ever integers.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from miner.baskets import Int32s

Flags = NDArray[np.bool_]

# Tables past this go to disk, which keeps a large import within a worker's memory.
_MEMORY = "400MB"
_THREADS = 2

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
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "memory_limit": _MEMORY,
                "threads": _THREADS,
                "temp_directory": str(folder / "spill"),
            }
        )
        self.run(f"SET allowed_directories = [{literal(folder)}]; SET enable_external_access = false")
        self.run(f"SET enable_progress_bar = false; {_MACROS}")

    def new_file(self) -> Path:
        return self.folder / f"part{next(self._numbers)}"

    def run(self, sql: str, *parameters: object) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, parameters or None)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.run(sql, *parameters).fetchall()

    def arrays(self, sql: str) -> list[Any]:
        return list(self.run(sql).fetchnumpy().values())

    def create(self, query: str, *parameters: object) -> str:
        """Store the result, in its order, and return the table's name."""
        table = f"t{next(self._numbers)}"
        self.run(f"CREATE TABLE {table} AS {query}", *parameters)
        return table

    def drop(self, table: str) -> None:
        self.run(f"DROP TABLE {table}")

    def encode(self, table: str, column: str) -> "Cells":
        """The cells of a column that has no NULL."""
        words = self.create(
            f"SELECT '' AS raw, '' AS text UNION ALL "
            f"SELECT raw, clean(raw) FROM (SELECT DISTINCT {column} AS raw FROM {table}) WHERE raw <> ''"
        )
        lines, found = self.arrays(
            f"SELECT t.rowid::INTEGER, w.rowid::INTEGER FROM {table} t JOIN {words} w ON t.{column} = w.raw"
        )
        [(size, untidy)] = self.rows(f"SELECT count(*), bool_or(raw <> text) FROM {words}")
        if untidy:
            firsts = f"SELECT rowid AS code, min(rowid) OVER (PARTITION BY text)::INTEGER AS first FROM {words}"
            found = self.arrays(f"SELECT first FROM ({firsts}) ORDER BY code")[0][found]
        codes = np.empty(len(lines), np.min_scalar_type(-size))
        codes[lines] = found
        return Cells(self, words, size, codes)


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

    def texts(self) -> NDArray[np.object_]:
        return self.compute("text")[0]

    def text(self, line: int) -> str:
        return self.database.rows(f"SELECT text FROM {self.words} WHERE rowid = {int(self.codes[line])}")[0][0]

    def matches(self, pattern: str) -> Flags:
        """The lines whose whole text matches, in any letter case."""
        return self.compute(f"regexp_full_match(text, {literal(pattern)}, 'i')")[0][self.codes]

    @property
    def blank(self) -> Flags:
        return self.codes == 0


@contextmanager
def scratch_database() -> Iterator[Database]:
    with TemporaryDirectory(prefix="thuds-") as folder:
        database = Database(Path(folder).resolve())
        with database.connection:
            yield database
