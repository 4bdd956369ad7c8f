"""Baskets as flat arrays, and the batches that a window is made of."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]


class Baskets(NamedTuple):
    """Basket `b` holds `items[starts[b]:starts[b + 1]]`, distinct and ascending, worth the `values` beside them.

    `starts[0]` is 0. Values are whole units at the decimal scale of their source. Kernels take this tuple as it is.
    """

    starts: Int64s
    items: Int32s
    values: Int64s

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int64))

    @classmethod
    def from_lines(cls, size: int, owners: NDArray[np.integer], items: NDArray[np.integer], values: Int64s) -> Self:
        """Group lines, in any order, into `size` baskets. `owners` are basket numbers; a repeated item adds up."""
        keys = owners.astype(np.int64) << 32 | items
        if np.any(keys[1:] <= keys[:-1]):
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            firsts = np.flatnonzero(np.diff(keys, prepend=-1))
            keys, values = keys[firsts], np.add.reduceat(values[order], firsts)
        starts = offsets(np.bincount(keys >> 32, minlength=size))
        return cls(starts, keys.astype(np.int32), np.require(values, np.int64, ["C", "W"]))

    @classmethod
    def join(cls, parts: Sequence["Baskets"]) -> Self:
        parts = [cls.empty(), *parts]
        return cls(
            offsets(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.items for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def slice(self, first: int, stop: int) -> "Baskets":
        low, high = self.starts[first], self.starts[stop]
        return Baskets(self.starts[first : stop + 1] - low, self.items[low:high], self.values[low:high])

    def owners(self) -> Int64s:
        """The basket number of each line."""
        return np.repeat(np.arange(self.size), np.diff(self.starts))


class Batch(NamedTuple):
    """The baskets that enter the window together.

    A calendar batch runs from `start` up to, but not including, `end`; these are plain dates for spans of whole days.
    A counted batch has the times of its first and last basket, or None.
    """

    baskets: Baskets
    start: date | None = None
    end: date | None = None
    partial: bool = False


def offsets(lengths: NDArray[np.integer]) -> Int64s:
    """Where each run of the given lengths starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
