"""From mapped cells to baskets: the stages that every line goes through, in order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.data.ledger import Column, Ledger, Measure
from miner.errors import InputError
from miner.readers.baskets.arrays import filled_from_group, first_lines
from miner.readers.baskets.audit import MERGED
from miner.readers.baskets.cancellations import leave_out_cancelled
from miner.readers.baskets.grouping import group_lines
from miner.readers.baskets.left_out import left_out_csv
from miner.readers.baskets.lines import MappedLines, mapped_columns, set_aside_other_rows
from miner.readers.baskets.losses import ask_about_losses
from miner.readers.baskets.measures import read_measures
from miner.readers.baskets.order_discounts import spread_discount_lines, spread_order_discounts
from miner.readers.baskets.orders import find_orders
from miner.readers.baskets.overlap import leave_out_overlap
from miner.readers.baskets.refunds import take_off_refunds
from miner.readers.baskets.returns import settle_returns
from miner.readers.mapping.vocabulary import named
from miner.readers.reading import Progress, Reconciliation
from miner.readers.tables.database import Spilled, SpilledMeasure, give_back_memory, restored
from miner.readers.values.labels import LabelCounts, catalog_of, count_names, folded, item_spellings


@dataclass
class Outcome:
    """The baskets of some lines, with each one's first line, and the counts by which their labels were chosen."""

    lines: MappedLines
    order_labels: NDArray[np.bytes_] | None
    line_times: Spilled | None
    # What each line counts as.
    measures: dict[str, SpilledMeasure]
    make_ledger: Callable[[], Ledger]
    firsts: Int64s
    tally: LabelCounts
    reconciliation: Reconciliation

    @cached_property
    def ledger(self) -> Ledger:
        """Made when it is first asked for, so that other work on the lines can have its memory until then."""
        give_back_memory()
        return self.make_ledger()

    def left_out(self) -> Iterator[bytes]:
        lines, (name, measure) = self.lines, next(iter(self.measures.items()))
        shown = [each for each in mapped_columns(replace(lines.mapping, keep=())) if each != lines.mapping.customer]
        return left_out_csv(lines.audit, {each: lines.column(each) for each in shown}, name, measure)


class Stages:
    """`measure` reads the values and finds the orders, and `group` makes the baskets."""

    def __init__(self, lines: MappedLines, digests: list[str], progress: Progress) -> None:
        self.lines, self.digests, self.progress = lines, digests, progress

    def measure(self) -> "Stages":
        lines, audit = self.lines, self.lines.audit
        not_money = set_aside_other_rows(lines)
        self.progress(0.6, "Reading values")
        spellings = item_spellings(lines)
        self.items = folded(spellings, audit.kept)
        self._spellings = lines.lookups.database.spill(spellings.codes), spellings.labels
        del spellings
        leave_out_overlap(lines, self.items.codes, self.digests)
        give_back_memory()
        self.measures = read_measures(lines, self.items.codes, not_money)
        is_sale, spilled = self.measures["units"].values >= 0, self._spill_measures()
        self.orders = find_orders(lines, self.items.codes, is_sale)
        self.measures = {name: measure.restored() for name, measure in spilled.items()}
        self.firsts = first_lines(self.orders.owners, audit.kept, max(self.orders.size, 1))
        ask_about_losses(lines, self.measures)
        if self.orders.size:
            spread_discount_lines(lines, self.orders, self.measures)
            spread_order_discounts(lines, self.orders, self.measures)
        return self

    def group(self, titles: dict[str, str], scales: dict[str, int] | None = None) -> Outcome:
        """`scales` are the fewest decimal places to work with, since the rest of a partly returned sale is rounded."""
        self.progress(0.8, "Making baskets")
        lines, audit, orders, measures = self.lines, self.lines.audit, self.orders, self.measures
        leave_out_cancelled(lines)
        take_off_refunds(lines, orders, measures)
        for name in measures:
            if (more := (scales or {}).get(name, 0) - measures[name].scale) > 0:
                measures[name] = Measure(measures[name].values * 10**more, measures[name].scale + more)
                if name == next(iter(measures)):
                    audit.taken = {fate: units * 10**more for fate, units in audit.taken.items()}
        give_back_memory()
        settle_returns(lines, orders, self.items.codes, measures)

        # From here on, what is no longer needed is let go, to make room for the ledger.
        spilled = self._spill_measures()
        kept, tally = audit.kept, LabelCounts()
        items = folded(Column(restored(self._spellings[0]), self._spellings[1]), kept, tally.items)
        if lines.mapping.name:
            tally.names = count_names(lines, items, kept)
        catalog = catalog_of(items.labels, tally.names if lines.mapping.name else None, titles)
        columns = {name: self._kept_column(name, tally) for name in lines.mapping.keep or ()}
        grouping = group_lines(kept, orders, [items.codes, *(column.codes for column in columns.values())])
        grouping = grouping._replace(firsts=lines.lookups.database.lasting([grouping.firsts], len(grouping.firsts)))
        labels, line_times = orders.labels, orders.line_times
        del orders, self.orders, self.items, kept
        audit.mark(grouping.merged, MERGED)
        first = next(iter(spilled))
        reconciliation = audit.reconcile(first, spilled[first].restored())
        make_ledger = partial(grouping.ledger, items.codes, catalog, spilled, columns)
        firsts = self.firsts[grouping.baskets]
        return Outcome(lines, labels, line_times, spilled, make_ledger, firsts, tally, reconciliation)

    def _spill_measures(self) -> dict[str, SpilledMeasure]:
        spill = self.lines.lookups.database.spill
        spilled = {name: SpilledMeasure(spill(values), scale) for name, (values, scale) in self.measures.items()}
        self.measures.clear()
        return spilled

    def _kept_column(self, name: str, tally: LabelCounts) -> Column:
        cells, kept = self.lines.column(name), self.lines.audit.kept
        codes = cells.without(~kept).codes
        if not named("category", [name]) and self.orders.size:
            codes = filled_from_group(codes, self.orders.owners, self.orders.size)
        return folded(Column(codes, cells.texts().tolist()), kept, tally.columns.setdefault(name, {}))


def nothing_left(reconciliation: Reconciliation, name: str) -> InputError:
    reasons = "; ".join(f"{entry.reason} ({entry.lines:,})" for entry in reconciliation.entries)
    return InputError(f"No line of {name} is left to mine: {reasons or 'they are all blank'}.")
