"""The shape of the graph that joins close rows of one class (Lorena et al. 2019, section 2.4)."""

from functools import partial

import numpy as np

from metaselect import Estimate, Measure, Problem


def density(problem: Problem) -> float:
    return 1 - problem.degrees.sum() / (len(problem) * (len(problem) - 1))


def clustering(problem: Problem) -> float:
    graph = problem.graph
    possible = graph.degrees * (graph.degrees - 1) / 2
    return _marked(problem, 1 - (graph.triangles / np.maximum(possible, 1)).sum() / len(possible))


def hubs(problem: Problem) -> float:
    scores = problem.graph.hub_scores
    return _marked(problem, 1 - scores.sum() / len(scores))


def _marked(problem: Problem, value: float) -> float:
    return Estimate(value) if problem.graph.is_sample else value


_measure = partial(Measure, family="network", default=True, is_normalised=True)
MEASURES = [
    _measure("Density", density, "Pairs that are not close and of one class"),
    _measure("ClsCoef", clustering, "How loosely close rows cluster"),
    _measure("Hubs", hubs, "How few rows lie in the densest region"),
]
