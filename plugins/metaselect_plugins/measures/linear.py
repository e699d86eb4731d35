"""How well a plane separates each pair of classes (Lorena et al. 2019, section 2.2)."""

from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Pair, Problem


def _errors(margins: NDArray) -> NDArray:
    """1 on the wrong side of the plane and one half on it."""
    return (1 - np.sign(margins)) / 2


def _margin_summaries(problem: Problem) -> list[tuple[float, float, float]]:
    """For each pair, the mean size of the errors, their share, and their share among the interpolated points."""
    between = _interpolation_errors(problem)

    def summary(pair: Pair, margins: NDArray) -> tuple[float, float, float]:
        sums = -np.minimum(margins, 0).sum(), _errors(margins).sum(), between(pair, margins).sum()
        return sums[0] / pair.size, sums[1] / pair.size, sums[2] / pair.size

    return [summary(pair, pair.margins) for pair in problem.fitted_pairs]


def l1(problem: Problem) -> float:
    return fmean(size / (1 + size) for size, _, _ in problem.shared(_margin_summaries))


def l2(problem: Problem) -> float:
    return fmean(share for _, share, _ in problem.shared(_margin_summaries))


def l2_rows(problem: Problem) -> NDArray:
    return problem.rows_over_pairs(lambda pair: _errors(pair.margins))


def _interpolation_errors(problem: Problem) -> Callable[[Pair, NDArray], NDArray]:
    first, second, weight = problem.interpolation
    at_row = np.empty(len(problem))

    def errors(pair: Pair, margins: NDArray) -> NDArray:
        # A plane's value between two rows is the same mixture of its values at them.
        count = len(pair.a.X)
        at_row[pair.a.span], at_row[pair.b.span] = margins[:count], margins[count:]
        spans = (pair.a.span, pair.b.span)
        interpolated = [weight[s] * at_row[first[s]] + (1 - weight[s]) * at_row[second[s]] for s in spans]
        return _errors(np.concatenate(interpolated))

    return errors


def l3(problem: Problem) -> float:
    return fmean(share for _, _, share in problem.shared(_margin_summaries))


def l3_classes(problem: Problem) -> NDArray:
    errors = _interpolation_errors(problem)
    return np.bincount(problem.y, problem.rows_over_pairs(lambda pair: errors(pair, pair.margins))) / problem.counts


_measure = partial(Measure, family="linear", default=True, is_normalised=True)
MEASURES = [
    _measure("L1", l1, "Size of a linear classifier's errors"),
    _measure("L2", l2, "Linear error within a pair of classes", per_row=l2_rows),
    _measure("L3", l3, "Linear error between rows of a class", per_class=l3_classes),
]
