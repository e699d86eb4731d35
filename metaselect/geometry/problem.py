"""A classification problem as the measures see it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import combinations
from statistics import fmean
from typing import Any, Literal

import numpy as np

from metaselect import limits
from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.columns.fields import MOST_CATEGORIES
from metaselect.data.dataset import Dataset
from metaselect.data.encoding import common_values, gap_coded, medians
from metaselect.data.expansion import Expansion
from metaselect.data.sampling import stratified_rows
from metaselect.data.table import Table, row_ranks
from metaselect.errors import InputError
from metaselect.geometry.graph import EXACT_ROWS, Graph, count_degrees
from metaselect.geometry.kernels.distance import Space, lay_out
from metaselect.geometry.neighbours import (
    Interpolation,
    Neighbours,
    distances_from,
    find_neighbours,
    interpolation_errors,
)
from metaselect.geometry.pairs import ClassRows, Pair
from metaselect.geometry.sharing import read_only, shared_property
from metaselect.geometry.spectrum import scatter_spectrum
from metaselect.geometry.spheres import sphere_centres, sphere_radii
from metaselect.geometry.threads import over_spans
from metaselect.geometry.tree import spanning_tree

Metric = Literal["euclidean", "gower"]


class Problem:
    """Scaled rows with their classes, and geometric facts that are computed on first use and then shared.

    Rows are sorted by class and then by value, so nothing depends on the order they came in; `order` maps them back.
    Gaps are filled, numeric columns lie in 0..1, and constant columns are dropped. Every array is read-only.

    Parameters
    ----------
    X, y, groups
        As for `profile`.
    metric : 'euclidean' or 'gower'
    seed : int
        For the interpolated points and for breaking ties.
    full_counts : array, optional
        The class sizes of the whole table, if `X` is a sample of it.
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
        expansion = Expansion()
        table = expansion.fit_transform(dataset.table)
        self.expanded_from = read_only(expansion.column_of)
        """For each column of `table`, the position of the given column behind it."""
        self.dataset = dataset = replace(
            dataset,
            table=replace(table, values=read_only(table.values)),
            labels=read_only(dataset.labels),
            lines=read_only(dataset.lines),
            groups=read_only(dataset.groups),
        )
        self._shared: dict[Any, Any] = {}
        self.metric, self.seed = metric, seed
        self.features = len(dataset.table.columns)
        """The number of columns, with dates and text expanded and constant ones included."""
        self.counts = read_only(dataset.counts)
        """The number of rows in each class."""
        self.full_counts = self.counts if full_counts is None else read_only(full_counts)
        """The same for the whole table, if this problem is a sample of it."""

        values, self._columns = _scaled(dataset.table)
        self._is_category = np.array([j in table.categories for j in self._columns.tolist()], dtype=bool)
        self._has_categories = bool(np.count_nonzero(self._is_category))
        keys = [dataset.labels, row_ranks(values)]
        by_value = np.lexsort(keys if dataset.groups is None else [dataset.groups, *keys])
        self._value_rank = dataset.labels[by_value].argsort(kind="stable")
        self.order = read_only(by_value[self._value_rank])
        """The position in the input of each row."""
        self._values = read_only(values.take(self.order, axis=0))
        self.y = read_only(dataset.labels[self.order])
        """Each row's class, as a code from 0."""
        self.groups = None if dataset.groups is None else read_only(dataset.groups[self.order])

    def __len__(self) -> int:
        return len(self.y)

    def shared[T](self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """Compute `function(problem, *args, **kwargs)` once, for all measures that ask for it.

        Parameters
        ----------
        function : callable
            Measures share a result if they pass the same function object.
        *args, **kwargs
            They must be hashable.

        Returns
        -------
        object
            What the function returned, with its arrays made read-only.
        """
        key = (function, args, tuple(sorted(kwargs.items())))
        if key not in self._shared:
            self._shared[key] = read_only(function(self, *args, **kwargs))
        return self._shared[key]

    @cached_property
    def table(self) -> Table:
        """The unscaled table in this problem's row order, with its gaps, its constant columns and its names."""
        table = self.dataset.table.take(self.order)
        return replace(table, values=read_only(table.values))

    @shared_property
    def X(self) -> Floats:
        """The scaled rows, with one 0/1 column per category.

        In a category of more than 64 values, the rarer ones share one column.
        """
        if not self._has_categories:
            return self._values
        limits.ENCODED_CELLS.check(len(self) * len(self.column_of), "The table")
        first = np.searchsorted(self.column_of, self._columns)
        X = np.zeros((len(self), len(self.column_of)))
        X[:, first[~self._is_category]] = self._values[:, ~self._is_category]
        varies = self._pooled_codes.any(axis=0)
        X[np.arange(len(self))[:, None], first[self._is_category][varies] + self._pooled_codes[:, varies]] = 1
        return X

    @shared_property
    def _pooled_codes(self) -> Ints:
        codes = self._values[:, self._is_category].astype(np.int64)
        for j in np.flatnonzero(codes.max(axis=0) >= MOST_CATEGORIES):
            counts = np.bincount(codes[:, j])
            common = common_values(counts, MOST_CATEGORIES - 1)
            pooled = np.full(len(counts), len(common))
            pooled[common] = np.arange(len(common))
            codes[:, j] = pooled[codes[:, j]]
        return codes

    @shared_property
    def column_of(self) -> Ints:
        """The input column behind each column of `X`."""
        widths = np.ones(len(self._columns), dtype=np.int64)
        values = self._pooled_codes.max(axis=0) + 1
        widths[self._is_category] = np.where(values > 1, values, 0)  # A category of rare values alone has no column.
        return np.repeat(self._columns, widths)

    @shared_property
    def classes(self) -> Sequence[ClassRows]:
        """Each class's rows of `X`, with the range, mean and variance of every column."""
        return ClassRows.of_each(self.X, self.counts)

    @shared_property
    def _mean(self) -> Floats:
        return self.X.sum(axis=0) / len(self)

    @shared_property
    def scatter(self) -> tuple[Floats, Floats]:
        """Each column of `X`'s sum of squares between the classes, and within them."""
        means = np.array([part.mean for part in self.classes])
        between = self.counts @ (means - self.counts @ means / len(self)) ** 2
        return between, self.counts @ np.array([part.variance for part in self.classes])

    @shared_property
    def pairs(self) -> Sequence[Pair]:
        """Every pair of classes."""
        return [Pair(a, b) for a, b in combinations(self.classes, 2)]

    @shared_property
    def fitted_pairs(self) -> Sequence[Pair]:
        """The pairs with their linear SVMs fitted, on all cores."""
        pairs, work = self.pairs, 100 * self.X.size * len(self.counts)
        over_spans(lambda start, stop: [pair.plane for pair in pairs[start:stop]], len(pairs), work)
        return pairs

    def mean_over_pairs(self, function: Callable[[Pair], float]) -> float:
        """Extend a two-class measure to any number of classes."""
        return fmean(map(function, self.pairs))

    def rows_over_pairs(self, function: Callable[[Pair], Any]) -> Floats:
        """Average a per-row value over the pairs that each row is in."""
        total = np.zeros(len(self))
        for pair in self.pairs:
            values = function(pair)
            total[pair.a.span] += values[: len(pair.a.X)]
            total[pair.b.span] += values[len(pair.a.X) :]
        return total / (len(self.counts) - 1)

    @shared_property
    def spectrum(self) -> Floats:
        """The variance along each principal component of `X`, largest first."""
        return scatter_spectrum(self.X - self._mean) / len(self)

    @shared_property
    def neighbours(self) -> Neighbours:
        """Each row's nearest friend, nearest enemy, local set and ten nearest rows."""
        return find_neighbours(self._space)

    def distances_from(self, rows: Ints) -> Floats:
        """The distances from a few rows to all rows; infinite to a row itself and to its own group."""
        return distances_from(self._space, np.arange(len(self))[np.asarray(rows, dtype=np.int64)])

    @shared_property
    def tree(self) -> Ints:
        """The edges of the minimum spanning tree, as pairs of rows."""
        return spanning_tree(self._space, self.neighbours)

    @shared_property
    def radii(self) -> Floats:
        """The radius at which each row's sphere touches that of its nearest enemy."""
        return sphere_radii(self._space, self.neighbours)

    @shared_property
    def centres(self) -> Bools:
        """The rows whose spheres cover all the others."""
        return sphere_centres(self._space, self.neighbours, self.radii)

    @shared_property
    def graph(self) -> Graph:
        """The graph of close rows of one class. Above 20,000 rows it is that of a sample."""
        if len(self) <= EXACT_ROWS:
            return Graph(self._space, is_sample=False)
        return Graph(self._lay_out(stratified_rows(self.y, EXACT_ROWS, self.seed)), is_sample=True)

    @shared_property
    def degrees(self) -> Ints:
        """Each row's exact number of edges in the graph, at any size."""
        return self.graph.degrees if len(self) <= EXACT_ROWS else count_degrees(self._space)

    @shared_property
    def interpolation(self) -> Interpolation:
        """One seeded point per row, on the line between two different rows of its class."""
        # Draws are dealt to the rows in an order that neither the classes' names nor the columns' order changes.
        key = (self.X @ (1 + self._mean)).round(9)
        by_key = np.lexsort((self._value_rank, key))
        by_class = self.y[by_key].argsort(kind="stable")
        rows = by_key[by_class]
        first_draw, second_draw, weight = _draws(self.seed, len(self))[0].take(by_class, axis=1)
        class_size, class_start = self.counts[self.y], (self.counts.cumsum() - self.counts)[self.y]
        first = (first_draw * class_size).astype(np.int64)
        step = 1 + (second_draw * (class_size - 1)).astype(np.int64)  # never 0, so that the ends differ
        second = (first + step) % class_size
        return Interpolation(rows[class_start + first], rows[class_start + second], weight.copy())

    @shared_property
    def interpolation_errors(self) -> Floats:
        """The 1-NN error on each point of `interpolation`."""
        return interpolation_errors(self._space, self.interpolation, self.neighbours.enemy_distance)

    def relabelled(self, labels: Ints) -> Problem:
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
        tags = _draws(self.seed, len(self))[1][self._value_rank]
        groups = np.empty(0, np.int64) if self.groups is None else self.groups[rows].copy()
        numbers = values[:, ~is_category] if self._has_categories else values
        return lay_out(
            numbers, values[:, is_category], self.metric == "euclidean", self.y[rows].copy(), groups, tags[rows]
        )


@lru_cache(maxsize=2)
def _draws(seed: int, count: int) -> tuple[Floats, Ints]:
    """Three fractions and an odd tag for each row. Seeding takes as long as a measure of a small table."""
    fractions, tags = (np.random.default_rng([seed, stream]) for stream in (1, 2))
    return fractions.random((3, count)), tags.integers(2**63, size=count) | 1


def _scaled(table: Table) -> tuple[Floats, Ints]:
    """The columns that vary, with numbers in 0..1 and categories as codes from 0, and their indices."""
    values = table.values.copy()
    for j in table.categories:
        values[:, j] = np.unique(gap_coded(values[:, j]), return_inverse=True)[1]
    if np.count_nonzero(gaps := np.isnan(values)):
        values = np.where(gaps, medians(values), values)
    values /= 2  # so that no range overflows
    low = values.min(axis=0)
    span = values.max(axis=0) - low
    varying = span.nonzero()[0]
    for j in table.categories:
        span[j] = 0.5
    if len(varying) < len(span):
        values = values.take(varying, axis=1)
    values -= low[varying]
    values /= span[varying]
    return values, varying
