"""The shapes that a table comes in, each turned into columns with one entry for each item of an order."""

import re

from miner.errors import InputError
from miner.readers.mapping.vocabulary import NO, YES, named, rank
from miner.readers.options import ReadOptions
from miner.readers.tables.column_groups import find_groups
from miner.readers.tables.database import Database, literal
from miner.readers.tables.dialect import NUMBERED_ITEM
from miner.readers.tables.sample import TableSample
from miner.readers.tables.shape_detection import (
    COUNTED,
    DESCRIBING,
    beside_matrix,
    guess_shape,
    is_bracketed,
    leading_columns,
    list_column,
    list_separator,
    remarks_column,
)
from miner.readers.tables.table import Table, check_widths
from miner.readers.tables.unfolding import Loaded, OrderLines, Unfolded

_WEIGHTED = r"^(.*\S) *= *(\d+(?:\.\d+)?) *$"


class Ragged(Unfolded):
    """One basket a row, with an item in each field. Orange's `tea=3` gives a quantity."""

    shape = "baskets"

    def __init__(self, table: Table, sample: TableSample) -> None:
        super().__init__(table, sample)
        numbered = [name for name in table.names if NUMBERED_ITEM.fullmatch(name)]
        if numbered:
            beside = [name for name in table.names if name not in numbered and not named("name", [name])]
        elif table.layout.header:
            beside = [name for name in table.names if any(rank(role, name) is not None for role in DESCRIBING)]
        else:
            beside = leading_columns(sample) + remarks_column(sample)
        self._skipped = [
            place for place, name in enumerate(table.names) if name in beside or (numbered and name not in numbered)
        ]
        rows = table.layout.rows
        items = [[(cell,) for place, cell in enumerate(row) if cell and place not in self._skipped] for row in rows]
        self._weighted = any(table.find(rf'= *\d+(\.\d+)? *"?({re.escape(table.layout.delimiter)}|\n|$)'))
        if not self._weighted:
            self._present(beside, items, item="item")
            return
        entries = [
            [match.groups() if (match := re.match(_WEIGHTED, cell)) else (cell, "1") for (cell,) in each]
            for each in items
        ]
        self._present(beside, entries, item="item", quantity="quantity")

    def load(self, database: Database, names: list[str]) -> Loaded:
        lines = self.table.load(database, None)
        unclosed = literal(f'(^|{self._mark}) *"([^"]|"")*$')
        if broken := database.rows(f"SELECT rowid FROM {lines} WHERE regexp_matches(c0, {unclosed}) LIMIT 1"):
            raise InputError(f'{self.table.place(broken[0][0])} has a quote (") that is not closed on its line.')
        delimiter = literal(self.table.layout.delimiter)
        pattern = literal(rf'( *"(?:[^"]|"")*" *|[^{self._mark}]*){self._mark}')
        unquote = """if(regexp_full_match(cell, ' *".*" *'), replace(trim(cell)[2:-2], '""', '"'), cell)"""
        careful = f"list_transform(regexp_extract_all(c0 || {delimiter}, {pattern}, 1), lambda cell: {unquote})"
        fields = f"""if(contains(c0, '"'), {careful}, string_split(c0, {delimiter}))"""
        places = {name: self.table.names.index(name) for name in names if name in self.beside}
        picked = "".join(f", coalesce(cells[{place + 1}], '') AS c{place}" for place in places.values())
        raw = database.create(f"SELECT cells{picked} FROM (SELECT {fields} AS cells FROM {lines})")
        database.drop(lines)
        weighted = f"""regexp_replace(item, '{_WEIGHTED}', '\\1') AS name,
            coalesce(nullif(regexp_extract(item, '{_WEIGHTED}', 2), ''), '1') AS quantity"""
        entries = f"""
            SELECT record, {weighted if self._weighted else "item"}
            FROM (SELECT rowid AS record, unnest(cells) AS item, unnest(range(len(cells))) AS place FROM {raw})
            WHERE trim(item) NOT IN ('', 'NaN', 'nan', 'NULL')
                AND NOT list_contains({self._skipped}::BIGINT[], place)"""
        return self._finish(database, raw, entries, {name: f"c{place}" for name, place in places.items()})

    @property
    def _mark(self) -> str:
        return rf"\x{{{ord(self.table.layout.delimiter):x}}}"


class Listed(Unfolded):
    """One basket a row, with its items in one field: `tea, mug`, `["tea", "mug"]` or `2x tea, 1x mug`."""

    shape = "baskets"

    def __init__(self, table: Table, sample: TableSample, name: str) -> None:
        super().__init__(table, sample)
        self._name = name
        column = sample[name]
        self._bracketed = is_bracketed(column)
        self._separator = "," if self._bracketed else list_separator(table, column)
        self._counted = all(re.match(COUNTED, cell) for cell in column.filled)
        # Square counts an item only where there are several: `2 x tea, mug`.
        entries = {entry for cell in column.filled for entry in self._split(cell)}
        counted = (
            match[2:].strip()
            for sign in "x×"
            for match in table.find(rf"""{sign}(?:(?<=\d{sign})|(?<=\d {sign})) [^{self._separator}"'\]\n]+""")
        )
        self._has_counts = self._counted or any(
            each in entries or each.partition(table.layout.delimiter)[0] in entries for each in counted
        )
        baskets = [[self._entry(entry) for entry in self._split(cell)] for cell in column.cells]
        beside = [each for each in table.names if each != name]
        self._present(beside, baskets, item=name, **({"quantity": "quantity"} if self._has_counts else {}))

    @property
    def _pattern(self) -> str:
        return r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^,]+)""" if self._bracketed else f"([^{self._separator}]+)"

    def _split(self, cell: str) -> list[str]:
        if self._counted:
            return re.split(rf"[{self._separator}] ?(?=[\d.]+ ?[x×] )", cell) if cell else []
        return [entry.strip(" '\"") for entry in re.findall(self._pattern, cell[1:-1] if self._bracketed else cell)]

    def _entry(self, entry: str) -> tuple[str, ...]:
        match = self._has_counts and re.match(COUNTED, entry)
        return (match[2], match[1]) if match else (entry, "1")

    def load(self, database: Database, names: list[str]) -> Loaded:
        beside = [name for name in names if name in self.beside]
        raw = self.table.load(database, [self._name, *beside])
        if self._counted:
            marked = rf"regexp_replace(c0, '[{self._separator}\n]\s*([\d.]+ ?[x×] )', chr(26) || '\1', 'g')"
            entries, parts = f"string_split({marked}, chr(26))", "entry AS item"
        elif self._bracketed:
            entries = f"regexp_extract_all(trim(c0)[2:-2], {literal(self._pattern)}, 1)"
            parts = """CASE WHEN entry LIKE '"%"' AND json_valid(entry) THEN entry ->> '$'
                WHEN entry LIKE '''%''' THEN entry[2:-2] ELSE entry END AS item"""
        else:
            entries, parts = rf"regexp_extract_all(c0, '[^{self._separator}\n]+')", "entry AS item"
        query = f"""SELECT record, {parts} FROM (SELECT rowid AS record, unnest({entries}) AS entry FROM {raw})
            WHERE trim(entry) <> '' """
        if self._has_counts:
            query = rf"""SELECT record, regexp_replace(trim(item), '{COUNTED}', '\2') AS name,
                coalesce(nullif(regexp_extract(trim(item), '{COUNTED}', 1), ''), '1') AS quantity FROM ({query})"""
        return self._finish(database, raw, query, {name: f"c{place}" for place, name in enumerate(beside, 1)})


class Matrix(Unfolded):
    """One basket a row and one item a column, with a quantity or a yes or no in each cell."""

    shape = "matrix"

    def __init__(self, table: Table, sample: TableSample, options: ReadOptions) -> None:
        super().__init__(table, sample)
        beside = beside_matrix(table, sample, options)
        self._items = [
            name
            for name in table.names
            if name not in beside and (sample[name].filled or not name.startswith("column "))
        ]
        if not self._items:
            raise InputError(f"{table.name} has no columns of quantities, so it is not a matrix.")
        rows = zip(*(sample[name].cells[:100] for name in self._items), strict=True)
        absent = re.compile(NO, re.I).fullmatch
        baskets: list[list[tuple[str, ...]]] = [
            [
                (name, "1" if re.fullmatch(YES, cell, re.I) else cell)
                for name, cell in zip(self._items, row, strict=True)
                if not absent(cell)
            ]
            for row in rows
        ]
        self._present(beside, baskets, item="item", quantity="quantity")

    def load(self, database: Database, names: list[str]) -> Loaded:
        if extra := [
            (file, name) for file in self.table.files for name in file.layout.names if name not in self.table.names
        ]:
            raise InputError(f"{extra[0][0].part.name} has a column {extra[0][1]!r}, which the first file lacks.")
        beside = [name for name in names if name in self.beside]
        cells = ", ".join(f"c{place + len(beside)}" for place in range(len(self._items)))
        # One list of cells is far quicker to store than thousands of columns.
        select = ", ".join(["file", *(f"c{place}" for place in range(len(beside))), f"[{cells}] AS cells"])
        raw = self.table.load(database, [*beside, *self._items], select)
        entries = f"""
            SELECT record, [{", ".join(map(literal, self._items))}][place + 1] AS item,
                if(regexp_full_match(trim(cell), '{YES}', 'i'), '1', cell) AS quantity
            FROM (SELECT rowid AS record, unnest(cells) AS cell, unnest(range(len(cells))) AS place FROM {raw})
            WHERE cell NOT IN ('', '0') AND NOT regexp_full_match(trim(cell), '{NO}', 'i')"""
        return self._finish(database, raw, entries, {name: f"c{place}" for place, name in enumerate(beside)})


class Spmf(Unfolded):
    """`items:total:utilities`, or the items alone. `@ITEM=7=tea` names an item; # and % start a comment."""

    shape = "spmf"

    def __init__(self, table: Table) -> None:
        super().__init__(table, TableSample())
        rows = table.layout.rows[:200]
        self._valued = any(":" in cell for row in rows for cell in row)
        baskets: list[list[tuple[str, ...]]] = []
        for row in rows:
            items, *rest = " ".join(row).split(":")
            values = rest[1].split() if len(rest) > 1 else []
            baskets.append(list(zip(items.split(), values + [""] * len(row), strict=False)))
        self._present([], baskets, item="item", **({"value": "utility"} if self._valued else {}))

    def load(self, database: Database, names: list[str]) -> Loaded:
        lines = self.table.load(database, None)
        titles = database.rows(
            rf"SELECT regexp_extract(c0, '^@ITEM=([^=]+)=(.*)', ['item', 'name']) FROM {lines} WHERE c0 LIKE '@ITEM=%'"
        )
        words = "list_filter(string_split(replace({}, chr(9), ' '), ' '), lambda word: word <> '')"
        raw = database.create(
            rf"""SELECT len(parts) AS fields, {words.format("parts[1]")} AS items, {words.format("parts[3]")} AS amounts
            FROM (SELECT if(regexp_matches(c0, '^\s*([#%@]|$)'), NULL, string_split(c0, ':')) AS parts FROM {lines})"""
        )
        database.drop(lines)
        wrong = "fields NOT IN (3, 4) OR len(items) <> len(amounts)" if self._valued else "fields > 1"
        for record, fields, items, amounts in database.rows(
            f"SELECT rowid, fields, len(items), len(amounts) FROM {raw} WHERE {wrong} LIMIT 1"
        ):
            form = "items:total:utilities" if self._valued else "of the lines above, which list only items"
            cause = (
                f"has {items} items but {amounts} utilities"
                if self._valued and fields in (3, 4)
                else f"is not in the form {form}"
            )
            raise InputError(f"{self.table.place(record)} {cause}.")
        entries = f"SELECT rowid AS record, unnest(items) AS item, unnest(amounts) AS value FROM {raw}"
        loaded = self._finish(database, raw, entries, {})
        loaded.names = {title["item"].strip(): title["name"].strip() for (title,) in titles}
        return loaded


def find_shape(table: Table, options: ReadOptions) -> OrderLines:
    if table.layout.spmf:
        return Spmf(table)
    sample = TableSample.of(table.sample())
    if options.shape in (None, "baskets") and (grouped := find_groups(table, sample, options)):
        check_widths(table)
        return grouped
    listed = list_column(table, sample, options) if options.shape in (None, "baskets") else None
    shape = options.shape or ("baskets" if listed else guess_shape(table, sample, options))
    if shape == "baskets" and not listed:
        return Ragged(table, sample)
    check_widths(table)
    if listed:
        return Listed(table, sample, listed)
    return Matrix(table, sample, options) if shape == "matrix" else OrderLines(table, sample)
