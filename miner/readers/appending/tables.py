"""Lookup tables are remembered with the ledger, and what a later one says of earlier sales is carried over to them."""

import csv
from dataclasses import replace

import numpy as np

from miner.readers.appending.history import TableRecord
from miner.readers.appending.segments import StoredLines
from miner.readers.errors import EarlierFilesNeeded
from miner.readers.formats.text import Part
from miner.readers.mapping.vocabulary import plain
from miner.readers.series import Schema, Series, rewritten
from miner.readers.tables.database import Database, literal, restored
from miner.readers.tables.dialect import SAMPLE_ROWS, Layout
from miner.readers.tables.lookups import Lookup
from miner.readers.tables.table import File

_DIGEST = "left(md5(join_key({})), 12)"


def as_file(database: Database, record: TableRecord) -> File:
    part = Part(record.name, database.new_file(), lines=record.rows.count(b"\n"))
    part.path.write_bytes(record.rows)
    rows = list(csv.reader(line.decode() for line in record.rows.split(b"\n", SAMPLE_ROWS)[:-1]))
    return File(part, Layout(",", 0, record.header, record.names, rows))


class Remembering:
    """The lookup tables of a series whose lines have been loaded. `pseudonym` is the SQL that hides a customer."""

    def __init__(self, series: Series, earlier: list[TableRecord], pseudonym: str) -> None:
        self.series, self.database, self.pseudonym = series, series.exports.database, pseudonym
        self.lookups = list({id(each): each for each in series.lookups.by_column.values()}.values())
        self.earlier = {frozenset(map(plain, each.names)): each for each in earlier}

    def _before(self, lookup: Lookup) -> TableRecord | None:
        return self.earlier.get(frozenset(map(plain, lookup.table.names)))

    def _cells(self, lookup: Lookup, used: list[str]) -> str:
        customer = lookup.columns.get(self.series.mapping.customer or "")

        def cell(place: int, name: str) -> str:
            text = f"clean(c{place})" if name in used else "NULL"
            return f"(SELECT {self.pseudonym} FROM (SELECT {text} AS text))" if name == customer else text

        return ", ".join(cell(place, name) for place, name in enumerate(lookup.table.names))

    def records(self) -> list[TableRecord]:
        records = []
        for lookup in self.lookups:
            table, key, before, path = lookup.table, lookup.key_column, self._before(lookup), self.database.new_file()
            used = [lookup.own_key, *(own for name, own in lookup.columns.items() if name in self.series.keys)]
            gaps = set(before.gaps if before else ())
            if keys := self.series.keys.get(lookup.key):
                lacking = f"text <> '' AND join_key(text) NOT IN (SELECT join_key({key}) FROM {lookup.raw})"
                gaps |= {
                    gap
                    for (gap,) in self.database.rows(
                        f"SELECT {_DIGEST.format('text')} FROM {keys.words} WHERE {lacking}"
                    )
                }
            if before and len(table.files) == 1:
                records.append(before._replace(gaps=sorted(gaps)))
                continue
            latest = f"rowid IN (SELECT max(rowid) FROM {lookup.raw} GROUP BY join_key({key})) AND clean({key}) <> ''"
            query = f"SELECT {self._cells(lookup, used)} FROM {lookup.raw} WHERE {latest} ORDER BY rowid"
            self.database.run(f"COPY ({query}) TO {literal(path)} (FORMAT csv, HEADER false, NEW_LINE '\\n')")
            gaps = sorted(gaps - self._found(lookup, gaps))  # type: ignore[assignment]
            records.append(TableRecord(table.name, table.layout.header, table.names, used, [*gaps], path.read_bytes()))
        return records

    def _found(self, lookup: Lookup, gaps: set[str]) -> set[str]:
        query = f"SELECT {_DIGEST.format(lookup.key_column)} AS gap FROM {lookup.raw} WHERE gap IN (SELECT unnest(?))"
        return {gap for (gap,) in self.database.rows(query, sorted(gaps))} if gaps else set()

    def revise_earlier_sales(self) -> bool:
        """Whether a new table has a key that the earlier ones lacked, or another row for one of their orders."""
        for lookup in self.lookups:
            if not (before := self._before(lookup)):
                raise EarlierFilesNeeded.by(lookup.table.name)
            if len(lookup.table.files) == 1:
                continue
            changed = f"""SELECT 1 FROM {lookup.raw} GROUP BY join_key({lookup.key_column})
                HAVING min(rowid) < {lookup.table.starts[1]} AND count(DISTINCT row) > 1 LIMIT 1"""
            rows = f"(SELECT rowid, *, concat_ws(chr(10), {self._cells(lookup, before.used)}) AS row FROM {lookup.raw})"
            if self._found(lookup, set(before.gaps)):
                return True
            if lookup.is_of_orders and self.database.rows(changed.replace(lookup.raw, rows, 1)):
                return True
        return False

    def refilled(self, rows: StoredLines, schema: Schema) -> StoredLines:
        """The stored lines, with their orders' latest rows, and with whatever else they lacked."""
        lookups = self.series.lookups
        for name, lookup in lookups.by_column.items():
            if name not in self.series.keys:
                continue
            if name not in rows.codes or lookup.key not in rows.codes or lookup.key == schema.mapping.customer:
                raise EarlierFilesNeeded.by(lookup.table.files[-1].part.name)
            keys = replace(rows, codes={lookup.key: rows.codes[lookup.key]}).cells(self.database)[lookup.key]
            cells = lookup.cells(self.database, name, keys)
            cells = rewritten(cells, self.pseudonym) if name == schema.mapping.customer else cells
            both = StoredLines.join(
                [replace(rows, codes={name: rows.codes[name]}), StoredLines.of({name: cells}, rows.files, rows.lines)]
            )
            old, new = np.split(restored(both.codes[name]), 2)
            codes = new if lookup.is_of_orders else np.where(old == 0, new, old)
            rows = replace(rows, codes=rows.codes | {name: codes}, words=rows.words | both.words)
        return rows
