"""Whether close rows share a class (Lorena et al. 2019, section 2.3)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Problem, Undefined, kernel

SHUFFLED_N2_ROWS = 256


def _on_boundary(tree: NDArray, labels: NDArray) -> NDArray:
    boundary = np.zeros(len(labels))
    boundary[tree[labels[tree[:, 0]] != labels[tree[:, 1]]]] = 1
    return boundary


def n1_rows(problem: Problem) -> NDArray:
    return _on_boundary(problem.tree, problem.y)


def n1(problem: Problem) -> float:
    return n1_rows(problem).sum() / len(problem)


def n1_shuffled(problem: Problem, labelings: NDArray) -> NDArray:
    return np.array([_on_boundary(problem.tree, labels).mean() for labels in labelings])


def _distance_ratio(friend: NDArray, enemy: NDArray) -> float:
    counted = np.isfinite(friend) & np.isfinite(enemy)
    if not np.count_nonzero(counted):
        return np.nan
    between = enemy[counted].sum()
    return friend[counted].sum() / between if between else np.inf


def _ratio_of_all_rows(problem: Problem) -> float:
    return _distance_ratio(problem.neighbours.friend_distance, problem.neighbours.enemy_distance)


def n2_raw(problem: Problem) -> float:
    ratio = problem.shared(_ratio_of_all_rows)
    if np.isnan(ratio):
        raise Undefined("no row has both a neighbour of its own class and one of another")
    return ratio


def n2(problem: Problem) -> float:
    return 1 - 1 / (1 + n2_raw(problem))


def n2_rows(problem: Problem) -> NDArray:
    friend, enemy = problem.neighbours.friend_distance, problem.neighbours.enemy_distance
    return np.divide(friend, friend + enemy, out=np.ones(len(problem)), where=(enemy > 0) & np.isfinite(friend))


def n2_raw_shuffled(problem: Problem, labelings: NDArray) -> NDArray:
    # Both forms of N2 share the search. An array cannot be a key, but its bytes can.
    return problem.shared(_shuffled_ratios, labelings.astype(np.int16).tobytes())


def _shuffled_ratios(problem: Problem, labeling_bytes: bytes) -> NDArray:
    """Taken over a sample of the rows, each against all rows."""
    labelings = np.frombuffer(labeling_bytes, np.int16).reshape(-1, len(problem))
    rows = np.random.default_rng(problem.seed).permutation(len(problem))[:SHUFFLED_N2_ROWS]
    friend, enemy = np.empty((2, len(labelings), len(rows)))
    for k, row in enumerate(rows):
        for order, distances in _ever_farther(problem, row):
            found = np.full((2, len(labelings)), np.inf)
            _first_of_each(order.copy(), distances.copy(), labelings, row, found)  # Copies are all of one type.
            friend[:, k], enemy[:, k] = found
            if found.max() < np.inf:
                break
    return np.array([_distance_ratio(*pair) for pair in zip(friend, enemy, strict=True)])


def _ever_farther(problem: Problem, row: int) -> Iterator[tuple[NDArray, NDArray]]:
    """A row's ten nearest rows with their distances, then its 500 nearest, then all."""
    yield problem.neighbours.nearest[row], problem.neighbours.distances[row]
    distances = problem.distances_from(np.array([row]))[0]
    for count in (min(500, len(problem)), len(problem)):
        near = np.argpartition(distances, count - 1)[:count]
        near = near[np.argsort(distances[near])]
        yield near, distances[near]


@kernel
def _first_of_each(order: NDArray, distances: NDArray, labelings: NDArray, row: int, found: NDArray) -> None:
    """Under each labelling, the distance to the row's first friend and to its first enemy."""
    for k, labels in enumerate(labelings):
        for place, other in enumerate(order):
            side = int(labels[other] != labels[row])
            found[side, k] = min(found[side, k], distances[place])
            if max(found[0, k], found[1, k]) < np.inf:
                break


def n2_shuffled(problem: Problem, labelings: NDArray) -> NDArray:
    return 1 - 1 / (1 + n2_raw_shuffled(problem, labelings))


def n3_rows(problem: Problem) -> NDArray:
    return problem.neighbours.enemy_share


def n3(problem: Problem) -> float:
    return n3_rows(problem).sum() / len(problem)


def n3_shuffled(problem: Problem, labelings: NDArray) -> NDArray:
    return (labelings != labelings[:, problem.neighbours.nearest[:, 0]]).mean(axis=1)


def n4(problem: Problem) -> float:
    return problem.interpolation_errors.sum() / len(problem)


def n4_classes(problem: Problem) -> NDArray:
    return np.bincount(problem.y, problem.interpolation_errors) / problem.counts


def t1(problem: Problem) -> float:
    return np.count_nonzero(problem.centres) / len(problem)


def lsc_rows(problem: Problem) -> NDArray:
    return 1 - problem.neighbours.local_set / len(problem)


def lsc(problem: Problem) -> float:
    return 1 - problem.neighbours.local_set.sum() / len(problem) ** 2


_measure = partial(Measure, family="neighbourhood", default=True, is_normalised=True)
MEASURES = [
    _measure("N1", n1, "Rows on the boundary between classes", per_row=n1_rows, shuffled=n1_shuffled),
    _measure("N2", n2, "Distance within classes against between", per_row=n2_rows, shuffled=n2_shuffled),
    _measure("N3", n3, "Rows whose nearest row has another class", per_row=n3_rows, shuffled=n3_shuffled),
    _measure("N4", n4, "1-NN error between rows of a class", per_class=n4_classes),
    _measure("T1", t1, "Spheres per row to cover the classes", per_row=lambda problem: 1.0 * problem.centres),
    _measure("LSC", lsc, "How small the one-class surroundings are", per_row=lsc_rows),
    _measure("N2_raw", n2_raw, "N2 as a plain ratio", shuffled=n2_raw_shuffled, is_normalised=False),
]
