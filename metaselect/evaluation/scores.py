"""scikit-learn's scores for classes, from out-of-fold predictions. Tables hold each as a loss: lower is better."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
lazy from sklearn import config_context, metrics
lazy from sklearn.base import BaseEstimator, ClassifierMixin

from metaselect.arrays import Bools, Floats, Ints
from metaselect.errors import InputError, suggestion

ACCURACY, BALANCED_ACCURACY, LOG_LOSS, ROC_AUC = "accuracy", "balanced_accuracy", "log_loss", "roc_auc"

_OF_ONE_CLASS = ("f1", "precision", "recall", "jaccard")
_OF_LABELS = (
    *(ACCURACY, BALANCED_ACCURACY, "g_mean", "matthews_corrcoef"),
    *(name + mean for name in _OF_ONE_CLASS for mean in ("", "_macro", "_micro", "_weighted")),
)
_OF_PROBABILITIES = (
    *("log_loss", "neg_log_loss", "neg_brier_score", "average_precision"),
    *(f"roc_auc{kind}" for kind in ("", "_ovr", "_ovo", "_ovr_weighted", "_ovo_weighted")),
)
NAMES = (*_OF_LABELS, *_OF_PROBABILITIES)

IMBALANCE = 3
"""Where the largest class is this many times the smallest, plain error can hide that the small one is missed."""


def is_imbalanced(counts: Ints) -> bool:
    return bool(counts.max() >= IMBALANCE * counts.min())


@dataclass(frozen=True)
class Score:
    """A score by its name. With two classes it is about the class `positive`; with more it is their plain mean."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in NAMES:
            raise InputError(f"There is no score {self.name!r}. {suggestion(str(self.name), NAMES)}")

    @property
    def needs_probabilities(self) -> bool:
        return self.name in _OF_PROBABILITIES

    @property
    def is_of_ranks(self) -> bool:
        """Whether it asks only how the probabilities order the rows."""
        return self.needs_probabilities and not self._is_a_loss

    @property
    def falls_with_rows(self) -> bool:
        """Whether its loss is a mean over rows, which learning curves describe."""
        return self._is_a_loss or self.name in (ACCURACY, BALANCED_ACCURACY)

    @property
    def highest_loss(self) -> float:
        return np.inf if self._is_a_loss else 2.0 if self.name == "matthews_corrcoef" else 1.0

    @property
    def loss_name(self) -> str:
        """What `loss` is called in tables and plots."""
        if self.name in (ACCURACY, BALANCED_ACCURACY):
            return self.name.replace("accuracy", "error").replace("_", " ")
        return self.name.removeprefix("neg_") if self._is_a_loss else f"1 - {self.name}"

    @property
    def loss_format(self) -> str:
        return ".1%" if self.name in (ACCURACY, BALANCED_ACCURACY) else ".3f"

    @property
    def _is_a_loss(self) -> bool:
        return bool(re.search("log_loss|brier", self.name))

    def of_loss(self, loss: Any) -> Any:
        """The score as scikit-learn gives it."""
        return loss if self.name == "log_loss" else -loss if self._is_a_loss else 1 - loss

    def loss(
        self, labels: Ints, predicted: Ints, probabilities: Floats, positive: int = 1, weights: Floats | None = None
    ) -> float:
        """0 for perfect predictions, or NaN where the score is undefined, as AUC is on rows of one class."""
        if self.name in (ACCURACY, BALANCED_ACCURACY, "g_mean"):
            return _counted_loss(self.name, labels, predicted != labels, weights)
        classes = np.arange(probabilities.shape[1])
        if len(classes) == 2 and positive == 0:  # scikit-learn's positive class is 1.
            labels, predicted, probabilities = 1 - labels, 1 - predicted, probabilities[:, ::-1]
        with config_context(skip_parameter_validation=True):
            if self._is_a_loss:
                metric = metrics.log_loss if "log" in self.name else metrics.brier_score_loss
                return float(metric(labels, probabilities, sample_weight=weights, labels=classes))
            present = np.unique(labels)
            if self.needs_probabilities and len(present) < len(classes):
                return np.nan
            return 1 - float(self._metric(len(classes))(labels, predicted, probabilities, weights))

    def _metric(self, classes: int) -> Any:
        name = self.name
        if classes > 2:
            name = f"{name}_macro" if name in _OF_ONE_CLASS else "roc_auc_ovr" if name == "roc_auc" else name
        elif name.startswith("roc_auc"):
            name = "roc_auc"
        return _replaying(name)


def _counted_loss(name: str, labels: Ints, wrong: Bools, weights: Floats | None) -> float:
    """These are counted here, since a study needs them for every fold and scikit-learn's checks take a millisecond."""
    if name == ACCURACY:
        return float(np.average(wrong, weights=weights))
    sizes = np.bincount(labels, weights)
    misses = np.bincount(labels, wrong if weights is None else wrong * weights)[sizes > 0] / sizes[sizes > 0]
    # The G-mean is the geometric mean of the classes' recalls (Kubat and Matwin 1997).
    return float(misses.mean() if name == BALANCED_ACCURACY else 1 - np.prod((1 - misses) ** (1 / len(misses))))


@cache
def _replaying(name: str) -> Any:
    """scikit-learn's scorer as a function of predictions. A scorer wants an estimator, so one replays them."""
    scorer = metrics.get_scorer(name)

    class Replay(ClassifierMixin, BaseEstimator):
        def predict(self, given: tuple[Ints, Floats]) -> Ints:
            return given[0]

        def predict_proba(self, given: tuple[Ints, Floats]) -> Floats:
            return given[1]

    def metric(labels: Ints, predicted: Ints, probabilities: Floats, weights: Floats | None) -> float:
        replay = Replay()
        replay.classes_ = np.arange(probabilities.shape[1])
        return scorer(replay, (predicted, probabilities), labels, sample_weight=weights)

    return metric
