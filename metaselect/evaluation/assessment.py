"""What held-out probabilities say about the score on new rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import rankdata

from metaselect.arrays import Floats, Ints
from metaselect.evaluation.blending import Truth
from metaselect.evaluation.decision import class_weights, decide
from metaselect.evaluation.folds import assign_folds, held_out
from metaselect.evaluation.rates import angle, error_at
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, Score
from metaselect.quiet import quiet

NINETY_PERCENT = 1.645
JACKKNIFE_PARTS = 12
FEWEST_RANKED = 5
"""A smaller class is hardly in any training fold, so its AUC says more of the folds than of the data."""


class Expected(NamedTuple):
    """A loss, with the interval that holds it on as many new rows nine times in ten."""

    loss: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Assessment:
    probabilities: Floats
    truth: Truth
    aim: Score
    shares: Floats
    """Of the classes, in the whole table."""
    positive: int
    new_rows: int
    """How many rows the later test is taken to have."""

    @cached_property
    def class_weights(self) -> Floats:
        return class_weights(self.aim, self.shares, self.positive, self.probabilities, self.truth.weights)

    @cached_property
    def predicted(self) -> Ints:
        return decide(self.probabilities, self.class_weights)

    def aiming_at(self, aim: Score) -> Assessment:
        return replace(self, aim=aim)

    @cached_property
    def auc_and_luck(self) -> tuple[float, float]:
        """The mean AUC of each class against the rest, and its standard deviation if the labels said nothing.

        It is the Mann-Whitney statistic, so the spread is known (Hanley and McNeil 1982). Each row counts alike.
        """
        labels, _, units = self.truth
        counts = np.bincount(labels)
        classes, rows = np.flatnonzero(counts >= min(FEWEST_RANKED, int(np.sort(counts)[-2:].min()))), len(labels)
        classes = classes[counts[classes] > 0][: 1 if len(counts) == 2 else None]
        inside, outside = counts[classes], np.maximum(rows - counts[classes], 1)
        # Each row's term of the statistic, which is centred on 0.
        ranks = rankdata(self.probabilities[:, classes], axis=0) - (rows + 1) / 2
        terms = (ranks * ((labels[:, None] == classes) - inside / rows) / (inside * outside)).mean(axis=1)
        variance = ((rows + 1) / (12 * inside * outside)).mean() / max(1, min(len(classes), len(counts) - 1))
        by_unit = np.bincount(units, terms - terms.mean())
        clustering = max(1.0, by_unit @ by_unit / (rows * terms.var() + 1e-300))
        return float(0.5 + terms.sum()), float(np.sqrt(variance * clustering))

    def loss(self, score: Score, rows: Ints | slice = slice(None)) -> float:
        (labels, weights, _), predicted = self.truth.take(rows), self.predicted[rows]
        probabilities, positive = self.probabilities[rows], self.positive
        present = np.flatnonzero(np.bincount(labels))
        if score.is_of_ranks and 1 < len(present) < len(self.shares):  # A rare class may have no tested row.
            labels, probabilities, positive = np.searchsorted(present, labels), probabilities[:, present] + 1e-300, 1
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        with quiet():  # about a class that is never predicted
            return score.loss(labels, predicted, probabilities, positive, weights)

    @property
    def recalls(self) -> Floats:
        """For each class, the share of its rows that are given that class. NaN if none was tested."""
        labels, weights, _ = self.truth
        found, tested = (
            np.bincount(labels, each, len(self.shares)) for each in (weights * (self.predicted == labels), weights)
        )
        return found / np.where(tested > 0, tested, np.nan)

    @property
    def row_log_losses(self) -> Floats:
        return row_log_losses(self.probabilities, self.truth)

    @property
    def row_errors(self) -> Floats:
        return (self.predicted != self.truth.labels).astype(np.float64)

    @property
    def log_loss(self) -> float:
        return float(np.average(self.row_log_losses, weights=self.truth.weights))

    def expected(self, score: Score) -> Expected:
        loss = self.loss(score)
        reach = NINETY_PERCENT * np.sqrt(1 + len(self.probabilities) / self.new_rows)
        if score.name not in (ACCURACY, BALANCED_ACCURACY):
            spread = reach * self.standard_error(score)
            return Expected(
                loss, float(np.maximum(0.0, loss - spread)), float(np.minimum(score.highest_loss, loss + spread))
            )
        # On the arcsine scale the spread of a rate does not vanish with the rate (Anscombe 1948).
        rows = self._effective_rows(score, loss)
        centre = angle(np.array((loss * rows + 3 / 8) / (rows + 3 / 4)))
        low, high = error_at(centre + np.array([-1, 1]) * reach / (2 * np.sqrt(rows))).tolist()
        return Expected(loss, min(low, loss), max(high, loss))

    def _effective_rows(self, score: Score, loss: float) -> float:
        """How many independent rows of equal weight would tell the error as well (Kish 1965)."""
        labels, weights, units = self.truth
        if score.name == BALANCED_ACCURACY:
            weights = weights / np.bincount(labels, weights)[labels]
        rows, misses = weights.sum() ** 2 / (weights @ weights), weights * ((self.predicted != labels) - loss)
        by_unit = np.bincount(units, misses)
        return float(rows / max(1, (by_unit @ by_unit + 1e-12) / (misses @ misses + 1e-12)))

    def standard_error(self, score: Score) -> float:
        """By the jackknife, leaving out one part of the units at a time."""
        parts = assign_folds(self.truth.labels, self.truth.units, JACKKNIFE_PARTS, 0)
        if not parts.max():
            return np.nan
        losses = np.array([self.loss(score, np.flatnonzero(~part)) for part in held_out(parts)])
        return float(np.sqrt((len(losses) - 1) * losses.var()))


def row_log_losses(probabilities: Floats, truth: Truth) -> Floats:
    return -np.log(probabilities[np.arange(len(probabilities)), truth.labels] + 1e-15)


def mean_and_error(values: Floats, truth: Truth) -> tuple[float, float]:
    """The weighted mean of a value of each tested row, and its standard error over units."""
    mean = float(np.average(values, weights=truth.weights))
    return mean, float(np.linalg.norm(np.bincount(truth.units, truth.weights * (values - mean))) / truth.weights.sum())
