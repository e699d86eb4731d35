"""Scaling for measures, which are unbounded and sometimes infinite or undefined."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class RankScale:
    """Maps a value to its mid-rank, from 0 to 1, among the training problems. Undefined values get the median."""

    def __init__(self, complexity: pd.DataFrame) -> None:
        self.known = [np.sort(column[~np.isnan(column)]) for column in complexity.to_numpy(dtype=float).T]

    def __call__(self, complexity: pd.DataFrame) -> NDArray:
        columns = zip(self.known, complexity.to_numpy(dtype=float).T, strict=True)
        return np.column_stack([np.nan_to_num(mid_ranks(known, column), nan=0.5) for known, column in columns])


def mid_ranks(known: NDArray, values: NDArray) -> NDArray:
    """The share of the sorted `known` below each value, counting ties half. NaN stays NaN."""
    below = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
    return np.where(np.isnan(values) | (len(known) == 0), np.nan, below / max(1, 2 * len(known)))
