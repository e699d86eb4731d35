"""What several families of measures share."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Problem

CELLS = 500_000
TIE = 1e-12


def distance_blocks(problem: Problem, rows: NDArray | None = None) -> Iterator[tuple[NDArray, NDArray]]:
    """Some rows at a time, with their distances to all rows, so that memory stays linear."""
    rows, step = np.arange(len(problem)) if rows is None else rows, max(1, CELLS // len(problem))
    for start in range(0, len(rows), step):
        yield rows[start : start + step], problem.distances_from(rows[start : start + step])


def agreement(problem: Problem, count: int) -> tuple[NDArray, NDArray]:
    """For each row's nearest rows: which have its class, and which exist at all."""
    nearest = problem.neighbours.nearest[:, :count]
    return (problem.y[nearest] == problem.y[:, None]) & (nearest >= 0), nearest >= 0


class _MeanOf:
    def __init__(self, per_row: Callable[[Problem], NDArray]) -> None:
        self.per_row = per_row

    def __call__(self, problem: Problem) -> float:
        terms = self.per_row(problem)
        return np.nan if np.isnan(terms).all() else float(np.nanmean(terms))


def mean_over_rows(name: str, per_row: Callable[[Problem], NDArray], summary: str, **facts: Any) -> Measure:
    return Measure(name, _MeanOf(per_row), summary, per_row=per_row, **facts)
