"""Out-of-fold predictions, from which every score is computed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import softmax

from metaselect.arrays import Floats, Ints
from metaselect.evaluation.blending import Blender, Truth
from metaselect.evaluation.calibration import Support, fit_sharpness
from metaselect.evaluation.decision import class_weights, decide
from metaselect.evaluation.folds import held_out
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, Score
from metaselect.execution.task import Record, Work

ERROR_TABLES = {"errors": ACCURACY, "balanced_errors": BALANCED_ACCURACY}
"""The score behind each of the two tables that every study has."""


@dataclass(frozen=True)
class Losses(Record):
    pooled: float
    """Over all out-of-fold predictions together. Unlike a mean over folds, it is defined for the rarest class too."""
    by_fold: Floats


@dataclass(frozen=True)
class Predictions(Record):
    """One classifier's predictions for each case, by the model that did not see that case's fold."""

    labels: Ints
    fold: Ints
    predicted: Ints
    support: Floats
    """A column for each class, higher where it is likelier: probabilities or decision values."""
    are_probabilities: bool
    seconds: float
    """Processor time for fitting and predicting all folds."""

    def probabilities(self) -> Floats:
        """Decision values become probabilities by one temperature, which keeps their order."""
        if self.are_probabilities:
            return self.support
        return softmax(fit_sharpness(self.support, self.labels) * self.support, axis=1)

    def pooled_loss(self, score: Score) -> float:
        """For a score of the predicted classes alone."""
        return score.loss(self.labels, self.predicted, self.support)

    def losses(self, score: Score, positive: int = 1) -> Losses:
        labels, predicted = self.labels.astype(np.int64), self.predicted.astype(np.int64)
        support = self.probabilities() if score.needs_probabilities else self.support
        by_fold = [score.loss(labels[rows], predicted[rows], support[rows], positive) for rows in held_out(self.fold)]
        return Losses(score.loss(labels, predicted, support, positive), np.array(by_fold))


class Scoring(Work[Losses]):
    """One problem's predictions by their digests. Called with a digest, it gives those predictions' losses."""

    kind = "score"

    def __init__(self, predictions: Mapping[str, Predictions], scoring: str, positive: int) -> None:
        self._predictions, self._score, self._positive = predictions, Score(scoring), positive

    def __call__(self, choice: str) -> Losses:
        return self._predictions[choice].losses(self._score, self._positive)


def best_blend(predictions: Mapping[str, Predictions]) -> tuple[dict[str, float], dict[str, float]]:
    """The weights under which one problem's predictions fit its labels best, and the errors of that blend."""
    usable = {label: each for label, each in predictions.items() if np.isfinite(each.support).all()}
    if not usable:
        return {}, {}
    supports = {label: Support(each.support, each.are_probabilities) for label, each in usable.items()}
    labels = next(iter(usable.values())).labels.astype(np.int64)
    truth, shares = Truth(labels, np.ones(len(labels)), np.arange(len(labels))), np.bincount(labels) / len(labels)
    blend = Blender(dict.fromkeys(supports, 1.0), shares, least_weight=0).fit(supports, truth)
    probabilities, errors = blend(supports), {}
    for name, score in ERROR_TABLES.items():
        predicted = decide(probabilities, class_weights(Score(score), shares, 0, probabilities, truth.weights))
        errors[name] = Score(score).loss(labels, predicted, probabilities)
    return dict(blend.weights), errors
