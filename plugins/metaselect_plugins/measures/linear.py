"""How well a plane separates each pair of classes (Lorena et al. 2019, section 2.2)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Pair, Problem


def _errors(margins: NDArray) -> NDArray:
    """1 on the wrong side of the plane and one half on it."""
    return (1 - np.sign(margins)) / 2


def l1(problem: Problem) -> float:
    sizes = np.array([np.maximum(-pair.margins, 0).sum() / pair.size for pair in problem.fitted_pairs])
    return np.mean(sizes / (1 + sizes))


def l2(problem: Problem) -> float:
    return float(np.mean([_errors(pair.margins).sum() / pair.size for pair in problem.fitted_pairs]))


def l2_rows(problem: Problem) -> NDArray:
    return problem.rows_over_pairs(lambda pair: _errors(pair.margins))


def _interpolation_errors(problem: Problem) -> Callable[[Pair], NDArray]:
    first, second, weight = problem.interpolation
    at_row = np.empty(len(problem))

    def errors(pair: Pair) -> NDArray:
        # A plane's value between two rows is the same mixture of its values at them.
        margins, count = pair.margins, len(pair.a.X)
        at_row[pair.a.span], at_row[pair.b.span] = margins[:count], margins[count:]
        spans = (pair.a.span, pair.b.span)
        interpolated = [weight[s] * at_row[first[s]] + (1 - weight[s]) * at_row[second[s]] for s in spans]
        return _errors(np.concatenate(interpolated))

    return errors


def l3(problem: Problem) -> float:
    errors = _interpolation_errors(problem)
    return float(np.mean([errors(pair).sum() / pair.size for pair in problem.fitted_pairs]))


def l3_classes(problem: Problem) -> NDArray:
    return np.bincount(problem.y, problem.rows_over_pairs(_interpolation_errors(problem))) / problem.counts


_measure = partial(Measure, family="linear", default=True, is_normalised=True)
MEASURES = [
    _measure("L1", l1, "Size of a linear classifier's errors"),
    _measure("L2", l2, "Linear error within a pair of classes", per_row=l2_rows),
    _measure("L3", l3, "Linear error between rows of a class", per_class=l3_classes),
]
