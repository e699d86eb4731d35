"""A sampler, such as those of imbalanced-learn, seen as a transformation of tables."""

from typing import Any

import numpy as np

from metaselect.arrays import Ints
from metaselect.data.encoding import Encoding
from metaselect.data.expansion import Expansion
from metaselect.data.table import Table


class Resampling:
    """The sampler gets finite numbers from 0 to 1. If it only picks rows, those keep their own columns.

    `resampled_` has the rows to train on, their labels, and the position of each, which is -1 where rows are made up.
    """

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler

    def fit(self, table: Table, y: Ints) -> None:
        self._expansion = Expansion()
        plain = self._expansion.fit_transform(table)
        encoding = Encoding(plain, "range")
        given = encoding(plain)
        rows, labels = map(np.asarray, self.sampler.fit_resample(given.copy(), y.copy()))
        picked = np.asarray(getattr(self.sampler, "sample_indices_", []), dtype=np.int64)
        self._encoding = None if np.array_equal(given[picked], rows) else encoding
        if self._encoding is None:
            self.resampled_ = table.take(picked), labels, picked
        else:
            self.resampled_ = Table(rows.astype(np.float64), encoding.names), labels, np.full(len(rows), -1)

    def transform_to_table(self, table: Table) -> Table:
        """Rows to test on are never resampled."""
        if self._encoding is None:
            return table
        return Table(self._encoding(self._expansion.transform(table)), self._encoding.names)

    transform = transform_to_table
