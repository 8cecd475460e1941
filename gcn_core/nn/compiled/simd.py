"""A run of floats that numba keeps in vector registers.

Left to itself numba keeps a row's running sum in memory, which is three times slower. LLVM splits
these vectors into whatever registers the processor has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        super().__init__(f"Vector{lanes}")
        self.lanes = lanes


@register_model(Vector)
class _Registers(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _lane_by_lane(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, Vector) and a == b else None)
    lower_builtin(operation, Vector, Vector)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values)
    )


_lane_by_lane(operator.add, "fadd")
_lane_by_lane(operator.sub, "fsub")
_lane_by_lane(operator.mul, "fmul")

_primitive: Callable[[Callable[..., Any]], Any] = intrinsic(prefer_literal=True)
"""Each primitive takes numba's types, and returns its signature and a function that emits it."""


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: int) -> Any:
    """Of ``array[row, column]``, the first three arguments, as a pointer to ``lanes`` items."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    place = [context.cast(builder, values[k], signature.args[k], types.intp) for k in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, place)
    item = context.get_data_type(kind.dtype)
    return builder.bitcast(pointer, ir.VectorType(item, lanes).as_pointer())


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, lanes), None)
    first = builder.insert_element(empty, scalar, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, lanes), None))


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


def _drawn(context: Any, builder: Any, signature: Any, values: Any, lanes: int) -> Any:
    """Which bytes from ``array[row, column]`` on reach the threshold, the fifth argument."""
    items = builder.load(_address(context, builder, signature, values, lanes), align=1)
    return builder.icmp_unsigned(">=", items, _repeat(builder, values[4], lanes))


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, fastmath=("reassoc",))


@_primitive
def zeros(_: Any, lanes: Any) -> Any:
    kind = ir.VectorType(_FLOAT, lanes.literal_value)
    return Vector(kind.count)(lanes), lambda *_: ir.Constant(kind, None)


@_primitive
def full(_: Any, value: Any, lanes: Any) -> Any:
    count = lanes.literal_value
    return Vector(count)(types.float32, lanes), lambda _, builder, __, values: _repeat(
        builder, values[0], count
    )


@_primitive
def load(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """``array[row, column : column + lanes]``"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, lanes.literal_value)
        return builder.load(address, align=4)

    return Vector(lanes.literal_value)(array, row, column, lanes), emit


@_primitive
def store(_: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, vector.lanes)
        builder.store(values[3], address, align=4)

    return types.void(array, row, column, vector), emit


@_primitive
def add_scaled(_: Any, total: Any, factor: Any, vector: Any) -> Any:
    """``total + factor * vector``"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [_repeat(builder, values[1], total.lanes), values[2], values[0]]
        return _call(builder, f"llvm.fmuladd.v{total.lanes}f32", values[0].type, arguments)

    return total(total, types.float32, vector), emit


@_primitive
def dot(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.fmul(*values, flags=("contract", "reassoc"))
        name = f"llvm.vector.reduce.fadd.v{a.lanes}f32"
        return _call(builder, name, _FLOAT, [_FLOAT(-0.0), products])

    return types.float32(a, b), emit


@_primitive
def at_least(_: Any, vector: Any, lowest: Any) -> Any:
    """The greater of each float and ``lowest``. NaN stays NaN, so that an overflow is noticed."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bounds = _repeat(builder, values[1], vector.lanes)
        return builder.select(builder.fcmp_ordered("<", values[0], bounds), bounds, values[0])

    return vector(vector, types.float32), emit


@_primitive
def greater(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return a(a, a), emit


@_primitive
def where_positive(_: Any, test: Any, vector: Any) -> Any:
    """``vector``, with zeros where ``test`` is not above zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = ir.Constant(values[0].type, None)
        return builder.select(builder.fcmp_ordered(">", values[0], zero), values[1], zero)

    return vector(test, vector), emit


@_primitive
def where_drawn(_: Any, array: Any, row: Any, column: Any, vector: Any, threshold: Any) -> Any:
    """``vector``, with a zero where the byte ``array[row, column + k]`` is under ``threshold``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = _drawn(context, builder, signature, values, vector.lanes)
        return builder.select(flags, values[3], ir.Constant(values[3].type, None))

    return vector(array, row, column, vector, types.uint8), emit


@_primitive
def nonzero_bits(_: Any, vector: Any) -> Any:
    """Bit k says whether float k is other than zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = ir.Constant(values[0].type, None)
        return _bits(builder, builder.fcmp_unordered("!=", values[0], zero))

    return types.int64(vector), emit


@_primitive
def bits_from(_: Any, array: Any, row: Any, column: Any, lanes: Any, threshold: Any) -> Any:
    """Bit k says whether the byte ``array[row, column + k]`` is at least ``threshold``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _bits(builder, _drawn(context, builder, signature, values, lanes.literal_value))

    return types.int64(array, row, column, lanes, types.uint8), emit


@_primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.uint64(bits), lambda _, builder, __, values: builder.cttz(
        *values, cgutils.true_bit
    )
