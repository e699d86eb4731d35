"""A classification problem as the measures see it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, Literal

import numpy as np

from metaselect import limits
from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.columns.fields import MOST_CATEGORIES
from metaselect.data.dataset import Dataset
from metaselect.data.encoding import common_values, gap_coded, medians
from metaselect.data.expansion import expanded
from metaselect.data.splitting import stratified_rows
from metaselect.data.table import Table, row_ranks
from metaselect.errors import InputError
from metaselect.geometry.graph import EXACT_ROWS, Graph, count_degrees
from metaselect.geometry.kernels.distance import Space, lay_out
from metaselect.geometry.neighbours import Blend, Neighbours, blend_errors, distances_from, find_neighbours
from metaselect.geometry.pairs import ClassRows, Pair
from metaselect.geometry.spectrum import scatter_spectrum
from metaselect.geometry.spheres import sphere_centres, sphere_radii
from metaselect.geometry.threads import over_spans
from metaselect.geometry.tree import spanning_tree

Metric = Literal["euclidean", "gower"]


class Problem:
    """Scaled rows with their classes, and geometric facts that are computed on first use and then shared.

    Rows are sorted by class and then by value, so nothing depends on the order they came in; `order` maps them back.
    Gaps are filled, numeric columns lie in 0..1, and constant columns are dropped.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        metric: Metric = "euclidean",
        groups: Any = None,
        seed: int = 0,
        full_counts: Ints | None = None,
    ) -> None:
        if metric not in ("euclidean", "gower"):
            raise InputError(f"The metric must be 'euclidean' or 'gower', not {metric!r}.")
        dataset = Dataset.of(X, y, groups)
        self.dataset = dataset = replace(dataset, table=expanded(dataset.table))
        self.metric, self.seed = metric, seed
        self.features = len(dataset.table.columns)
        """The number of columns, with dates and text expanded and constant ones included."""
        self.counts = dataset.counts
        """The number of rows in each class."""
        self.full_counts = self.counts if full_counts is None else full_counts
        """The same for the whole table, if this problem is a sample of it."""

        values, self._columns = _scaled(dataset.table)
        self._is_category = np.isin(self._columns, list(dataset.table.categories))
        keys = [dataset.labels, row_ranks(values)]
        by_value = np.lexsort(keys if dataset.groups is None else [dataset.groups, *keys])
        self._value_rank = np.argsort(dataset.labels[by_value], kind="stable")
        self.order = by_value[self._value_rank]
        """The position in the input of each row."""
        self._values = _frozen(values[self.order])
        self.y = _frozen(dataset.labels[self.order])
        """Each row's class, as a code from 0."""
        self.groups = None if dataset.groups is None else dataset.groups[self.order]

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def X(self) -> Floats:
        """The scaled rows, with one 0/1 column per category. Read-only, since all measures share it.

        In a category of more than 64 values, the rarer ones share one column.
        """
        if not self._is_category.any():
            return self._values
        limits.ENCODED_CELLS.check(len(self) * len(self.column_of), "The table")
        first = np.searchsorted(self.column_of, self._columns)
        X = np.zeros((len(self), len(self.column_of)))
        X[:, first[~self._is_category]] = self._values[:, ~self._is_category]
        varies = self._pooled_codes.any(axis=0)
        X[np.arange(len(self))[:, None], first[self._is_category][varies] + self._pooled_codes[:, varies]] = 1
        return _frozen(X)

    @cached_property
    def _pooled_codes(self) -> Ints:
        codes = self._values[:, self._is_category].astype(np.int64)
        for j in np.flatnonzero(codes.max(axis=0) >= MOST_CATEGORIES):
            counts = np.bincount(codes[:, j])
            common = common_values(counts, MOST_CATEGORIES - 1)
            pooled = np.full(len(counts), len(common))
            pooled[common] = np.arange(len(common))
            codes[:, j] = pooled[codes[:, j]]
        return codes

    @cached_property
    def column_of(self) -> Ints:
        """The input column behind each column of `X`."""
        widths = np.ones(len(self._columns), dtype=np.int64)
        values = self._pooled_codes.max(axis=0) + 1
        widths[self._is_category] = np.where(values > 1, values, 0)  # A category of rare values alone has no column.
        return np.repeat(self._columns, widths)

    @cached_property
    def classes(self) -> list[ClassRows]:
        """Each class's rows of `X`, with the range, mean and variance of every column."""
        bounds = [0, *np.cumsum(self.counts).tolist()]
        return [ClassRows.of(self.X, slice(start, stop)) for start, stop in pairwise(bounds)]

    @cached_property
    def scatter(self) -> tuple[Floats, Floats]:
        """Each column of `X`'s sum of squares between the classes, and within them."""
        means = np.array([part.mean for part in self.classes])
        between = self.counts @ (means - self.counts @ means / len(self)) ** 2
        return between, self.counts @ np.array([part.variance for part in self.classes])

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every pair of classes."""
        return [Pair(a, b) for a, b in combinations(self.classes, 2)]

    @cached_property
    def fitted_pairs(self) -> list[Pair]:
        """The pairs with their linear SVMs fitted, on all cores."""
        pairs, work = self.pairs, 100 * self.X.size * len(self.counts)
        over_spans(lambda start, stop: [pair.plane for pair in pairs[start:stop]], len(pairs), work)
        return pairs

    def mean_over_pairs(self, function: Callable[[Pair], float]) -> float:
        """Extend a two-class measure to any number of classes."""
        return float(np.mean([function(pair) for pair in self.pairs]))

    def rows_over_pairs(self, function: Callable[[Pair], Any]) -> Floats:
        """Average a per-row value over the pairs that each row is in."""
        total = np.zeros(len(self))
        for pair in self.pairs:
            values = function(pair)
            total[pair.a.span] += values[: len(pair.a.X)]
            total[pair.b.span] += values[len(pair.a.X) :]
        return total / (len(self.counts) - 1)

    @cached_property
    def spectrum(self) -> Floats:
        """The variance along each principal component of `X`, largest first."""
        return scatter_spectrum(self.X - self.X.mean(axis=0)) / len(self)

    @cached_property
    def neighbours(self) -> Neighbours:
        """Each row's nearest friend, nearest enemy, local set and ten nearest rows."""
        return find_neighbours(self._space)

    def distances_from(self, rows: Ints) -> Floats:
        """The distances from a few rows to all rows; infinite to a row itself and to its own group."""
        return distances_from(self._space, np.arange(len(self))[np.asarray(rows, dtype=np.int64)])

    @cached_property
    def tree(self) -> Ints:
        """The edges of the minimum spanning tree, as pairs of rows."""
        return spanning_tree(self._space, self.neighbours)

    @cached_property
    def radii(self) -> Floats:
        """The radius at which each row's sphere touches that of its nearest enemy."""
        return sphere_radii(self._space, self.neighbours)

    @cached_property
    def centres(self) -> Bools:
        """The rows whose spheres cover all the others."""
        return sphere_centres(self._space, self.neighbours, self.radii)

    @cached_property
    def graph(self) -> Graph:
        """The graph of close rows of one class. Above 20,000 rows it is that of a sample."""
        if len(self) <= EXACT_ROWS:
            return Graph(self._space, is_sample=False)
        return Graph(self._lay_out(stratified_rows(self.y, EXACT_ROWS, self.seed)), is_sample=True)

    @cached_property
    def degrees(self) -> Ints:
        """Each row's exact number of edges in the graph, at any size."""
        return self.graph.degrees if len(self) <= EXACT_ROWS else count_degrees(self._space)

    @cached_property
    def blend(self) -> Blend:
        """One seeded point per row, on the line between two different rows of its class."""
        # Draws follow an order that neither the classes' names nor the columns' order changes.
        key = np.round(self.X @ (1 + self.X.mean(axis=0)), 9)
        by_key = np.lexsort((self._value_rank, key))
        in_class = np.argsort(self.y[by_key], kind="stable")
        rows = by_key[in_class]
        draws = np.random.default_rng([self.seed, 1]).random((3, len(self)))[:, in_class]
        size, start = self.counts[self.y], (np.cumsum(self.counts) - self.counts)[self.y]
        first = (draws[0] * size).astype(np.int64)
        second = (first + 1 + (draws[1] * (size - 1)).astype(np.int64)) % size
        return Blend(rows[start + first], rows[start + second], draws[2].copy())

    @cached_property
    def blend_errors(self) -> Floats:
        """The 1-NN error on each point of `blend`."""
        return blend_errors(self._space, self.blend)

    def relabelled(self, labels: Ints) -> "Problem":
        """The same rows under other class codes, given in this problem's row order."""
        in_input_order = np.empty_like(labels)
        in_input_order[self.order] = labels
        dataset = replace(self.dataset, labels=in_input_order).take(slice(None))
        return Problem(dataset, metric=self.metric, seed=self.seed)

    @cached_property
    def _space(self) -> Space:
        return self._lay_out(slice(None))

    def _lay_out(self, rows: Any) -> Space:
        values, is_category = self._values[rows], self._is_category
        tags = np.random.default_rng([self.seed, 2]).integers(2**63, size=len(self))[self._value_rank] | 1
        groups = np.empty(0, np.int64) if self.groups is None else self.groups[rows]
        numbers = values[:, ~is_category] if is_category.any() else values
        return lay_out(
            numbers, values[:, is_category], self.metric == "euclidean", self.y[rows].copy(), groups, tags[rows]
        )


def _scaled(table: Table) -> tuple[Floats, Ints]:
    """The columns that vary, with numbers in 0..1 and categories as codes from 0, and their indices."""
    values = table.values.copy()
    for j in table.categories:
        values[:, j] = np.unique(gap_coded(values[:, j]), return_inverse=True)[1]
    if (gaps := np.isnan(values)).any():
        values = np.where(gaps, medians(values), values)
    values /= 2  # so that no range overflows
    low = values.min(axis=0)
    span = values.max(axis=0) - low
    varying = np.flatnonzero(span > 0)
    span[list(table.categories)] = 0.5
    if len(varying) < len(span):
        values = values.take(varying, axis=1)
    values -= low[varying]
    values /= span[varying]
    return values, varying


def _frozen(array: Any) -> Any:
    array.flags.writeable = False
    return array
