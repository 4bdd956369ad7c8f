"""Dates and times as people write them, to seconds on the shop's own clock."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.data.spans import DAY
from miner.readers.baskets.arrays import counted
from miner.readers.errors import Question, shown
from miner.readers.tables.database import Cells, Flags, literal

_DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_HOUR = 3_600
_AT_ONCE = 2**16
_EXCEL_EPOCH = 25_569  # 1970-01-01 as a spreadsheet counts days
_FIRST_YEAR, _LAST_YEAR = 1900, 2200

_ZONE = r" ?(?:Z|UTC|[+-]\d\d:?\d\d)"
_ISO = rf"(19|20)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?({_ZONE})?)?"
_CLOCK = (
    r"(?:^|[ t,_])(\d\d?)(?:[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)?) ?(?:([ap])\.? ?m\b\.?)? ?"
    r"(z\b|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?)?"
)
_CLOCK_PARTS = ["hour", "minute", "second", "half", "utc", "sign", "hours", "minutes"]
_MONTHS = [
    "jan|jän|ene|gen",
    "feb|f[eé]v",
    "mar|mär|mrz|mrt|maa",
    "apr|avr|abr",
    "ma[yigj]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ao[uû]|ago",
    "sep|set",
    "o[ck]t|ott|out",
    "nov",
    "d[eé][cz]|dic|des",
]
# Spellings that become the usual ones first: 20250131T0930, 20250131, and a time written 9.30.
_RESPELLINGS = [
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[t ]?(\d\d)(\d\d)(\d\d)?([z+-].*)?$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)( |$)", r"\1-\2-\3\4"),
    (r"(\d{4},? \d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3"),
    (r"(\d{4},? \d\d?)\.(\d\d)$", r"\1:\2"),
    (r" ?\(.*\)$|\[.*\]$", ""),
]


class Times(NamedTuple):
    """`shifts` holds each line's offset from UTC where these differ. `date_order` is set where it mattered."""

    seconds: Int64s
    known: Flags
    unreadable: Flags
    shifts: Int32s | None = None
    date_order: str | None = None


class _Fields(NamedTuple):
    """The numbers of each distinct date, left to right, with -1 for none. `month` is one given by its name."""

    first: Int32s
    second: Int32s
    third: Int32s
    month: Int32s
    dotted: Flags
    clock: Int32s
    zoned: Flags
    shift: Int32s
    number: np.ndarray


def read_times(name: str, cells: Cells, lines: Flags, order: str | None, place: Callable[[int], str]) -> Times:
    """The day and the month are told apart from all the `lines` together."""
    codes = cells.codes
    seconds, known, zoned, shift = _as_iso(cells)
    if known[1:].all():
        shifts = None
        if zoned.any():
            seconds, shifts = _on_one_clock(seconds, zoned, shift, counted(codes, cells.size, lines) * known)
        shifts = None if shifts is None else shifts[codes]
        return Times(seconds[codes], cells.on_lines(known), np.zeros(len(codes), bool), shifts)

    fields = _fields(cells)
    counts = counted(codes, cells.size, lines)
    readings = {each: _seconds(fields, each) for each in ([order] if order else _DATE_ORDERS)}
    best = _likeliest(readings, counts)
    seconds, known = readings[best[0]]
    matters = (counts > 0) & known & (fields.third >= 0) & (fields.first < 100)
    # Nobody writes the month first with dots.
    rivals = {each: matters & (readings[each][0] != seconds) & ~(fields.dotted & (each == "mdy")) for each in best[1:]}
    if rivals := {each: doubts for each, doubts in rivals.items() if doubts.any()}:
        line = int((next(iter(rivals.values()))[codes] & lines).argmax())
        text = f"{place(line)}: {name} is {shown(cells.text(line))}, and no date shows whether the day comes first."
        raise Question("date_order", text, {each: _DATE_ORDERS[each] for each in (best[0], *rivals)})
    seconds, shifts = _on_one_clock(seconds, fields.zoned, fields.shift, counts * known)
    unreadable = ~known[codes] & ~cells.blank
    shifts = None if shifts is None else shifts[codes]
    return Times(seconds[codes], known[codes], unreadable, shifts, best[0] if matters.any() else None)


def _as_iso(cells: Cells) -> list[Any]:
    """The usual spelling is read several times as quickly: seconds, whether it is one, any zone, and its offset."""
    return cells.database.arrays(
        f"""SELECT coalesce(floor(epoch(local))::BIGINT, 0), local IS NOT NULL, zone <> '',
                hours_minutes // 100 * 3600 + hours_minutes % 100 * 60
            FROM (SELECT zone, coalesce(TRY_CAST(replace(zone, ':', '') AS INTEGER), 0) AS hours_minutes,
                TRY_CAST(if(is_iso, left(text, strlen(text) - strlen(zone)), NULL) AS TIMESTAMP) AS local
            FROM (SELECT text, regexp_full_match(text, '{_ISO}') AS is_iso, regexp_extract(text, '{_ZONE}$') AS zone
            FROM {cells.words}))"""
    )


def _likeliest(readings: dict[str, tuple[Int64s, Flags]], counts: Int64s) -> list[str]:
    """The orders in which most lines can be read."""
    scores = {order: int(counts[valid].sum()) for order, (_, valid) in readings.items()}
    spans = {
        order: np.ptp(seconds[valid & (counts > 0)]) for order, (seconds, valid) in readings.items() if scores[order]
    }
    # Nearly any 19/01/03 can be read year first. It is worth a thought only if the days would otherwise span decades.
    if (
        len(spans) > 1
        and "ymd" in spans
        and 10 * spans["ymd"] >= min(spans[order] for order in spans if order != "ymd")
    ):
        del scores["ymd"]
    return [order for order, score in scores.items() if score == max(scores.values())]


def read_clock(cells: Cells) -> tuple[Int64s, Flags]:
    """Seconds since midnight, and the lines on which they cannot be read."""
    fields = _fields(cells, clock_only=True)
    is_fraction = (fields.number >= 0) & (fields.number < 1)
    seconds = np.where(is_fraction, np.rint(fields.number * DAY).astype(np.int64), fields.clock)
    return np.maximum(seconds, 0)[cells.codes], (seconds < 0)[cells.codes] & ~cells.blank


def _fields(cells: Cells, clock_only: bool = False) -> _Fields:
    text = "lower(text)"
    for pattern, replacement in [] if clock_only else _RESPELLINGS:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)})"
    months = " ".join(
        rf"WHEN regexp_matches(words, '(^|[^\pL])({names})') THEN {number}" for number, names in enumerate(_MONTHS, 1)
    )
    # The clock is -1 where there is none and -2 where it is impossible. A leading word and a comma is a weekday.
    query = rf"""
        SELECT if(fits, numbers[1], -1), if(fits, numbers[2], -1), if(fits, coalesce(numbers[3], -1), -1),
            if(len(numbers) = 2, CASE {months} ELSE -1 END, -1), regexp_matches(words, '\d\. ?\d'),
            CASE WHEN c.hour = '' THEN -1 WHEN hour > 24 OR minute > 59 OR second > 60 THEN -2
                ELSE if(c.half = '' OR hour > 12, hour, hour % 12 + if(c.half = 'p', 12, 0)) * 3600
                    + minute * 60 + second END,
            c.utc <> '' OR c.sign <> '',
            if(c.sign = '-', -1, 1) * (('0' || c.hours)::INTEGER * 3600 + ('0' || c.minutes)::INTEGER * 60),
            if(regexp_full_match(text, '\d{{1,13}}([.,]\d+)?'), TRY_CAST(replace(text, ',', '.') AS DOUBLE), -1)
        FROM (SELECT *, ('0' || c.hour)::INTEGER AS hour, ('0' || c.minute)::INTEGER AS minute,
            ('0' || c.second)::INTEGER AS second, regexp_extract_all(words, '\d{{1,9}}')::INTEGER[] AS numbers,
            len(numbers) IN (2, 3) AS fits
        FROM (SELECT text, regexp_replace(regexp_replace(usual, '{_CLOCK}', ' '), '^\pL+\.?,', '') AS words,
            regexp_extract(usual, '{_CLOCK}', {_CLOCK_PARTS}) AS c
        FROM (SELECT text, {text} AS usual FROM {cells.words})))"""
    return _Fields(*cells.database.arrays(query))


def _seconds(fields: _Fields, order: str) -> tuple[Int64s, Flags]:
    starts = range(0, len(fields.first), _AT_ONCE)
    pieces = [
        _piece_seconds(_Fields._make(each[start : start + _AT_ONCE] for each in fields), order) for start in starts
    ]
    return np.concatenate([seconds for seconds, _ in pieces]), np.concatenate([valid for _, valid in pieces])


def _piece_seconds(fields: _Fields, order: str) -> tuple[Int64s, Flags]:
    first, second, third = fields[:3]
    named, year_first = fields.month > 0, (first > 99) | ((order == "ymd") & (fields.month < 0))
    day, month = (second, first) if order == "mdy" else (first, second)
    year = np.where(year_first, first, np.where(named, second, third))
    month = np.where(named, fields.month, np.where(year_first, second, month))
    day = np.where(named, np.where(year_first, second, first), np.where(year_first, third, day))
    year = np.where((year >= 0) & (year < 100), year + np.where(year < 70, 2000, 1900), year)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    start, end = (each.astype("datetime64[D]").astype(np.int64) for each in (months, months + 1))
    valid = (year >= _FIRST_YEAR) & (year <= _LAST_YEAR) & (month >= 1) & (month <= 12)
    valid &= (day >= 1) & (day <= end - start) & (fields.clock != -2)
    seconds = (start + day - 1) * DAY + np.maximum(fields.clock, 0)

    # A bare number is a spreadsheet's day count, or Unix time in seconds or milliseconds.
    number = fields.number
    for low, high, value in (
        (20_000, 80_000, np.rint((number - _EXCEL_EPOCH) * DAY)),
        (3e8, 5e9, number),
        (3e11, 5e12, number / 1000),
    ):
        fits = (number >= low) & (number < high) & (~valid | (fields.clock < 0))
        seconds, valid = np.where(fits, value.astype(np.int64), seconds), valid | fits
    return np.where(valid, seconds, 0), valid


def _on_one_clock(seconds: Int64s, zoned: Flags, shift: Int32s, counts: Int64s) -> tuple[Int64s, Int32s | None]:
    """Summer and winter time are both the shop's clock; times from other zones move to the commonest offset."""
    used = zoned & (counts > 0)
    shifts, which = np.unique(shift[used], return_inverse=True)
    if len(shifts) < 2:
        return seconds, None
    usual = shifts[np.bincount(which, counts[used]).argmax()]
    shift = np.where(zoned, shift, usual)
    return (seconds, shift) if np.ptp(shifts) <= _HOUR else (seconds - shift + usual, None)
