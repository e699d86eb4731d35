"""Two classes of a problem, for the measures that are defined on pairs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from metaselect.arrays import Bools, Floats
from metaselect.geometry.kernels.svm import fit_plane
from metaselect.geometry.spectrum import principal_axes

ON_THE_PLANE = 1e-7
SPARSE = 0.02


class ClassRows(NamedTuple):
    """One class: its rows in the problem, their values, and a summary of each column."""

    span: slice
    X: Floats
    low: Floats
    high: Floats
    mean: Floats
    variance: Floats
    """Divided by the number of rows, and exactly 0 where the class does not vary."""

    @classmethod
    def of(cls, X: Floats, span: slice) -> "ClassRows":
        rows = X[span]
        low, high = rows.min(axis=0), rows.max(axis=0)
        return cls(span, rows, low, high, np.where(high > low, rows.mean(axis=0), low), rows.var(axis=0) * (high > low))


class Pair:
    """Classes `a` and `b`. Whatever has one entry per row lists a's rows first."""

    def __init__(self, a: ClassRows, b: ClassRows) -> None:
        self.a, self.b = a, b
        self.size = len(a.X) + len(b.X)

    @property
    def span(self) -> Floats:
        """Each column's range over both classes."""
        return np.maximum(self.a.high, self.b.high) - np.minimum(self.a.low, self.b.low)

    @property
    def varying(self) -> Bools:
        """The columns that are not constant over the pair."""
        return self.span > 0

    @property
    def overlap(self) -> tuple[Floats, Floats]:
        """Each column's interval that both classes reach. It is empty where low > high."""
        return np.maximum(self.a.low, self.b.low), np.minimum(self.a.high, self.b.high)

    @property
    def margins(self) -> Floats:
        """The linear SVM's value for each row, signed so that an error is negative."""
        weights, intercept = self.plane
        margins = np.concatenate([self.a.X @ weights + intercept, -(self.b.X @ weights + intercept)])
        # Rows that only the solver's precision keeps off the plane are on it.
        return np.where(np.abs(margins) < ON_THE_PLANE, 0.0, margins)

    @cached_property
    def plane(self) -> tuple[Floats, float]:
        """Weights and intercept of the SVM fitted on the pair's standardised columns; positive on a's side."""
        varying, count = self.varying, len(self.a.X)
        rows = np.concatenate([self.a.X, self.b.X])[:, varying]
        is_wide, mean = rows.shape[1] > self.size, rows.mean(axis=0)
        # The intercept makes up for any centre, so the columns of rare categories can stay mostly zero.
        is_sparse = (np.count_nonzero(rows, axis=0) < SPARSE * self.size) & (not is_wide)
        centre = np.where(is_sparse, 0, mean)
        rows -= centre
        spread = np.sqrt((np.einsum("ij,ij->j", rows, rows) - self.size * (mean - centre) ** 2) / (self.size - 1))
        rows /= spread
        # The plane lies in the span of the rows, so a wide table is fitted in that span.
        axes = principal_axes(rows)[1] if is_wide else None
        rows = rows if axes is None else rows @ axes
        signed = np.ones((rows.shape[1] + 1, self.size))
        signed[:-1] = rows.T
        signed[:, count:] *= -1
        sparse = np.flatnonzero(is_sparse)
        fitted = fit_plane(signed, np.delete(np.arange(len(signed)), sparse), sparse)[:-1]
        # The hinge losses are least for any intercept between these two of their kinks.
        kinks = np.partition(signed[-1] - rows @ fitted, [count - 1, count])
        weights = np.zeros(len(varying))
        weights[varying] = (fitted if axes is None else axes @ fitted) / spread
        return weights, float(kinks[count - 1] + kinks[count]) / 2 - float(centre @ weights[varying])
