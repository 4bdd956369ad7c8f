"""A reading's totals, kept up to date by taking off a few orders as they were, and adding them as they are."""

import re
from collections import Counter
from dataclasses import fields, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import amount
from miner.messages import Message
from miner.readers.appending.history import Totals
from miner.readers.appending.segments import StoredLines
from miner.readers.appending.splice import Mismatch
from miner.readers.baskets.audit import KINDS
from miner.readers.baskets.orders import APART
from miner.readers.options import ReadOptions
from miner.readers.reading import Reconciliation, ReconciliationEntry
from miner.readers.stages import Outcome
from miner.readers.values.labels import LabelCounts

_VALUE = re.compile(rb"(?m)^(?![^\d\n]*0[0.,]*[^\d\n]*$).")
_ROW = b"\r\n"


def valued(rows: StoredLines) -> list[str]:
    return [name for name, words in rows.words.items() if _VALUE.search(words)]


def totals_of(outcome: Outcome, columns: list[str], with_left_out: bool) -> Totals:
    lines, left_out = outcome.lines, None
    if with_left_out:
        texts = (np.frombuffer(text, np.uint8) for text in outcome.left_out())
        left_out = lines.lookups.database.lasting(texts, len(lines.audit.kept))
    scales = {name: measure.scale for name, measure in outcome.measures.items()}
    rounded, split = lines.arithmetic.rounded_to, _split(outcome)
    return Totals(
        lines.mapping,
        outcome.reconciliation,
        outcome.tally,
        lines.notes,
        scales,
        rounded,
        split,
        columns,
        outcome.firsts,
        left_out,
    )


def _split(outcome: Outcome) -> list[Any]:
    """How order numbers are told apart: in how many parts, and then by `day`, by `file` or not at all."""
    if (labels := outcome.order_labels) is None or not len(labels):
        return [0, ""]
    labels = labels[:: len(labels) // 1_000 + 1]
    is_apart = bool((np.strings.find(labels, APART) >= 0).all())
    by = "file" if APART + b"file" in labels[0] else "day"
    return [int(np.strings.count(labels, b" / ").min()), by if is_apart else ""]


def updated(stored: Totals, before: Totals, after: Totals) -> Totals:
    """Raises `Mismatch` if the few orders led to other decisions than all of them did."""
    if not (stored.split == before.split == after.split and stored.scales == before.scales == after.scales):
        raise Mismatch
    sides = (stored, before, after)
    columns = {name: _counts(*(side.tally.columns[name] for side in sides)) for name in stored.tally.columns}
    places = [side.rounded_to for side in (stored, after) if side.rounded_to is not None]
    _agreed(stored.mapping, before.mapping)
    return replace(
        stored,
        mapping=_agreed(stored.mapping, after.mapping),
        reconciliation=_reconciliation(
            *(side.reconciliation for side in sides), scale=next(iter(stored.scales.values()))
        ),
        tally=LabelCounts(
            _counts(*(side.tally.items for side in sides)), _counts(*(side.tally.names for side in sides)), columns
        ),
        notes=_notes(*(side.notes for side in sides)),
        rounded_to=min(places, default=None),
        left_out=None if after.left_out is None else _rows(*(side.left_out for side in sides)),
    )


def _agreed(stored: ReadOptions, found: ReadOptions) -> ReadOptions:
    pairs = {each.name: {getattr(stored, each.name), getattr(found, each.name)} - {None} for each in fields(stored)}
    if any(len(choices) > 1 for choices in pairs.values()):
        raise Mismatch
    return replace(stored, **{option: choices.pop() for option, choices in pairs.items() if choices})


def _counts(stored: dict[Any, Any], before: dict[Any, Any], after: dict[Any, Any]) -> dict[Any, Any]:
    counts = Counter(stored)
    counts.update(after)
    counts.subtract(before)
    return {key: count for key, count in counts.items() if count}


def _reconciliation(*sides: Reconciliation, scale: int) -> Reconciliation:
    lines = _counts(*({entry[:2]: entry.lines for entry in side.entries} for side in sides))
    units = _counts(*({entry[:2]: int(Decimal(entry.value).scaleb(scale)) for entry in side.entries} for side in sides))
    fates = sorted(lines | units, key=lambda fate: KINDS.index(fate[0]))
    entries = [
        ReconciliationEntry(fate[0], fate[1], lines.get(fate, 0), amount(units.get(fate, 0), scale)) for fate in fates
    ]
    return Reconciliation(sides[0].measure, sum(lines.values()), amount(sum(units.values()), scale), entries)


def _notes(*sides: list[str]) -> list[str]:
    """The figures in a note add up like any others. One that the few orders gave only by themselves is dropped."""

    def figures(note: str | None) -> dict[str, Any]:
        values = note.values if isinstance(note, Message) else {}
        return {name: value for name, value in values.items() if isinstance(value, int | np.integer | Decimal)}

    def subject(note: str) -> object:
        if not isinstance(note, Message):
            return note
        return note.code, *(str(value) for name, value in note.values.items() if name not in figures(note))

    stored, before, after = ({subject(note): note for note in side} for side in sides)
    notes: list[str] = []
    for key, note in (stored | {key: note for key, note in after.items() if key not in stored}).items():
        if isinstance(note, Message) and figures(note):
            if sums := _counts(*(figures(side.get(key)) for side in (stored, before, after))):
                values = note.values | dict.fromkeys(figures(note), 0) | sums
                notes += [Message(note.code, note.template, note.about, **values)] * (min(sums.values()) > 0)
        elif key in stored or key not in before:
            notes.append(note)
    return notes


def _rows(*texts: Any) -> NDArray[np.uint8]:
    stored, before, after = (text.tobytes() for text in texts)
    old, new = Counter(before.split(_ROW)), Counter(after.split(_ROW))
    gone, rows = old - new, stored.split(_ROW)[:-1]
    for place in [place for place, row in enumerate(rows) if row in gone] if gone else ():
        if gone[rows[place]] > 0:
            gone[rows[place]] -= 1
            rows[place] = b""
    return np.frombuffer(_ROW.join([*filter(None, rows), *(new - old).elements(), b""]), np.uint8)
