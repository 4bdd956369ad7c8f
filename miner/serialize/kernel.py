"""Writes rows as JSON text. Each step takes the buffer and the place to write at, and returns the next place."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s, offsets
from miner.kernels.jit import kernel, step

Bytes = NDArray[np.uint8]


class Texts(NamedTuple):
    """Text `t` is `letters[starts[t]:starts[t + 1]]`."""

    starts: Int64s
    letters: Bytes

    def followed_by(self, texts: list[bytes]) -> "Texts":
        ends = offsets(np.fromiter(map(len, texts), np.int64))[1:] + self.starts[-1]
        return Texts(np.append(self.starts, ends), np.append(self.letters, np.frombuffer(b"".join(texts), np.uint8)))


NO_TEXTS = Texts(np.zeros(1, np.int64), np.zeros(0, np.uint8))

_words: list[bytes] = []


def _runtime(number: int) -> Any:
    """numba would compile a step again for each plain int constant that it is given."""
    return np.int64(number)


def _word(text: str) -> int:
    _words.append(text.encode())
    return _runtime(len(_words) - 1)


ITEMSETS, GONE, END = map(_word, (',"itemsets":[', '],"gone":[', "]"))
ITEMS, NAMES, UTILITY, BASKETS = map(_word, ('{"items":[', '],"names":[', '],"utility":', ',"baskets":'))
PARTS, SHARE, LIFT, LARGEST = map(_word, (',"parts":[', '],"share":', ',"lift":', ',"largest_order_share":'))
NEW, UP, DOWN, SAME = (_word(f',"change":"{change}"') for change in ("new", "up", "down", "same"))
PREVIOUS, NULL, ROW_END = map(_word, (',"previous_rank":', "null", "},"))
WORDS = NO_TEXTS.followed_by(_words)

COMMA, POINT, MINUS, ZERO, EXPONENT = b",.-0e"
START, NO_PLACES, RATIO_PLACES, SHARE_PLACES = map(_runtime, (0, 0, 4, 8))
# The most that one number takes, with a comma; and a row, apart from its items and their parts.
NUMBER_BYTES = 32
ROW_BYTES = len(WORDS.letters) + 6 * NUMBER_BYTES


@step
def _text(out: Bytes, at: int, texts: Any, index: int) -> int:
    starts, letters = texts
    # Unsigned places need no check for negative indexing.
    first, size = np.uint64(starts[index]), starts[index + 1] - starts[index]
    for offset in range(np.uint64(size)):
        out[np.uint64(at) + np.uint64(offset)] = letters[first + np.uint64(offset)]
    return at + size


@step
def _decimal(out: Bytes, at: int, units: int, places: int) -> int:
    """Exactly `units / 10 ** places`, with no zeros at the end of its decimals."""
    if units < 0:
        out[at] = MINUS
        at += 1
    left, ten = np.uint64(abs(units)), np.uint64(10)
    while places and left % ten == 0:
        left //= ten
        places -= 1
    digits, bound = 1, ten
    while left >= bound:
        digits += 1
        bound *= ten
    end = at + max(digits, places + 1) + (places > 0)
    for place in range(end - 1, at - 1, -1):
        if places and place == end - 1 - places:
            out[place] = POINT
        else:
            out[place] = np.uint64(ZERO) + left % ten
            left //= ten
    return end


@step
def _ratio(out: Bytes, at: int, words: Any, value: float, places: int) -> int:
    if not math.isfinite(value):
        return _text(out, at, words, NULL)
    exponent = int(math.log10(value)) if value >= 1e9 else 0
    if exponent:
        value, places = value / 10.0**exponent, SHARE_PLACES
    at = _decimal(out, at, round(value * 10**places), places)
    if exponent:
        out[at] = EXPONENT
        at = _whole(out, at + 1, exponent)
    return at


@step
def _whole(out: Bytes, at: int, value: int) -> int:
    return _decimal(out, at, value, NO_PLACES)


@step
def _list(out: Bytes, at: int, texts: Any, items: Int32s) -> int:
    for item in items:
        at = _text(out, at, texts, item) + 1
        out[at - 1] = COMMA
    return at - 1


@step
def _items(out: Bytes, at: int, labels: Any, names: Any, words: Any, items: Int32s) -> int:
    """The start of a row, up to the last bracket of its labels or names."""
    at = _list(out, _text(out, at, words, ITEMS), labels, items)
    return _list(out, _text(out, at, words, NAMES), names, items) if len(names[1]) else at


@step
def _room(ranking: Any, labels: Any, names: Any) -> int:
    room = ROW_BYTES * len(ranking[0])
    for item in ranking[1]:
        room += NUMBER_BYTES + 2 + labels[0][item + 1] - labels[0][item]
        if len(names[1]):
            room += names[0][item + 1] - names[0][item]
    return room


@step
def _answer(out: Bytes, at: int, ranking: Any, labels: Any, names: Any, words: Any, scale: int, total: float) -> int:
    starts, items, parts, utilities, baskets, largest, lifts, previous = ranking
    for row, utility in enumerate(utilities):
        at = _items(out, at, labels, names, words, items[starts[row] : starts[row + 1]])
        at = _decimal(out, _text(out, at, words, UTILITY), utility, scale)
        at = _whole(out, _text(out, at, words, BASKETS), baskets[row])
        at = _text(out, at, words, PARTS)
        for part in parts[starts[row] : starts[row + 1]]:
            at = _decimal(out, at, part, scale) + 1
            out[at - 1] = COMMA
        at = _ratio(out, _text(out, at - 1, words, SHARE), words, utility / total, SHARE_PLACES)
        at = _ratio(out, _text(out, at, words, LIFT), words, lifts[row], RATIO_PLACES)
        at = _ratio(out, _text(out, at, words, LARGEST), words, largest[row] / utility, RATIO_PLACES)
        was, rank = previous[row], row + 1
        at = _text(out, at, words, NEW if not was else UP if rank < was else DOWN if rank > was else SAME)
        at = _text(out, at, words, PREVIOUS)
        at = _text(out, _whole(out, at, was) if was else _text(out, at, words, NULL), words, ROW_END)
    return at


@kernel
def write_rows(ranking: Any, last: Any, labels: Any, names: Any, words: Any, scale: int, total: float) -> Bytes:
    """Rankings and texts come as plain tuples. `total` is in units, or NaN where shares mean nothing."""
    out = np.empty(_room(ranking, labels, names) + _room(last, labels, names), np.uint8)
    at = _answer(out, _text(out, START, words, ITEMSETS), ranking, labels, names, words, scale, total)
    at = _text(out, at - (out[at - 1] == COMMA), words, GONE)

    starts, items = last[0], last[1]
    stayed = np.empty(len(starts), np.uint8)
    for rank in range(len(starts)):
        stayed[rank] = 0
    for rank in ranking[7]:
        if rank < len(starts):
            stayed[rank] = 1
    for rank in range(1, len(starts)):
        if not stayed[rank]:
            at = _items(out, at, labels, names, words, items[starts[rank - 1] : starts[rank]])
            at = _text(out, _text(out, at, words, END), words, PREVIOUS)
            at = _text(out, _whole(out, at, rank), words, ROW_END)
    return out[: _text(out, at - (out[at - 1] == COMMA), words, END)]
