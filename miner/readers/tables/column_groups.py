"""One order a row, with a numbered group of columns for each item, or with each item's fields packed into a cell."""

import re
from collections import defaultdict
from collections.abc import Iterable

from miner.readers.mapping.vocabulary import plain, roles_named
from miner.readers.options import ReadOptions
from miner.readers.tables.database import Database, literal
from miner.readers.tables.sample import SampleColumn, TableSample
from miner.readers.tables.shape_detection import orders_span_rows
from miner.readers.tables.table import Table
from miner.readers.tables.unfolding import Loaded, Unfolded

_NUMBERED = re.compile(r"(\D*?)[\s_.#(\[/-]*(\d{1,4})[\s_.:)\]/-]*(\D*)")
_AN_ITEM = re.compile("(line|order|product)?(items?|products?|lines?|articles?|artikel|produkt|produit|position)")
_AMOUNTS = {"quantity", "price", "value", "discount", "cost", "profit"}
_PACKED = re.compile(r"[\w ]+[:=][^|]*(\|[^|]*)+|[\w ]+[:=][^;]*(;[\w ]+[:=][^;]*)+")


class ColumnGroups(Unfolded):
    """`Item 1, Qty 1, Price 1, Item 2, ...`. `groups` has, for each field, its column in each group."""

    shape = "baskets"

    def __init__(self, table: Table, sample: TableSample, groups: dict[str, dict[int, str]]) -> None:
        super().__init__(table, sample)
        numbers = sorted({number for columns in groups.values() for number in columns})
        self._groups = [[columns.get(number, "") for columns in groups.values()] for number in numbers]
        self._items = [place for place, name in enumerate(groups) if "item" in roles_named([name])]
        table.optional = grouped = {name for group in self._groups for name in group if name}
        rows = len(sample[table.names[0]].cells)
        cells = [[sample[name].cells if name in sample else [""] * rows for name in group] for group in self._groups]
        entries = ([tuple(column[row] for column in group) for group in cells] for row in range(rows))
        baskets = [[entry for entry in basket if any(entry[place] for place in self._items)] for basket in entries]
        self._unfold(
            [name for name in table.names if name not in grouped and not _is_packed(sample, name)],
            baskets,
            list(groups),
        )

    def load(self, database: Database, names: list[str]) -> Loaded:
        beside = [name for name in names if name in self.beside]
        places = {name: f"c{place}" for place, name in enumerate([*beside, *sorted(self.table.optional)])}
        raw = self.table.load(database, list(places))
        lists = (", ".join(places.get(name, "''") for name in columns) for columns in zip(*self._groups, strict=True))
        fields = ", ".join(f"unnest([{each}]) AS f{place}" for place, each in enumerate(lists))
        has_item = " OR ".join(f"trim(f{place}) <> ''" for place in self._items)
        entries = f"SELECT * FROM (SELECT rowid AS record, {fields} FROM {raw}) WHERE {has_item}"
        return self._finish(database, raw, entries, {name: places[name] for name in beside})


class PackedItems(Unfolded):
    """`name:Tea|quantity:2|total:6.00`, in numbered columns, or in one with a semicolon between items."""

    shape = "baskets"

    def __init__(self, table: Table, sample: TableSample, columns: list[str], keys: list[str]) -> None:
        super().__init__(table, sample)
        self._columns, table.optional = columns, set(columns)
        present = [sample[name] for name in columns if name in sample]
        mark = _field_mark(present)
        self._patterns = [f"(?:^|[{mark}]) *{re.escape(key)} *[:=]([^{mark}]*)" for key in keys]
        first = re.split("[:=]", next(column.filled[0] for column in present if column.filled))[0]
        self._between = rf"; *({re.escape(first)}[:=])"
        baskets = [
            [
                tuple(match[1].strip() if (match := re.search(each, entry)) else "" for each in self._patterns)
                for cell in filter(None, row)
                for entry in re.sub(self._between, "\x1a\\1", cell).split("\x1a")
            ]
            for row in zip(*(column.cells for column in present), strict=True)
        ]
        self._unfold([name for name in table.names if name not in columns], baskets, [*map(_field, keys)])

    def load(self, database: Database, names: list[str]) -> Loaded:
        beside = [name for name in names if name in self.beside]
        raw = self.table.load(database, [*beside, *self._columns])
        cells = ", ".join(f"c{len(beside) + place}" for place in range(len(self._columns)))
        marked = rf"regexp_replace(concat_ws(chr(26), {cells}), {literal(self._between)}, chr(26) || '\1', 'g')"
        fields = ", ".join(
            f"regexp_extract(entry, {literal(each)}, 1) AS f{place}" for place, each in enumerate(self._patterns)
        )
        entries = f"""SELECT record, {fields}
            FROM (SELECT rowid AS record, unnest(string_split({marked}, chr(26))) AS entry FROM {raw})
            WHERE trim(entry) <> '' """
        return self._finish(database, raw, entries, {name: f"c{place}" for place, name in enumerate(beside)})


def find_groups(table: Table, sample: TableSample, options: ReadOptions) -> Unfolded | None:
    """A later file may have more groups than the first, since an export has as many as its longest order."""
    if not table.layout.header or orders_span_rows(table, sample):
        return None
    names = list(dict.fromkeys(name for file in table.files for name in file.layout.names))
    groups = _numbered_fields(names)
    grouped = {name for columns in groups.values() for name in columns.values()}
    roles, others = roles_named(groups), roles_named(set(table.names) - grouped)
    is_lines = {"item", "quantity"} <= others or (options.item in sample and options.item not in groups)
    if "item" in roles and roles & _AMOUNTS and not is_lines:
        return ColumnGroups(table, sample, groups)
    packed = [
        name for name in table.names if _is_packed(sample, name) and _AN_ITEM.fullmatch(plain(without_number(name)))
    ]
    cells = (cell for name in packed for cell in sample[name].filled[:200])
    a_key = re.compile(rf"(?:^|[{_field_mark(sample[name] for name in packed)}])([\w ]+)[:=]")
    keys = dict.fromkeys(key.strip() for cell in cells for key in a_key.findall(cell))
    known = [key for key in keys if roles_named([_field(key)])]
    if "item" not in roles_named(map(_field, known)) or options.item in sample:
        return None
    stems = set(map(without_number, packed))
    return PackedItems(table, sample, [name for name in names if without_number(name) in stems], known)


def _field_mark(columns: Iterable[SampleColumn]) -> str:
    return "|" if any(column.some(r"\|") for column in columns) else ";"


def _field(key: str) -> str:
    return key if _AN_ITEM.fullmatch(plain(key)) else f"Item {key}"


def without_number(name: str) -> str:
    """
    >>> without_number("Product Item 12 Name"), without_number("qty_2"), without_number("Price (7)")
    ('Product Item Name', 'qty', 'Price')
    """
    match = _NUMBERED.fullmatch(name)
    return f"{match[1]} {match[3]}".strip() if match else name


def _numbered_fields(names: list[str]) -> dict[str, dict[int, str]]:
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            is_items = match[3] and _AN_ITEM.fullmatch(plain(match[1]))
            field = f"Item {match[3]}" if is_items else without_number(name)
            field = "Item name" if plain(field) == "name" else field
            if roles_named([field]) & {"item", "category", "brand", *_AMOUNTS}:
                fields[field].setdefault(int(match[2]), name)
    items = [field for field in fields if "item" in roles_named([field])]
    if items and all(field in names for field in items):
        # The first group has no number, and the others' numbers may only tell repeated names apart.
        return {field: _in_turn([field, *columns.values()]) for field, columns in fields.items() if field in names}
    first = min((min(fields[field]) for field in items), default=0)
    return (
        {
            field: columns
            for field, columns in fields.items()
            if first in columns and columns.keys() >= fields[items[0]].keys()
        }
        if items
        else {}
    )


def _in_turn(names: Iterable[str]) -> dict[int, str]:
    return dict(enumerate(names))


def _is_packed(sample: TableSample, name: str) -> bool:
    return sample[name].share(f"^({_PACKED.pattern})$") > 0.9
