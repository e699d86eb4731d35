"""Covering each class with balls that reach to the nearest enemy (Leyva et al. 2015; Pascual-Triana et al. 2021)."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from metaselect import Measure, Problem, Undefined
from metaselect_plugins.measures.neighbourhood import n1
from metaselect_plugins.measures.passes import TIE, distance_blocks


class Cover(NamedTuple):
    centres: NDArray
    sizes: NDArray
    """How many rows each ball was the first to cover."""


def _inside(problem: Problem, centre: int) -> NDArray:
    reach = problem.neighbours.enemy_distance[centre] - TIE
    is_inside = (
        problem.distances_from(np.array([centre]))[0] < reach if problem.neighbours.local_set[centre] > 1 else False
    )
    return is_inside | (np.arange(len(problem)) == centre)


def cores(problem: Problem) -> NDArray:
    """For each row, whether it starts a cluster. Those with the largest local sets come first."""
    is_core, is_covered = np.zeros((2, len(problem)), dtype=bool)
    for row in np.argsort(-problem.neighbours.local_set, kind="stable"):
        if not is_covered[row]:
            is_core[row] = True
            is_covered |= _inside(problem, row)
    return 1.0 * is_core


def cover(problem: Problem) -> Cover:
    """Each next ball is that of the uncovered row which covers most of the uncovered."""
    reach, gains = problem.neighbours.enemy_distance - TIE, np.maximum(problem.neighbours.local_set, 1)
    centres, sizes = [], []
    while gains[centre := int(gains.argmax())] > 1:
        rows = np.flatnonzero(_inside(problem, centre) & (gains > 0))
        for _, distances in distance_blocks(problem, rows):
            gains = np.where(gains > 0, np.maximum(gains - (distances < reach).sum(axis=0), 1), 0)
        gains[rows] = 0
        centres.append(centre)
        sizes.append(len(rows))
    lonely = np.flatnonzero(gains)
    return Cover(np.array([*centres, *lonely]), np.array([*sizes, *[1] * len(lonely)]))


def _is_centre(problem: Problem) -> NDArray:
    return np.bincount(problem.shared(cover).centres, minlength=len(problem)) * 1.0


def onb(problem: Problem) -> float:
    return (np.bincount(problem.y, _is_centre(problem)) / problem.counts).mean()


def dbc(problem: Problem) -> float:
    centres = problem.shared(cover).centres
    return n1(Problem(problem.table.take(centres), problem.y[centres], metric=problem.metric, seed=problem.seed))


def icsv(problem: Problem) -> float:
    (centres, sizes), dimensions = problem.shared(cover), problem.features
    radii = problem.neighbours.enemy_distance[centres]
    if not 0 < radii.min() <= radii.max() < np.inf:
        raise Undefined("a ball has no volume")
    log_volumes = dimensions * (np.log(np.pi) / 2 + np.log(radii / radii.max())) - gammaln(dimensions / 2 + 1)
    log_densities = np.log(sizes) - log_volumes
    with np.errstate(over="ignore"):
        return float(np.exp(log_densities - log_densities.max()).std() * np.exp(log_densities.max()))


_measure = partial(Measure, family="overlap")
MEASURES = [
    _measure(
        "Clust",
        lambda problem: problem.shared(cores).mean(),
        "Clusters of local sets per row",
        per_row=lambda problem: problem.shared(cores),
    ),
    _measure("ONB", onb, "Balls per row to cover each class", per_row=_is_centre),
    _measure("DBC", dbc, "Centres of those balls on the boundary"),
    _measure("NSG", lambda problem: problem.shared(cover).sizes.mean(), "Rows per ball", higher_is_harder=False),
    _measure("ICSV", icsv, "Spread of the balls' densities"),
]
