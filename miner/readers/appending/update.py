"""Reading stored lines again with new ones: only those that the new ones can change, or else all of them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from miner.data.baskets import Int64s
from miner.data.ledger import Column, Ledger
from miner.readers.appending.history import Inputs, ReadingHistory, Totals
from miner.readers.appending.index import affected, index_lines
from miner.readers.appending.segments import Segment, StoredLines, compacted, rows_of
from miner.readers.appending.splice import Mismatch, Numbered, relabelled, splice
from miner.readers.appending.totals import totals_of, updated, valued
from miner.readers.baskets.arrays import combined, starts_of_runs
from miner.readers.baskets.audit import Audit
from miner.readers.baskets.lines import MappedLines, set_aside_other_rows
from miner.readers.baskets.measures import read_measures
from miner.readers.baskets.returns import NO_SALE, are_many
from miner.readers.errors import Question
from miner.readers.formats.text import Part
from miner.readers.options import REVENUE_ROLES, ReadOptions
from miner.readers.reading import Progress
from miner.readers.series import Series
from miner.readers.stages import Outcome, Stages
from miner.readers.tables.database import restored
from miner.readers.tables.table import File, Table
from miner.readers.values.labels import catalog_of, commonest
from miner.readers.values.times import read_times

_MONEY = ("price", "value", "discount", "discount_as", "order_discount", "refund", "profit", "cost_per")


class _StoredTable(Table):
    """Stands for the files that some rows came from, as far as naming a row's file and line goes."""

    def __init__(self, inputs: Inputs, series: Series, rows: StoredLines) -> None:
        files = [File(Part(each.name, Path(), each.origin), series.table.layout) for each in inputs.files]
        super().__init__(files, series.table.limits)
        is_first = starts_of_runs(combined(rows.files, rows.lines))
        self.records = None if is_first.all() else np.cumsum(is_first) - 1
        self.starts = np.searchsorted(rows.files[is_first], np.arange(len(files) + 1))
        self._numbers = rows.lines[is_first]

    def line_of(self, records: Int64s) -> Int64s:
        return self._numbers[records].astype(np.int64)


def _of_money(mapping: ReadOptions) -> list[object]:
    return [getattr(mapping, option) for option in _MONEY]


def _in_repeated_hour(outcome: Outcome, numbers: Int64s) -> Int64s:
    """The first lines of the baskets in an hour that repeats. Their order depends on all the others of that hour."""
    if outcome.line_times is None or outcome.ledger.times is None:
        return numbers[:0]
    return np.sort(numbers[outcome.firsts[outcome.ledger.times > restored(outcome.line_times)[outcome.firsts]]])


@dataclass
class Rereader:
    """`series` is any of the new ones, for the kind of its files and its lookup tables."""

    inputs: Inputs
    series: Series
    progress: Progress
    with_left_out: bool

    def lines(self, rows: StoredLines) -> MappedLines:
        given, schema, table = self.inputs.given, self.inputs.schema, _StoredTable(self.inputs, self.series, rows)
        cells = rows.with_columns(schema.columns).cells(self.series.exports.database)
        audit = Audit(table, table.records, len(rows.files), given.skip_unreadable)
        doubts = replace(schema.doubts, guessed=set(schema.doubts.guessed))
        return MappedLines(cells, given, schema.mapping, self.series.lookups, audit, [], doubts)

    def read(self, lines: MappedLines, scales: dict[str, int] | None = None) -> Outcome:
        digests = [each.digest for each in self.inputs.files]
        return Stages(lines, digests, self.progress).measure().group(self.inputs.titles, scales)

    def history_of(self, outcome: Outcome, rows: StoredLines) -> ReadingHistory:
        """For a reading of all the lines."""
        totals = totals_of(outcome, valued(rows), self.with_left_out)
        index = index_lines(outcome.lines, rows, outcome.line_times, totals.split[1] == "day")
        segment = Segment.of(rows, index.hashes, self.series.exports.database)
        return ReadingHistory(self.inputs, totals, [segment], index.returns)

    def extend(self, ledger: Ledger, history: ReadingHistory, new: StoredLines) -> tuple[Ledger, ReadingHistory]:
        """Raises `Mismatch`, or an `InputError` that may not hold for them all, where all the lines must be read."""
        stored = history.totals
        if set(valued(new)) - set(stored.valued) or (self.with_left_out and stored.left_out is None):
            raise Mismatch
        lines, times = self._as_decided(new, stored), None
        if name := lines.mapping.time:
            times = read_times(name, lines.column(name), lines.audit.kept, lines.given.date_order, lines.audit.place)
        index = index_lines(lines, new, times and times.seconds, stored.split[1] == "day")
        numbers = affected(history, index)
        old = StoredLines.join(rows_of(history.segments, numbers))
        numbers = np.append(numbers, history.size + np.arange(len(new.files)))
        joined = StoredLines.join([old, new])
        before, after = (self.read(self._as_decided(rows, stored), stored.scales) for rows in (old, joined))

        self._check_money(old, joined, stored)
        if not np.array_equal(_in_repeated_hour(before, numbers), _in_repeated_hour(after, numbers)):
            raise Mismatch
        totals = updated(stored, *(totals_of(each, [], self.with_left_out) for each in (before, after)))
        self._check_returns(totals)
        sides = (Numbered(each.ledger, numbers[each.firsts]) for each in (before, after))
        ledger, totals.firsts = splice(Numbered(ledger, stored.firsts), *sides)
        database = self.series.exports.database
        segments = compacted([*history.segments, Segment.of(new, index.hashes, database)], database)
        returns = np.concatenate([history.returns, index.returns], axis=1)
        return self._labelled(ledger, totals), ReadingHistory(self.inputs, totals, segments, returns)

    def _check_money(self, old: StoredLines, joined: StoredLines, stored: Totals) -> None:
        """The new lines may show that a guess about the money was wrong. Then all the lines must judge it again."""
        if self.inputs.schema.doubts.guessed.isdisjoint(REVENUE_ROLES):
            return
        verdict = self._verdict(joined, stored)
        if verdict != _of_money(stored.mapping) and verdict != self._verdict(old, stored):
            raise Mismatch

    def _verdict(self, rows: StoredLines, stored: Totals) -> list[object]:
        lines = self.lines(rows)
        lines.given = replace(lines.given, decimal=stored.mapping.decimal)
        try:
            read_measures(lines, lines.column(lines.mapping.item).codes, set_aside_other_rows(lines))
        except Question as question:
            return [question.option, *question.choices]
        return _of_money(lines.mapping)

    def _check_returns(self, totals: Totals) -> None:
        """Only a reading of all the lines asks about returns with no sale."""
        if not self.inputs.given.returns and "customer" in self.inputs.schema.doubts.guessed:
            account = totals.reconciliation
            for entry in (entry for entry in account.entries if entry.reason == NO_SALE):
                if are_many(entry.lines, abs(float(entry.value)), account.lines, float(account.value)):
                    raise Mismatch

    def _as_decided(self, rows: StoredLines, stored: Totals) -> MappedLines:
        """A few lines are not asked again what all of them have settled. A second currency must still be noticed."""
        lines, decided = self.lines(rows), stored.mapping
        lines.given = replace(
            lines.given, date_order=decided.date_order, decimal=decided.decimal, cost_per=decided.cost_per
        )
        lines.mapping = replace(decided, currency=lines.mapping.currency)
        lines.doubts.guessed &= {"order", "item"}
        return lines

    def _labelled(self, ledger: Ledger, totals: Totals) -> Ledger:
        tally = totals.tally
        items = relabelled(Column(ledger.items, ledger.catalog.labels), commonest(tally.items))
        catalog = catalog_of(items.labels, tally.names if totals.mapping.name else None, self.inputs.titles)
        columns = {name: relabelled(column, commonest(tally.columns[name])) for name, column in ledger.columns.items()}
        return replace(ledger, items=items.codes, catalog=catalog, columns=columns)
