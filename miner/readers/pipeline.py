"""One import, step by step."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from miner.data.baskets import Int64s
from miner.data.ledger import Ledger
from miner.data.mapped import write_bytes
from miner.errors import InputError
from miner.messages import Message
from miner.readers.appending import baskets_only
from miner.readers.appending.history import FileRecord, Inputs, ReadingHistory
from miner.readers.appending.index import pseudonym
from miner.readers.appending.segments import StoredLines
from miner.readers.appending.splice import Mismatch
from miner.readers.appending.tables import Remembering, as_file
from miner.readers.appending.update import Rereader
from miner.readers.baskets.arrays import Integers, narrowed, pieces
from miner.readers.baskets.audit import Audit
from miner.readers.baskets.lines import MappedLines
from miner.readers.baskets.returns import NO_SALE
from miner.readers.errors import EarlierFilesNeeded, Question
from miner.readers.exports import Exports
from miner.readers.notes import note_outcome
from miner.readers.options import REVENUE_ROLES, Limits, ReadOptions
from miner.readers.reading import Progress, Reading, Reconciliation
from miner.readers.series import Schema, Series, rewritten, split
from miner.readers.sources import FILE_OPTIONS, InputFile, listed
from miner.readers.stages import Outcome, Stages, nothing_left
from miner.readers.tables.database import Database
from miner.readers.tables.dialect import Layout
from miner.readers.tables.table import Table

# Up to this many lines, reading all the stored ones again is as quick as picking some out.
FEW_LINES = 50_000


class Pipeline:
    """`open` looks at the start of the files and settles the mapping; `finish` reads all their lines."""

    def __init__(
        self, database: Database, options: ReadOptions, limits: Limits, onto: Ledger | None, preview: bool = False
    ) -> None:
        self.onto, self.history = onto, ReadingHistory.of(onto.history) if onto else None
        self.own: dict[str, Any] = {}
        if self.history:
            options = self._choices(options, self.history)
        self.exports = Exports(database, options, limits, preview)
        self.series: list[Series] = []
        self.shown: Series | None = None
        self.has_shown_sales = False

    def _choices(self, options: ReadOptions, history: ReadingHistory) -> ReadOptions:
        """Of a mapping that is given back, the guesses stay guesses. Any other column is named for the new files."""
        chosen, mapping = history.inputs.given.to_dict(), history.totals.mapping.to_dict()
        if any(getattr(options, role) is None for role in ("item", "time", "keep", "shape")):
            mapping = {}  # these are choices, since a mapping has a word on every role
        changed = {
            option: choice
            for option, choice in options.to_dict().items()
            if choice not in (mapping.get(option), chosen.get(option))
        }
        self.own = {option: changed.pop(option) for option in FILE_OPTIONS if option in changed}
        return ReadOptions.from_dict(chosen | changed)

    def open(self, sources: Any, lookups: Any, shown: Collection[InputFile] = ()) -> None:
        """`shown` are the sources that a preview is to be of, in place of the first."""
        exports, earlier = self.exports, self.history and self.history.inputs
        schema = earlier.schema if earlier else None
        model = None
        if schema:
            model = Layout(",", 0, schema.has_header, schema.header, [], spmf=schema.mapping.shape == "spmf")
        exports.open(listed(sources), listed(lookups), self.own, model, shown)
        wanted = [each for each in exports.sales if listed(sources)[each.number] in shown] if shown else []
        self.has_shown_sales = bool(wanted)
        tables = exports.lookup_tables([as_file(exports.database, each) for each in earlier.tables] if earlier else [])
        if not exports.sales:
            raise (
                EarlierFilesNeeded.by(tables[-1].table.files[-1].part.name)
                if tables
                else InputError("No file was given.")
            )
        for members, filled in split(exports, schema.filled if schema else [], wanted[:1]):
            self.series.append(series := Series(members, exports))
            series.open(schema, tables)
            schema = series.extend(schema, filled)
            if wanted and members[0] is wanted[0]:
                break
        assert schema
        self.shown = self.series[-1 if wanted else 0]
        self.schema: Schema = schema
        given = exports.options
        if any("decimal" in series.own for series in self.series):
            given = replace(given, decimal=schema.mark)
        self.notes = list(dict.fromkeys([*exports.notes, *(note for series in self.series for note in series.notes)]))
        if earlier:
            self.inputs = replace(
                earlier, given=given, schema=schema, files=[*earlier.files], titles={**earlier.titles}
            )
            self.notes = list(dict.fromkeys([*earlier.notes, *self.notes]))
        else:
            self.inputs = Inputs(given, schema, self.notes)

    def finish(self, progress: Progress, left_out: Path | None, appendable: bool) -> Reading:
        progress(0.15, "Reading lines")
        appendable = appendable and bool(self.history or not self.onto)
        reader = Rereader(self.inputs, self.series[-1], progress, bool(left_out))
        lines, rows = self._load(appendable or bool(self.history))
        if self.history and self.onto and rows:
            tables = Remembering(self.series[-1], self.history.inputs.tables, self._pseudonym)
            revised = tables.revise_earlier_sales()
            self.inputs.tables = tables.records()
            if not revised and self._is_routine(self.history):
                with suppress(Mismatch, InputError):
                    return self._remembered(*reader.extend(self.onto, self.history, rows), left_out)
            stored = StoredLines.join([segment.rows() for segment in self.history.segments])
            lines, rows = None, StoredLines.join([tables.refilled(stored, self.schema) if revised else stored, rows])
            del stored
        elif appendable:
            self.inputs.tables = Remembering(self.series[-1], [], self._pseudonym).records()
        if lines is None:
            assert rows
            lines = reader.lines(rows := rows.spilled(self.exports.database))
        if self.onto and not self.history:
            stages = Stages(lines, [each.digest for each in self.inputs.files], progress)
            outcome = baskets_only.append(self.onto, stages, self.inputs.titles)
        else:
            outcome = self._checked(reader.read(lines))
        if appendable and rows:
            history = reader.history_of(outcome, rows)
            return self._remembered(outcome.ledger, history, left_out)
        if left_out:
            with left_out.open("wb") as file:
                file.writelines(outcome.left_out())
        return self._reading(outcome)

    @property
    def _pseudonym(self) -> str:
        return pseudonym(self.inputs.given, self.schema.mapping, self.inputs.salt)

    def _is_routine(self, history: ReadingHistory) -> bool:
        earlier = history.inputs
        is_unchanged = earlier.given == self.inputs.given and earlier.schema.mapping == self.schema.mapping
        return is_unchanged and history.size > FEW_LINES

    def _load(self, to_keep: bool) -> tuple[MappedLines | None, StoredLines | None]:
        """The lines as they are if they are of one series, and as rows if they are of several or are to be kept."""
        inputs, schema, parts, lines = self.inputs, self.schema, [], None
        is_alone = len(self.series) == 1 and not self.history
        for series in self.series:
            table, (cells, records, titles) = series.table, series.load(schema)
            inputs.titles |= titles
            if to_keep and (customer := schema.mapping.customer) in cells:
                cells[customer] = rewritten(cells[customer], self._pseudonym)
            size = len(cells[schema.mapping.item or ""].codes)
            if is_alone:
                audit = Audit(table, records, size, inputs.given.skip_unreadable)
                doubts = replace(schema.doubts, guessed=set(schema.doubts.guessed))
                lines = MappedLines(cells, inputs.given, schema.mapping, series.lookups, audit, [], doubts)
            if to_keep or not is_alone:
                parts.append(StoredLines.of(cells, *self._origins(table, records, size)))
            is_compared = bool(parts) or len(table.files) > 1
            inputs.files += [
                FileRecord(part.name, part.origin, part.digest().hex() if is_compared else "")
                for part, _ in table.files
            ]
        return lines, (
            parts[0] if is_alone else StoredLines.join(parts).with_columns(schema.columns)
        ) if parts else None

    def _origins(self, table: Table, records: Int64s | None, size: int) -> list[Integers]:
        """Each line's file, counted through all that were ever read, and its line in that file."""
        files, numbers = np.empty((2, size), np.int32)
        for piece in pieces(size):
            some = np.arange(*piece.indices(size)) if records is None else records[piece]
            files[piece], numbers[piece] = len(self.inputs.files) + table.file_of(some), table.line_of(some)
        return [self.exports.database.lasting([narrowed(each)], size) for each in (files, numbers)]

    def _checked(self, outcome: Outcome) -> Outcome:
        if not len(outcome.firsts):
            raise nothing_left(outcome.reconciliation, self.series[0].table.name)
        return outcome

    def _remembered(self, ledger: Ledger, history: ReadingHistory, left_out: Path | None) -> Reading:
        totals = history.totals
        if left_out and totals.left_out is not None:
            with left_out.open("wb") as file:
                write_bytes(file, totals.left_out)
        ledger = replace(ledger, history=history.arrays())
        return self._noted(ledger, totals.mapping, totals.reconciliation, totals.notes, totals.rounded_to)

    def _reading(self, outcome: Outcome) -> Reading:
        lines = outcome.lines
        return self._noted(
            outcome.ledger, lines.mapping, outcome.reconciliation, lines.notes, lines.arithmetic.rounded_to
        )

    def _noted(
        self, ledger: Ledger, mapping: ReadOptions, account: Reconciliation, notes: list[str], rounded_to: int | None
    ) -> Reading:
        notes = [*self.notes, *notes]
        note_outcome(notes, account, ledger, rounded_to)
        return Reading(ledger, mapping, account, notes)

    def preview(self, progress: Progress) -> Reading:
        """The first files' baskets by themselves, under their own names for the columns."""
        series = self.shown or self.series[0]
        given = replace(self.inputs.given, decimal=series.own.get("decimal") or self.inputs.given.decimal)
        mapping, doubts = series.mapping, series.doubts
        if self.history:
            decided = self.history.totals.mapping
            given = replace(given, date_order=decided.date_order, decimal=series.mark or decided.decimal)
            mapping = _as_decided(mapping, self.history)
            self.notes = [note for note in self.notes if note not in self.history.inputs.notes]
        schema = replace(
            self.schema,
            mapping=mapping,
            doubts=doubts,
            stores=[*filter(series.sample.__contains__, self.schema.stores)],
            mark=None,
        )
        cells, records, titles = series.load(schema)

        def read(given: ReadOptions) -> Reading:
            audit = Audit(series.table, records, len(cells[mapping.item or ""].codes), given.skip_unreadable)
            lines = MappedLines(
                cells, given, mapping, series.lookups, audit, [], replace(doubts, guessed=set(doubts.guessed))
            )
            try:
                digests = [part.digest().hex() for part, _ in series.table.files]
                outcome = Stages(lines, digests, progress).measure().group(titles)
                reading = self._reading(outcome if self.history else self._checked(outcome))
                # Which returns find their sale cannot be seen without the earlier files.
                notes = [note for note in reading.notes if not (self.history and _is_about_matching(note))]
                return reading._replace(notes=notes)
            except Question as question:
                # The rest of the file will most likely settle a doubt that its start leaves.
                if not self.exports.is_partial or question.option not in ("date_order", "decimal"):
                    raise
                choice, meaning = next(iter(question.choices.items()))
                answer: dict[str, Any] = {question.option: choice}
            text = "The first lines leave a doubt that the whole file should settle. Shown here: {meaning}."
            self.notes.append(Message("preview_doubt", text, meaning=meaning))
            reading, unsettled = read(replace(given, **answer)), dict.fromkeys(answer)
            return reading._replace(mapping=replace(reading.mapping, **unsettled))  # type: ignore[arg-type]

        return read(given)


def _is_about_matching(note: str) -> bool:
    return isinstance(note, Message) and (note.code == "returns_matched" or note.values.get("reason") == NO_SALE)


def _as_decided(mapping: ReadOptions, history: ReadingHistory) -> ReadOptions:
    """A file's own mapping, with what all the earlier lines showed its columns to mean."""
    opening, decided = history.inputs.schema.mapping, history.totals.mapping
    changes: dict[str, Any] = {"discount_as": decided.discount_as, "cost_per": decided.cost_per}
    for role in REVENUE_ROLES:
        before, now = getattr(opening, role), getattr(decided, role)
        if before != now and (now or before in history.totals.valued):
            was = next((each for each in ("price", "discount") if now and getattr(opening, each) == now), None)
            changes[role] = getattr(mapping, was) if was else ""
    return replace(mapping, **changes)
