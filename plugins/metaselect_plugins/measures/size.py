"""Dimensionality and class balance (Lorena et al. 2019, sections 2.5 and 2.6).

A sampled problem answers with the whole table's counts.
"""

from functools import partial

import numpy as np

from metaselect import Measure, Problem


def _components(problem: Problem) -> int:
    """The fewest principal components that hold 95% of the variance."""
    if not problem.X.size:
        return 0
    held = problem.spectrum.cumsum()
    return int(held.searchsorted(held[-1] * (0.95 - 1e-12))) + 1


def t2(problem: Problem) -> float:
    return problem.features / problem.full_counts.sum()


def t2_raw(problem: Problem) -> float:
    return problem.full_counts.sum() / problem.features


def t3(problem: Problem) -> float:
    return problem.shared(_components) / problem.full_counts.sum()


def t4(problem: Problem) -> float:
    return problem.shared(_components) / problem.features


def c1(problem: Problem) -> float:
    shares = np.sort(problem.full_counts) / problem.full_counts.sum()
    return max(0.0, 1 + shares @ np.log(shares) / np.log(len(shares)))


def c2(problem: Problem) -> float:
    counts = np.sort(problem.full_counts)
    return max(0.0, 1 - 1 / ((1 - 1 / len(counts)) * np.sum(counts / (counts.sum() - counts))))


_dimensionality = partial(Measure, family="dimensionality", default=True, is_normalised=True)
_balance = partial(Measure, family="balance", default=True, is_normalised=True)
MEASURES = [
    _dimensionality("T2", t2, "Features per row"),
    _dimensionality("T3", t3, "Principal components per row"),
    _dimensionality("T4", t4, "Principal components per feature"),
    _dimensionality("T2_raw", t2_raw, "Rows per feature", higher_is_harder=False, is_normalised=False),
    _balance("C1", c1, "Imbalance, by entropy"),
    _balance("C2", c2, "Imbalance, by the ratio of class sizes"),
]
