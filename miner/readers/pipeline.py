"""One import, step by step."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from miner.errors import InputError
from miner.ledger import Column, Ledger
from miner.readers import overlap
from miner.readers.arrays import filled_from_group
from miner.readers.audit import MERGED, Audit
from miner.readers.database import Database
from miner.readers.files import Unpacker
from miner.readers.grouping import group_lines
from miner.readers.guess import Guess, check_complete
from miner.readers.labels import catalog_of, folded, item_spellings
from miner.readers.lines import Lines, mapped_columns, set_aside_other_rows
from miner.readers.lookups import Lookups
from miner.readers.measures import read_measures
from miner.readers.options import Limits, ReadOptions
from miner.readers.orders import Orders, find_orders
from miner.readers.reading import Progress, Reading, Reconciliation
from miner.readers.returns import settle_returns
from miner.readers.shapes import find_shape
from miner.readers.table import File, Table, open_files
from miner.readers.vocabulary import named, plain, roles_named

_NOT_SOLD = re.compile("cancel|void|fail|refund|return|storn|annul|^(true|yes)$", re.I)


class Import:
    """`open` looks at the start of the files and settles the mapping; `finish` reads all their lines."""

    def __init__(
        self, database: Database, options: ReadOptions, limits: Limits, progress: Progress, preview: bool = False
    ) -> None:
        self.database = database
        self.options = self.mapping = options
        self.limits = limits
        self.progress = progress
        self.unpacker = Unpacker(database, options, limits, preview)
        self.notes = self.unpacker.notes
        self.sample: dict[str, Any] = {}

    def open(self, sources: Any, lookups: Any) -> None:
        self.progress(0.0, "Unpacking")
        if not (parts := self.unpacker.parts(sources)):
            raise InputError("No file was given.")
        main, beside = _sort_out(open_files(parts, self.options, self.limits, self.notes))
        self.table = Table(main, self.limits)
        layout, part = self.table.layout, main[0].part
        if part.encoding not in (None, "utf-8", self.options.encoding) and not part.encoding.startswith("utf"):
            self.notes.append(
                f"{part.name} is not UTF-8, and is read as {part.encoding}. If names look wrong, give --encoding."
            )
        if layout.titles:
            self.notes.append(
                f"The table in {part.name} starts at line {layout.skip + 1 - layout.header}; what is above it is not read."
            )
        self.shape = find_shape(self.table, self.options)
        self.sample = sample = self.shape.sample
        self.lookups = Lookups(
            self.database,
            sample,
            lambda: Guess(
                sample, ReadOptions(), self.shape.shape, self.shape.roles, self.lookups.by_column
            ).likely_item(),
        )
        self._join(lookups, beside)
        guess = Guess(sample, self.options, self.shape.shape, self.shape.roles, self.lookups.by_column)
        self.mapping = guess.mapping()
        self.notes += guess.notes
        check_complete(self.mapping, sample, self.table.name)

    def _join(self, lookups: Any, beside: list[File]) -> None:
        plain_options = ReadOptions(shape="lines", encoding=self.options.encoding)
        parts = Unpacker(self.database, plain_options, self.limits).parts(lookups)
        given = [Table([file], self.limits) for file in open_files(parts, plain_options, self.limits, self.notes)]
        found = [Table([file], self.limits) for file in beside]
        left = self.lookups.join(given + found)
        for table in given + found:
            if table in left and (table in given or not table.files[0].part.packed):
                raise InputError(
                    f"{table.name} does not go with {self.table.name}: it has neither the same columns, nor a key in "
                    f"common by which to look it up. Its columns are {', '.join(table.names[:20])}."
                )
            if table in found:
                use = (
                    "is not read: it has other columns"
                    if table in left
                    else "has other columns, and is used as a lookup table"
                )
                self.notes.append(f"{table.name} {use}.")

    def finish(self, onto: Ledger | None = None, left_out: Path | None = None) -> Reading:
        self.progress(0.15, "Reading lines")
        stores = named("store", self.sample)[:2] if self.shape.shape == "lines" else []
        names = list(dict.fromkeys(mapped_columns(self.mapping) + stores))
        loaded = self.shape.load(self.database, self.lookups.sources(names))
        if not (size := len(next(iter(loaded.cells.values())).codes)):
            raise InputError(f"{self.table.name} has no items in it.")
        audit = Audit(self.table, loaded.records, size, self.options.skip_unreadable)
        lines = Lines(loaded.cells, self.options, self.mapping, self.lookups, audit, self.notes)
        not_money = set_aside_other_rows(lines)
        for name in names:
            lines.column(name)

        self.progress(0.6, "Reading values")
        spellings = item_spellings(lines)
        items = folded(spellings, audit.kept)
        measures = read_measures(lines, items.codes, not_money)
        orders = find_orders(lines, items.codes, measures["units"].values >= 0)
        if not orders.size:
            raise _nothing_left(audit.reconcile("units", measures["units"]), self.table.name)

        self.progress(0.8, "Making baskets")
        overlap.leave_out_repeats(lines, orders, items.codes, measures["units"].values)
        if onto:
            overlap.check_appendable(onto, orders, measures)
            overlap.leave_out_stored(lines, onto, orders, items)
        settle_returns(lines, orders, items.codes, measures)
        orders, kept = orders._replace(line_times=None), audit.kept
        items = folded(spellings, kept)
        catalog = catalog_of(lines, items, kept, loaded.names)
        columns = {name: self._kept_column(lines, name, orders) for name in lines.mapping.keep or ()}
        ledger, merged = group_lines(np.flatnonzero(kept), orders, items.codes, catalog, measures, columns)
        audit.mark(merged, MERGED)

        name, measure = next(iter(measures.items()))
        reconciliation = audit.reconcile(name, measure)
        if not ledger.size and not onto:
            raise _nothing_left(reconciliation, self.table.name)
        if left_out:
            mapping = replace(lines.mapping, customer="", keep=())
            shown = [each for each in mapped_columns(mapping) if each != lines.mapping.customer]
            audit.write(left_out, {each: lines.column(each) for each in shown}, name, measure)
        self._note_outcome(lines, reconciliation, columns)
        if onto:
            ledger = overlap.join(onto, ledger) if ledger.size else onto
        self.progress(1.0, "Done")
        return Reading(ledger, lines.mapping, reconciliation, self.notes)

    def _kept_column(self, lines: Lines, name: str, orders: Orders) -> Column:
        cells, kept = lines.column(name), lines.audit.kept
        codes = cells.without(~kept).codes
        if not named("category", [name]):
            codes = filled_from_group(codes, orders.owners, orders.size)
        return folded(Column(codes, cells.texts().tolist()), kept)

    def _note_outcome(self, lines: Lines, reconciliation: Reconciliation, columns: dict[str, Column]) -> None:
        for entry in reconciliation.entries:
            if entry.kind == "left out":
                self.notes.append(
                    f"{entry.lines:,} line{' is' if entry.lines == 1 else 's are'} left out: {entry.reason}."
                )
        if lines.arithmetic.rounded_to is not None:
            self.notes.append(f"Some values are rounded to {lines.arithmetic.rounded_to} decimal places.")
        for name in named("currency", columns):
            if len(columns[name].labels) > 1:
                self.notes.append(
                    f"Amounts in {', '.join(columns[name].labels[:5])} are added up unconverted. Filter by {name} to mine one currency."
                )
        for name in named("status", columns):
            if unsold := [label for label in columns[name].labels if _NOT_SOLD.search(label)]:
                self.notes.append(
                    f"Lines whose {name} is {' or '.join(unsold[:5])} count like any other. Filter by {name} to leave them out."
                )


def _sort_out(files: list[File]) -> tuple[list[File], list[File]]:
    """The files of sales, and the others that came with them."""

    def promise(file: File) -> tuple[bool, int]:
        return {"order", "item"} <= roles_named(file.layout.names), file.part.path.stat().st_size

    model = max(files, key=promise).layout

    def alike(file: File) -> bool:
        layout = file.layout
        if not (layout.header and model.header):
            return layout.header == model.header and layout.spmf == model.spmf
        ours, theirs = set(map(plain, model.names)), set(map(plain, layout.names))
        return 2 * len(ours & theirs) > max(len(ours), len(theirs)) and roles_named(ours) & {
            "order",
            "item",
        } <= roles_named(theirs)

    # A long export that was cut into pieces has its header in the first one only.
    files = [
        File(part, replace(layout, names=model.names, header=True))
        if model.header
        and not layout.header
        and any(map(str.isdigit, "".join(layout.rows[0])))
        and len(layout.names) == len(model.names) > 2
        else File(part, layout)
        for part, layout in files
    ]
    return [file for file in files if alike(file)], [file for file in files if not alike(file)]


def _nothing_left(reconciliation: Reconciliation, name: str) -> InputError:
    reasons = "; ".join(f"{entry.reason} ({entry.lines:,})" for entry in reconciliation.entries)
    return InputError(f"No line of {name} is left to mine: {reasons or 'they are all blank'}.")
