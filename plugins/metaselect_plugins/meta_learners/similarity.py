"""Kernel ridge regression on losses of any scale, by which the recommender forecasts the weights of a blend."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from metaselect import angle
from metaselect_plugins.distances import squared_distances
from metaselect_plugins.meta_learners.kernel_ridge import LIKE_ERRORS, MOST_PROBLEMS
from metaselect_plugins.ranks import RankScale


class Similarity:
    """Problems are alike if their measures rank alike, and if the same simple rules lead on both.

    `ridge` pulls the forecast towards the mean over all problems.
    """

    def __init__(self, ridge: float = 2.0) -> None:
        self.ridge = ridge

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        losses = errors.to_numpy(dtype=float)
        rows = np.lexsort(np.hstack([complexity.to_numpy(dtype=float), losses]).T)[:: -(-len(losses) // MOST_PROBLEMS)]
        self.is_error_ = np.array([str(name).endswith(LIKE_ERRORS) for name in complexity])
        self.scales_ = RankScale(complexity), RankScale(self._leads(complexity))
        self.known_, self.mean_ = self._features(complexity.iloc[rows]), losses[rows].mean(axis=0)
        factor = cho_factor(self._kernel(self.known_) + self.ridge * np.eye(len(rows)), check_finite=False)
        self.weights_ = cho_solve(factor, losses[rows] - self.mean_)
        return self

    def _leads(self, complexity: pd.DataFrame) -> pd.DataFrame:
        """How far each simple rule's error lies from the mean of them."""
        errors = angle(np.nan_to_num(complexity.to_numpy(dtype=float)[:, self.is_error_], nan=0.5))
        return pd.DataFrame(errors - errors.sum(axis=1, keepdims=True) / max(1, errors.shape[1]))

    def _features(self, complexity: pd.DataFrame) -> NDArray:
        """Each of the two blocks has a variance of 1 in all."""
        ranks, leads = self.scales_[0](complexity), self.scales_[1](self._leads(complexity))
        return np.hstack([(each - 0.5) * np.sqrt(12 / max(1, each.shape[1])) for each in (ranks, leads)])

    def _kernel(self, features: NDArray) -> NDArray:
        return np.exp(-squared_distances(features, self.known_) / 4)

    def predict(self, complexity: pd.DataFrame) -> NDArray:
        return self.mean_ + self._kernel(self._features(complexity)) @ self.weights_
