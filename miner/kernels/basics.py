"""Small steps that numba lacks, or has only in forms that allocate or compile slowly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s
from miner.kernels.jit import inlined, step

# An array of named fields. In a kernel, `records[n].field` reads and writes in place.
Records = NDArray[Any]
Record = Any
UInt32s = NDArray[np.uint32]

# An unsigned index spares the check for a negative one. `signed` also stops a constant from compiling its own copy
# of the step that it is passed to. A variable that is given both kinds becomes a float.
signed: Any = np.int64
unsigned: Any = np.uint64


def fields(names: str, kind: type = np.int64, **others: type) -> np.dtype:
    return np.dtype([*((name, kind) for name in names.split()), *others.items()], align=True)


@inlined
def first_gap(size: int) -> int:
    """For Shell sort, which needs no scratch space and is insertion sort on the short lists that are usual here."""
    gap = 1
    while 9 * gap < size:
        gap = 3 * gap + 1
    return gap


@step
def sort_by(order: Int32s, keys: Int64s) -> None:
    """Sort indices by their key, and equal keys by index."""
    gap = first_gap(len(order))
    while gap:
        for end in range(gap, len(order)):
            moved, at = order[end], end
            while at >= gap and (keys[order[at - gap]], order[at - gap]) > (keys[moved], moved):
                order[at] = order[at - gap]
                at -= gap
            order[at] = moved
        gap //= 3


@inlined
def seek(items: NDArray[np.integer], low: int, high: int, item: int) -> int:
    """Where `item` is in the ascending `items[low:high]`, or -1."""
    stop = high
    while low < high:
        middle = (low + high) >> 1
        if items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return low if low < stop and items[low] == item else -1


@inlined
def holds_all(items: Int32s, low: int, high: int, wanted: Int32s) -> bool:
    for item in wanted:  # noqa: SIM110
        if seek(items, low, high, signed(item)) < 0:
            return False
    return True


@step
def scramble(number: int) -> int:
    """A hash whose sums still tell sets apart. Its low bits are as good as its high ones."""
    mixed = (number + 1) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ mixed >> 31) * 0x369DEA0F31A53F85
    return mixed ^ mixed >> 32
