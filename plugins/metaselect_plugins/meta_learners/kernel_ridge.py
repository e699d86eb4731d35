"""Kernel ridge regression on the errors themselves, which the recommender relies on."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from metaselect import angle, error_at
from metaselect_plugins.distances import squared_distances
from metaselect_plugins.ranks import RankScale

MOST_PROBLEMS = 2000
LOST = 0.1
"""How far behind the median a classifier may be before it no longer matters by how much."""
LIKE_ERRORS = ("N1", "N3", "L2", "kDN", "_error")
"""How the names end of the measures that are a simple rule's error."""
TRUST = 0.7
"""Measures and recorded errors come from the same rows and share their luck, so only part of a lead carries over."""


class _Features(NamedTuple):
    ranks: NDArray
    shares: NDArray
    """The measures that lie in 0..1, on the errors' scale."""
    contrasts: NDArray
    """How each measure that behaves like an error differs from the others, as L2 from N3."""


class KernelRidge:
    """Forecasts a problem's median error linearly, and then how far each classifier is from that.

    The second kernel multiplies the contrasts by a similarity of problems: a linear rule that beats the neighbours
    means one thing on a small, wide table and another on a large one.
    """

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        values, rates = complexity.to_numpy(dtype=float), errors.to_numpy(dtype=float)
        rows = np.lexsort(np.hstack([values, rates]).T)[:: -(-len(values) // MOST_PROBLEMS)]
        self.unit_ = max(1.0, rates.max())  # An ASlib scenario may hold run times.
        angles = angle(rates[rows] / self.unit_)
        level = np.median(angles, axis=1, keepdims=True)
        offsets = np.minimum(angles - level, LOST)

        self.scale_ = RankScale(complexity)
        self.is_share_ = ~((values < 0) | (values > 1)).any(axis=0) & ~np.isnan(values).all(axis=0)
        self.centre_ = np.nanmean(angle(values[:, self.is_share_]), axis=0)
        self.is_error_ = np.array([str(name).endswith(LIKE_ERRORS) for name in complexity])[self.is_share_]
        self.known_ = self._features(complexity.iloc[rows])
        self.weights_ = [
            cho_solve(cho_factor(kernel + np.eye(len(rows))), target)
            for kernel, target in zip(self._kernels(self.known_), (level, offsets), strict=True)
        ]
        return self

    def _features(self, complexity: pd.DataFrame) -> _Features:
        shares = np.nan_to_num(angle(complexity.to_numpy(dtype=float)[:, self.is_share_]) - self.centre_)
        alike = shares[:, self.is_error_]
        ranks = (self.scale_(complexity) - 0.5) * np.sqrt(12 / complexity.shape[1])
        return _Features(ranks, shares, alike - alike.sum(axis=1, keepdims=True) / max(1, alike.shape[1]))

    def _kernels(self, new: _Features) -> tuple[NDArray, NDArray]:
        ranks, shares, contrasts = (mine @ known.T for mine, known in zip(new, self.known_, strict=True))
        similarity = np.exp(-squared_distances(new.ranks, self.known_.ranks) / 2)
        linear = 10 + 0.2 * ranks + 3 * shares
        return linear, linear + similarity * (1 + 5 * contrasts)

    def predict(self, complexity: pd.DataFrame) -> NDArray:
        kernels = self._kernels(self._features(complexity))
        level, offsets = (kernel @ weights for kernel, weights in zip(kernels, self.weights_, strict=True))
        angles = level + TRUST * offsets
        # The small term keeps the order among classifiers that are all forecast to make no error.
        return self.unit_ * error_at(angles) + 1e-6 * np.exp(angles)
