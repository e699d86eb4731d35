"""Two classes of a problem, for the measures that are defined on pairs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from metaselect.arrays import Bools, Floats, Ints
from metaselect.geometry.kernels.compiling import kernel
from metaselect.geometry.kernels.regression import least_squares_residuals
from metaselect.geometry.kernels.svm import fit_plane
from metaselect.geometry.sharing import shared_property
from metaselect.geometry.standardising import Standardised, standardise

ON_THE_PLANE = 1e-7
SIGNS = np.array([1.0, -1.0])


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
    def of_each(cls, X: Floats, counts: Ints) -> list[ClassRows]:
        """The rows are sorted by class."""
        stops, summaries = counts.cumsum().tolist(), np.empty((len(counts), 4, X.shape[1]))
        spans = [slice(start, stop) for start, stop in pairwise([0, *stops])]
        for span, summary in zip(spans, summaries, strict=True):
            _summarise(X[span], summary)
        return [cls(span, X[span], *summary) for span, summary in zip(spans, summaries, strict=True)]


@kernel
def _summarise(rows: Floats, summary: Floats) -> None:
    low, high, mean, variance = summary[0], summary[1], summary[2], summary[3]
    for j in range(len(low)):
        low[j], high[j], mean[j], variance[j] = np.inf, -np.inf, 0.0, 0.0
    for i in range(len(rows)):
        for j in range(len(low)):
            low[j], high[j], mean[j] = min(low[j], rows[i, j]), max(high[j], rows[i, j]), mean[j] + rows[i, j]
    for j in range(len(low)):
        mean[j] = mean[j] / len(rows) if high[j] > low[j] else low[j]
    for i in range(len(rows)):
        for j in range(len(low)):
            variance[j] += (rows[i, j] - mean[j]) * (rows[i, j] - mean[j]) / len(rows)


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
        margins[np.abs(margins) < ON_THE_PLANE] = 0
        return margins

    @shared_property
    def plane(self) -> tuple[Floats, float]:
        """Weights and intercept of the SVM fitted on the pair's standardised columns; positive on a's side."""
        standardised, sign, count = self._standardised(), self._sign, len(self.a.X)
        weights = standardised.to_weights(fit_plane(standardised.regressors, sign)[:-1])
        # The hinge losses are least for any intercept between these two of their kinks.
        kinks = sign - np.concatenate([self.a.X @ weights, self.b.X @ weights])
        kinks.partition([count - 1, count])
        return weights, float(kinks[count - 1] + kinks[count]) / 2

    def residuals(self, weight: Floats) -> Floats:
        """What a linear fit by weighted least squares leaves of +1 for a's rows and -1 for b's."""
        return least_squares_residuals(self._standardised().regressors, self._sign, weight)

    @property
    def _sign(self) -> Floats:
        return SIGNS.repeat((len(self.a.X), len(self.b.X)))

    def _standardised(self) -> Standardised:
        a, b, share = self.a, self.b, len(self.b.X) / self.size
        gap = b.mean - a.mean
        squares = len(a.X) * (a.variance + share * gap * gap) + len(b.X) * b.variance
        return standardise(a.X, b.X, a.mean + share * gap, np.sqrt(squares / (self.size - 1)))
