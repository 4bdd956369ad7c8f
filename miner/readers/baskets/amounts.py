"""The columns of numbers that a line's measures are made from."""

import numpy as np

from miner.data.ledger import Measure
from miner.readers.baskets.lines import MappedLines
from miner.readers.mapping.vocabulary import CENTS, RATE
from miner.readers.options import AMOUNT_ROLES
from miner.readers.tables.database import Flags
from miner.readers.values.exact import Arithmetic, Floats
from miner.readers.values.numbers import NumberColumn, Numbers, ask_for_mark, mark_of_sample

A_NUMBER = "a number"
# The digits of a currency's smallest unit, where they are not two.
_MINOR_DIGITS = dict.fromkeys(("JPY", "KRW", "VND", "CLP", "ISK"), 0) | dict.fromkeys(("BHD", "KWD", "OMR"), 3)


def read_numbers(lines: MappedLines, not_money: Flags) -> dict[str, Numbers]:
    names = {role: name for role in AMOUNT_ROLES if (name := getattr(lines.mapping, role))}
    columns = {role: NumberColumn(name, lines.column(name).without(not_money)) for role, name in names.items()}
    kept = lines.audit.kept
    own = {role: column.own_mark(kept) for role, column in columns.items()}
    if told := lines.given.decimal:
        # A lookup table may come from another system than the file that the user had in mind.
        own = {role: (names[role] in lines.lookups.by_column and mark) or told for role, mark in own.items()}
    shown = set(filter(None, own.values()))
    numbers = {}
    for role, column in columns.items():
        lookup = lines.lookups.by_column.get(column.name)
        table = lookup.table if lookup else lines.audit.table
        mark = own[role]
        if not mark and (line := column.first_in_doubt(kept)) is not None:
            # A spreadsheet's or a frame's own numbers were written here, with a point.
            ours = table.layout.spmf or (table.files[0].part.origin != "text" and "," not in column.cells.text(line))
            others = (cell for row in table.layout.rows[:200] for cell in row)
            mark = "." if ours else min(shown) if len(shown) == 1 and not lookup else mark_of_sample(others)
            if not mark:
                raise ask_for_mark(lines.audit.place(line), column.name, column.cells.text(line))
        numbers[role] = column.read(mark or ".", lines.arithmetic)
        if role != "quantity":
            numbers[role] = _in_units(lines, column.name, numbers[role])
        own[role] = mark
    if len(used := {mark for role, mark in own.items() if mark and names[role] not in lines.lookups.by_column}) == 1:
        lines.decide(decimal=used.pop())
    return numbers


def read_check(lines: MappedLines, name: str) -> Numbers:
    """A column with no role, which other amounts are compared with. Nothing in it can stop the import."""
    column = NumberColumn(name, lines.column(name))
    mark = column.own_mark(lines.audit.kept) or lines.mapping.decimal or "."
    return _in_units(lines, name, column.read(mark, Arithmetic()))


def cent_digits(lines: MappedLines) -> int:
    return _MINOR_DIGITS.get(lines.mapping.currency or "", 2)


def floats(measure: Measure) -> Floats:
    return np.divide(measure.values, 10.0**measure.scale)


def agree(left: Floats, right: Floats, units: Floats) -> Flags:
    """They differ by no more than rounding each unit's price, and then the line, to the cent."""
    return np.abs(left - right) <= 0.0051 * (units + 1)


def _in_units(lines: MappedLines, name: str, numbers: Numbers) -> Numbers:
    told = lines.mapping.amounts_in
    # A table of costs beside a vendor's export is not in the vendor's cents.
    applies = not RATE.search(name) and not (lines.profile and name in lines.lookups.by_column)
    if not ((told == "cents" and applies) or (told != "units" and CENTS.search(name))):
        return numbers
    values, scale = numbers.measure
    return numbers._replace(measure=Measure(values, scale + cent_digits(lines)))
