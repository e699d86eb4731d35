"""Further cheap measures that help a selector. `profile` shows them only when they are named."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Problem
from metaselect_plugins.measures.feature import fisher_ratios


def kdn_rows(problem: Problem) -> NDArray:
    nearest = problem.neighbours.nearest[:, :5]
    return ((problem.y[nearest] != problem.y[:, None]) & (nearest >= 0)).sum(axis=1) / (nearest >= 0).sum(axis=1)


def kdn(problem: Problem) -> float:
    return kdn_rows(problem).mean()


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


def rows(problem: Problem) -> float:
    return float(problem.full_counts.sum())


def columns(problem: Problem) -> float:
    return problem.X.shape[1]


def classes(problem: Problem) -> float:
    return len(problem.counts)


_measure = partial(Measure, family="descriptor")
MEASURES = [
    _measure("kDN", kdn, "Other classes among the 5 nearest rows", per_row=kdn_rows),
    _measure("signal_spread", signal_spread, "Share of columns that carry the class"),
    _measure("skewness", skewness, "Mean log skewness of numeric columns"),
    _measure("discreteness", discreteness, "Columns with at most 10 values"),
    _measure("rows", rows, "Number of rows", higher_is_harder=False),
    _measure("columns", columns, "Varying columns, one per category"),
    _measure("classes", classes, "Number of classes"),
]
