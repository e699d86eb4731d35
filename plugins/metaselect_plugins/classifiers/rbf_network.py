"""A normalised Gaussian radial basis function network."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq

from metaselect_plugins.classifiers.logistic import TwoClassLogistic, logistic
from metaselect_plugins.classifiers.simple import Probabilistic, softmax


class RBFNetwork(Probabilistic):
    """k-means places Gaussians in each class, and logistic regression reads their normalised activations."""

    def __init__(
        self, clusters: int = 2, min_spread: float = 0.1, C: float = 1e4, random_state: int | None = None
    ) -> None:
        self.clusters = clusters
        self.min_spread = min_spread
        self.C = C
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray) -> Self:
        codes, rng = self._codes(y), np.random.default_rng(self.random_state)
        units = [part for label in range(len(self.classes_)) for part in k_means(X[codes == label], self.clusters, rng)]
        self.mean_ = np.array([rows.mean(axis=0) for rows in units])
        self.spread_ = np.maximum([rows.std(axis=0) for rows in units], self.min_spread)
        self.log_weight_ = np.log([len(rows) for rows in units]) - np.log(self.spread_).sum(axis=1)
        solver = "newton-cholesky" if len(self.classes_) <= 5 else "lbfgs"
        output = (
            TwoClassLogistic(self.C, 1e-3) if len(self.classes_) == 2 else logistic(self.C, solver=solver, tol=1e-3)
        )
        self.output_ = output.fit(self._activations(X), codes)
        return self

    def _activations(self, X: NDArray) -> NDArray:
        precision = self.spread_**-2
        squares = X**2 @ precision.T - 2 * X @ (self.mean_ * precision).T + (self.mean_**2 * precision).sum(axis=1)
        return softmax(self.log_weight_ - squares / 2)

    def predict_proba(self, X: NDArray) -> NDArray:
        return self.output_.predict_proba(self._activations(X))


def k_means(rows: NDArray, count: int, rng: np.random.Generator) -> list[NDArray]:
    """The rows of each cluster. scikit-learn's KMeans takes several times longer to start than this takes to finish."""
    centres = rows[rng.permutation(len(rows))[:count]]
    cluster = vq(rows, centres, check_finite=False)[0]
    for _ in range(30):
        members = cluster == np.arange(len(centres))[:, None]
        centres = members @ rows / np.maximum(members.sum(axis=1, keepdims=True), 1)
        previous, cluster = cluster, vq(rows, centres, check_finite=False)[0]
        if (previous == cluster).all():
            break
    return [rows[cluster == k] for k in np.bincount(cluster).nonzero()[0]]
