"""Grouping lines by whole-number keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s

Integers = NDArray[Any]
NEVER = np.iinfo(np.int64).max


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
    return np.searchsorted(np.unique(keys), keys).astype(np.int32)


def among(codes: Integers, some: Integers) -> NDArray[np.bool_]:
    """A quicker `isin`, for codes that count from 0."""
    return np.bincount(some, minlength=int(codes.max()) + 1).astype(bool)[codes]


def least(groups: Integers, values: Integers, size: int) -> Int64s:
    """Each group's smallest value, or NEVER."""
    result = np.full(size, NEVER)
    np.minimum.at(result, groups, values.astype(np.int64, copy=False))
    return result


def first_lines(groups: Integers, lines: NDArray[np.bool_], size: int) -> Int64s:
    """Each group's first among these lines, or NEVER."""
    return least(groups[lines], np.flatnonzero(lines), size)


def spread(groups: Integers, values: Integers, size: int) -> Int64s:
    """How far apart each group's values lie; -1 for a group with none."""
    low, high = least(groups, values, size), least(groups, -values.astype(np.int64), size)
    return np.where(low == NEVER, -1, -(high + low))


def filled_from_group(codes: Integers, groups: Integers, size: int) -> Integers:
    """Code 0 is replaced by the group's first other code, for fields written only on an order's first line."""
    if codes.all():
        return codes
    first = first_lines(groups, codes != 0, size)
    return np.where(codes != 0, codes, np.append(codes, codes.dtype.type(0))[np.minimum(first, len(codes))][groups])


def starts_of_runs(keys: Integers) -> NDArray[np.bool_]:
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts
