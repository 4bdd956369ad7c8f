"""The fate of every line, and the reconciliation that adds them up."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import amount
from miner.data.baskets import Int64s
from miner.data.ledger import Measure
from miner.readers.baskets.arrays import counted
from miner.readers.errors import unreadable
from miner.readers.reading import Reconciliation, ReconciliationEntry
from miner.readers.tables.database import Flags
from miner.readers.tables.table import Table

KEPT = ("kept", "kept as they are")
BLANK = ("blank", "")
MERGED = ("merged", "added to another line of the same item in the order")
KINDS = ("kept", "merged", "cancelled", "left out")


class Audit:
    """A line is kept until something else happens to it, and only one thing does."""

    def __init__(self, table: Table, records: Int64s | None, size: int, skip_unreadable: bool) -> None:
        self.table = table
        self._records = records
        self._skip_unreadable = skip_unreadable
        self._fates = np.zeros(size, np.int8)
        self._reasons = [KEPT, BLANK]
        # Money taken from lines that stay, by the reason for it.
        self.taken: dict[tuple[str, str], int] = {}

    def lenient(self) -> "Audit":
        """Another for the lines still kept, to try a step on. It leaves out what is unreadable."""
        trial = Audit(self.table, self._records, len(self._fates), skip_unreadable=True)
        trial.mark(~self.kept, BLANK)
        return trial

    @property
    def kept(self) -> Flags:
        return self._fates == 0

    def left_out(self, reason: str) -> Flags:
        fate = ("left out", reason)
        return self._fates == (self._reasons.index(fate) if fate in self._reasons else -1)

    def records(self, lines: Int64s) -> Int64s:
        return lines if self._records is None else self._records[lines]

    def place(self, line: int) -> str:
        return self.table.place(int(self.records(np.array([line]))[0]))

    def mark(self, lines: Flags | Int64s, fate: tuple[str, str]) -> int:
        """Returns how many lines met the fate."""
        if fate not in self._reasons:
            self._reasons.append(fate)
        chosen = np.flatnonzero(lines) if lines.dtype == bool else lines
        chosen = chosen[self._fates[chosen] == 0]
        self._fates[chosen] = self._reasons.index(fate)
        return len(chosen)

    def leave_out(self, lines: Flags | Int64s, reason: str) -> int:
        return self.mark(lines, ("left out", reason))

    def refuse(self, lines: Flags, reason: str, cause: Callable[[int], str]) -> None:
        """Stop at the first of these lines, unless the user has chosen to leave such lines out."""
        lines = lines & self.kept
        if (count := int(lines.sum())) and not self._skip_unreadable:
            line = int(lines.argmax())
            more = f" {count:,} lines are like this." if count > 1 else ""
            raise unreadable(f"{self.place(line)}: {cause(line)}.{more}")
        self.leave_out(lines, reason)

    def reconcile(self, name: str, measure: Measure) -> Reconciliation:
        """`measure` holds what each line is worth now, to which `taken` adds up what the files said."""
        self._reasons += [fate for fate in self.taken if fate not in self._reasons]
        counts = counted(self._fates, len(self._reasons))
        sums = np.zeros(len(self._reasons), np.int64)
        np.add.at(sums, self._fates, measure.values)
        for fate, units in self.taken.items():
            sums[self._reasons.index(fate)] += units
        entries = [
            ReconciliationEntry(*fate, int(count), amount(int(units), measure.scale))
            for fate, count, units in zip(self._reasons, counts, sums, strict=True)
            if fate != BLANK and (count or units)
        ]
        entries.sort(key=lambda entry: KINDS.index(entry.kind))
        return Reconciliation(
            name, sum(entry.lines for entry in entries), amount(int(sums.sum()), measure.scale), entries
        )

    def not_kept(self) -> tuple[Int64s, NDArray[np.int8], list[tuple[str, str]]]:
        """The lines, blank ones aside, that were not kept as they were, and each one's place in a list of fates."""
        lines = np.flatnonzero(self._fates > self._reasons.index(BLANK))
        return lines, self._fates[lines], self._reasons
