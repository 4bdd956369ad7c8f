"""What reading a file gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from miner.data.amounts import Amount
from miner.data.ledger import Ledger
from miner.readers.errors import Question
from miner.readers.options import ReadOptions

# The part of a ledger's history that describes the rest. The number changes when the rest can no longer be used.
FACTS = "facts-1"
REPEATED = "already in an earlier file"

# Told the share of the work that is done, from 0 to 1, and the stage that begins.
Progress = Callable[[float, str], None]


class ReconciliationEntry(NamedTuple):
    """The lines that met one fate. `kind` is kept, merged, cancelled or left out."""

    kind: str
    reason: str
    lines: int
    value: Amount


@dataclass(frozen=True)
class Reconciliation:
    """The entries add up to the `lines` and `value` of the files. Kept and merged lines are in the baskets."""

    measure: str
    lines: int
    value: Amount
    entries: list[ReconciliationEntry]

    @property
    def kept_lines(self) -> int:
        return sum(entry.lines for entry in self.entries if entry.kind in ("kept", "merged"))

    def to_dict(self) -> dict[str, Any]:
        """Amounts are exact, so write this with `miner.data.amounts.to_json`."""
        entries = [entry._asdict() for entry in self.entries]
        return {"measure": self.measure, "lines": self.lines, "value": self.value, "entries": entries}


class Reading(NamedTuple):
    """`mapping` is the options with the guesses filled in: given back, it reads the same files in the same way."""

    ledger: Ledger
    mapping: ReadOptions
    reconciliation: Reconciliation
    notes: list[str]


@dataclass
class Preview:
    """The start of the files, as far as it could be read.

    `rows` are the first few under `columns`, which include those of the lookup tables. Either `reading` holds the
    baskets of the first lines, or `question` or `error` says what stands in the way.
    """

    mapping: ReadOptions
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    # That of the text files, if they agree on one and are more than ASCII.
    encoding: str | None = None
    reading: Reading | None = None
    question: Question | None = None
    error: str | None = None
    # Whether any of the sources that were to be shown has sales.
    is_of_shown: bool = False
