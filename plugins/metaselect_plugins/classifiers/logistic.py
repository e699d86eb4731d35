"""Logistic regression under any supported scikit-learn."""

from typing import Any

from sklearn.linear_model import LogisticRegression

TAKES_ALPHA = "alpha" in LogisticRegression().get_params()


def logistic(C: float, **settings: Any) -> LogisticRegression:
    """scikit-learn 1.10 replaced `C` with its inverse, `alpha`."""
    return LogisticRegression(**({"alpha": 1 / C} if TAKES_ALPHA and C > 0 else {"C": C}) | settings)
