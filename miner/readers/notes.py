"""What the user should know about an import that went through."""

import unicodedata

from miner.data.ledger import Ledger
from miner.messages import Message, Option
from miner.readers.errors import shown
from miner.readers.options import ReadOptions
from miner.readers.reading import Reconciliation
from miner.readers.tables.table import File


def note_layout(notes: list[str], file: File, given: ReadOptions) -> None:
    part, layout = file
    if part.encoding and not given.encoding and not part.encoding.startswith("utf"):
        notes.append(
            Message(
                "encoding",
                "{file} is not UTF-8, and is read as {encoding}. If names look wrong, set {option}.",
                Option("encoding"),
                file=part.name,
                encoding=part.encoding,
            )
        )
    if layout.titles:
        notes.append(
            Message(
                "titles",
                "The table starts at {place}; what is above is not read.",
                place=part.place(layout.skip + 1 - layout.header),
            )
        )


def note_outcome(notes: list[str], reconciliation: Reconciliation, ledger: Ledger, rounded_to: int | None) -> None:
    note, told = notes.append, [each.values.get("reason") for each in notes if isinstance(each, Message)]
    for entry in reconciliation.entries:
        if entry.kind == "left out" and entry.reason not in told:
            text = "1 line is left out: {reason}." if entry.lines == 1 else "{count:,} lines are left out: {reason}."
            note(Message("left_out", text, count=entry.lines, reason=entry.reason))
    if rounded_to is not None:
        note(Message("rounded", "Some values are rounded to {places} decimal places.", places=rounded_to))
    if len(ledger.items) == ledger.size > 1:
        note(
            Message(
                "single_items",
                "Every basket has one item, so there are no bundles. To say which lines belong together, set {option}.",
                Option("order"),
            )
        )
    if pair := _look_alikes(ledger.catalog.labels):
        note(
            Message(
                "look_alikes",
                "{one} and {other} look alike, but count as different items.",
                one=shown(pair[0]),
                other=shown(pair[1]),
            )
        )


def _look_alikes(labels: list[str]) -> tuple[str, str] | None:
    """Two labels that differ only in a stray full stop or in the width of their letters."""
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip(".,;"), label)) != label:
            return other, label
    return None
