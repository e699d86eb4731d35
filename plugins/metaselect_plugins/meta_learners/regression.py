"""Regression on the whole error table, which also learns from near misses."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor

from metaselect_plugins.ranks import RankScale


class RegretForest(BaseEstimator):
    """Predicts the square root of each regret, so that a few very poor results do not drown the close ones."""

    def __init__(self, n_estimators: int = 100, min_samples_leaf: int = 1, random_state: int | None = None) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        self.scale_, values = RankScale(complexity), errors.to_numpy()
        regret = values - values.min(axis=1, keepdims=True)
        self.forest_ = ExtraTreesRegressor(max_features=0.6, **self.get_params())
        self.forest_.fit(self.scale_(complexity), np.sqrt(regret) if regret.shape[1] > 1 else regret[:, 0])
        return self

    def predict(self, complexity: pd.DataFrame) -> NDArray:
        return self.forest_.predict(self.scale_(complexity)).reshape(len(complexity), -1) ** 2
