"""What a ledger remembers of its reading, so that more files can be read as if they had been there from the start."""

import secrets
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.data.ledger import Stored
from miner.data.mapped import opened
from miner.messages import Message, Option
from miner.readers.appending.segments import Segment
from miner.readers.mapping.assignment import Doubts
from miner.readers.options import ReadOptions
from miner.readers.reading import FACTS, Reconciliation, ReconciliationEntry
from miner.readers.series import Schema
from miner.readers.values.labels import LabelCounts


class FileRecord(NamedTuple):
    name: str
    origin: str
    digest: str


class TableRecord(NamedTuple):
    """A lookup table: as CSV, each key's latest row, empty but for `used`. `gaps` are digests of keys it lacks."""

    name: str
    header: bool
    names: list[str]
    used: list[str]
    gaps: list[str]
    rows: bytes


@dataclass
class Totals:
    """What all the lines came to. `mapping` has the decisions that took all of them, as `split` has for order numbers.

    `valued` are the columns that are not all empty or zero.
    """

    mapping: ReadOptions
    reconciliation: Reconciliation
    tally: LabelCounts
    notes: list[str]
    scales: dict[str, int]
    rounded_to: int | None
    split: list[Any]
    valued: list[str]
    firsts: Int64s
    left_out: NDArray[np.uint8] | None


@dataclass
class Inputs:
    """`given` are the user's choices, `notes` those made on opening the first files, and `salt` keys the customers."""

    given: ReadOptions
    schema: Schema
    notes: list[str]
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    files: list[FileRecord] = field(default_factory=list)
    tables: list[TableRecord] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)


@dataclass
class ReadingHistory:
    """`returns` has two rows: the hash of each return's customer and item, and its day."""

    inputs: Inputs
    totals: Totals
    segments: list[Segment]
    returns: Int64s

    @property
    def size(self) -> int:
        return sum(segment.size for segment in self.segments)

    def arrays(self) -> dict[str, Stored]:
        inputs, totals, account = self.inputs, self.totals, self.totals.reconciliation
        schema = vars(inputs.schema) | {"mapping": inputs.schema.mapping.to_dict()}
        schema["doubts"] = asdict(inputs.schema.doubts) | {"guessed": sorted(inputs.schema.doubts.guessed)}
        facts = {
            "inputs": vars(inputs)
            | {"given": inputs.given.to_dict(), "schema": schema, "notes": _plain(inputs.notes)}
            | {"files": [[*each] for each in inputs.files], "tables": [[*each[:-1]] for each in inputs.tables]},
            "totals": {name: value for name, value in vars(totals).items() if name not in ("firsts", "left_out")}
            | {"mapping": totals.mapping.to_dict(), "notes": _plain(totals.notes)}
            | {
                "reconciliation": [
                    account.measure,
                    account.lines,
                    *_plain([account.value, *map(list, account.entries)]),
                ]
            },
            "segments": [[each.name, each.columns, each.size] for each in self.segments],
        }
        texts = {FACTS: orjson.dumps(facts)}
        texts |= {f"table-{number}": table.rows for number, table in enumerate(inputs.tables)}
        arrays: dict[str, Stored] = {"firsts": totals.firsts, "returns": self.returns}
        arrays |= {name: np.frombuffer(text, np.uint8) for name, text in texts.items()}
        if totals.left_out is not None:
            arrays["left-out"] = totals.left_out
        return arrays | {f"{each.name}-{part}": array for each in self.segments for part, array in each.arrays.items()}

    @classmethod
    def of(cls, arrays: dict[str, Stored]) -> Self | None:
        def text(name: str) -> bytes:
            return opened(arrays[name]).tobytes()

        if FACTS not in arrays:
            return None
        facts = orjson.loads(text(FACTS))
        inputs, totals, schema = facts["inputs"], facts["totals"], facts["inputs"]["schema"]
        schema["mapping"] = ReadOptions.from_dict(schema["mapping"])
        schema["doubts"] = Doubts(**schema["doubts"] | {"guessed": set(schema["doubts"]["guessed"])})
        inputs |= {
            "given": ReadOptions.from_dict(inputs["given"]),
            "schema": Schema(**schema),
            "notes": _revived(inputs["notes"]),
            "files": [FileRecord(*each) for each in inputs["files"]],
            "tables": [TableRecord._make([*each, text(f"table-{n}")]) for n, each in enumerate(inputs["tables"])],
        }
        measure, lines, value, *entries = _revived(totals["reconciliation"])
        totals |= {
            "mapping": ReadOptions.from_dict(totals["mapping"]),
            "reconciliation": Reconciliation(measure, lines, value, [ReconciliationEntry(*each) for each in entries]),
            "tally": LabelCounts(**totals["tally"]),
            "notes": _revived(totals["notes"]),
            "firsts": np.array(opened(arrays["firsts"])),
            "left_out": np.array(opened(arrays["left-out"])) if "left-out" in arrays else None,
        }
        segments = [
            Segment(name, columns, size, {part: arrays[f"{name}-{part}"] for part in ("cells", "words", "index")})
            for name, columns, size in facts["segments"]
        ]
        return cls(Inputs(**inputs), Totals(**totals), segments, np.array(opened(arrays["returns"])))


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        values = {name: _plain(each) for name, each in value.values.items()}
        return {"message": [value.code, value.template, _plain(value.about)], "values": values}
    if isinstance(value, Option):
        return {"option": list(value)}
    if isinstance(value, Decimal):
        return {"amount": str(value)}
    if isinstance(value, np.generic):
        return value.item()
    return [_plain(each) for each in value] if isinstance(value, list) else value


def _revived(value: Any) -> Any:
    match value:
        case {"message": parts, "values": values}:
            return Message(*_revived(parts), **{name: _revived(each) for name, each in values.items()})
        case {"option": parts}:
            return Option(*parts)
        case {"amount": text}:
            return Decimal(text)
        case list():
            return [_revived(each) for each in value]
    return value
