"""The standardised columns of two classes, in the form that the linear solvers take."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel
from metaselect.geometry.kernels.regression import Regressors
from metaselect.geometry.spectrum import principal_axes

SPARSE, FEW_COLUMNS = 0.02, 32
_NO_CELLS = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), 0, 0


class Standardised(NamedTuple):
    regressors: Regressors
    to_weights: Callable[[Floats], Floats]
    """Turns coefficients, less the intercept, into a weight for each original column."""


def standardise(a: Floats, b: Floats, mean: Floats, spread: Floats) -> Standardised:
    """Columns without spread are left out."""
    used, count = np.flatnonzero(spread), len(a) + len(b)
    axes, sparse, cells = None, used[:0], _NO_CELLS
    if FEW_COLUMNS < len(used) <= count:
        filled = (np.count_nonzero(a, axis=0) + np.count_nonzero(b, axis=0))[used]
        # The intercept makes up for any centre, so the columns of rare categories can stay mostly zero.
        if (is_sparse := filled < SPARSE * count).any():
            sparse, cells = _sparse_cells(a, b, used[is_sparse][np.argsort(filled[is_sparse], kind="stable")], spread)
            used = used[~is_sparse]
    dense = _dense_rows(a, b, used, mean, spread)
    if len(used) > count:
        # Any fit lies in the span of the rows, so a wide table is fitted in that span.
        axes = principal_axes(dense[:-1].T)[1]
        dense = np.vstack([axes.T @ dense[:-1], dense[-1]])

    def to_weights(coefficients: Floats) -> Floats:
        weights, columns = np.zeros(len(spread)), np.concatenate([sparse, used])
        weights[columns] = (coefficients if axes is None else axes @ coefficients) / spread[columns]
        return weights

    return Standardised(Regressors(dense, *cells), to_weights)


def _sparse_cells(
    a: Floats, b: Floats, rarest_first: Ints, spread: Floats
) -> tuple[Ints, tuple[Ints, Ints, Floats, int, int]]:
    """The sparse columns with the disjoint ones first, and their part of `Regressors`."""
    place = np.full(len(spread), -1)
    place[rarest_first] = np.arange(len(rarest_first))
    found = [np.flatnonzero((part != 0) & (place >= 0)) for part in (a, b)]
    rows, columns = np.divmod(np.concatenate([found[0], found[1] + a.size]), len(spread))
    values = np.concatenate([a.take(found[0]), b.take(found[1])]) / spread[columns]
    # Columns that are the rarest in each of their rows cannot share one.
    rarest, is_shared = np.full(len(a) + len(b), len(spread)), np.zeros(len(rarest_first), dtype=bool)
    np.minimum.at(rarest, rows, place[columns])
    is_shared[place[columns][place[columns] > rarest[rows]]] = True
    ordered = rarest_first[np.argsort(is_shared, kind="stable")]
    place[ordered] = np.arange(len(ordered))
    order = np.lexsort((place[columns], rows))
    return ordered, (rows[order], place[columns][order], values[order], len(ordered), int((~is_shared).sum()))


@kernel
def _dense_rows(a: Floats, b: Floats, columns: Ints, mean: Floats, spread: Floats) -> Floats:
    count = len(a) + len(b)
    dense = np.empty((len(columns) + 1, count))
    for start in range(0, len(columns), 16):  # so that reading and writing both stay in the cache
        for i in range(count):
            row = a[i] if i < len(a) else b[i - len(a)]
            for k in range(start, min(start + 16, len(columns))):
                dense[k, i] = (row[columns[k]] - mean[columns[k]]) / spread[columns[k]]
    for i in range(count):
        dense[len(columns), i] = 1.0
    return dense
