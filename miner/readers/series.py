"""Consecutive files with the same columns, and how their columns fit those of the files before them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from miner.data.baskets import Int64s
from miner.errors import InputError
from miner.messages import Message, Option
from miner.readers.baskets.lines import mapped_columns
from miner.readers.errors import Question
from miner.readers.exports import Export, Exports, LookupTable
from miner.readers.mapping.assignment import MONEY_IS, Assignment, Doubts
from miner.readers.mapping.guess import check_complete, guess_item, guess_mapping
from miner.readers.mapping.vocabulary import CENTS, NAMED_CURRENCY, RATE, named, plain, roles_named
from miner.readers.notes import note_layout
from miner.readers.options import AMOUNT_ROLES, LIST_ROLES, ROLES, ReadOptions
from miner.readers.tables.database import Cells, Database
from miner.readers.tables.dialect import SAMPLE_ROWS, find_layout
from miner.readers.tables.lookups import Lookups
from miner.readers.tables.shapes import find_shape
from miner.readers.tables.table import File, Table
from miner.readers.values.numbers import mark_of_sample

# What every file must have if one has it, and the words for asking where it is.
_NEEDED = {
    "order": "the order",
    "item": "the item",
    "quantity": "the quantity",
    "price": "the unit price",
    "value": "the line's value",
    "time": "the date",
}
_RIVALS = {"price": "value", "value": "price", "cost": "profit", "profit": "cost"}
_SAYS_NOTHING = re.compile(r"\D*0[0.,]*\D*|\s*").fullmatch


@dataclass
class Schema:
    """What the first files settled for all. `mapping` has their names for the columns, which the later ones take on.

    `header` are all the first file's columns, `filled` those that have had values in any file, and `mark` is the
    decimal mark that amounts are brought to.
    """

    mapping: ReadOptions
    doubts: Doubts
    header: list[str]
    has_header: bool
    stores: list[str]
    mark: str | None
    filled: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(mapped_columns(self.mapping) + self.stores + self.doubts.columns))


def split(exports: Exports, filled: list[str], apart: list[Export]) -> Iterator[tuple[list[Export], list[str]]]:
    """The series, each with the columns that have had values by its end.

    The first values in a column start a series, and so do the files that are to stand `apart`.
    """
    series: list[Export] = []
    last, known = None, set(filled)
    for each in exports.sales:
        part, layout = each.file
        kind = (each.own, part.origin, layout.delimiter, layout.header and set(map(plain, layout.names)))
        fresh = _first_filled(each.file, known)
        if series and (kind != last or fresh or each in apart):
            yield series, sorted(known)
            # It may have been given the layout of the file before it, with that one's first rows.
            if layout is series[-1].file.layout:
                formats = replace(exports.options, header=layout.header, delimiter=layout.delimiter)
                each.file = File(part, find_layout(part, formats, exports.limits))
            series = []
        series.append(each)
        last, known = kind, known | fresh
    if series:
        yield series, sorted(known)


def _first_filled(file: File, known: set[str]) -> set[str]:
    part, layout = file
    places = {n: plain(name) for n, name in enumerate(layout.names) if plain(name) not in known and roles_named([name])}
    if not places:
        return set()
    lines = islice(part.head(2**16).split("\n"), layout.skip, layout.skip + SAMPLE_ROWS)
    # Only short lines, so that the csv module's limit on a field is not met.
    rows = [next(csv.reader([line], delimiter=layout.delimiter), []) for line in lines if len(line) < 2**16]
    return {name for n, name in places.items() if not all(_SAYS_NOTHING(row[n]) for row in rows if n < len(row))}


class Series:
    """After `open`, `mapping` has these files' own names for the columns."""

    def __init__(self, members: list[Export], exports: Exports) -> None:
        self.exports, self.own = exports, members[0].own
        self.ranks = np.array(exports.ranks(members))
        self.table = Table([each.file for each in members], exports.limits)
        self.notes: list[str] = []
        self.sample: Any = {}
        self.mapping = exports.options

    def open(self, schema: Schema | None, tables: list[LookupTable]) -> None:
        given = self.exports.options
        rivals: dict[str, Any] = {_RIVALS[role]: "" for role in self.own if role in _RIVALS and self.own[role]}
        self.mapping = options = replace(self._expected(schema) if schema else given, **rivals | self.own)
        note_layout(self.notes, self.table.files[0], options)
        listed = options.item if self.table.files[0].place(options.item or "") is not None else None
        self.shape = find_shape(self.table, replace(options, item=listed) if schema else options)
        if self.shape.shape == "baskets" and self.shape.roles and not options.shape:
            text = "Each row is read as one basket. If each is a line of an order, set {option}."
            self.notes.append(Message("basket_rows", text, Option("shape", "lines")))
        if not self.table.layout.header and set(self.table.names[-1:]) & set(self.shape.beside):
            self.notes.append(Message("remarks", "The last column is read as remarks, and not as items."))
        self.sample = self.shape.sample
        self.lookups = Lookups(self.exports.database, self.sample, lambda: self._likely_item(options.item))
        self._join(tables)
        self.lookups.add_split_date()
        if schema:
            options = self._without_missing(options)
        assigned = self._assignment(options)
        self.mapping = guess_mapping(assigned, self.shape.shape, self.table.names)
        self.doubts = assigned.doubts
        if schema:
            self._check_fit(schema)
        else:
            self.notes += assigned.notes
        check_complete(self.mapping, self.sample, self.table.name)
        self._check_units(schema)
        amounts = [name for role in AMOUNT_ROLES if (name := getattr(self.mapping, role))]
        self._amounts = [name for name in amounts if name not in self.lookups.by_column]
        seen = mark_of_sample(cell for name in self._amounts for cell in self.sample[name].filled)
        self.mark = self.own.get("decimal") or ((seen or given.decimal) if schema else (given.decimal or seen))

    def _expected(self, schema: Schema) -> ReadOptions:
        """The roles so far. Where it was only a guess that there is no such column, it is guessed again."""
        given, mapping = self.exports.options, schema.mapping
        roles: dict[str, Any] = {
            role: getattr(mapping, role) or getattr(given, role) for role in (*ROLES, *LIST_ROLES) if role != "keep"
        }
        roles |= {role: getattr(mapping, role) for role in _NEEDED if role != "quantity"}
        return replace(given, **roles, keep=given.keep, shape=mapping.shape, profile=mapping.profile or "none")

    def _without_missing(self, options: ReadOptions) -> ReadOptions:
        present = set(map(plain, self.sample))
        changes: dict[str, Any] = {}
        for role in (*ROLES, *LIST_ROLES):
            names = _names(options, role)
            found = [name for name in names if name in self.sample or plain(name) in present or name.isdecimal()]
            if role not in self.own and len(found) < len(names):
                changes[role] = found if found and role != "order" else None
        if changes.keys() & {"price", "value"}:  # the money may now be of the other kind
            changes |= {role: None for role in ("price", "value") if role not in self.own}
        return replace(options, **changes)

    def _changes_money(self, schema: Schema) -> bool:
        """These files have line values where the first had unit prices, or the other way round."""
        first, own = schema.mapping, self.mapping
        if own.discount or own.order_discount:  # it would be due on the one kind, and already off the other
            return False
        return bool((first.price and own.value) or (first.value and own.price))

    def _check_units(self, schema: Schema | None) -> None:
        """Columns are matched whatever their unit, but `Price (EUR)` does not continue `Price (USD)`."""
        for roles in (("price", "value"), ("discount",), ("order_discount",), ("refund",), ("cost",)):
            if not (own := _first_name(self.mapping, roles)):
                continue
            first = (schema and _first_name(schema.mapping, roles)) or own
            for file in self.table.files:
                name = own if (place := file.place(own)) is None else file.layout.names[place]
                if _differ_in_unit(first, name, self.exports.options, "discount" in roles[0]):
                    text = (
                        "{file} has {column} where earlier files have {first}. Amounts in different units cannot be "
                        "joined. If the unit is the same, give the columns one name."
                    )
                    raise InputError(Message("other_unit", text, file=file.part.name, column=name, first=first))

    def _check_fit(self, schema: Schema) -> None:
        known = set(map(plain, schema.header))
        for role in (*LIST_ROLES, *ROLES):
            before, now = _names(schema.mapping, role), _names(self.mapping, role)
            if role in ("price", "value") and self._changes_money(schema):
                if now:
                    text = "{file} has no column {column}, so {instead} is read as {role}."
                    earlier = _first_name(schema.mapping, ("price", "value"))
                    values = {"file": self.table.name, "column": earlier, "instead": now[0], "role": _NEEDED[role]}
                    self.notes.append(Message("other_money", text, **values))
                continue
            if role in _NEEDED and role != "quantity" and now and not before:
                text = "{file} has {role}, but the earlier files have not, so they cannot be joined."
                raise InputError(Message("role_added", text, file=self.table.name, role=_NEEDED[role]))
            if not before or role in ("keep", "status") or [*map(plain, before)] == [*map(plain, now)]:
                continue
            values = {"file": self.table.name, "column": " and ".join(before), "instead": " and ".join(now)}
            # A column that the earlier files also have meant something else there.
            is_new = role in self.own or any(plain(name) not in known for name in now)
            if len(now) == len(before) and is_new:
                if role not in self.own and self.shape.shape == "lines":
                    text = "{file} has no column {column}, so {instead} is read in its place."
                    self.notes.append(Message("renamed", text, **values))
            elif role in _NEEDED and not (role == "quantity" and role in self.own):
                question = Message(
                    "which_column", "{file} has no column {column}. Which holds {role}?", role=_NEEDED[role], **values
                )
                none = {"": "None: each line is one unit"} if role == "quantity" else {}
                self.mapping = replace(self.mapping, **{role: None})  # type: ignore[arg-type]
                raise Question(role, question, {name: name for name in self.sample} | none)
            else:
                self.mapping = replace(self.mapping, **{role: ""})  # type: ignore[arg-type]
                if role not in self.own:
                    self.notes.append(Message("column_missing", "{file} has no column {column}.", **values))

    def _assignment(self, given: ReadOptions) -> Assignment:
        joined = {name: self.lookups.source(name) for name in self.lookups.by_column}
        return Assignment(self.sample, given, self.shape.roles, self.shape.beside, joined)

    def _likely_item(self, given: str | None) -> str | None:
        item = guess_item(self._assignment(ReadOptions(item=given if given in self.sample else None)))
        return item.name if item else None

    def _join(self, tables: list[LookupTable]) -> None:
        left = self.lookups.join([each.table for each in tables])
        for each in tables:
            table, part = each.table, each.table.files[-1].part
            if table in left and (each.is_given or not part.packed):
                raise InputError(
                    f"{part.name} does not go with {self.table.name}: it has neither the same columns, nor a key in "
                    f"common by which to look it up. Its columns are {', '.join(table.names[:20])}."
                )
            if not each.is_given and each.ranks[-1] >= 0:
                use = (
                    "is not read: it has other columns"
                    if table in left
                    else "has other columns, and is used as a lookup table"
                )
                self.notes.append(Message("other_table", "{file} {use}.", file=part.name, use=use))
        ranks = {id(each.table): each.ranks for each in tables}
        for lookup in self.lookups.by_column.values():
            lookup.ranks = ranks[id(lookup.table)]

    def extend(self, schema: Schema | None, filled: list[str]) -> Schema:
        """The schema with what these files add: a role for a column that had no values, or was not there, before."""
        if not schema:
            stores = named("store", self.sample)[:2] if self.shape.shape == "lines" else []
            return Schema(
                self.mapping, self.doubts, self.table.names, self.table.layout.header, stores, self.mark, filled
            )
        roles: dict[str, Any] = {}
        for role in (*ROLES, *LIST_ROLES):
            before = _names(schema.mapping, role)
            fresh = [
                name
                for name in _names(self.mapping, role)
                if role in self.own or not (plain(name) in schema.filled or name in self.lookups.by_column)
                if plain(name) not in map(plain, before)
            ]
            if fresh and role in ("keep", "status"):
                roles[role] = [*before, *fresh]
            elif fresh and not before and not (role in _RIVALS and getattr(schema.mapping, _RIVALS[role])):
                roles[role] = fresh[0]
        chosen = {role for role, name in self.own.items() if name or role in ("price", "value")}
        doubts = replace(schema.doubts, guessed=(schema.doubts.guessed | (roles.keys() & self.doubts.guessed)) - chosen)
        if roles.keys() & {"discount", "order_discount"}:
            doubts.checks = list(dict.fromkeys(doubts.checks + self.doubts.checks))
        doubts.mixed_money |= self._changes_money(schema)
        mapping = replace(schema.mapping, **roles)
        return replace(schema, mapping=mapping, doubts=doubts, mark=schema.mark or self.mark, filled=filled)

    def load(self, schema: Schema) -> tuple[dict[str, Cells], Int64s | None, dict[str, str]]:
        """The cells under the schema's names, each line's row of the table, and any names that the file gives items."""
        spelled = {plain(name): name for name in self.sample}
        own = {name: name if name in self.sample else spelled.get(plain(name)) for name in schema.columns}
        for role in (*ROLES, "order"):
            own |= dict(zip(_names(schema.mapping, role), _names(self.mapping, role) or [""], strict=False))
        if changes_money := self._changes_money(schema):
            own[_first_name(schema.mapping, ("price", "value"))] = _first_name(self.mapping, ("price", "value"))
        wanted = {name: column for name, column in own.items() if column}
        loaded = self.shape.load(self.exports.database, self.lookups.sources([*wanted.values()]))
        if not (size := len(next(iter(loaded.cells.values())).codes)):
            raise InputError(f"{self.table.name} has no items in it.")
        for lookup in self.lookups.by_column.values():
            lookup.is_of_orders = lookup.key in (self.mapping.order or ())
            if len(lookup.table.files) > 1 and self.lookups.ranks is None:
                records = np.arange(size) if loaded.records is None else loaded.records
                self.lookups.ranks = self.ranks[self.table.file_of(records)]
        cells = {name: self.lookups.fill(loaded.cells, column) for name, column in wanted.items()}
        self.keys = loaded.cells
        if self.mark and schema.mark and self.mark != schema.mark:
            for name in (name for name, column in wanted.items() if column in self._amounts):
                cells[name] = rewritten(cells[name], "translate(text, '.,', ',.')")
        if schema.mapping.quantity and schema.mapping.quantity not in cells:
            cells[schema.mapping.quantity] = constant(
                self.exports.database, "1", ~cells[schema.mapping.item or ""].blank
            )
        if changes_money:
            kind = "price" if self.mapping.price else "value"
            cells[MONEY_IS] = constant(self.exports.database, kind, ~cells[schema.mapping.item or ""].blank)
        return cells, loaded.records, loaded.names


def _names(options: ReadOptions, role: str) -> list[str]:
    names = getattr(options, role)
    return [] if not names else list(names) if role in LIST_ROLES else [names]


def _differ_in_unit(first: str, later: str, given: ReadOptions, is_discount: bool) -> bool:
    currencies = {match[0].upper() for name in (first, later) if (match := NAMED_CURRENCY.search(name))}
    signs = [CENTS] * (not given.amounts_in) + [RATE] * (is_discount and not given.discount_as)
    return len(currencies) > 1 or any(bool(sign.search(first)) != bool(sign.search(later)) for sign in signs)


def _first_name(options: ReadOptions, roles: tuple[str, ...]) -> str:
    return next((name for role in roles for name in _names(options, role)), "")


def rewritten(cells: Cells, expression: str) -> Cells:
    return replace(cells, words=cells.database.create(f"SELECT {expression} AS text FROM {cells.words}"))


def constant(database: Database, text: str, lines: Any) -> Cells:
    """A column with this text on these lines."""
    return Cells(database, database.create("SELECT unnest(['', ?]) AS text", text), 2, lines.astype(np.int8))
