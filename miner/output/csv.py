"""Windows as CSV, one line an itemset, in which no cell can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain
from typing import Any

from miner.data.amounts import EVERY_DIGIT
from miner.query import Query
from miner.results.columns import column_names

_BEFORE = ("window", "start", "end")
# Heading -> the window's field.
_AFTER = {"window_baskets": "baskets", "window_total": "total"} | {
    name: name for name in ("threshold", "partial", "complete", "note")
}

_FORMULA = r"(?=[\s\"]*[=+\-@＝＋－＠])"
_AT_START = re.compile(_FORMULA)
# Where lists are separated by semicolons, a spreadsheet starts a new cell at each one, even between quotes.
_AFTER_BREAK = re.compile(r"[;\t\r\n]" + _FORMULA)
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def safe_cell(text: str) -> str:
    """The text, with an apostrophe before anything that a spreadsheet would take for a formula."""
    if _AFTER_BREAK.search(text):
        text = _AFTER_BREAK.sub(r"\g<0>'", text)
    return f"'{text}" if _AT_START.match(text) else text


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def header(query: Query | None = None) -> str:
    return ",".join([*_BEFORE, *column_names(query), *_AFTER]) + "\r\n"


def window_lines(window: Mapping[str, Any], query: Query | None = None) -> str:
    """The lines of one window. A window with no itemsets has one line, with no rank, so that it is not missed."""
    # Most of a line is the same for the whole window, and `csv.writer` would format and scan it again for each row.
    before, after = (",".join([_cell(window[name]) for name in names]) for names in (_BEFORE, _AFTER.values()))
    _, *names = column_names(query)
    rows = [",".join([str(rank), *map(_cell, map(row.get, names))]) for rank, row in enumerate(window["itemsets"], 1)]
    return "".join([f"{before},{row},{after}\r\n" for row in rows or ["," * len(names)]])


def csv_lines(windows: Iterable[Mapping[str, Any]], query: Query | None = None) -> Iterator[str]:
    yield header(query)
    for window in windows:
        yield window_lines(window, query)


def table_lines(headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    """Any other table, such as the offers."""
    for row in chain([headings], rows):
        yield ",".join(map(_cell, row)) + "\r\n"


def _cell(value: Any) -> str:
    if not isinstance(value, str | list):
        return _plain(value)
    return quoted(safe_cell(value if isinstance(value, str) else " + ".join(map(_plain, value))))


def _plain(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value.normalize(EVERY_DIGIT):f}"
    return "" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")
