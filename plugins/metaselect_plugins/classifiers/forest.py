"""A forest that draws whole groups, so that its out-of-bag predictions are honest for groups and copies too."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from metaselect_plugins.classifiers.simple import Probabilistic
from metaselect_plugins.classifiers.trees import Bins, Growth, drawn_columns, grow, leaf_sums, leaves_of

MOST_DRAWN, MOST_DEPTH = 6000, 30
MOST_SHARES = 50_000
"""Each leaf keeps a share of every class, so with many classes and rows the leaves are made larger."""


class Forest(Probabilistic):
    """Each tree is grown on a random `share` of the groups (Breiman 2001).

    `max_features` is the share of the columns that a node tries. `splitter='random'` gives extra trees (Geurts et al.
    2006).
    """

    can_leave_out = True

    def __init__(
        self,
        n_estimators: int = 100,
        splitter: str = "best",
        max_features: float = 0.4,
        min_samples_leaf: int = 1,
        share: float = 0.6,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.splitter = splitter
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.share = share
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray, sample_weight: NDArray | None = None) -> Self:
        self.fit_leaving_out(X, y, np.arange(len(X)), sample_weight)
        return self

    def fit_leaving_out(self, X: NDArray, y: NDArray, groups: NDArray, sample_weight: NDArray | None = None) -> NDArray:
        """Fit, and give each row the mean probabilities of the trees that did not see its group."""
        codes, rng, self.bins_ = self._codes(y), np.random.default_rng(self.random_state), Bins(X)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight / np.mean(sample_weight)
        bins, indicators = self.bins_(X), np.eye(len(self.classes_))[codes] * weights[:, None]
        shares = indicators.sum(axis=0) / len(X)
        # Scaled like this, the gain is Pearson's chi-square, which heeds rare classes as entropy does.
        targets = indicators[:, 1:] if len(shares) == 2 else indicators / np.sqrt(shares + 0.02)
        share, count = min(self.share, MOST_DRAWN / len(X)), groups.max() + 1
        growth = Growth(
            MOST_DEPTH,
            drawn_columns(self.max_features, X.shape[1]),
            max(self.min_samples_leaf, int(share * indicators.size / MOST_SHARES)) - 0.5,
            1e-12,
            self.splitter == "random",
        )
        self.trees_, votes = [], np.zeros_like(indicators)
        for _ in range(self.n_estimators):
            is_out = (rng.permutation(count) >= max(1, round(count * share)))[groups]
            drawn = np.flatnonzero(~is_out)
            nodes = grow(bins, targets, weights, drawn, growth, rng)
            leaves = leaves_of(nodes, bins)
            sums = leaf_sums(nodes, leaves, indicators, drawn) + 1e-12
            self.trees_.append((nodes, (sums / sums.sum(axis=1, keepdims=True)).astype(np.float32)))
            votes += self.trees_[-1][1].take(leaves, axis=0) * is_out[:, None]
        # A row that every tree saw gets the shares of the classes.
        return _normalised(votes + 1e-9 * shares)

    def predict_proba(self, X: NDArray) -> NDArray:
        bins, votes = self.bins_(X), np.zeros((len(X), len(self.classes_)))
        for nodes, shares in self.trees_:
            votes += shares.take(leaves_of(nodes, bins), axis=0)
        return _normalised(votes)


def _normalised(votes: NDArray) -> NDArray:
    return votes / votes.sum(axis=1, keepdims=True)
