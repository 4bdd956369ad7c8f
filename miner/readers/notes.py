"""What the user should know about an import that went through."""

import re
import unicodedata

from miner.data.ledger import Ledger
from miner.readers.baskets.lines import Lines
from miner.readers.errors import shown
from miner.readers.mapping.vocabulary import named
from miner.readers.options import ReadOptions
from miner.readers.reading import Reconciliation
from miner.readers.tables.table import File

_NOT_SOLD = re.compile("cancel|void|fail|refund|return|storn|annul|^(true|yes)$", re.I)


def note_layout(notes: list[str], file: File, given: ReadOptions) -> None:
    part, layout = file
    if part.encoding and not given.encoding and not part.encoding.startswith("utf"):
        notes.append(f"{part.name} is not UTF-8, and is read as {part.encoding}. If names look wrong, give --encoding.")
    if layout.titles:
        notes.append(f"The table starts at {part.place(layout.skip + 1 - layout.header)}; what is above is not read.")


def note_outcome(lines: Lines, reconciliation: Reconciliation, ledger: Ledger) -> None:
    note = lines.notes.append
    for entry in reconciliation.entries:
        if entry.kind == "left out":
            note(f"{entry.lines:,} {'line is' if entry.lines == 1 else 'lines are'} left out: {entry.reason}.")
    if lines.arithmetic.rounded_to is not None:
        note(f"Some values are rounded to {lines.arithmetic.rounded_to} decimal places.")
    if len(ledger.items) == ledger.size > 1:
        note("Every basket has one item, so there are no bundles. To say which lines belong together, give --order.")
    if pair := _look_alikes(ledger.catalog.labels):
        note(f"{shown(pair[0])} and {shown(pair[1])} look alike, but count as different items.")
    for name in named("currency", ledger.columns):
        if len(labels := ledger.columns[name].labels) > 1:
            note(f"Amounts in {', '.join(labels[:5])} are added up unconverted. Filter by {name} to mine one currency.")
    for name in named("status", ledger.columns):
        if unsold := " or ".join([*filter(_NOT_SOLD.search, ledger.columns[name].labels)][:5]):
            note(f"Lines whose {name} is {unsold} are counted. Filter by {name} to leave them out.")


def _look_alikes(labels: list[str]) -> tuple[str, str] | None:
    """Two labels that differ only in a stray full stop or in the width of their letters."""
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".,;"), label)) != label:
            return other, label
    return None
