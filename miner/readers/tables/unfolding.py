"""What all shapes of table have in common: each presents itself as one row for each item of an order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from miner.data.baskets import Int64s
from miner.readers.tables.database import Cells, Database
from miner.readers.tables.sample import TableSample
from miner.readers.tables.table import Table


@dataclass
class Loaded:
    """`records` gives each entry's row of the table, where the two differ. `names` are names to show for items."""

    cells: dict[str, Cells]
    records: Int64s | None = None
    names: dict[str, str] = field(default_factory=dict)


class OrderLines:
    """One row for each item of an order. The other shapes present themselves in this one."""

    shape = "lines"

    def __init__(self, table: Table, sample: TableSample) -> None:
        self.table = table
        self.sample = sample
        # The roles that the shape itself settles.
        self.roles: dict[str, str] = {}
        # The columns that describe a whole basket, in a shape that has one in each row.
        self.beside: list[str] = []

    def load(self, database: Database, names: list[str]) -> Loaded:
        return Loaded(self.table.encode(database, names))


class Unfolded(OrderLines):
    """A shape with a whole basket in each row."""

    def _present(self, beside: list[str], baskets: Sequence[Sequence[tuple[str, ...]]], **roles: str) -> None:
        self._unfold(beside, baskets, list(roles.values()))
        self.roles = dict(zip(roles, self.fields, strict=True))

    def _unfold(self, beside: list[str], baskets: Sequence[Sequence[tuple[str, ...]]], fields: list[str]) -> None:
        """Each entry of a basket has a cell for each of the `fields`."""
        self.beside = beside
        self.fields = [name if name not in beside else f"{name} (listed)" for name in fields]
        rows = [row for row, basket in enumerate(baskets) for _ in basket]
        columns = {name: [self.sample[name].cells[row] for row in rows] for name in beside}
        for place, name in enumerate(self.fields):
            columns[name] = [entry[place] for basket in baskets for entry in basket]
        self.sample = TableSample.of(columns)

    def _finish(self, database: Database, raw: str, entries: str, beside: dict[str, str]) -> Loaded:
        """`entries` is a query for `record` and then a column for each of the fields."""
        table = database.create(entries)
        [records] = database.arrays(f"SELECT record::INTEGER FROM {table}")
        columns = database.connection.table(table).columns[1 : len(self.fields) + 1]
        cells = dict(zip(self.fields, database.encode_table(table, columns), strict=True))
        for name, column in zip(beside, database.encode_table(raw, list(beside.values())), strict=True):
            cells[name] = column.take(records)
        database.drop(table)
        database.drop(raw)
        return Loaded(cells, records)
