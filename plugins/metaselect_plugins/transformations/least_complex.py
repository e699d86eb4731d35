"""Choosing the columns and rows that leave the simplest problem, as Bernadó-Mansilla and Macià-Antolínez propose."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

import metaselect
from metaselect import Encoding, InputError, Problem, Table, TableTransformer
from metaselect_plugins.classifiers.kernel_ridge import KernelRidgeClassifier
from metaselect_plugins.transformations.tables import f_statistics

MEASURED_ROWS, KERNEL_ROWS, REWEIGHTINGS = 1500, 500, 4
GROWTH, MOST_PRUNED = 1.35, 8
CELLS_OF_PART, ROWS_OF_PART = 300_000, (500, 5000)
VOTERS, LEAST_KEPT = 7, 0.25
MARGIN = 0.8
"""Only a kept row within this share of the distance to another class counts, which leaves room for new rows."""


class LeastComplexColumns(TableTransformer):
    """Keeps the columns on which `measure` is lowest.

    Trying every subset is out of reach, so the columns are put in two orders, and the measure is taken on the first few
    of each. One order is by the F statistic. The other is by how much a kernel's fit depends on each column, which also
    finds those that only matter together.
    """

    def __init__(self, measure: str = "kDN", random_state: int | None = None) -> None:
        self.measure = measure
        self.random_state = random_state

    def learn(self, table: Table, y: Any) -> None:
        labels = np.unique(np.asarray(y), return_inverse=True)[1].ravel()
        in_order = np.lexsort([labels, *table.values.T[:50]])
        rows = np.random.default_rng(self.random_state or 0).permutation(in_order)[:MEASURED_ROWS]
        table, labels = table.take(rows), labels[rows]

        @cache
        def complexity(columns: tuple[int, ...]) -> float:
            found = metaselect.profile(table.select(columns), labels, [self.measure], seed=self.random_state or 0)
            if len(found) != 1:
                raise InputError(f"measure must give one number, which {self.measure!r} does not.")
            [(name, value)] = found.items()
            return np.inf if np.isnan(value) else value if found.higher_is_harder(name) else -value

        count = len(table.columns)
        sizes = np.unique(np.ceil(count / GROWTH ** np.arange(np.log(count) / np.log(GROWTH) + 1))).astype(int)
        orders = _orders(table, labels)
        best = min((tuple(sorted(order[:size])) for size in sizes for order in orders), key=complexity)
        for column in [j for j in orders[0][::-1] if j in best][:MOST_PRUNED]:
            if len(best) > 1 and complexity(fewer := tuple(j for j in best if j != column)) < complexity(best):
                best = fewer
        self.columns_ = list(best)

    def convert(self, table: Table) -> Table:
        return table.select(self.columns_)


def _orders(table: Table, labels: NDArray) -> list[list[int]]:
    encoding, orders = Encoding(table), []
    rows = encoding(table)
    kernel = KernelRidgeClassifier(reweightings=REWEIGHTINGS).fit(rows[:KERNEL_ROWS], labels[:KERNEL_ROWS])
    for scores in (kernel.scales_**2 * rows.var(axis=0), f_statistics(rows, labels)):
        by_column = np.zeros(len(table.columns))
        np.maximum.at(by_column, encoding.column_of, scores)
        orders.append(np.argsort(-by_column.round(10), kind="stable").tolist())
    return orders


class LeastComplexRows(BaseEstimator):
    """A sampler that drops noisy rows (Wilson 1972), and then those that others stand for (Leyva et al. 2015).

    A row's local set is the rows that are nearer to it than any of another class. If one of those is kept, the nearest
    kept row has the right class, so the row itself is redundant. A large table is dealt into parts that are treated
    apart (Cano et al. 2005), which keeps the time linear.
    """

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        table, labels = Table.of(X), np.unique(np.asarray(y), return_inverse=True)[1].ravel()
        count = -(-len(table) // int(np.clip(CELLS_OF_PART // len(table.columns), *ROWS_OF_PART)))
        dealt = np.lexsort([*table.values.T[:50], labels])
        parts = [dealt[start::count] for start in range(count)]
        self.sample_indices_ = np.sort(np.concatenate([rows[_kept(table.take(rows), labels[rows])] for rows in parts]))
        return _rows_of(X, self.sample_indices_), _rows_of(y, self.sample_indices_)


def _kept(table: Table, labels: NDArray) -> NDArray:
    if labels.min() == labels.max():
        return np.array([0])
    clean = _without_noise(Problem(table, labels))
    return clean[_without_redundancy(Problem(table.take(clean), labels[clean]))]


def _without_noise(problem: Problem) -> NDArray:
    """A rare class can look like noise throughout, so each class keeps at least its easiest rows."""
    nearest = problem.neighbours.nearest[:, :VOTERS]
    voters, weights = problem.y[nearest], (nearest >= 0) / np.sqrt(1 + np.arange(nearest.shape[1]))
    support = np.column_stack([(weights * (voters == voters[:, [k]])).sum(axis=1) for k in range(nearest.shape[1])])
    own = (weights * (voters == problem.y[:, None])).sum(axis=1)
    is_kept = own >= support.max(axis=1)
    for part in problem.classes:
        easiest = np.argsort(-own[part.span], kind="stable")[: int(np.ceil(LEAST_KEPT * len(part.X)))]
        is_kept[part.span][easiest] = True
    return problem.order[is_kept]


def _without_redundancy(problem: Problem) -> NDArray:
    """Rows at the border have the smallest local sets and are the hardest to stand for, so they come first."""
    reach, is_covered, kept = problem.neighbours.enemy_distance, np.zeros(len(problem), dtype=bool), []
    for row in np.argsort(problem.neighbours.local_set, kind="stable"):
        if not is_covered[row]:
            kept.append(row)
            is_covered |= problem.distances_from(np.array([row]))[0] < MARGIN * reach
    return problem.order[kept]


def _rows_of(data: Any, rows: NDArray) -> Any:
    return data.iloc[rows] if isinstance(data, pd.DataFrame | pd.Series) else np.asarray(data)[rows]
