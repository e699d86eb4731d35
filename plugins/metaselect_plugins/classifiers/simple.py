"""k-NN, Naive Bayes and linear regression as Weka defines them.

scikit-learn's namesakes break ties by row order and floor variances differently, which moves the errors.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr
from sklearn.base import BaseEstimator, ClassifierMixin

from metaselect import InputError
from metaselect_plugins.distances import squared_distances

CHUNK_CELLS = 500_000


def softmax(logits: NDArray) -> NDArray:
    """Of each row. NumPy reduces short rows slowly, so the classes are made the first axis."""
    powers = logits.T.copy()
    powers -= powers.max(axis=0)
    np.exp(powers, out=powers)
    return np.ascontiguousarray((powers / powers.sum(axis=0)).T)


class Probabilistic(ClassifierMixin, BaseEstimator):
    """A classifier of finite numbers that predicts its likeliest class."""

    predicts_likeliest = True

    def _codes(self, y: NDArray) -> NDArray:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes

    def predict_proba(self, X: NDArray) -> NDArray:
        raise NotImplementedError

    def predict(self, X: NDArray) -> NDArray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NearestNeighbours(Probabilistic):
    """k-NN in which every row that ties with the k-th nearest votes too."""

    def __init__(self, n_neighbors: int = 1, weights: str = "uniform") -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights

    def fit(self, X: NDArray, y: NDArray) -> Self:
        if self.weights not in ("uniform", "distance") or not self.n_neighbors >= 1:
            raise InputError("n_neighbors must be at least 1, and weights 'uniform' or 'distance'.")
        self.rows_, self.codes_ = X, self._codes(y)
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        # Chunks fit the cache, but must repay reading all training rows.
        step = max(CHUNK_CELLS // len(self.rows_), min(32 + X.shape[1], 512))
        votes = np.concatenate([self._votes(X[start : start + step]) for start in range(0, len(X), step)])
        return votes / votes.sum(axis=1, keepdims=True)

    def _votes(self, X: NDArray) -> NDArray:
        squares = squared_distances(X, self.rows_)
        query, voter = _nearest(squares, min(self.n_neighbors, len(self.rows_)) - 1)
        weight = 1 / np.sqrt(np.abs(squares[query, voter]) + 1e-9) if self.weights == "distance" else None
        count = len(self.classes_)
        return np.bincount(query * count + self.codes_[voter], weight, len(X) * count).reshape(len(X), count)


def _nearest(squares: NDArray, k: int) -> tuple[NDArray, NDArray]:
    """The cells that tie with their row's k-th smallest, counted from 0, or lie below it."""
    queries, count = squares.shape
    lanes = min(count, 64 + 4 * k)
    # The k-th smallest among the minima of a few interleaved lanes leaves few cells to sort.
    minima = squares[:, : count - count % lanes].reshape(queries, -1, lanes).min(axis=1)
    query, voter = np.divmod(np.flatnonzero(squares <= _with_ties(np.sort(minima)[:, [k]])), count)
    found = squares[query, voter]
    kth = found[np.lexsort((found, query))][np.searchsorted(query, np.arange(queries)) + k]
    kept = found <= _with_ties(kth)[query]
    return query[kept], voter[kept]


def _with_ties(squares: NDArray) -> NDArray:
    return squares + 1e-9 * (1 + squares)


class NaiveBayes(Probabilistic):
    """Normal densities over each column's own precision, and smoothed counts for 0/1 columns."""

    def fit(self, X: NDArray, y: NDArray) -> Self:
        codes = self._codes(y)
        steps = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
        self.flags_ = (steps == 1) & (X.min(axis=0) == 0) & (X.max(axis=0) == 1)
        self.numbers_ = (steps > 0) & ~self.flags_
        self.precision_ = (np.ptp(X, axis=0) / np.maximum(steps, 1))[self.numbers_]
        rounded, members = self._rounded(X), np.eye(len(self.classes_))[codes].T
        counts = members.sum(axis=1, keepdims=True)
        self.mean_ = members @ rounded / counts
        self.spread_ = np.maximum(np.sqrt(members @ (rounded - self.mean_[codes]) ** 2 / counts), self.precision_ / 6)
        self.share_ = (members @ X[:, self.flags_] + 1) / (counts + 2)
        self.log_prior_ = np.log(counts[:, 0] + 1)
        return self

    def _rounded(self, X: NDArray) -> NDArray:
        return np.rint(X[:, self.numbers_] / self.precision_) * self.precision_

    def predict_proba(self, X: NDArray) -> NDArray:
        flags, rounded = X[:, self.flags_], self._rounded(X)
        scores = self.log_prior_ + flags @ np.log(self.share_).T + (1 - flags) @ np.log1p(-self.share_).T
        for label, (mean, spread) in enumerate(zip(self.mean_, self.spread_, strict=True)):
            centre, half = -np.abs(rounded - mean) / spread, self.precision_ / 2 / spread
            upper = log_ndtr(centre + half)
            scores[:, label] += (upper + np.log(1e-300 - np.expm1(log_ndtr(centre - half) - upper))).sum(axis=1)
        return softmax(scores)


class LeastSquares(Probabilistic):
    """Linear regression on each class's 0/1 indicator."""

    def __init__(self, ridge: float = 1e-8) -> None:
        self.ridge = ridge

    def fit(self, X: NDArray, y: NDArray) -> Self:
        codes = self._codes(y)
        target, centre = np.eye(len(self.classes_))[codes], X.mean(axis=0)
        rows = X - centre
        self.coef_ = np.linalg.solve(rows.T @ rows + self.ridge * np.eye(X.shape[1]), rows.T @ target)
        self.intercept_ = target.mean(axis=0) - centre @ self.coef_
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        fitted = np.maximum(X @ self.coef_ + self.intercept_, 1e-12)
        return fitted / fitted.sum(axis=1, keepdims=True)
