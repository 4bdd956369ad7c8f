"""One import, step by step."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from miner.data.ledger import Column, Ledger
from miner.errors import InputError
from miner.messages import Message, Option
from miner.readers.baskets import overlap
from miner.readers.baskets.arrays import filled_from_group
from miner.readers.baskets.audit import MERGED, Audit
from miner.readers.baskets.cancellations import leave_out_cancelled
from miner.readers.baskets.grouping import group_lines
from miner.readers.baskets.lines import Lines, mapped_columns, set_aside_other_rows
from miner.readers.baskets.losses import ask_about_losses
from miner.readers.baskets.measures import read_measures
from miner.readers.baskets.order_discounts import spread_order_discounts
from miner.readers.baskets.orders import Orders, find_orders
from miner.readers.baskets.returns import NO_SALE, settle_returns
from miner.readers.errors import Question
from miner.readers.formats.containers import Unpacker
from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.guess import check_complete, guess_item, guess_mapping
from miner.readers.mapping.vocabulary import named
from miner.readers.notes import note_layout, note_outcome
from miner.readers.options import Limits, ReadOptions
from miner.readers.reading import Progress, Reading, Reconciliation
from miner.readers.tables.classification import classify, open_files
from miner.readers.tables.database import Database
from miner.readers.tables.lookups import Lookups
from miner.readers.tables.sample import Sample
from miner.readers.tables.shapes import find_shape
from miner.readers.tables.table import File, Table
from miner.readers.values.labels import catalog_of, folded, item_spellings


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
        self.sample = Sample()
        self.is_partial = False

    def open(self, sources: Any, lookups: Any) -> None:
        self.progress(0.0, "Unpacking")
        if not (parts := self.unpacker.parts(sources)):
            raise InputError("No file was given.")
        main, beside = classify(open_files(parts, self.options, self.limits, self.notes))
        if cut := [file.part.name for file in beside if file.part.cut]:
            # These turn out to be lookup tables, of which even a preview needs every row.
            parts = Unpacker(self.database, self.options, self.limits, preview=True, whole=cut).parts(sources)
            beside = open_files(
                [part for part in parts if part.name in [file.part.name for file in beside]],
                self.options,
                self.limits,
                [],
            )
        self.is_partial = self.unpacker.skipped_files or any(file.part.cut for file in main)
        self.table = Table(main, self.limits)
        note_layout(self.notes, main[0], self.options)
        self.shape = find_shape(self.table, self.options)
        if self.shape.shape == "baskets" and self.shape.roles and not self.options.shape:
            self.notes.append(
                Message(
                    "basket_rows",
                    "Each row is read as one basket. If each is a line of an order, set {option}.",
                    Option("shape", "lines"),
                )
            )
        self.sample = self.shape.sample
        self.lookups = Lookups(self.database, self.sample, self._likely_item)
        self._join(lookups, beside)
        self.lookups.add_split_date()
        assigned = self._assignment(self.options)
        self.mapping = guess_mapping(assigned, self.shape.shape, self.table.names)
        self.notes += assigned.notes
        self.doubts = assigned.doubts
        check_complete(self.mapping, self.sample, self.table.name)

    def _assignment(self, given: ReadOptions) -> Assignment:
        joined = {name: self.lookups.source(name) for name in self.lookups.by_column}
        return Assignment(self.sample, given, self.shape.roles, self.shape.beside, joined)

    def _likely_item(self) -> str | None:
        given = self.options.item if self.options.item in self.sample else None
        item = guess_item(self._assignment(ReadOptions(item=given)))
        return item.name if item else None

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
                self.notes.append(Message("other_table", "{file} {use}.", file=table.name, use=use))

    def finish(self, onto: Ledger | None = None, left_out: Path | None = None) -> Reading:
        self.progress(0.15, "Reading lines")
        stores = named("store", self.sample)[:2] if self.shape.shape == "lines" else []
        names = list(dict.fromkeys(mapped_columns(self.mapping) + stores + self.doubts.columns))
        loaded = self.shape.load(self.database, self.lookups.sources(names))
        if not (size := len(next(iter(loaded.cells.values())).codes)):
            raise InputError(f"{self.table.name} has no items in it.")
        audit = Audit(self.table, loaded.records, size, self.options.skip_unreadable)
        lines = Lines(loaded.cells, self.options, self.mapping, self.lookups, audit, self.notes, self.doubts)
        not_money = set_aside_other_rows(lines)
        for name in names:
            lines.column(name)

        self.progress(0.6, "Reading values")
        spellings = item_spellings(lines)
        items = folded(spellings, audit.kept)
        measures = read_measures(lines, items.codes, not_money)
        orders = find_orders(lines, items.codes, measures["units"].values >= 0)
        ask_about_losses(lines, measures)
        if not orders.size:
            raise _nothing_left(audit.reconcile("units", measures["units"]), self.table.name)

        self.progress(0.8, "Making baskets")
        spread_order_discounts(lines, orders, measures)
        overlap.leave_out_repeats(lines, orders, items.codes, measures["units"].values)
        if onto:
            overlap.check_appendable(onto, orders, measures)
            overlap.leave_out_stored(lines, onto, orders, items)
        leave_out_cancelled(lines)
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
        note_outcome(lines, reconciliation, ledger)
        if onto and any(entry.reason == NO_SALE for entry in reconciliation.entries):
            self.notes.append(
                "Returns cannot cancel sales that are already stored. For that, read all the files together."
            )
        if onto:
            ledger = overlap.join(onto, ledger) if ledger.size else onto
        self.progress(1.0, "Done")
        return Reading(ledger, lines.mapping, reconciliation, self.notes)

    def finish_preview(self) -> Reading:
        """The rest of the file will most likely settle a doubt that its start leaves, so that is no question yet."""
        notes = list(self.notes)
        try:
            return self.finish()
        except Question as question:
            if not self.is_partial or question.option not in ("date_order", "decimal"):
                raise
            choice, meaning = next(iter(question.choices.items()))
            self.notes[:] = [
                *notes,
                Message(
                    "preview_doubt",
                    "The first lines leave a doubt that the whole file should settle. Shown here: {meaning}.",
                    meaning=meaning,
                ),
            ]
            answer: dict[str, Any] = {question.option: choice}
        self.options = replace(self.options, **answer)
        reading = self.finish_preview()
        unsettled: dict[str, Any] = dict.fromkeys(answer)
        return reading._replace(mapping=replace(reading.mapping, **unsettled))

    def _kept_column(self, lines: Lines, name: str, orders: Orders) -> Column:
        cells, kept = lines.column(name), lines.audit.kept
        codes = cells.without(~kept).codes
        if not named("category", [name]):
            codes = filled_from_group(codes, orders.owners, orders.size)
        return folded(Column(codes, cells.texts().tolist()), kept)


def _nothing_left(reconciliation: Reconciliation, name: str) -> InputError:
    reasons = "; ".join(f"{entry.reason} ({entry.lines:,})" for entry in reconciliation.entries)
    return InputError(f"No line of {name} is left to mine: {reasons or 'they are all blank'}.")
