"""Entropies of the columns and the class (Michie et al. 1994; Kalousis and Hilario 2001), under pymfe's names."""

from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from metaselect import Measure, Problem
from metaselect_plugins.measures.statistical import numbers, ordered, quantiles

MOST_PAIRED_COLUMNS = 32
"""Of a wider table, `attr_conc` pairs this many evenly spaced columns."""


def _codes(problem: Problem) -> list[NDArray]:
    """Each column as codes. Numbers are cut into bins of equal frequency, as many as the cube root of the rows."""
    table, count = problem.table, len(problem.table.numeric)
    bins = max(1, int(len(problem) ** (1 / 3)))
    edges = quantiles(problem.shared(ordered)[:count], np.linspace(0, 1, bins + 1)[1:]).T
    binned = [
        np.searchsorted(cuts, column) for cuts, column in zip(edges, problem.shared(numbers)[:count], strict=True)
    ]
    by_position = dict(zip(table.numeric.tolist(), binned, strict=True))
    by_position |= {j: np.unique(table.codes(j), return_inverse=True)[1] for j in table.categories}
    return [by_position[j] for j in sorted(by_position)]


def _joint(first: NDArray, second: NDArray) -> NDArray:
    """The share of the rows with each pair of codes."""
    shape = first.max() + 1, second.max() + 1
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape) / len(first)


def _with_class(problem: Problem) -> list[NDArray]:
    return [_joint(codes, problem.y) for codes in problem.shared(_codes)]


def _bits(shares: NDArray) -> float:
    return float(entr(shares).sum() / np.log(2))


def _concentration(joint: NDArray) -> float:
    """Goodman and Kruskal's tau: how much of the first variable's variation the second explains."""
    of_second, unexplained = joint.sum(axis=0), (joint.sum(axis=1) ** 2).sum()
    explained = ((joint**2).sum(axis=0)[of_second > 0] / of_second[of_second > 0]).sum()
    return (explained - unexplained) / (1 - unexplained) if unexplained < 1 - 1e-12 else np.nan


def class_ent(problem: Problem) -> float:
    return _bits(problem.counts / len(problem))


def attr_ent(problem: Problem) -> NDArray:
    return np.array([_bits(joint.sum(axis=1)) for joint in problem.shared(_with_class)])


def joint_ent(problem: Problem) -> NDArray:
    return np.array([_bits(joint) for joint in problem.shared(_with_class)])


def mut_inf(problem: Problem) -> NDArray:
    return np.maximum(attr_ent(problem) + class_ent(problem) - joint_ent(problem), 0).round(12)


def _per_bit_of_information(problem: Problem, bits: float) -> float:
    information = problem.shared(mut_inf).mean()
    return bits / information if information > 0 else np.inf


def attr_conc(problem: Problem) -> NDArray:
    codes = problem.shared(_codes)
    some = [codes[j] for j in np.unique(np.linspace(0, len(codes) - 1, MOST_PAIRED_COLUMNS).astype(int))]
    some = [each for each in some if each.max() < 1000]  # A table of two such columns would be huge and nearly empty.
    joints = (_joint(first, second) for first, second in combinations(some, 2))
    return np.array([_concentration(each) for joint in joints for each in (joint, joint.T)])


_measure = partial(Measure, family="info_theory")
_easier = partial(_measure, higher_is_harder=False)
MEASURES = [
    _measure("class_ent", class_ent, "Entropy of the class"),
    _measure("attr_ent", attr_ent, "Each column's entropy"),
    _measure("joint_ent", joint_ent, "Joint entropy of each column and the class"),
    _easier("mut_inf", lambda problem: problem.shared(mut_inf), "Information of each column on the class"),
    _measure(
        "eq_num_attr",
        lambda problem: _per_bit_of_information(problem, class_ent(problem)),
        "Average columns needed to give the class",
    ),
    _measure(
        "ns_ratio",
        lambda problem: _per_bit_of_information(problem, attr_ent(problem).mean()) - 1,
        "Useless information against useful",
    ),
    _easier(
        "class_conc",
        lambda problem: np.array(list(map(_concentration, problem.shared(_with_class)))),
        "How far the class explains each column",
    ),
    _measure("attr_conc", attr_conc, "How far each column explains each other"),
]
