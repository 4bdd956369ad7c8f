"""The mapped columns of every line, and the rows among them that are not sales at all."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from miner.data.baskets import Int32s
from miner.readers.baskets.arrays import (
    Integers,
    combined,
    dense,
    fill_from_above,
    filled_from_group,
    pieces,
    starts_of_runs,
)
from miner.readers.baskets.audit import BLANK, Audit
from miner.readers.errors import shown
from miner.readers.mapping.assignment import Doubts
from miner.readers.mapping.profile import Profile, columns_among
from miner.readers.mapping.vendors import PROFILES
from miner.readers.mapping.vocabulary import TOTAL_ROW
from miner.readers.options import ROLES, ReadOptions
from miner.readers.tables.database import Cells, Flags
from miner.readers.tables.lookups import Lookups
from miner.readers.values.exact import Arithmetic

NO_ITEM, NO_ORDER = "no item", "no order number"


@dataclass
class MappedLines:
    """What the steps of an import share. `given` is what the user chose, and `mapping` has the guesses too."""

    cells: dict[str, Cells]
    given: ReadOptions
    mapping: ReadOptions
    lookups: Lookups
    audit: Audit
    notes: list[str]
    doubts: Doubts
    arithmetic: Arithmetic = field(default_factory=Arithmetic)
    # Lines that were not sold after all, by the reason. They stay until later exports have replaced earlier ones.
    cancelled: dict[str, Flags] = field(default_factory=dict)

    @property
    def profile(self) -> Profile | None:
        return PROFILES.get(self.mapping.profile or "")

    @property
    def sold(self) -> Flags:
        return np.logical_and.reduce([self.audit.kept, *(~flags for flags in self.cancelled.values())])

    @cached_property
    def files(self) -> Integers:
        size, table = len(self.audit.kept), self.audit.table
        files = np.empty(size, np.min_scalar_type(-len(table.files)))
        for piece in pieces(size):
            files[piece] = table.file_of(self.audit.records(np.arange(*piece.indices(size))))
        return files

    @cached_property
    def order_keys(self) -> Int32s:
        """One number for each order number in each file, before reused ones are told apart. A gap has the one above."""
        if not self.mapping.order:
            return dense(self.audit.records(np.arange(len(self.files))))
        keys = combined(*(self.column(name).codes for name in self.mapping.order))
        fill_from_above(keys, keys == 0)
        return dense(combined(keys, self.files))

    def order_field(self, name: str) -> Cells:
        """The column; if it is written on only one row of each order, with that value on the order's other rows."""
        cells = self.column(name)
        if cells.codes.all() or not cells.codes.any():
            return cells
        runs = np.cumsum(starts_of_runs(self.order_keys), dtype=np.int32) - 1
        # Orders' rows may be scattered, or else their numbers may be reused.
        for groups in (self.order_keys, runs):
            filled, size = groups[~cells.blank], int(groups.max()) + 1
            # A mark on one line here and there is that line's own.
            is_the_orders = (
                self.profile or len(filled) >= max(0.9 * size, 2) or starts_of_runs(groups)[~cells.blank].all()
            )
            if is_the_orders and np.bincount(filled).max() == 1:
                return cells.with_codes(filled_from_group(cells.codes, groups, size))
        return cells

    def column(self, name: str | None) -> Cells:
        return self.lookups.fill(self.cells, name or "")

    def decide(self, **options: Any) -> None:
        self.mapping = replace(self.mapping, **options)

    def refuse(self, lines: Flags, name: str, expected: str) -> None:
        def cause(line: int) -> str:
            if text := self.column(name).text(line):
                return f"{name} is {shown(text)}, which is not {expected}"
            if lookup := self.lookups.by_column.get(name):
                key = shown(self.column(lookup.key).text(line))
                return f"{lookup.table.name} has no {lookup.columns[name]} for {lookup.key} {key}"
            return f"{name} is empty"

        for reason, flags in self.cancelled.items():
            self.audit.leave_out(lines & flags, reason)
        self.audit.refuse(lines, f"unreadable {name}", cause)


def mapped_columns(mapping: ReadOptions) -> list[str]:
    names = [*(mapping.order or ()), *(getattr(mapping, role) for role in ROLES)]
    names += [*(mapping.status or ()), *(mapping.keep or ())]
    return list(dict.fromkeys(filter(None, names)))


def _all(flags: Iterable[Flags], size: int) -> Flags:
    result = np.ones(size, bool)
    for each in flags:
        result &= each
    return result


def _close_their_orders(rows: Flags, orders: list[Cells], sales: Flags) -> bool:
    """Subtotals stand last in nearly every order, and nowhere else."""
    if not orders or rows.sum() < 2:
        return False
    keys, rows = combined(*(cells.codes[sales] for cells in orders)), rows[sales]
    last = np.append(keys[1:] != keys[:-1], True)
    alone = last & np.append(True, last[:-1])
    return not (rows & (~last | alone)).any() and rows.sum() >= 0.9 * (last & ~alone).sum()


def _repeated_headers(lines: MappedLines, item: Cells) -> Flags:
    """Baskets of nothing but the columns' names. If other baskets have those too, they are items after all."""
    table, none = lines.audit.table, np.zeros(len(item.codes), bool)
    if lines.mapping.shape != "baskets" or not table.layout.header:
        return none
    named = item.matches("|".join(map(re.escape, table.names)))
    if named.all() or not named.any():
        return none
    records = lines.audit.records(np.arange(len(named)))
    return none if np.isin(records[~named], records[named]).any() else named


def set_aside_other_rows(lines: MappedLines) -> Flags:
    """Blank rows, repeated headers, totals and lines with no item. Returns the rows whose money is not the file's."""
    mapping, audit = lines.mapping, lines.audit
    item = lines.column(mapping.item)
    size = len(item.codes)
    blank = _all((cells.blank for cells in lines.cells.values()), size)
    audit.mark(blank, BLANK)
    orders = {name: lines.column(name) for name in mapping.order or ()}
    if mapping.shape != "lines":
        totals = _all((cells.matches(TOTAL_ROW) for cells in orders.values()), size) & bool(orders)
        audit.leave_out(totals, "totals row")
        audit.leave_out(headers := _repeated_headers(lines, item), "repeated header")
        audit.leave_out(item.blank, NO_ITEM)
        return totals | headers

    headers = item.matches(re.escape(mapping.item or ""))
    if headers.any():
        headers &= _all((cells.matches(re.escape(name)) for name, cells in orders.items()), size)
        audit.leave_out(headers, "repeated header")

    if (profile := lines.profile) and profile.sales_rows:
        for name in columns_among(profile.sales_rows[0], lines.cells):
            headers |= ~lines.column(name).matches(profile.sales_rows[1])
            audit.leave_out(headers, "not a sale of an item")

    no_item = item.blank & lines.column(mapping.name).blank if mapping.name else item.blank
    no_order = _all((cells.blank for cells in orders.values()), size)
    # A yoghurt may be called Total, but then it has an order number, a quantity and a price.
    gaps = [lines.cells[name].blank for name in (mapping.quantity, mapping.price) if name in lines.cells]
    totals = item.matches(TOTAL_ROW)
    if totals.any() and not _close_their_orders(totals & ~no_order, list(orders.values()), ~no_item & ~no_order):
        totals &= np.logical_or.reduce([no_order, *gaps])
    for cells in orders.values():
        totals |= cells.matches(TOTAL_ROW)
    if (unsure := no_item & audit.kept).any():
        for cells in lines.cells.values():
            totals |= unsure & cells.matches(TOTAL_ROW)
        # The word may be in a column that is not read, but a total stands below the last sale of its file.
        sales, candidates = np.flatnonzero(~no_item[1:] & no_item[:-1]) + 1, np.flatnonzero(unsure & no_order)
        following = np.append(sales, size)[np.searchsorted(sales, candidates)]
        totals[candidates[audit.table.file_of(following) != audit.table.file_of(candidates)]] = True
    audit.leave_out(totals, "totals row")
    audit.leave_out(no_item, NO_ITEM)
    return blank | headers | totals
