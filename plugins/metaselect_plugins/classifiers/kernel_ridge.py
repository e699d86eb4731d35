"""Ridge regression on the class indicators, with or without a kernel. Its left-out predictions cost no further fit."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from metaselect_plugins.classifiers.inputs import Inputs
from metaselect_plugins.distances import squared_distances
from metaselect_plugins.least_squares import INTERCEPT, fit_features, fit_kernel

EXACT_ROWS = 2500
"""Above this, the kernel is approximated by its columns at some of the rows (Williams and Seeger 2001)."""
MOST_CENTRES, KERNEL_CELLS, FEWEST_CENTRES = 1500, 20_000_000, 200
RELEVANCE_ROWS = 1000
CHUNK_CELLS = 2_000_000


class KernelRidgeClassifier(ClassifierMixin, BaseEstimator):
    """`kernel` is 'linear', 'gaussian' or 'laplace'. `width` scales the typical distance between two rows.

    Each of the `reweightings` scales the columns by the mean square of the fit's slope along them, so that the next fit
    attends to those that matter. That is a diagonal recursive feature machine (Radhakrishnan et al. 2024).
    """

    def __init__(
        self,
        kernel: str = "laplace",
        inputs: str = "clipped",
        width: float = 1.0,
        ridge: float = 0.1,
        reweightings: int = 0,
        random_state: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.inputs = inputs
        self.width = width
        self.ridge = ridge
        self.reweightings = reweightings
        self.random_state = random_state

    @property
    def can_leave_out(self) -> bool:
        """Weights of columns are learnt from all labels, so no row would truly be left out."""
        return not self.reweightings

    def fit(self, X: NDArray, y: NDArray, sample_weight: NDArray | None = None) -> Self:
        self._fit(X, y, sample_weight, None, leave_out=False)
        return self

    def fit_leaving_out(self, X: NDArray, y: NDArray, groups: NDArray, sample_weight: NDArray | None = None) -> NDArray:
        """Fit, and give each row the support for each class that a fit without its group would."""
        left_out = self._fit(X, y, sample_weight, groups, leave_out=True)
        assert left_out is not None
        return left_out

    def _fit(
        self, X: NDArray, y: NDArray, sample_weight: NDArray | None, groups: NDArray | None, leave_out: bool
    ) -> NDArray | None:
        if self.kernel not in ("linear", "gaussian", "laplace"):
            raise ValueError(f"kernel must be 'linear', 'gaussian' or 'laplace', not {self.kernel!r}.")
        self.classes_, codes = np.unique(y, return_inverse=True)
        targets, rng = np.eye(len(self.classes_))[codes], np.random.default_rng(self.random_state)
        weights = np.ones(len(X)) if sample_weight is None else np.maximum(sample_weight / np.mean(sample_weight), 1e-9)
        self.inputs_ = Inputs(X, self.inputs)
        rows = self.inputs_(X)
        self.scales_ = self._unit_scales(rows, np.ones(rows.shape[1]))
        some = np.sort(rng.permutation(len(rows))[:RELEVANCE_ROWS])
        for _ in range(self.reweightings):
            self.scales_ = self._unit_scales(rows, self._relevance(rows[some], targets[some], weights[some]))
        rows *= self.scales_

        if self.kernel == "linear" and len(rows) > rows.shape[1]:
            self.centres_, penalty = None, np.eye(rows.shape[1])
        elif len(rows) > EXACT_ROWS:
            count = np.clip(KERNEL_CELLS // len(rows), FEWEST_CENTRES, MOST_CENTRES)
            self.centres_ = rows[rng.permutation(len(rows))[:count]]
            penalty = self._kernel(self.centres_, self.centres_) + 1e-6 * np.eye(count)
        else:
            self.centres_, kernel = rows, self._kernel(rows, rows)
            self.coefficients_, left_out = fit_kernel(kernel, targets, self.ridge / weights, groups, leave_out)
            self.intercept_ = INTERCEPT * self.coefficients_.sum(axis=0)
            return left_out
        features = np.ones((len(rows), len(penalty) + 1))
        for chunk in _chunks(*features.shape):
            features[chunk, :-1] = self._features(rows[chunk])
        penalty = np.pad(penalty, (0, 1))
        penalty[-1, -1] = 1 / INTERCEPT
        coefficients, left_out = fit_features(features, targets, self.ridge * penalty, weights, groups, leave_out)
        self.coefficients_, self.intercept_ = coefficients[:-1], coefficients[-1]
        return left_out

    def _unit_scales(self, rows: NDArray, relevance: NDArray) -> NDArray:
        """Scales for the columns under which two rows are typically 1 / width apart."""
        return np.sqrt(relevance / max(2 * relevance @ rows.var(axis=0), 1e-12)) / self.width

    def _kernel(self, rows: NDArray, centres: NDArray) -> NDArray:
        if self.kernel == "linear":
            return rows @ centres.T
        values = np.maximum(squares := squared_distances(rows, centres), 0, out=squares)
        if self.kernel == "laplace":
            np.sqrt(values, out=values)
        return np.exp(np.negative(values, out=values), out=values)

    def _features(self, rows: NDArray) -> NDArray:
        return rows if self.centres_ is None else self._kernel(rows, self.centres_)

    def _relevance(self, rows: NDArray, targets: NDArray, weights: NDArray) -> NDArray:
        """For each column, the mean square of the slope of a Laplace kernel's fit."""
        scaled = rows * self.scales_
        distances = np.sqrt(np.maximum(squared_distances(scaled, scaled), 0))
        kernel = np.exp(-distances)
        # The kernel's slope towards a centre is kernel / distance times the difference, and 0 at the centre itself.
        pull = np.divide(kernel, distances, out=np.zeros_like(kernel), where=distances > 1e-6)
        coefficients = fit_kernel(kernel, targets, self.ridge / weights, leave_out=False)[0]
        if coefficients.shape[1] > 4:  # A few random mixtures of the classes have the same mean squares.
            coefficients = coefficients @ np.random.default_rng(0).normal(size=(coefficients.shape[1], 4))
        squares = np.zeros(rows.shape[1])
        for of_class in coefficients.T[: 1 if targets.shape[1] == 2 else None]:
            slopes = pull @ (of_class[:, None] * scaled) - (pull @ of_class)[:, None] * scaled
            squares += ((slopes * self.scales_) ** 2).mean(axis=0)
        return squares + 1e-4 * squares.mean() + 1e-300

    def decision_function(self, X: NDArray) -> NDArray:
        rows = self.inputs_(X) * self.scales_
        parts = [self._features(rows[chunk]) @ self.coefficients_ for chunk in _chunks(len(X), len(self.coefficients_))]
        fitted = np.concatenate(parts) + self.intercept_
        return (fitted[:, 1] - fitted[:, 0]) / 2 if len(self.classes_) == 2 else fitted

    def predict(self, X: NDArray) -> NDArray:
        values = self.decision_function(X)
        return self.classes_[(values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)]


def _chunks(rows: int, columns: int) -> list[slice]:
    step = max(1, CHUNK_CELLS // columns)
    return [slice(start, start + step) for start in range(0, rows, step)]
