"""Instance hardness (Smith et al. 2014; Arruda et al. 2020): PyHard's 19 measures, from 0 to 1 for every row."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaselect import Problem
from metaselect_plugins.measures import hardness_models as models
from metaselect_plugins.measures.neighbourhood import n2_rows
from metaselect_plugins.measures.passes import TIE, agreement, distance_blocks, mean_over_rows


def _class_sizes(problem: Problem) -> NDArray:
    return problem.counts[problem.y]


def disagreeing(problem: Problem) -> NDArray:
    agrees, exists = agreement(problem, 10)
    return 1 - agrees.sum(axis=1) / np.maximum(exists.sum(axis=1), 1)


def class_balance(problem: Problem) -> NDArray:
    count = len(problem.counts)
    return (1 - _class_sizes(problem) / len(problem) + 1 / count) * count / (count + 1)


def crossing_edges(problem: Problem) -> NDArray:
    ends = problem.tree.ravel()
    crosses = np.repeat(problem.y[problem.tree[:, 0]] != problem.y[problem.tree[:, 1]], 2)
    return np.bincount(ends, crosses, len(problem)) / np.maximum(np.bincount(ends, minlength=len(problem)), 1)


def _reaches(problem: Problem) -> tuple[NDArray, NDArray]:
    """For each row, the distance to its farthest friend, and the number of other rows' local sets that hold it."""
    farthest, holders = np.zeros((2, len(problem)))
    for part in problem.classes:
        for rows, distances in distance_blocks(problem, np.arange(len(problem))[part.span]):
            friends = distances[:, part.span]
            farthest[rows] = np.where(np.isfinite(friends), friends, 0).max(axis=1)
            holders[part.span] += (friends < problem.neighbours.enemy_distance[rows, None] - TIE).sum(axis=0)
    return farthest, holders


def local_radius(problem: Problem) -> NDArray:
    farthest, enemy = problem.shared(_reaches)[0], problem.neighbours.enemy_distance
    return 1 - np.divide(enemy, farthest, out=np.ones(len(problem)), where=enemy < farthest)


def harmfulness(problem: Problem) -> NDArray:
    enemy = problem.neighbours.enemy
    return np.bincount(enemy[enemy >= 0], minlength=len(problem)) / (len(problem) - _class_sizes(problem))


def _overlaps(problem: Problem) -> tuple[NDArray, NDArray]:
    """For each cell, over its class's pairs: whether it is in the overlap of the ranges, and how near to its middle."""
    inside, central = np.zeros((2, len(problem), max(1, problem.X.shape[1])))
    for pair in problem.pairs if problem.X.size else ():
        low, high = np.maximum(pair.a.low, pair.b.low), np.minimum(pair.a.high, pair.b.high)
        for part in (pair.a, pair.b):
            width, gap = np.abs(high - low), np.abs(part.X - (low + high) / 2)
            inside[part.span] += (low <= part.X) & (high >= part.X)
            central[part.span] += np.divide(width, width + gap, out=np.ones_like(gap), where=gap > 0)
    return inside / (len(problem.counts) - 1), central / (len(problem.counts) - 1)


def _centrality(problem: Problem, over_columns: Any) -> NDArray:
    return over_columns(problem.shared(_overlaps)[1], axis=1)


_measure = partial(mean_over_rows, family="hardness")
MEASURES = [
    _measure("IH_kDN", disagreeing, "Other classes among the ten nearest rows"),
    _measure("IH_DS", models.disjunct_size, "How small the row's leaf is in a full tree"),
    _measure("IH_DCP", models.disjunct_impurity, "Other classes in the row's leaf of a pruned tree"),
    _measure("IH_TD_P", partial(models.depth, is_pruned=True), "Depth of the row's leaf in a pruned tree"),
    _measure("IH_TD_U", partial(models.depth, is_pruned=False), "Depth of the row's leaf in a full tree"),
    _measure("IH_CL", models.unlikelihood, "How unlikely Naive Bayes finds the row's class"),
    _measure("IH_CLD", models.likelihood_gap, "How far another class leads under Naive Bayes"),
    _measure(
        "IH_MV",
        lambda problem: 1 - _class_sizes(problem) / problem.counts.max(),
        "How small the row's class is beside the largest",
    ),
    _measure("IH_CB", class_balance, "How far the row's class is below an even share"),
    _measure("IH_N1", crossing_edges, "The row's tree edges that lead to another class"),
    _measure("IH_N2", n2_rows, "Distance to a friend against that to an enemy"),
    _measure(
        "IH_LSC",
        lambda problem: 1 - problem.neighbours.local_set / _class_sizes(problem),
        "The row's class outside its local set",
    ),
    _measure("IH_LSR", local_radius, "How short the row's local set falls of its class"),
    _measure("IH_Harmfulness", harmfulness, "Rows whose nearest enemy this row is"),
    _measure(
        "IH_Usefulness",
        lambda problem: 1 - problem.shared(_reaches)[1] / _class_sizes(problem),
        "Friends whose local sets lack this row",
    ),
    _measure(
        "IH_F1", lambda problem: problem.shared(_overlaps)[0].mean(axis=1), "The row's columns that lie in an overlap"
    ),
    _measure(
        "IH_F2", partial(_centrality, over_columns=np.min), "Nearness to the overlap's middle, in the best column"
    ),
    _measure("IH_F3", partial(_centrality, over_columns=np.mean), "The same, on average"),
    _measure("IH_F4", partial(_centrality, over_columns=np.max), "The same, in the worst column"),
]
