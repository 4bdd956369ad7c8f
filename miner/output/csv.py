"""Windows as CSV, one line an itemset, in which no cell can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_WINDOW = ("window", "start", "end")
_EVIDENCE = ("utility", "baskets", "share", "lift", "largest_order_share", "change", "previous_rank")
_CONTEXT = ("baskets", "total", "threshold", "partial", "complete")
_ROW = ("rank", "items", "names", *_EVIDENCE, "parts")
COLUMNS = (*_WINDOW, *_ROW, "window_baskets", "window_total", "threshold", "partial", "complete", "note")
HEADER = ",".join(COLUMNS) + "\r\n"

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


def window_lines(window: Mapping[str, Any]) -> str:
    """The lines of one window. A window with no itemsets has one line, with no rank, so that it is not missed."""
    # Most of a line is the same for the whole window, and `csv.writer` would format and scan it again for each row.
    before = _figures(window, _WINDOW)
    after = f"{_figures(window, _CONTEXT)},{_text([window['note'] or ''])}"
    rows = [
        f"{rank},{_text(row['items'])},{_text(row.get('names', ()))},{_figures(row, _EVIDENCE)},"
        + _text(map(str, row["parts"]))
        for rank, row in enumerate(window["itemsets"], 1)
    ]
    return "".join([f"{before},{row},{after}\r\n" for row in rows or ["," * (len(_ROW) - 1)]])


def csv_lines(windows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    yield HEADER
    yield from map(window_lines, windows)


def _figures(source: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    return ",".join(["" if (figure := source[key]) is None else str(figure) for key in keys])


def _text(pieces: Iterable[str]) -> str:
    text = safe_cell(" + ".join(pieces))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
