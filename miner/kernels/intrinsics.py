"""Single machine operations that numba has no words for. LLVM builds each from whatever the processor offers."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic as numba_intrinsic

VECTOR = 16
_I1, _I32, _I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)

# A kernel calls an intrinsic without its first argument.
intrinsic: Callable[[Any], Any] = numba_intrinsic


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    return types.uint64(types.int64), lambda context, builder, signature, arguments: builder.cttz(arguments[0], _I1(0))


@intrinsic
def count_below(_: Any, array: Any, index: Any, limit: Any) -> Any:
    """How many of the VECTOR 32-bit numbers from `index` on are below the limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_I32, VECTOR)
        numbers = builder.load(_address(context, builder, signature, arguments, vector), align=4)
        first = builder.insert_element(vector(ir.Undefined), arguments[2], _I32(0))
        below = builder.icmp_signed("<", numbers, builder.shuffle_vector(first, first, vector(None)))
        return builder.zext(builder.ctpop(builder.bitcast(below, ir.IntType(VECTOR))), _I64)

    return types.int64(array, types.int64, types.uint32), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def exchange(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Swap a 32-bit value into an array, as one step that other threads cannot interrupt."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, _I32)
        return builder.atomic_rmw("xchg", address, arguments[2], "seq_cst")

    return types.int32(array, types.int64, types.int32), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: ir.Type) -> Any:
    """Of `array[index]`, for an intrinsic whose first two arguments they are."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _call(builder: Any, name: str, result: ir.Type, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, name), arguments)
