"""An entropy tree with C4.5's error-based pruning."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv
from sklearn.tree import DecisionTreeClassifier

from metaselect_plugins.classifiers.simple import Probabilistic


class PrunedTree(Probabilistic):
    """A subtree becomes a leaf unless its pessimistic error, at this confidence, is lower than the leaf's."""

    def __init__(
        self,
        confidence: float = 0.25,
        min_samples_leaf: int = 2,
        max_depth: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray) -> Self:
        self.grown_ = DecisionTreeClassifier(
            criterion="entropy",
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            random_state=self.random_state,
        ).fit(X.astype(np.float32), self._codes(y), check_input=False)
        tree = self.grown_.tree_
        left, right, size = tree.children_left.tolist(), tree.children_right.tolist(), tree.n_node_samples
        self.shares_ = tree.value[:, 0].copy()
        wrong = np.rint(size * (1 - self.shares_.max(axis=1)))
        as_leaf = (size * betaincinv(wrong + 1, size - wrong, 1 - self.confidence)).tolist()
        branches = [node for node in range(tree.node_count) if left[node] >= 0]
        cost, pruned = list(as_leaf), set()
        for node in reversed(branches):  # Children are numbered after their parents.
            below = cost[left[node]] + cost[right[node]]
            if as_leaf[node] <= below + 0.1:
                pruned.add(node)
            else:
                cost[node] = below
        for node in branches:
            if node in pruned:
                self.shares_[left[node]] = self.shares_[right[node]] = self.shares_[node]
                pruned |= {left[node], right[node]}
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        return self.shares_[self.grown_.tree_.apply(X.astype(np.float32))]
