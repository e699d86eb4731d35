"""Transformations of an ordinary table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaselect import Encoding, InputError, Table, TableTransformer, principal_axes
from metaselect_plugins.ranks import MidRanks


class Unchanged(TableTransformer):
    def convert(self, table: Table) -> Table:
        return table


class Rank(TableTransformer):
    def learn(self, table: Table, y: Any) -> None:
        self.ranks_ = MidRanks(table.values)

    def convert(self, table: Table) -> Table:
        values, categorical = self.ranks_(table.values), list(table.categories)
        values[:, categorical] = table.values[:, categorical]
        return Table(values, table.columns, table.categories)


class PrincipalComponents(TableTransformer):
    """`n_components` is a count, or the share of the standardised table's variance to keep."""

    def __init__(self, n_components: float = 0.95) -> None:
        self.n_components = n_components

    def learn(self, table: Table, y: Any) -> None:
        if not self.n_components > 0:
            raise InputError("n_components must be positive.")
        self.encoding_ = Encoding(table)
        rows = self.encoding_(table)
        self.centre_ = rows.mean(axis=0)
        variances, axes = principal_axes(rows - self.centre_)
        held = np.searchsorted(np.cumsum(variances), self.n_components * variances.sum()) + 1
        axes = (
            axes[:, : int(held if self.n_components < 1 else self.n_components)] if axes.size else np.eye(len(axes), 1)
        )
        # An eigenvector's sign is arbitrary; fix it so that rounding cannot flip a column.
        self.axes_ = axes * np.where(np.sqrt(np.arange(1, len(axes) + 1)) @ axes < 0, -1, 1)

    def convert(self, table: Table) -> Table:
        scores = (self.encoding_(table) - self.centre_) @ self.axes_
        return Table(scores, [f"PC{k + 1}" for k in range(scores.shape[1])])


class KBest(TableTransformer):
    """Keeps `k` columns: by default half of them, and at most 20."""

    def __init__(self, k: int | None = None) -> None:
        self.k = k

    def learn(self, table: Table, y: Any) -> None:
        if self.k is not None and self.k < 1:
            raise InputError("k must be at least 1.")
        encoding, scores = Encoding(table), np.zeros(len(table.columns))
        np.maximum.at(scores, encoding.column_of, f_statistics(encoding(table), y))
        count = self.k or min(20, (len(scores) + 1) // 2)
        self.columns_ = sorted(np.argsort(-scores, kind="stable")[:count].tolist())

    def convert(self, table: Table) -> Table:
        return table.select(self.columns_)


def f_statistics(rows: NDArray, y: Any) -> NDArray:
    """Each column's ANOVA F on a scale of 0 to 1, rounded so that row order cannot break a tie."""
    codes, centred = np.unique(y, return_inverse=True)[1], rows - rows.mean(axis=0)
    sizes = np.bincount(codes)
    between = (1 / sizes) @ (np.eye(len(sizes))[codes].T @ centred) ** 2
    within = np.maximum((centred**2).sum(axis=0) - between, 0)
    signal, noise = between * (len(rows) - len(sizes)), within * (len(sizes) - 1)
    # This is F / (1 + F), which stays finite where the classes do not vary.
    is_defined = (np.ptp(rows, axis=0) > 0) & (signal + noise > 0)
    return np.divide(signal, signal + noise, out=np.zeros(len(signal)), where=is_defined).round(10)
