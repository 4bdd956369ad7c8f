"""A date written as a year, a month and a day in columns of their own, perhaps with an hour and a minute."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from miner.readers.baskets.arrays import combined
from miner.readers.mapping.vocabulary import named, plain
from miner.readers.tables.database import Cells
from miner.readers.tables.sample import SampleColumn, TableSample

_OF = "(order|invoice|sales?|transaction|purchase|receipt|date)?"
# For each part, its names and what its values look like.
_PARTS = [
    ("year|yr|yyyy|jahr|annee|ano|anno|jaar|rok", r"((19|20)\d\d|\d\d)(\.0)?"),
    ("month|mon|mo|mm|monat|mois|mes|mese|maand|miesiac", r"(0?[1-9]|1[0-2])(\.0)?|[^\W\d]{3,10}\.?"),
    ("day|dayofmonth|dom|dd|dy|tag|jour|dia|giorno|dag|dzien", r"(0?[1-9]|[12]\d|3[01])(\.0)?"),
    ("hour|hourofday|hr|hh|stunde|heure|hora|ora|uur", r"([01]?\d|2[0-3])(\.0)?"),
    ("minute|min|minuto|minuut", r"[0-5]?\d(\.0)?"),
]


class SplitDate(NamedTuple):
    parts: list[str]

    @property
    def name(self) -> str:
        return " + ".join(self.parts)

    def column(self, sample: TableSample) -> SampleColumn:
        return SampleColumn(
            self.name, list(map(_joined, zip(*(sample[part].cells for part in self.parts), strict=True)))
        )

    def cells(self, parts: list[Cells]) -> Cells:
        _, firsts, codes = np.unique(combined(*(part.codes for part in parts)), return_index=True, return_inverse=True)
        dates = list(map(_joined, zip(*(part.texts()[part.codes[firsts]] for part in parts), strict=True)))
        words, places = np.unique(["", *dates], return_inverse=True)
        database = parts[0].database
        table = database.create(
            """SELECT unnest(from_json(?, '["VARCHAR"]')) AS text""", orjson.dumps(words.tolist()).decode()
        )
        return Cells(database, table, len(words), places[1:][codes].astype(np.int32))


def find_split_date(sample: TableSample) -> SplitDate | None:
    if any(sample[name].holds("date") for name in named("time", sample)):
        return None
    parts = []
    for names, values in _PARTS:
        fitting = (
            name
            for name, column in sample.items()
            if re.fullmatch(f"{_OF}({names})(id|no|num|number|name)?", plain(name))
            and column.share(f"^({values})$") > 0.9
        )
        if not (part := next(fitting, None)):
            break
        parts.append(part)
    return SplitDate(parts) if len(parts) >= 3 else None


def _joined(cells: Sequence[str]) -> str:
    """
    >>> _joined(["25", "3", "9"]), _joined(["2025", "March", "9", "14"])
    ('2025-03-09', '9 March 2025 14:00')
    """
    year, month, day, *clock = (cell.removesuffix(".0") for cell in cells)
    if not (year or month or day):
        return ""
    year = f"20{year}" if len(year) == 2 else year
    date = f"{day} {month} {year}" if month[:1].isalpha() else f"{year}-{month:0>2}-{day:0>2}"
    return f"{date} {clock[0]:0>2}:{''.join(clock[1:]):0>2}" if any(clock) else date
