"""Stochastic gradient boosting (Friedman 2002) with one tree per round for all classes."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from metaselect_plugins.classifiers.simple import Probabilistic, softmax
from metaselect_plugins.classifiers.trees import Bins, Growth, drawn_columns, grow, leaf_sums, leaves_of

SHARE, MOST_DRAWN = 0.5, 30_000
LONGEST_STEP = 4
"""A Newton step overshoots where a class is rare, so it is cut to this many logits before the learning rate."""


class BoostedTrees(Probabilistic):
    """Each tree is grown on half of the units. `max_features` is the share of the columns that a node tries.

    The other half shows whether a tree helped. That understates the best number of rounds (Ridgeway 2007), so boosting
    goes on for `patience` times as many rounds as helped, but never past `max_iter`.
    """

    def __init__(
        self,
        max_depth: int = 6,
        learning_rate: float = 0.1,
        max_iter: int = 300,
        patience: float = 2.0,
        max_features: float = 0.5,
        min_child_weight: float = 0.3,
        l2_regularization: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.patience = patience
        self.max_features = max_features
        self.min_child_weight = min_child_weight
        self.l2_regularization = l2_regularization
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray, sample_weight: NDArray | None = None, groups: NDArray | None = None) -> Self:
        codes, rng, self.bins_ = self._codes(y), np.random.default_rng(self.random_state), Bins(X)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight / np.mean(sample_weight)
        units, bins = np.arange(len(X)) if groups is None else groups, self.bins_(X)
        log_shares, indicators = np.log(np.bincount(codes, weights) + 1e-9), np.eye(len(self.classes_))[codes]
        # Two classes need one logit.
        is_binary = len(log_shares) == 2
        self.start_, indicators = (np.diff(log_shares), indicators[:, 1:]) if is_binary else (log_shares, indicators)
        columns = drawn_columns(self.max_features, X.shape[1])
        growth = Growth(self.max_depth, columns, float(self.min_child_weight), float(self.l2_regularization), False)

        logits, share, count = np.tile(self.start_, (len(X), 1)), min(SHARE, MOST_DRAWN / len(X)), units.max() + 1
        self.trees_: list[tuple[NDArray, NDArray]] = []
        helped, most_helped, best_round = 0.0, 0.0, 0
        while len(self.trees_) < min(self.max_iter, self.patience * best_round + 1 / self.learning_rate):
            probabilities = 1 / (1 + np.exp(-logits)) if is_binary else softmax(logits)
            residuals = (indicators - probabilities) * weights[:, None]
            curvatures = probabilities * (1 - probabilities) * weights[:, None]
            is_drawn = (rng.random(count) < share)[units]
            drawn, others = np.flatnonzero(is_drawn), np.flatnonzero(~is_drawn)
            mean_curvature = curvatures @ np.full(len(self.start_), 1 / len(self.start_))
            nodes = grow(bins, residuals, mean_curvature, drawn, growth, rng)
            leaves, terms = leaves_of(nodes, bins), np.hstack([residuals, curvatures])
            (pull, firmness), (other_pull, other_firmness) = (
                np.hsplit(leaf_sums(nodes, leaves, terms, rows), 2) for rows in (drawn, others)
            )
            steps = self.learning_rate * np.clip(pull / (firmness + growth.ridge + 1e-12), -LONGEST_STEP, LONGEST_STEP)
            self.trees_.append((nodes, steps))
            logits += steps.take(leaves, axis=0)
            helped += np.vdot(steps, other_pull - other_firmness * steps / 2)
            if helped > most_helped:
                most_helped, best_round = helped, len(self.trees_)
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        bins, logits = self.bins_(X), np.tile(self.start_, (len(X), 1))
        for nodes, steps in self.trees_:
            logits += steps.take(leaves_of(nodes, bins), axis=0)
        return softmax(np.pad(logits, [(0, 0), (len(self.classes_) - len(self.start_), 0)]))
