"""Ways to prepare standardised columns for a model that outliers or skew would mislead."""

import numpy as np
from numpy.typing import NDArray

from metaselect_plugins.ranks import MidRanks

CLIP = 4
"""In standard deviations (Holzmüller et al. 2024 clip smoothly in this way)."""
RANKED_ROWS = 2000
HINGES = (0.2, 0.4, 0.6, 0.8)


def softly_clipped(X: NDArray) -> NDArray:
    return X / np.sqrt(1 + (X / CLIP) ** 2)


class Inputs:
    """'clipped' standard scores, 'ranks' with variance 1, or 'hinges', which let each column act along a bent line.

    Columns of 0 and 1 are left as they are.
    """

    def __init__(self, X: NDArray, form: str) -> None:
        if form not in ("clipped", "ranks", "hinges"):
            raise ValueError(f"inputs must be 'clipped', 'ranks' or 'hinges', not {form!r}.")
        self.form, self.numbers = form, np.flatnonzero(((X != 0) & (X != 1)).any(axis=0))
        if form != "clipped":
            sample = X[:: -(-len(X) // RANKED_ROWS), self.numbers]
            self.ranks = MidRanks(sample)
            self.bent = np.flatnonzero(np.count_nonzero(np.diff(self.ranks.known), axis=1) > 1)

    def __call__(self, X: NDArray) -> NDArray:
        if self.form == "clipped":
            return softly_clipped(X)
        ranks = self.ranks(X[:, self.numbers])
        if self.form == "ranks":
            result = X.copy()
            result[:, self.numbers] = (ranks - 0.5) * np.sqrt(12)
            return result
        # A ramp for each fifth of a column's rows, so that a penalty on its slope pulls the line straight.
        starts = np.array([0, *HINGES])
        ramps = np.clip((ranks[:, self.bent, None] - starts) / HINGES[0], 0, 1) - (1 - starts - HINGES[0] / 2)
        return np.hstack([softly_clipped(X), ramps.reshape(len(X), -1)])
