"""Landmarks (Pfahringer et al. 2000): errors of simple rules, each row judged without itself and its group.

They are computed in closed form. How they differ tells a selector what kind of boundary a problem has.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
lazy from scipy.spatial.distance import pdist, squareform

from metaselect import Estimate, Measure, Problem, principal_axes
from metaselect_plugins.distances import squared_distances

BINS = 8
"""Quantile bins per column: few enough for a class of twenty rows to fill."""
LINEAR_ROWS, KERNEL_ROWS, KERNEL_COLUMNS = 5000, 800, 40
"""These bound the cost, which is cubic in the rows for a kernel."""


def vote_error(problem: Problem) -> float:
    nearest = problem.neighbours.nearest
    labels = problem.y[nearest]
    # Nearer rows weigh slightly more, which settles tied votes.
    weights = (nearest >= 0) * (1 - 0.01 * np.arange(nearest.shape[1]))
    support = ((labels[:, :, None] == labels[:, None, :]) * weights[:, None, :]).sum(axis=2)
    return np.mean(labels[np.arange(len(problem)), support.argmax(axis=1)] != problem.y)


class _Sample:
    """Rows at even steps through the problem, which is sorted by class, with their centred class indicators."""

    def __init__(self, problem: Problem, most: int) -> None:
        count = min(most, len(problem))
        self.rows, self.is_whole = np.arange(count) * len(problem) // count, count == len(problem)
        X = problem.X
        self.standard = (X[self.rows] - X.mean(axis=0)) / X.std(axis=0)
        self.y, self.groups = problem.y[self.rows], _larger_groups(problem, self.rows)
        self.target = np.eye(len(problem.counts))[self.y]
        self.centred = self.target - self.target.mean(axis=0)

    def error(self, residuals: NDArray, diagonal: NDArray, block: Callable[[NDArray], NDArray]) -> float:
        """The held-out error of a least-squares fit, given the diagonal and blocks of I minus its hat matrix.

        A left-out residual is the residual divided by that diagonal (Allen's PRESS), or for a group by its block.
        """
        held_out = residuals / diagonal[:, None]
        for rows in self.groups:
            held_out[rows] = np.linalg.solve(block(rows), residuals[rows])
        error = np.mean(np.round(self.target - held_out, 9).argmax(axis=1) != self.y)
        return error if self.is_whole else Estimate(error)


def _larger_groups(problem: Problem, rows: NDArray) -> list[NDArray]:
    """The positions among `rows` of each group that has several."""
    if problem.groups is None:
        return []
    groups = problem.groups[rows]
    parts = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))
    return [part for part in parts if len(part) > 1]


def ridge_error(problem: Problem) -> float:
    """Ridge regression on the class indicators, at the best of three ridges."""
    sample = problem.shared(_Sample, LINEAR_ROWS)
    centred = sample.standard - sample.standard.mean(axis=0)
    variances, axes = principal_axes(centred)
    scores, intercept = centred @ axes, np.full(len(centred), (len(centred) + 1e-6) ** -0.5)

    def error(ridge: float) -> float:
        root = np.column_stack([scores / np.sqrt(variances + ridge), intercept])  # of the hat matrix
        residuals, diagonal = sample.centred - root @ (root.T @ sample.centred), 1 - np.einsum("ij,ij->i", root, root)
        return sample.error(residuals, diagonal, lambda rows: np.eye(len(rows)) - root[rows] @ root[rows].T)

    return min(error(ridge * max(1, centred.shape[1])) for ridge in (0.01, 0.3, 10))


def _kernel_error(sample: _Sample, distances: NDArray, ridge: float) -> float:
    # The constant gives the fit an intercept of its own.
    kernel = np.exp(-distances) + 10 + ridge * np.eye(len(distances))
    lower = lapack.dpotri(lapack.dpotrf(kernel, lower=True)[0], lower=True)[0]
    inverse = lower + np.tril(lower, -1).T
    return sample.error(inverse @ sample.target, np.diag(inverse), lambda rows: inverse[np.ix_(rows, rows)])


def gaussian_error(problem: Problem) -> float:
    """Kernel ridge regression with the kernel of an RBF SVM."""
    sample = problem.shared(_Sample, KERNEL_ROWS)
    rows = sample.standard
    return _kernel_error(sample, squared_distances(rows, rows) / max(1, rows.shape[1]), 0.3)


def laplace_error(problem: Problem) -> float:
    """Kernel ridge regression on ranks, with the telling columns weighted up, which sees a table as a forest does."""
    sample, counts = (
        problem.shared(_Sample, KERNEL_ROWS),
        problem.shared(_binned_counts)[1].reshape(-1, BINS, len(problem.counts)),
    )
    expected = counts.sum(axis=2, keepdims=True) * problem.counts / len(problem)
    relevance = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=(1, 2)).round(6) + 1
    columns = np.argsort(-relevance, kind="stable")[:KERNEL_COLUMNS]
    ranks = np.zeros((len(sample.rows), len(columns)))
    for k, column in enumerate(problem.X[np.ix_(sample.rows, columns)].T):
        known = np.sort(column)
        ranks[:, k] = np.searchsorted(known, column, "left") + np.searchsorted(known, column, "right")
    distances = squareform(pdist(ranks * relevance[columns] ** 0.7, "cityblock"))
    return _kernel_error(sample, 2 * distances / max(distances.mean(), 1e-9), 0.3)


def _binned_counts(problem: Problem) -> tuple[NDArray, NDArray]:
    """Each cell's bin among its column's eight quantiles, and the count of every class in every bin."""
    X = problem.X
    edges = np.sort(X, axis=0)[np.arange(1, BINS) * len(X) // BINS]
    bins = np.where(edges[0] < X, 1 + sum((edge <= X).astype(np.int64) for edge in edges[1:]), 0)
    bins += BINS * np.arange(X.shape[1])
    return bins, _count(bins, problem.y, len(problem.counts))


def _count(bins: NDArray, y: NDArray, classes: int) -> NDArray:
    cells = (bins * classes + y[:, None]).ravel()
    return np.bincount(cells, minlength=bins.shape[1] * BINS * classes).reshape(-1, classes)


def naive_bayes_error(problem: Problem) -> float:
    """Naive Bayes on quantile bins."""
    (bins, counts), y, classes = problem.shared(_binned_counts), problem.y, len(problem.counts)

    def prior(sizes: NDArray) -> NDArray:
        return np.log(sizes + 0.5) - bins.shape[1] * np.log(sizes + BINS / 2)

    scores = np.column_stack([column[bins].sum(axis=1) for column in np.log(counts + 0.5).T]) + prior(problem.counts)
    scores[np.arange(len(y)), y] = np.log(counts[bins, y[:, None]] - 0.5).sum(axis=1) + prior(problem.counts[y] - 1)
    for rows in _larger_groups(problem, np.arange(len(y))):
        others = counts - _count(bins[rows], y[rows], classes)
        sizes = problem.counts - np.bincount(y[rows], minlength=classes)
        scores[rows] = np.log(others[bins[rows]] + 0.5).sum(axis=1) + prior(sizes)
    return np.mean(np.round(scores, 9).argmax(axis=1) != y)


def rule_error(problem: Problem) -> float:
    """The best rule on the bins of one column. It has so few choices that its training error serves."""
    counts = problem.shared(_binned_counts)[1]
    right = counts.max(axis=1).reshape(-1, BINS).sum(axis=1)
    return 1 - right.max(initial=problem.counts.max()) / len(problem)


def majority_error(problem: Problem) -> float:
    return 1 - problem.full_counts.max() / problem.full_counts.sum()


_measure = partial(Measure, family="landmark")
MEASURES = [
    _measure("vote_error", vote_error, "Rows outvoted by their 10 nearest"),
    _measure("ridge_error", ridge_error, "Left-out error of a linear fit"),
    _measure("gaussian_error", gaussian_error, "Left-out error of a smooth kernel fit"),
    _measure("laplace_error", laplace_error, "Left-out error of a kernel fit on ranks"),
    _measure("naive_bayes_error", naive_bayes_error, "Left-out error of binned Naive Bayes"),
    _measure("rule_error", rule_error, "Error of the best one-column rule"),
    _measure("majority_error", majority_error, "Error of guessing the largest class"),
]
