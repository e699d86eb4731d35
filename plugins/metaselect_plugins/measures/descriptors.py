"""Further cheap measures that help a selector. `profile` shows them only when they are named."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Problem, principal_axes
from metaselect_plugins.measures.feature import fisher_ratios

BINS = 8


def kdn_rows(problem: Problem) -> NDArray:
    nearest = problem.neighbours.nearest[:, :5]
    return ((problem.y[nearest] != problem.y[:, None]) & (nearest >= 0)).sum(axis=1) / (nearest >= 0).sum(axis=1)


def kdn(problem: Problem) -> float:
    return kdn_rows(problem).mean()


def vote_error(problem: Problem) -> float:
    nearest = problem.neighbours.nearest
    labels = problem.y[nearest]
    # Nearer rows weigh slightly more, which settles tied votes.
    weights = (nearest >= 0) * (1 - 0.01 * np.arange(nearest.shape[1]))
    support = ((labels[:, :, None] == labels[:, None, :]) * weights[:, None, :]).sum(axis=2)
    return np.mean(labels[np.arange(len(problem)), support.argmax(axis=1)] != problem.y)


def ridge_error(problem: Problem) -> float:
    """Leave-one-out error of ridge regression on the class indicators, in closed form, at the best of three ridges."""
    rows = (problem.X - problem.X.mean(axis=0)) / problem.X.std(axis=0)
    variances, axes = principal_axes(rows)
    scores, target = rows @ axes, np.eye(len(problem.counts))[problem.y]
    centred = target - target.mean(axis=0)
    errors = []
    for ridge in np.array([0.01, 0.3, 10]) * max(1, rows.shape[1]):
        shrunk = scores / (variances + ridge)
        leverage = 1 / len(problem) + np.einsum("ij,ij->i", shrunk, scores)
        left_out = target - (centred - shrunk @ (scores.T @ centred)) / (1 - leverage)[:, None]
        errors.append(np.mean(np.round(left_out, 9).argmax(axis=1) != problem.y))
    return min(errors)


def _binned_counts(problem: Problem) -> tuple[NDArray, NDArray]:
    """Each cell's bin among its column's eight quantiles, and the count of every class in every bin."""
    X, classes = problem.X, len(problem.counts)
    edges = np.sort(X, axis=0)[np.arange(1, BINS) * len(X) // BINS]
    bins = np.where(edges[0] < X, 1 + sum((edge <= X).astype(np.int64) for edge in edges[1:]), 0)
    bins += BINS * np.arange(X.shape[1])
    counts = np.bincount((bins * classes + problem.y[:, None]).ravel(), minlength=X.shape[1] * BINS * classes)
    return bins, counts.reshape(-1, classes)


def bayes_error(problem: Problem) -> float:
    """Leave-one-out error of Naive Bayes on quantile bins."""
    bins, counts = _binned_counts(problem)
    width, rows, own = bins.shape[1], np.arange(len(problem)), problem.counts[problem.y]
    likelihood = np.log(counts + 0.5) - np.log(problem.counts + BINS / 2)
    scores = np.column_stack([column[bins].sum(axis=1) for column in likelihood.T]) + np.log(problem.counts + 0.5)
    without_row = np.log(counts[bins, problem.y[:, None]] - 0.5).sum(axis=1) - width * np.log(own - 1 + BINS / 2)
    scores[rows, problem.y] = without_row + np.log(own - 0.5)
    return np.mean(np.round(scores, 9).argmax(axis=1) != problem.y)


def rule_error(problem: Problem) -> float:
    """Training error of the best rule on the bins of one column."""
    counts = _binned_counts(problem)[1]
    right = counts.max(axis=1).reshape(-1, BINS).sum(axis=1)
    return 1 - right.max(initial=problem.counts.max()) / len(problem)


def signal_spread(problem: Problem) -> float:
    """The effective share of the columns that carry the class."""
    explained = 1 - 1 / (1 + fisher_ratios(problem))
    return explained.sum() ** 2 / (explained @ explained) / len(explained) if explained.max(initial=0) > 1e-12 else 1.0


def skewness(problem: Problem) -> float:
    numbers = problem.X[:, np.isin(problem.column_of, problem.dataset.table.numeric)]
    standard = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)
    return np.log1p(np.abs((standard * standard * standard).mean(axis=0))).mean() if numbers.size else 0.0


def discreteness(problem: Problem) -> float:
    distinct = 1 + np.count_nonzero(np.diff(np.sort(problem.X, axis=0), axis=0), axis=0)
    return np.mean(distinct <= 10) if problem.X.size else 1.0


def majority_error(problem: Problem) -> float:
    return 1 - problem.full_counts.max() / problem.full_counts.sum()


def rows(problem: Problem) -> float:
    return problem.full_counts.sum()


def columns(problem: Problem) -> float:
    return problem.X.shape[1]


def classes(problem: Problem) -> float:
    return len(problem.counts)


_measure = partial(Measure, family="descriptor")
MEASURES = [
    _measure("kDN", kdn, "Other classes among the 5 nearest rows", per_row=kdn_rows),
    _measure("vote_error", vote_error, "Rows outvoted by their 10 nearest"),
    _measure("ridge_error", ridge_error, "Leave-one-out error of a ridge fit"),
    _measure("bayes_error", bayes_error, "Leave-one-out error of binned Naive Bayes"),
    _measure("rule_error", rule_error, "Error of the best one-column rule"),
    _measure("majority_error", majority_error, "Error of guessing the largest class"),
    _measure("signal_spread", signal_spread, "Share of columns that carry the class"),
    _measure("skewness", skewness, "Mean log skewness of numeric columns"),
    _measure("discreteness", discreteness, "Columns with at most 10 values"),
    _measure("rows", rows, "Number of rows", higher_is_harder=False),
    _measure("columns", columns, "Varying columns, one per category"),
    _measure("classes", classes, "Number of classes"),
]
