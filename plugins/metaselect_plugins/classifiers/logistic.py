"""Logistic regression: scikit-learn's under any supported version, and a lean one for thousands of tiny fits."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

TAKES_ALPHA = "alpha" in LogisticRegression().get_params()
MOST_STEPS, SUFFICIENT_DECREASE = 100, 2**-11


def logistic(C: float, **settings: Any) -> LogisticRegression:
    """scikit-learn 1.10 replaced `C` with its inverse, `alpha`. imbalanced-learn still needs 1.9."""
    return LogisticRegression(**({"alpha": 1 / C} if TAKES_ALPHA and C > 0 else {"C": C}) | settings)


class TwoClassLogistic:
    """Newton's method with Armijo's backtracking (Nocedal and Wright 2006), for labels 0 and 1.

    On a few columns, scikit-learn spends ten times longer on checks and set-up than this takes.
    """

    def __init__(self, C: float, tol: float) -> None:
        self.C, self.tol = C, tol

    def fit(self, X: NDArray, y: NDArray) -> Self:
        columns = np.vstack([X.T, np.ones(len(X))])
        ridge = np.append(np.full(X.shape[1], 1 / (self.C * len(X))), 0)

        def loss(weights: NDArray) -> tuple[float, NDArray]:
            logits = weights @ columns
            return (np.logaddexp(0, logits).sum() - y @ logits) / len(X) + ridge @ weights**2 / 2, logits

        weights, decrease = np.zeros(len(columns)), np.inf
        value, logits = loss(weights)
        for _ in range(MOST_STEPS):
            chances = expit(logits)
            gradient = columns @ (chances - y) / len(X) + ridge * weights
            if decrease / 2 <= self.tol and np.abs(gradient).max() <= self.tol:
                break
            hessian = (columns * (chances * (1 - chances) / len(X))) @ columns.T + np.diag(ridge + 1e-14)
            step = np.linalg.solve(hessian, gradient)
            decrease, before = gradient @ step, value
            for halvings in range(20):
                value, logits = loss(moved := weights - step / 2**halvings)
                if value <= before - SUFFICIENT_DECREASE * decrease / 2**halvings:
                    break
            weights = moved
        self.weights_ = weights
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        chances = expit(X @ self.weights_[:-1] + self.weights_[-1])
        return np.column_stack([1 - chances, chances])
