"""Which stored lines new ones can change: those of the same orders, and the sales that a return can cancel."""

import zlib
from io import BytesIO
from typing import NamedTuple

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.data.catalog import fold
from miner.data.spans import DAY
from miner.readers.appending.history import ReadingHistory
from miner.readers.appending.segments import Hashes, StoredLines, find, index_of, words_of
from miner.readers.baskets.arrays import Integers, fill_from_above, pieces, starts_of_runs
from miner.readers.baskets.lines import MappedLines, mapped_columns
from miner.readers.baskets.overlap import look_returned
from miner.readers.mapping.vocabulary import MISSING, TOTAL_ROW
from miner.readers.options import ReadOptions
from miner.readers.tables.database import Flags, Spilled, literal, part_of, restored

ORDER, PAIR = 0, 1
# So many of the first and the last stored lines are read along, for the guesses that compare lines with each other.
CONTEXT = 1_000


class LineIndex(NamedTuple):
    """For each line: `hashes` of its order and of its customer and item (0 with no customer), and its day."""

    hashes: Hashes
    days: Int32s
    returned: Flags

    @property
    def returns(self) -> Int64s:
        lines = np.flatnonzero(self.returned & (self.hashes[PAIR] != 0))
        return np.array([self.hashes[PAIR][lines], self.days[lines]], np.int64)


def pseudonym(given: ReadOptions, mapping: ReadOptions, salt: str) -> str:
    """SQL that turns the `text` of a customer into a code, unless it is stored anyway, as a part of the order, say."""
    others = mapped_columns(ReadOptions.from_dict(mapping.to_dict() | {"customer": "", "order": given.order or ()}))
    if mapping.customer in others:
        return "text"
    kept, key = f"{MISSING}|{TOTAL_ROW}|@[0-9a-f]{{16}}", "join_key(text)"
    if mapping.customer in (mapping.order or ()):
        kept, key = kept + "|[^@ ]*", "text"
    return f"if(regexp_full_match(text, {literal(kept)}, 'i'), text, '@' || left(sha256('{salt}' || {key}), 16))"


def index_lines(lines: MappedLines, rows: StoredLines, times: Spilled | None, by_day: bool) -> LineIndex:
    """Lines of one basket have one hash of their order. Others may share it, which only costs a little time."""
    mapping, size = lines.mapping, len(rows.files)
    days = np.zeros(size, np.int32)
    if times is not None:
        for piece in pieces(size):
            days[piece] = part_of(times, piece) // DAY
        fill_from_above(days, lines.column(mapping.time).blank)
    orders, pairs = hashes = np.zeros((2, size), np.uint32)
    for name in mapping.order or ():
        _mix(orders, _hashes(rows.words[name])[restored(rows.codes[name])])
    if mapping.order:
        fill_from_above(orders, orders == 0)
    elif times is None:
        orders[:] = rows.files
        _mix(orders, rows.lines)
    if by_day or not mapping.order:
        _mix(orders, days)
    if mapping.customer:
        key = f"if(regexp_full_match(text, {literal(MISSING)}, 'i'), '', join_key(text))"
        cells = lines.column(mapping.customer)
        pairs[:] = _hashes(words_of(cells, key))[cells.codes]
        fill_from_above(pairs, (pairs == 0) & ~starts_of_runs(orders))
        has_buyer = pairs != 0
        _mix_items(pairs, rows, mapping)
        pairs |= 1
        pairs *= has_buyer
    return LineIndex(hashes, days, look_returned(lines))


def _mix_items(hashes: Hashes, rows: StoredLines, mapping: ReadOptions) -> None:
    """A line with no code goes by its name."""
    labels = {
        name: _hashes("\n".join(map(fold, rows.words[name].decode().split("\n"))).encode())
        for name in filter(None, (mapping.name, mapping.item))
    }
    for piece in pieces(len(hashes)):
        items = np.zeros_like(hashes[piece])
        for name, known in labels.items():
            codes = part_of(rows.codes[name], piece)
            np.copyto(items, known[codes], where=codes != 0)
        _mix(hashes[piece], items)


def _hashes(words: bytes) -> Hashes:
    """One for each line of the text. The empty word's is 0."""
    return np.fromiter((zlib.crc32(line[:-1]) for line in BytesIO(words + b"\n")), np.uint32)


def _mix(hashes: Hashes, more: Integers) -> None:
    for piece in pieces(len(hashes)):
        hashes[piece] = (hashes[piece] * np.uint32(0x85EBCA6B) + more[piece].astype(np.uint32)) * np.uint32(0x9E3779B1)


def affected(history: ReadingHistory, new: LineIndex) -> Int64s:
    """The stored lines to read again with the new ones. They make whole orders."""
    segments, size = history.segments, history.size
    touched = find(segments, ORDER, np.unique(new.hashes[ORDER]))
    pairs, days = np.concatenate([history.returns, new.returns], axis=1)
    # A sale is safe from the returns before it.
    order = np.lexsort((days, pairs))
    pairs, days = np.append(-1, pairs[order]), np.append(0, days[order])
    last = np.searchsorted(pairs, new.hashes[PAIR], side="right") - 1
    at_stake = new.hashes[PAIR][(pairs[last] == new.hashes[PAIR]) & (days[last] >= new.days)]
    again = index_of(segments, touched)[PAIR]
    matched = find(segments, PAIR, np.union1d(at_stake, again[np.isin(again, pairs)]))
    context = np.r_[: min(CONTEXT, size), max(size - CONTEXT, 0) : size]
    orders = index_of(segments, np.union1d(matched, context))[ORDER]
    return np.union1d(touched, find(segments, ORDER, np.unique(orders)))
