"""Tables that add columns to the lines: times by order, or prices, costs and names by item."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import orjson

from miner.data.baskets import Int64s
from miner.errors import InputError
from miner.readers.errors import shown
from miner.readers.mapping.vocabulary import plain, roles_named
from miner.readers.tables.database import Cells, Database
from miner.readers.tables.sample import SampleColumn, TableSample
from miner.readers.tables.split_date import SplitDate, find_split_date
from miner.readers.tables.table import Table, check_widths


@dataclass
class Lookup:
    """The lines' column `key` meets the table's column `own_key`. `columns` maps the names given to its columns.

    `ranks` say how new each of the table's files is. In a table of orders, the last word on an order stands.
    """

    table: Table
    raw: str
    key: str
    own_key: str
    columns: dict[str, str]
    ranks: list[int] = field(default_factory=lambda: [0])
    is_of_orders: bool = False

    def _column(self, name: str) -> str:
        return f"c{self.table.names.index(name)}"

    @property
    def key_column(self) -> str:
        return self._column(self.own_key)

    def cells(self, database: Database, name: str, keys: Cells, ranks: Int64s | None = None) -> Cells:
        """A line of some rank gets the newest row that is no newer than itself, or else the oldest that there is."""
        own = self.key_column
        [cells] = database.encode_table(self.raw, [self._column(self.columns[name])])
        codes, rows = database.arrays(
            f"SELECT k.rowid, t.rowid FROM {keys.words} k JOIN {self.raw} t ON join_key(k.text) = join_key(t.{own}) "
            "WHERE k.text <> '' ORDER BY t.rowid"
        )
        steps, step_of_file = np.unique(
            range(len(self.ranks)) if self.is_of_orders else self.ranks, return_inverse=True
        )
        versions = codes * len(steps) + step_of_file[self.table.file_of(rows)]
        known, firsts, which = np.unique(versions, return_index=True, return_inverse=True)
        values = cells.codes[rows[firsts]]
        if (differs := values[which] != cells.codes[rows]).any():
            row = int(rows[firsts[which[differs.argmax()]]])
            [(key,)] = database.rows(f"SELECT {own} FROM {self.raw} WHERE rowid = {row}")
            raise InputError(
                f"{self.table.place(row)}: {self.own_key} {shown(key)} comes again further down with another "
                f"{self.columns[name]}. A lookup table must have one row for each key."
            )
        found = np.zeros(keys.size, cells.codes.dtype)
        found[known // len(steps)] = values  # the last, and so the newest, stands
        result = found[keys.codes]
        if ranks is not None and not self.is_of_orders and len(steps) > 1:
            lines = np.flatnonzero(np.isin(keys.codes, codes))
            oldest = keys.codes[lines].astype(np.int64) * len(steps)
            own_step = np.maximum(np.searchsorted(steps, ranks[lines], side="right") - 1, 0)
            newest = np.searchsorted(known, oldest + own_step, side="right") - 1
            result[lines] = values[np.maximum(newest, np.searchsorted(known, oldest))]
        return cells.with_codes(result)


class Lookups:
    """Joining a table adds its columns to the sample, so that they are guessed like any other."""

    def __init__(self, database: Database, sample: TableSample, item: Callable[[], str | None]) -> None:
        self.database = database
        self.sample = sample
        self._item = item
        self.by_column: dict[str, Lookup] = {}
        # How new each line is, once a table has several files.
        self.ranks: Int64s | None = None
        self.split_date: SplitDate | None = None

    def join(self, tables: list[Table]) -> list[Table]:
        """Returns the tables that have no key in common with the lines. One lookup may supply the key to another."""
        left = [table for table in tables if not self._join(table)]
        return self.join(left) if len(left) < len(tables) else left

    def _join(self, table: Table) -> bool:
        if len(table.names) < 2:
            return False
        own = TableSample.of(Table(table.files[:1], table.limits).sample())  # a later file may have the same keys
        unique = [name for name, column in own.items() if column.filled and column.distinct >= 0.7 * len(column.filled)]
        keys = unique or table.names[:1]
        alike = [
            (key, name) for name in keys for key in self.sample if table.layout.header and plain(key) == plain(name)
        ]
        alike = [(key, name) for key, name in alike if plain(name) != "id"]
        item = self._item()
        others = [key for key in self.sample if key != item and _is_key(key)]
        by_values = [
            (key, name) for key in [item, *others] if key for name in keys if name == table.names[0] or _is_key(name)
        ]
        # A table called products.csv with a column `id` belongs to product_id, whatever other numbers it meets.
        by_values.sort(key=lambda pair: plain(pair[0]).removesuffix("id") not in plain(table.name.partition(" in ")[0]))
        check_widths(table)
        raw = table.load(self.database, table.names)
        for key, own_key in alike + by_values:
            rows = self._matches(raw, len(own), key, table.names.index(own_key))
            found = sum(row[0] is not None for row in rows)
            if found > (0 if (key, own_key) in alike else len(self.sample[key].filled) / 2):
                self._add(Lookup(table, raw, key, own_key, {}), rows, by_item=key == item)
                return True
        return False

    def _matches(self, raw: str, width: int, key: str, own_key: int) -> list[tuple[str | None, ...]]:
        cells = ", ".join(f"any_value(clean(t.c{place}))" for place in range(width))
        return self.database.rows(
            f"""SELECT {cells} FROM (SELECT unnest(keys) AS key, unnest(range(len(keys))) AS place
                FROM (SELECT from_json(?, '["VARCHAR"]') AS keys)) k
            LEFT JOIN {raw} t ON join_key(nullif(k.key, '')) = join_key(t.c{own_key}) GROUP BY place ORDER BY place""",
            orjson.dumps(self.sample[key].cells).decode(),
        )

    def _add(self, lookup: Lookup, rows: list[tuple[str | None, ...]], by_item: bool) -> None:
        for place, own in enumerate(lookup.table.names):
            if own == lookup.own_key:
                continue
            column = SampleColumn(own, [row[place] or "" for row in rows])
            name = own
            if not lookup.table.layout.header and by_item:
                name = "price" if column.numeric else "item name"
            if name.casefold() in map(str.casefold, self.sample):
                name = f"{name} ({lookup.table.name.partition(' in ')[0]})"
            self.sample[name] = SampleColumn(name, column.cells)
            lookup.columns[name] = own
            self.by_column[name] = lookup

    def add_split_date(self) -> None:
        """A date in three columns becomes one more column, whichever table they are in."""
        self.split_date = find_split_date(self.sample)
        if self.split_date:
            self.sample[self.split_date.name] = self.split_date.column(self.sample)

    def sources(self, names: list[str]) -> list[str]:
        """The columns of the lines themselves that these are made from."""
        date = self.split_date
        parts = (part for name in names for part in (date.parts if date and name == date.name else [name]))
        return list(dict.fromkeys(map(self.source, parts)))

    def source(self, name: str) -> str:
        """The column of the lines themselves by which this one is found."""
        return self.source(self.by_column[name].key) if name in self.by_column else name

    def fill(self, cells: dict[str, Cells], name: str) -> Cells:
        if name not in cells and (date := self.split_date) and name == date.name:
            cells[name] = date.cells([self.fill(cells, part) for part in date.parts])
        if name not in cells:
            lookup = self.by_column[name]
            cells[name] = lookup.cells(self.database, name, self.fill(cells, lookup.key), self.ranks)
        return cells[name]


def _is_key(name: str) -> bool:
    return plain(name).endswith(("id", "code")) or bool(roles_named([name]) & {"item", "order", "customer", "store"})
