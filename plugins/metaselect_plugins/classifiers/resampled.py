"""A classifier that is trained on resampled rows, so that a study can choose among resampling methods."""

from typing import Any, Self

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from metaselect import InputError, build_classifier, build_transformation


class Resampled(ClassifierMixin, BaseEstimator):
    """`sampler` and `classifier` are registered names, or mappings with `name` and `params`."""

    def __init__(
        self, sampler: Any = "least_complex_rows", classifier: Any = "logistic", random_state: int | None = None
    ) -> None:
        self.sampler = sampler
        self.classifier = classifier
        self.random_state = random_state

    def fit(self, X: NDArray, y: NDArray) -> Self:
        seed = self.random_state or 0
        sampler = build_transformation(self.sampler, seed=seed)
        if not hasattr(sampler, "fit_resample"):
            raise InputError(f"{self.sampler!r} is no sampler, since it has no fit_resample.")
        self.model_ = build_classifier(self.classifier, seed=seed).fit(*sampler.fit_resample(X, y))
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X: NDArray) -> NDArray:
        return self.model_.predict(X)

    @available_if(lambda self: hasattr(build_classifier(self.classifier), "predict_proba"))
    def predict_proba(self, X: NDArray) -> NDArray:
        return self.model_.predict_proba(X)

    @available_if(lambda self: hasattr(build_classifier(self.classifier), "decision_function"))
    def decision_function(self, X: NDArray) -> NDArray:
        return self.model_.decision_function(X)
