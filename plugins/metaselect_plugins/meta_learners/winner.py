"""The paper's method: label each problem with its best classifier, and learn that label."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from metaselect import EncodedClassifier, winners
from metaselect_plugins.classifiers.pruned_tree import PrunedTree
from metaselect_plugins.classifiers.rbf_network import RBFNetwork
from metaselect_plugins.classifiers.simple import NearestNeighbours
from metaselect_plugins.ranks import RankScale


class WinnerLabels(BaseEstimator):
    """Scores each classifier by how unlikely it is to be the winner."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        self.scale_, self.count_ = RankScale(complexity), errors.shape[1]
        labels = errors.columns.get_indexer(winners(errors))
        self.seen_ = np.unique(labels)
        self.estimator_ = EncodedClassifier(self.estimator, "none")
        if len(self.seen_) > 1:
            self.estimator_.fit(self._scaled(complexity), labels)
        return self

    def _scaled(self, complexity: pd.DataFrame) -> NDArray:
        return (self.scale_(complexity) - 0.5) * np.sqrt(12)  # unit variance, which the RBF network presumes

    def predict(self, complexity: pd.DataFrame) -> NDArray:
        scores = np.ones((len(complexity), self.count_))
        scores[:, self.seen_] -= self.estimator_.predict_proba(self._scaled(complexity)) if len(self.seen_) > 1 else 1
        return scores


def knn(**params: Any) -> WinnerLabels:
    return WinnerLabels(NearestNeighbours(**params))


def tree(**params: Any) -> WinnerLabels:
    return WinnerLabels(PrunedTree(**params))


def rbf_network(**params: Any) -> WinnerLabels:
    return WinnerLabels(RBFNetwork(**params))
