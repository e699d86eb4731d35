"""The mean of unlike classifiers, which is seldom far behind the best of them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.svm import SVC

from metaselect import InputError
from metaselect_plugins.classifiers.logistic import logistic
from metaselect_plugins.classifiers.simple import Probabilistic


class Blend(Probabilistic):
    """scikit-learn's VotingClassifier would need probabilities from the SVM, which cost five more fits."""

    def __init__(
        self, members: Sequence[str] = ("logistic", "trees", "svm", "boosting"), random_state: int | None = None
    ) -> None:
        self.members = members
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray) -> Self:
        codes, seed = self._codes(y), self.random_state
        shallow = {"max_iter": 30, "max_depth": 3, "learning_rate": 0.2, "min_samples_leaf": 5, "l2_regularization": 1}
        models = {
            "logistic": logistic(C=0.5, max_iter=200),
            "trees": ExtraTreesClassifier(50, random_state=seed),
            "svm": SVC(C=4),
            "boosting": HistGradientBoostingClassifier(**shallow, early_stopping=False, random_state=seed),
        }
        if not self.members or set(self.members) - set(models):
            raise InputError(f"members must be a list of some of {list(models)}.")
        self.models_ = [models[name].fit(X, codes) for name in self.members]
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        return np.mean([_probabilities(model, X) for model in self.models_], axis=0)


def _probabilities(model: Any, X: NDArray) -> NDArray:
    if not isinstance(model, SVC):
        return model.predict_proba(X)
    values = model.decision_function(X)
    return softmax(np.column_stack([-values, values]) if values.ndim == 1 else 1.5 * values, axis=1)
