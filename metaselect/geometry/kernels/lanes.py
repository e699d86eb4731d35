"""Several single-precision numbers as one value, which stays in the processor's vector registers.

numba vectorises loops over arrays, but then keeps every running sum in memory, at less than half the speed.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64 if binding.get_host_cpu_features().get("avx512f") else 16
"""Four such values fill half of the registers."""
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(numba.types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def vector_at(context: Any, builder: Any, kind: Any, singles: Any, start: Any, vector: Any = _VECTOR) -> Any:
    """A pointer to the vector that starts at singles[start]."""
    first = builder.gep(context.make_array(kind)(context, builder, singles).data, [start])
    return builder.bitcast(first, vector.as_pointer())


def repeated(builder: Any, single: Any, vector: Any = _VECTOR) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(vector(None), single, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


@intrinsic
def load(context: Any, singles: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(vector_at(context, builder, singles, *arguments), align=4)

    return _lanes(singles, numba.int64), build


@intrinsic
def store(context: Any, singles: Any, start: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], vector_at(context, builder, singles, *arguments[:2]), align=4)

    return numba.void(singles, numba.int64, _lanes), build


@intrinsic
def add(context: Any, values: Any, single: Any) -> Any:
    """values + single"""
    return _lanes(_lanes, numba.float32), lambda _, builder, __, args: builder.fadd(args[0], repeated(builder, args[1]))


def _accumulating(term: Callable[[Any, Any, Any], Any]) -> Any:
    """The signature and code of `total + term(values, single)`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, values, single = arguments
        return builder.fadd(total, term(builder, values, repeated(builder, single)), flags=["contract"])

    return _lanes(_lanes, _lanes, numba.float32), build


@intrinsic
def add_product(context: Any, total: Any, values: Any, single: Any) -> Any:
    """total + values * single"""
    return _accumulating(lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))


@intrinsic
def add_clipped_gap(context: Any, total: Any, values: Any, single: Any) -> Any:
    """total + min(abs(values - single), 1)"""

    def clipped_gap(builder: Any, a: Any, b: Any) -> Any:
        absolute = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, absolute, f"llvm.fabs.v{LANES}f32")
        size, one = builder.call(function, [builder.fsub(a, b)]), _VECTOR([1.0] * LANES)
        return builder.select(builder.fcmp_ordered("<", size, one), size, one)

    return _accumulating(clipped_gap)
