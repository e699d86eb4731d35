"""Meta-learners of the order of the classifiers, which ignore by how much one beats another."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor

from metaselect_plugins.ranks import RankScale


class MeanRank:
    """The same order for every problem (Brazdil and Soares 2000). It is the baseline that ignores the measures."""

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        self.ranks_ = errors.round(12).rank(axis=1).mean().to_numpy()
        return self

    def predict(self, complexity: pd.DataFrame) -> NDArray:
        return np.tile(self.ranks_, (len(complexity), 1))


class PairwiseRanking(BaseEstimator):
    """Predicts the chance that each classifier beats each other, and counts its expected defeats.

    That is ranking by pairwise comparison (Hüllermeier et al. 2008), here with one forest for all pairs.
    """

    def __init__(self, n_estimators: int = 100, min_samples_leaf: int = 2, random_state: int | None = None) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        self.scale_, values, self.count_ = RankScale(complexity), errors.to_numpy().round(12), errors.shape[1]
        first, second = np.triu_indices(self.count_)  # A classifier ties with itself, which adds the same to all.
        defeats = (1 + np.sign(values[:, first] - values[:, second])) / 2
        self.forest_ = ExtraTreesRegressor(max_features=0.6, **self.get_params())
        self.forest_.fit(self.scale_(complexity), defeats if self.count_ > 1 else defeats[:, 0])
        return self

    def predict(self, complexity: pd.DataFrame) -> NDArray:
        defeats = self.forest_.predict(self.scale_(complexity)).reshape(len(complexity), -1)
        first, second = (np.eye(self.count_)[each] for each in np.triu_indices(self.count_))
        return defeats @ first + (1 - defeats) @ second
