"""Sets of 64 rows as the bits of a word."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from metaselect.geometry.kernels.lanes import repeated, vector_at

WORD = 64
ONE_BIT = np.uint64(1)


@intrinsic
def popcount(context: Any, word: Any) -> Any:
    """The number of set bits."""
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_bit(context: Any, word: Any) -> Any:
    """The position of the first set bit."""
    defined_at_zero = ir.IntType(1)(0)
    return numba.int64(numba.uint64), lambda context, builder, _, arguments: builder.cttz(arguments[0], defined_at_zero)


@intrinsic
def bits_at_most(context: Any, singles: Any, start: Any, limit: Any) -> Any:
    """Which of singles[start : start + 64] are at most the limit. It compiles to one vector comparison."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), WORD)
        values = builder.load(vector_at(context, builder, singles, arguments[0], arguments[1], vector), align=4)
        limits = repeated(builder, arguments[2], vector)
        return builder.bitcast(builder.fcmp_ordered("<=", values, limits), ir.IntType(WORD))

    return numba.uint64(singles, numba.int64, numba.float32), build
