"""Grouping lines by whole-number keys. Long columns are taken in pieces, which keeps temporary arrays small."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s

Integers = NDArray[Any]
NEVER = np.iinfo(np.int64).max
_PIECE = 2**16


def pieces(size: int) -> Iterator[slice]:
    return (slice(start, start + _PIECE) for start in range(0, size, _PIECE))


def narrowed(numbers: Integers) -> Integers:
    """In the smallest signed type. None may be negative."""
    return numbers.astype(np.min_scalar_type(-int(numbers.max(initial=0)) - 1), copy=False)


def counted(codes: Integers, size: int, lines: NDArray[np.bool_] | None = None) -> Int64s:
    """How many lines, or how many of these lines, have each code."""
    counts = np.zeros(size, np.int64)
    for piece in pieces(len(codes)):
        np.add.at(counts, codes[piece] if lines is None else codes[piece][lines[piece]], 1)
    return counts


def some_places(lines: NDArray[np.bool_], count: int) -> Int64s:
    """Where about `count` of these lines are, evenly from the first to the last."""
    step = np.count_nonzero(lines) // count + 1
    return np.concatenate([np.flatnonzero(lines[piece])[::step] + piece.start for piece in pieces(len(lines))])


def combined(*keys: Integers) -> Int64s:
    """One number for each combination of the keys, which sorts as they do. No key may be negative."""
    result = keys[0].astype(np.int64)
    for key in keys[1:]:
        width = int(key.max(initial=0)) + 1
        if (int(result.max(initial=0)) + 1) * width > NEVER:
            result, key = dense(result).astype(np.int64), dense(key)
            width = int(key.max()) + 1
        result *= width
        result += key
    return result


def dense(keys: Integers) -> Int32s:
    """The keys, renumbered from 0 without gaps."""
    if len(keys) and keys.min() >= 0 and keys.max() < 4 * len(keys):
        used = np.zeros(int(keys.max()) + 1, bool)
        used[keys] = True
        return (np.cumsum(used, dtype=np.int32) - 1)[keys]
    return np.searchsorted(distinct(keys), keys).astype(np.int32)


def distinct(keys: Integers) -> Integers:
    """As `np.unique`, which hashes, and is many times slower for it."""
    keys = np.sort(keys)
    return keys[starts_of_runs(keys)]


def among(codes: Integers, some: Integers) -> NDArray[np.bool_]:
    """A quicker `isin`, for codes that count from 0."""
    found = np.zeros(int(codes.max()) + 1, bool)
    found[some] = True
    return found[codes]


def least(groups: Integers, values: Integers, size: int, lines: NDArray[np.bool_] | None = None) -> Int64s:
    """Each group's smallest value, perhaps among only these lines, or NEVER."""
    return _extreme(np.minimum, np.full(size, NEVER), groups, values, lines)


def most(groups: Integers, values: Integers, size: int, lines: NDArray[np.bool_] | None = None) -> Int64s:
    """Each group's largest value, perhaps among only these lines, or -NEVER."""
    return _extreme(np.maximum, np.full(size, -NEVER), groups, values, lines)


def first_lines(groups: Integers, lines: NDArray[np.bool_], size: int) -> Int64s:
    """Each group's first among these lines, or NEVER."""
    result = np.full(size, NEVER)
    for piece in pieces(len(groups)):
        places = np.flatnonzero(lines[piece])
        np.minimum.at(result, groups[piece][places], places + piece.start)
    return result


def spread(groups: Integers, values: Integers, size: int, lines: NDArray[np.bool_] | None = None) -> Int64s:
    """How far apart each group's values lie, perhaps among only these lines; -1 for a group with none."""
    low, high = least(groups, values, size, lines), most(groups, values, size, lines)
    return np.where(low == NEVER, -1, high - low)


def _extreme(pick: np.ufunc, result: Int64s, groups: Integers, values: Integers, lines: Any) -> Int64s:
    for piece in pieces(len(groups)):
        chosen = slice(None) if lines is None else lines[piece]
        pick.at(result, groups[piece][chosen], values[piece][chosen].astype(np.int64, copy=False))
    return result


def filled_from_group(codes: Integers, groups: Integers, size: int) -> Integers:
    """Code 0 is replaced by the group's first other code, for fields written only on an order's first line."""
    if codes.all():
        return codes
    first = first_lines(groups, codes != 0, size)
    filled = (codes.take(first, mode="clip") * (first != NEVER))[groups]
    np.copyto(filled, codes, where=codes != 0)
    return filled


def fill_from_above(values: Integers, gaps: NDArray[np.bool_]) -> None:
    for piece in pieces(len(gaps)):
        places = np.arange(*piece.indices(len(gaps)))
        values[piece] = values[np.maximum.accumulate(np.where(gaps[piece], max(piece.start - 1, 0), places))]


def starts_of_runs(keys: Integers) -> NDArray[np.bool_]:
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts
