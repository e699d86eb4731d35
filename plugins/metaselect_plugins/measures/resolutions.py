"""Overlap seen at several resolutions (Singh 2003; Armano and Tamponi 2016)."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.cluster import KMeans

from metaselect import Measure, Problem, kernel
from metaselect_plugins.measures.passes import distance_blocks

RESOLUTIONS, MOST_NEIGHBOURS = 32, 11
LARGEST_AREA = 0.702
"""Singh divides the area under the curve of purity by this."""
RADII, CLUSTERS = np.array([0.25, 0.5, 0.75]), 3


def _grids(problem: Problem) -> list[NDArray]:
    """Each row's cell, when every column is cut into 1, 2, 3 and more equal parts."""
    salts, grids = np.random.default_rng(0).integers(2**62, size=problem.X.shape[1]), []
    for parts in range(1, RESOLUTIONS + 1):
        places = np.maximum(np.ceil(problem.X * parts - 1e-9) - 1, 0).astype(np.int64)
        grids.append(np.unique(places @ salts, return_inverse=True)[1])  # A hash stands for each cell's places.
    return grids


def _weighted(by_resolution: list[float]) -> NDArray:
    """Each finer resolution counts half as much."""
    return np.array(by_resolution) / 2.0 ** np.arange(RESOLUTIONS)


def purity(problem: Problem) -> float:
    count, purities = len(problem.counts), []
    for cell in problem.shared(_grids):
        keys, rows = np.unique(cell * count + problem.y, return_counts=True)
        sizes = np.bincount(cell)
        squares = np.bincount(keys // count, rows**2) / sizes**2
        purities.append(sizes @ np.sqrt(np.maximum(squares - 1 / count, 0) * count / (count - 1)) / len(problem))
    curve = _weighted(purities)
    return (
        np.trapezoid((curve - curve.min()) / np.ptp(curve), dx=1 / (RESOLUTIONS - 1)) / LARGEST_AREA
        if curve.any()
        else 0.0
    )


def neighbourhood_separability(problem: Problem) -> float:
    means = []
    for cell in problem.shared(_grids):
        order, bounds = np.argsort(cell, kind="stable"), np.append(0, np.bincount(cell).cumsum())
        means.append(_separability(problem.X[order], problem.y[order], bounds) / len(problem))
    return float(np.trapezoid(_weighted(means), dx=1 / (RESOLUTIONS - 1)))


@kernel
def _separability(X: NDArray, y: NDArray, bounds: NDArray) -> float:
    """The sum over rows of the area under the share of friends among ever more neighbours within the row's cell."""
    total, squares, is_friend = 0.0, np.empty(MOST_NEIGHBOURS + 1), np.zeros(MOST_NEIGHBOURS + 1)
    for cell in range(len(bounds) - 1):
        start, stop = bounds[cell], bounds[cell + 1]
        for row in range(start, stop):
            squares[:], friends = np.inf, 0
            for other in range(start, stop):
                if other == row:
                    continue
                friends += y[other] == y[row]
                square, place = 0.0, MOST_NEIGHBOURS
                for j in range(X.shape[1]):
                    square += (X[row, j] - X[other, j]) ** 2
                while place > 0 and square < squares[place - 1]:
                    squares[place], is_friend[place] = squares[place - 1], is_friend[place - 1]
                    place -= 1
                squares[place], is_friend[place] = square, y[other] == y[row]
            count = min(friends, MOST_NEIGHBOURS)
            if count < 2:
                total += 1.0 if stop - start == 1 else is_friend[0] * count
                continue
            found = 0.0
            for k in range(count):
                found += is_friend[k]
                total += found / (k + 1) / count * (0.5 if k == 0 or k == count - 1 else 1.0)
    return total


def mrca(problem: Problem) -> NDArray:
    """Rows are clustered by how their class's lead changes with the radius. Each cluster gets its mean index."""
    leads = np.empty((len(problem), len(RADII)))
    for rows, distances in distance_blocks(problem):
        is_friend = problem.y[rows, None] == problem.y
        for k, radius in enumerate(RADII):
            is_near = distances <= radius
            near, friends = (1 + np.count_nonzero(each, axis=1) for each in (is_near, is_near & is_friend))
            leads[rows, k] = 2 * friends / near - 1
    indices = (1 - leads) @ (1 - np.arange(len(RADII)) / len(RADII)) / (2 * len(RADII))
    count = min(CLUSTERS, len(np.unique(leads, axis=0)))
    cluster = KMeans(count, n_init=1, random_state=problem.seed).fit_predict(leads)
    return np.sort(np.bincount(cluster, indices) / np.bincount(cluster))


_measure = partial(Measure, family="overlap")
MEASURES = [
    _measure("MRCA", mrca, "Hardness of three clusters of rows, over three radii"),
    _measure("purity", purity, "Purity of the cells of ever finer grids", higher_is_harder=False),
    _measure(
        "neighbourhood_separability",
        neighbourhood_separability,
        "Friends among the neighbours in those cells",
        higher_is_harder=False,
    ),
]
