"""Class overlap among the nearest rows and along single columns, as surveyed by Santos et al. (2023)."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Pair, Problem
from metaselect_plugins.measures.passes import agreement, mean_over_rows

NEAREST, INTRUDERS = 5, 3


def _enemies(problem: Problem) -> NDArray:
    """Among the five nearest rows."""
    agrees, exists = agreement(problem, NEAREST)
    return (exists & ~agrees).sum(axis=1)


def _is_outvoted(problem: Problem) -> NDArray:
    return 2.0 * _enemies(problem) > agreement(problem, NEAREST)[1].sum(axis=1)


def r_value(problem: Problem) -> float:
    """The augmented R-value (Borsos et al. 2018), in which the smaller class of a pair counts for more."""
    nearest, counts = problem.neighbours.nearest[:, :NEAREST], problem.counts
    majority = np.sort(np.where(nearest >= 0, problem.y[nearest], -1), axis=1)[:, nearest.shape[1] // 2]
    is_held = (((problem.y[nearest] == majority[:, None]) & (nearest >= 0)).sum(axis=1) >= INTRUDERS) & (majority >= 0)
    invaded = np.zeros((len(counts), len(counts)))
    np.add.at(invaded, (problem.y[is_held], majority[is_held]), 1)
    weighted = invaded / counts[:, None] * counts / (counts + counts[:, None])
    return (weighted + weighted.T)[np.triu_indices(len(counts), 1)].mean()


def _case_profile(problem: Problem, by_distance: bool) -> NDArray:
    """Of Massie et al. (2005): the share of other classes among the nearest one to five rows, averaged."""
    agrees, exists = agreement(problem, NEAREST)
    support = agrees * (1 - np.minimum(problem.neighbours.distances[:, :NEAREST], 1)) if by_distance else agrees
    return 1 - (support.cumsum(axis=1) / np.maximum(exists.cumsum(axis=1), 1)).mean(axis=1)


def input_noise(problem: Problem) -> float:
    def of_pair(pair: Pair) -> float:
        inside = [(other.low < own.X) & (other.high > own.X) for own, other in ((pair.a, pair.b), (pair.b, pair.a))]
        return np.concatenate(inside).mean() if problem.X.size else 1.0

    return problem.mean_over_pairs(of_pair)


_of_rows = partial(mean_over_rows, family="overlap")
MEASURES = [
    Measure("R_value", r_value, "Rows whose neighbours are mostly of one other class", family="overlap"),
    Measure(
        "D3",
        lambda problem: np.bincount(problem.y, _is_outvoted(problem)),
        "Each class's outvoted rows",
        family="overlap",
    ),
    _of_rows("CM", lambda problem: 1.0 * _is_outvoted(problem), "Rows outvoted among their five nearest"),
    _of_rows(
        "SI",
        lambda problem: 1 - problem.neighbours.enemy_share,
        "Rows whose nearest row has their class",
        higher_is_harder=False,
    ),
    _of_rows(
        "borderline",
        lambda problem: 1.0 * np.isin(_enemies(problem), (2, 3)),
        "Rows with two or three enemies among five",
    ),
    _of_rows("deg_overlap", lambda problem: 1.0 * (_enemies(problem) > 0), "Rows with any enemy among five"),
    Measure("input_noise", input_noise, "Cells within the range of another class", family="overlap"),
    _of_rows("case_C1", partial(_case_profile, by_distance=False), "Enemies among the nearest one to five rows"),
    _of_rows("case_C2", partial(_case_profile, by_distance=True), "The same, with far friends counting for less"),
]
