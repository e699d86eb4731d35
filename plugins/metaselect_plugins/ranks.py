"""Scaling by rank, for columns that are skewed, unbounded, or sometimes infinite or undefined."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaselect import kernel


class MidRanks:
    """Maps a value to the share of its training column that lies below it, counting ties half. NaN stays NaN."""

    def __init__(self, rows: NDArray) -> None:
        self.known = rows.T.copy()
        self.known.sort()
        self.counts = len(rows) - np.isnan(self.known).sum(axis=1)

    def __call__(self, rows: NDArray) -> NDArray:
        if rows.shape[1] != len(self.known):
            raise ValueError(f"Expected {len(self.known)} columns, not {rows.shape[1]}.")
        columns = rows.T.copy()
        _rank(self.known, self.counts, columns)
        return columns.T.copy()


@kernel
def _rank(known: NDArray, counts: NDArray, columns: NDArray) -> None:
    for j, count in enumerate(counts):
        for i, value in enumerate(columns[j]):
            if np.isnan(value) or not count:
                columns[j, i] = np.nan
                continue
            # Both ends of the ties are bisected at once, without a branch that could be mispredicted.
            below, up_to, left = 0, 0, count
            while left > 1:
                half = left // 2
                below += half * (known[j, below + half - 1] < value)
                up_to += half * (known[j, up_to + half - 1] <= value)
                left -= half
            twice = below + (known[j, below] < value) + up_to + (known[j, up_to] <= value)
            columns[j, i] = twice / (2 * count)


class RankScale:
    """Mid-ranks of measures among the training problems. Undefined values get the median."""

    def __init__(self, complexity: pd.DataFrame) -> None:
        self.ranks = MidRanks(complexity.to_numpy(dtype=float))

    def __call__(self, complexity: pd.DataFrame) -> NDArray:
        return np.nan_to_num(self.ranks(complexity.to_numpy(dtype=float)), nan=0.5)
