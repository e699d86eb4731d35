"""The standardised columns of two classes, in the form that the linear solvers take."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel
from metaselect.geometry.spectrum import principal_axes


class Standardised(NamedTuple):
    regressors: Floats
    """A row for each column, and a last row of ones."""
    to_weights: Callable[[Floats], Floats]
    """Turns coefficients, less the intercept, into a weight for each original column."""


def standardise(a: Floats, b: Floats, mean: Floats, spread: Floats) -> Standardised:
    """Columns without spread are left out."""
    used, count = spread.nonzero()[0], len(a) + len(b)
    axes, dense = None, np.empty((len(used) + 1, count))
    _fill(dense, a, b, used, mean, spread)
    if len(used) > count:
        # Any fit lies in the span of the rows, so a wide table is fitted in that span.
        axes = principal_axes(dense[:-1].T)[1]
        dense = np.vstack([axes.T @ dense[:-1], dense[-1]])

    def to_weights(coefficients: Floats) -> Floats:
        weights = np.zeros(len(spread))
        weights[used] = (coefficients if axes is None else axes @ coefficients) / spread[used]
        return weights

    return Standardised(dense, to_weights)


@kernel
def _fill(dense: Floats, a: Floats, b: Floats, columns: Ints, mean: Floats, spread: Floats) -> None:
    count = len(a) + len(b)
    for start in range(0, count, 32):  # so that reading and writing both stay in the cache
        for k in range(len(columns)):
            j = columns[k]
            for i in range(start, min(start + 32, count)):
                dense[k, i] = ((a[i, j] if i < len(a) else b[i - len(a), j]) - mean[j]) / spread[j]
    for i in range(count):
        dense[len(columns), i] = 1.0
