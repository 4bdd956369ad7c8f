"""Numbers as people write them, to exact amounts. The decimal mark is decided from whole columns."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from miner.data.ledger import Measure
from miner.readers.baskets.arrays import counted
from miner.readers.errors import Question, shown
from miner.readers.tables.database import Cells, Flags, literal
from miner.readers.values.exact import MAX_PLACES, Arithmetic

_CODES = (
    "usd|eur|gbp|chf|cad|aud|nzd|jpy|cny|rmb|inr|sek|nok|dkk|isk|pln|czk|huf|ron|bgn|try|rub|uah|brl|mxn|ars|clp|cop|"
    "pen|zar|ngn|kes|egp|aed|sar|qar|kwd|ils|sgd|hkd|twd|krw|myr|idr|thb|php|vnd|pkr"
)
_SIGN = rf"[a-z]{{0,3}}\p{{Sc}}|{_CODES}|euros?|kr\.?|zł|kč|ft|lei|rs\.?|rp\.?|rm|s?fr\.?|r|tl|円|元|руб\.?"
_UNIT = r"%|kg|lbs?|pcs?\.?|stk?\.?|ea|units?|x|×"
_DIGITS = r"[\d.,](?:[\d.,' ]*[\d.,])?(?:e[-+]?\d{1,3})?"
_AFFIXES = rf"^([-+(]?) ?(?:{_SIGN})? ?([-+(]?) ?({_DIGITS}) ?(\)?) ?(?:{_SIGN}|{_UNIT})? ?([-)]?)$"
_ODD_CHARACTERS = "０１２３４５６７８９．，－−–’", "0123456789.,---'"


def _spelling(mark: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(([{group}]\d{{2,3}})*[{group}]\d{{3}}|([ ']\d{{3}})+)"
    return rf"((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


class Numbers(NamedTuple):
    """Where `unreadable` or `blank` is set, the value is 0."""

    measure: Measure
    unreadable: Flags
    blank: Flags


class NumberColumn:
    """A column with the signs and currency taken off its digits, which may yet be read with either decimal mark."""

    def __init__(self, name: str, cells: Cells) -> None:
        self.name = name
        self.cells = cells
        text = f"lower(translate(text, {literal(_ODD_CHARACTERS[0])}, {literal(_ODD_CHARACTERS[1])}))"
        # 12,- is twelve, and a lone dash beside a currency sign is the accountants' zero.
        text = (
            rf"regexp_replace(regexp_replace({text}, '(\d)[.,]--?( |$)', '\1\2'), '^\p{{Sc}} ?-$|^- ?\p{{Sc}}$', '0')"
        )
        parts = f"regexp_extract({text}, {literal(_AFFIXES)}, ['a', 'b', 'digits', 'c', 'd'])"
        self._table = cells.database.create(
            rf"""SELECT p.digits, p.a || p.b || p.c || p.d AS signs,
                    signs IN ('', '+', '-', '()') AND regexp_full_match(p.digits, {literal(_SPELLINGS["."])}) AS point,
                    signs IN ('', '+', '-', '()') AND regexp_full_match(p.digits, {literal(_SPELLINGS[","])}) AS comma
                FROM (SELECT CASE WHEN regexp_full_match(text, '\d+(\.\d+)?')
                    THEN {{a: '', b: '', digits: text, c: '', d: ''}} ELSE {parts} END AS p FROM {cells.words})"""
        )
        point, comma, marked = cells.database.arrays(
            f"SELECT point, comma, regexp_matches(digits, '[.,]') FROM {self._table}"
        )
        self._readable = {".": point, ",": comma}
        self._either = point & comma & marked

    def own_mark(self, lines: Flags) -> str | None:
        """The mark that more of these lines need, if any does."""
        if np.array_equal(*self._readable.values()):
            return None
        counts = counted(self.cells.codes, self.cells.size, lines)
        point, comma = (int(counts[readable].sum()) for readable in self._readable.values())
        return None if point == comma else "." if point > comma else ","

    def first_in_doubt(self, lines: Flags) -> int | None:
        doubts = self.cells.on_lines(self._either) & lines
        return int(doubts.argmax()) if doubts.any() else None

    def read(self, mark: str, arithmetic: Arithmetic) -> Numbers:
        group, readable = (",", "point") if mark == "." else (".", "comma")
        # More than 15 digits in all are the noise of binary fractions, as in 0.30000000000000004.
        wholes, fractions, valid, rounded = self.cells.database.arrays(
            rf"""SELECT coalesce(trunc(exact)::BIGINT * sign, 0),
                    coalesce(((exact % 1) * {10**MAX_PLACES})::BIGINT * sign, 0),
                    exact IS NOT NULL, coalesce(abs(exact::DOUBLE - rough) > 1e-11 + rough * 1e-14, false)
                FROM (SELECT if({readable}, replace(translate(digits, '{group} ''', ''), ',', '.'), NULL) AS plain,
                    TRY_CAST(plain AS DOUBLE) AS rough, if(signs IN ('-', '()'), -1, 1) AS sign,
                    regexp_matches(plain, '\.\d{{6}}') AND length(plain) > 16 AS noisy,
                    TRY_CAST(if(noisy, printf('%.15g', rough), plain) AS DECIMAL({18 + MAX_PLACES}, {MAX_PLACES}))
                    AS exact FROM {self._table})"""
        )
        codes = self.cells.codes
        counts = counted(codes, self.cells.size)
        arithmetic.note_rounding(MAX_PLACES, bool(rounded[counts > 0].any()))
        values, scale = arithmetic.from_parts(wholes, fractions, counts)
        blank = self.cells.blank
        return Numbers(Measure(values[codes], scale), self.cells.on_lines(~valid) & ~blank, blank)


def ask_for_mark(place: str, name: str, text: str) -> Question:
    question = f"{place}: {name} is {shown(text)}, and no other value shows which decimal mark the file uses."
    return Question("decimal", question, {".": "a point, as in 1,234.50", ",": "a comma, as in 1.234,50"})


def mark_of_sample(cells: Iterable[str]) -> str | None:
    """The mark that the amounts in other columns agree on."""
    marks = {
        match[1] for cell in cells if (match := re.fullmatch(r"[^\w.,]*\d+(?:[., ]\d{3})*([.,])\d\d?[^\w.,]*", cell))
    }
    return marks.pop() if len(marks) == 1 else None
