"""The usual batch, a list of dictionaries of modest ints and floats, read in one compiled pass.

Even through iterators, Python needs four passes, which together take as long as mining the batch. The kernel calls
Python's stable C interface, holding the GIL, and runs no Python code: it gives up on any type but the plain ones.
"""

from typing import Any

import numpy as np
from numba.core.types import ExternalFunction, float64, int32, int64, intp, void
from numpy.typing import NDArray

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.data.units import QUICK_FLOATS
from miner.kernels.jit import kernel, step

UNKNOWN = -1
_LONGEST_TO_COUNT = 256


def _c_function(name: str, signature: Any) -> Any:
    return ExternalFunction(name, signature)


# An object is passed as its address. All references are borrowed, except the one from PyObject_Type.
_take_gil = _c_function("PyGILState_Ensure", int32())
_give_gil = _c_function("PyGILState_Release", void(int32))
_new_type = _c_function("PyObject_Type", intp(intp))
_release = _c_function("Py_DecRef", void(intp))
_list_item = _c_function("PyList_GetItem", intp(intp, intp))
_list_append = _c_function("PyList_Append", int32(intp, intp))
_dict_item = _c_function("PyDict_GetItem", intp(intp, intp))
_dict_next = _c_function("PyDict_Next", int32(intp, intp, intp, intp))
_as_float = _c_function("PyFloat_AsDouble", float64(intp))
_as_int = _c_function("PyLong_AsLongLongAndOverflow", int64(intp, intp))

_TYPES = (id(str), id(int), id(float), id(np.float64))


def read_dicts(
    baskets: list[dict[Any, Any]], starts: Int64s, known: dict[Any, int]
) -> tuple[Int32s, list[Any], NDArray[np.float64]] | None:
    """Each line's item or UNKNOWN, the labels of the unknown ones, and each line's value; or None if it gave up."""
    items, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    labels: list[Any] = []
    if not _read((id(baskets), id(known), id(labels)), _TYPES, starts, items, values):
        return None
    return items, labels, values


@step
def _type(value: int) -> int:
    kind = _new_type(value)
    _release(kind)
    return kind


@step
def _walk(objects: Any, types: Any, starts: Int64s, items: Int32s, values: Any, slots: Int64s) -> bool:
    baskets, known, unknown = objects
    text, whole, real, numpy_real = types
    # The C functions write the four slots: the place in the dictionary, a label, its value, and an overflow flag.
    at = np.intp(slots.ctypes.data)
    for basket in range(len(starts) - 1):
        lines, slots[0] = _list_item(baskets, basket), 0
        for line in range(starts[basket], starts[basket + 1]):
            if not _dict_next(lines, at, at + 8, at + 16):
                return False
            label, value = slots[1], slots[2]
            label_type, value_type = _type(label), _type(value)
            if value_type == whole:
                values[line] = _as_int(value, at + 24)
            elif value_type == real or value_type == numpy_real:  # noqa: SIM109
                values[line] = _as_float(value)
            else:
                return False
            if slots[3] or not abs(values[line]) < QUICK_FLOATS or (label_type != text and label_type != whole):
                return False
            item = _dict_item(known, label)
            items[line] = _as_int(item, at + 24) if item else UNKNOWN
            if not item and _list_append(unknown, label):
                return False
    return True


@kernel
def _read(objects: Any, types: Any, starts: Int64s, items: Int32s, values: Any) -> bool:
    slots = np.zeros(4, np.int64)
    state = _take_gil()
    done = _walk(objects, types, starts, items, values, slots)
    _give_gil(state)
    return done and not slots[3]  # reading the slots here keeps them alive during the walk


def sort_baskets(starts: Int64s, items: Int32s, values: Int64s) -> Baskets:
    """Baskets from lines that are in basket order already."""
    ordered = Baskets(starts, np.empty_like(items), np.empty_like(values))
    if _place_lines(starts, items, values, ordered.items, ordered.values):
        return ordered
    return Baskets.from_lines(ordered.size, ordered.owners(), items, values)


@kernel
def _place_lines(starts: Int64s, items: Int32s, values: Int64s, new_items: Int32s, new_values: Int64s) -> bool:
    """Sort by counting smaller items, which needs no branch. Gives up on a long basket or a repeated item."""
    for basket in range(len(starts) - 1):
        first, stop = np.uint64(starts[basket]), np.uint64(starts[basket + 1])
        if stop - first > _LONGEST_TO_COUNT:
            return False
        for line in range(first, stop):
            item, smaller, equal = items[line], 0, 0
            for other in range(first, stop):
                smaller += items[other] < item
                equal += items[other] == item
            if equal > 1:
                return False
            place = starts[basket] + smaller
            new_items[place], new_values[place] = item, values[line]
    return True
