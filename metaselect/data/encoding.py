"""Tables as plain numbers, the way a learner needs them: filled, scaled and one-hot."""

from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.data.columns.fields import MOST_CATEGORIES
from metaselect.data.table import Table
from metaselect.errors import InputError

Scale = Literal["standard", "range", "none"]

FEWEST_ROWS_FOR_A_COLUMN = 10
"""A column for a rarer value would let a linear fit learn its rows by heart."""


class Encoding:
    """Learns medians, scales and categories from one table and applies them to others.

    A categorical column becomes one 0/1 column for each of its 64 commonest values, a gap among them.

    Parameters
    ----------
    table : Table
        The training rows.
    scale : 'standard', 'range' or 'none'

    Attributes
    ----------
    names : list of str
        The name of each column that it gives.
    column_of : array
        The table's column behind each.
    """

    def __init__(self, table: Table, scale: Scale = "standard") -> None:
        self.numeric = table.numeric
        numbers = table.values[:, self.numeric]
        self.medians = medians(numbers)
        self.offset, self.spread = _scaling(self._filled(numbers), scale)
        self.levels = {j: _commonest(table.values[:, j]) for j in table.categories}
        self.column_of = np.array(
            [*self.numeric.tolist(), *(j for j, codes in self.levels.items() for _ in codes)], dtype=int
        )
        self.names = [table.columns[j] for j in self.numeric.tolist()] + [
            f"{table.columns[j]}={table.categories[j][int(code)] if code >= 0 else '?'}"
            for j, codes in self.levels.items()
            for code in codes
        ]

    def __call__(self, table: Table) -> Floats:
        """The table's rows as finite numbers: its numeric columns first, then the 0/1 columns."""
        numbers = table.values[:, self.numeric] if self.levels else table.values
        scaled = self._filled(numbers) - self.offset
        scaled /= self.spread
        flags = [gap_coded(table.values[:, j])[:, None] == codes for j, codes in self.levels.items()]
        return np.hstack([scaled, *flags]) if flags else scaled

    def _filled(self, numbers: Floats) -> Floats:
        gaps = np.isnan(numbers)
        return np.where(gaps, self.medians, numbers) if gaps.any() else numbers


_learnt: WeakKeyDictionary[Table, dict[str, Encoding]] = WeakKeyDictionary()


def shared_encoding(table: Table, scale: Scale) -> Encoding:
    """The encoding of a table that several classifiers are fitted on, as a fold's is. It is learnt once."""
    by_scale = _learnt.setdefault(table, {})
    if scale not in by_scale:
        by_scale[scale] = Encoding(table, scale)
    return by_scale[scale]


def common_values(counts: Ints, most: int) -> Ints:
    """The codes of a many-valued category that get a column of their own, in ascending order."""
    commonest = np.argsort(-counts, kind="stable")[:most]
    return np.sort(commonest[counts[commonest] >= FEWEST_ROWS_FOR_A_COLUMN])


def medians(numbers: Floats) -> Floats:
    """Each column's median without its gaps, or 0 for a column that has nothing else."""
    columns, count = numbers.T.copy(), len(numbers)
    known = count - np.isnan(columns).sum(axis=1)
    if (known == count).all():  # Then all middles lie at one place, and no sort is needed.
        columns.partition(count // 2)
        return columns[:, : (count + 1) // 2].max(axis=1) / 2 + columns[:, count // 2] / 2
    columns.sort()
    each = np.arange(len(columns))
    return np.where(known > 0, columns[each, np.maximum(known - 1, 0) // 2] / 2 + columns[each, known // 2] / 2, 0.0)


def gap_coded(codes: Floats) -> Floats:
    """Category codes in which a gap is a category of its own, -1."""
    return np.where(np.isnan(codes), -1.0, codes)


def _commonest(column: Floats) -> Floats:
    codes, counts = np.unique(gap_coded(column), return_counts=True)
    return np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])


def _scaling(numbers: Floats, scale: Scale) -> tuple[Floats | float, Floats | float]:
    if scale == "none":
        return 0.0, 1.0
    low = numbers.min(axis=0)
    span = numbers.max(axis=0) - low
    if scale == "range":
        return low, np.where(span > 0, span, 1.0)
    if scale == "standard":
        return numbers.mean(axis=0), np.where(span > 0, numbers.std(axis=0), 1.0)
    raise InputError(f"scale must be 'standard', 'range' or 'none', not {scale!r}.")
