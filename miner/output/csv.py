"""Windows as CSV, one line an itemset, in which no cell can run as a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_WINDOW = ("window", "start", "end")
_EVIDENCE = ("utility", "baskets", "share", "lift", "largest_order_share", "change", "previous_rank")
_CONTEXT = ("baskets", "total", "threshold", "partial", "complete")
COLUMNS = (
    *_WINDOW,
    *("rank", "items", "names", *_EVIDENCE, "parts"),
    *("window_baskets", "window_total", "threshold", "partial", "complete", "note"),
)
HEADER = ",".join(COLUMNS) + "\r\n"

# Where lists are separated by semicolons, a spreadsheet starts a new cell at each one, even between quotes.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def safe_cell(text: str) -> str:
    """The text, with an apostrophe before anything that a spreadsheet would take for a formula."""
    return _FORMULA_START.sub(r"\1'", text) if _FORMULA_START.search(text) else text


def window_lines(window: Mapping[str, Any]) -> str:
    """The lines of one window. A window with no itemsets has one line, with no rank, so that it is not missed."""
    before = [window[key] for key in _WINDOW]
    after = [*(window[key] for key in _CONTEXT), safe_cell(window["note"] or "")]
    rows = [
        [
            rank,
            _joined(row["items"]),
            _joined(row.get("names", ())),
            *map(row.__getitem__, _EVIDENCE),
            _joined(map(str, row["parts"])),
        ]
        for rank, row in enumerate(window["itemsets"], 1)
    ] or [[None] * (len(COLUMNS) - len(before) - len(after))]
    lines = io.StringIO()
    csv.writer(lines).writerows([*before, *row, *after] for row in rows)
    return lines.getvalue()


def csv_lines(windows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    yield HEADER
    yield from map(window_lines, windows)


def _joined(texts: Iterable[str]) -> str:
    return safe_cell(" + ".join(texts))
