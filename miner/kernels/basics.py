"""Small steps that numba lacks, or has only in forms that allocate or compile slowly."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from miner.baskets import Int32s, Int64s
from miner.kernels import step

# An array of named fields. In a kernel, `records[n].field` reads and writes in place.
Records = NDArray[Any]
Record = Any

# Shell sort needs no scratch space, and is insertion sort on the short lists that are usual here.
GAPS = (100_894, 19_930, 3_937, 1_750, 701, 301, 132, 57, 23, 10, 1)
VECTOR = 16


def fields(names: str, kind: type = np.int64, **others: type) -> np.dtype:
    return np.dtype([*((name, kind) for name in names.split()), *others.items()], align=True)


@step
def sort_by(order: Int32s, keys: Int64s) -> None:
    """Sort indices by their key, and equal keys by index."""
    for gap in GAPS:
        for end in range(gap, len(order)):
            moved, at = order[end], end
            while at >= gap and (keys[order[at - gap]], order[at - gap]) > (keys[moved], moved):
                order[at] = order[at - gap]
                at -= gap
            order[at] = moved


@step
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


@step
def holds_all(items: Int32s, low: int, high: int, wanted: Int32s) -> bool:
    for item in wanted:  # noqa: SIM110
        if seek(items, low, high, np.int64(item)) < 0:
            return False
    return True


@step
def scramble(number: int) -> int:
    """A hash whose sums still tell sets apart. Its low bits are as good as its high ones."""
    mixed = (number + 1) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ mixed >> 31) * 0x369DEA0F31A53F85
    return mixed ^ mixed >> 32


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@step
def lowest_bit(word: int) -> int:
    return count_bits(~word & (word - 1))  # type: ignore[call-arg]


@intrinsic
def count_below(_: Any, array: Any, offset: Any, limit: Any) -> Any:
    """How many of the VECTOR 32-bit numbers from `offset` on are below the limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), VECTOR)
        address = _address(context, builder, signature, arguments)
        numbers = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
        first = builder.insert_element(vector(ir.Undefined), arguments[2], ir.IntType(32)(0))
        below = builder.icmp_signed("<", numbers, builder.shuffle_vector(first, first, vector(None)))
        return builder.zext(builder.ctpop(builder.bitcast(below, ir.IntType(VECTOR))), ir.IntType(64))

    return types.int64(array, types.int64, types.uint32), generate


@intrinsic
def exchange(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Swap a 32-bit value into an array, as one step that other threads cannot interrupt."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("xchg", _address(context, builder, signature, arguments), arguments[2], "seq_cst")

    return types.int32(array, types.int64, types.int32), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, for an intrinsic whose first two arguments they are."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])
