"""Turning several classifiers' out-of-fold support into one set of calibrated probabilities.

Each member is calibrated, the members are mixed, and the mixture is calibrated again, since a mean of calibrated
probabilities is too cautious (Ranjan and Gneiting 2010). Every step maximises the likelihood of the labels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.evaluation.calibration import Calibration, Support
from metaselect.evaluation.folds import assign_folds, held_out

PRIOR_ROWS = 4
"""The forecast weights count for as much as this many rows."""
LEAST_WEIGHT = 0.04
"""A member with less is dropped, so that the answer stays readable and quick to train."""
FIRMNESS_OF_MIXTURE = 10.0
EM_STEPS = 100
FITTED_ROWS = 100_000
"""A blend has so few numbers that more rows would only cost time and memory."""
FOLDS, FOLDS_OF_MANY_CELLS, MANY_CELLS = 5, 2, 10_000


class Truth(NamedTuple):
    """What is known of the rows that were tested."""

    labels: Ints
    weights: Floats
    """Their mean is 1."""
    units: Ints

    def take(self, rows: Any) -> Truth:
        return Truth(self.labels[rows], self.weights[rows], self.units[rows])


@dataclass(frozen=True)
class Blend:
    """How the members' support becomes probabilities."""

    weights: Mapping[str, float]
    """By member, heaviest first."""
    calibrations: Mapping[str, Calibration]
    """Of every classifier that was tried, and not only of the members."""
    of_mixture: Calibration

    def __call__(self, supports: Mapping[str, Support]) -> Floats:
        mixed = sum(weight * self.calibrations[name](supports[name]) for name, weight in self.weights.items())
        return self.of_mixture(Support(np.asarray(mixed), True))


@dataclass(frozen=True)
class Blender:
    """Fits blends. `prior` has a weight for each classifier; with `is_fixed`, those weights are final."""

    prior: Mapping[str, float]
    shares: Floats
    """Of the classes, among the training rows."""
    most_members: int | None = None
    is_fixed: bool = False
    least_weight: float = LEAST_WEIGHT
    prior_rows: float = PRIOR_ROWS

    def fit(self, supports: Mapping[str, Support], truth: Truth, start: Blend | None = None) -> Blend:
        """`start` only saves steps."""
        if (step := len(truth.labels) // FITTED_ROWS) > 1:
            some = slice(None, None, step)
            supports, truth = {name: each.take(some) for name, each in supports.items()}, truth.take(some)
        calibrations = {
            name: Calibration.fit(
                support, self.shares, truth.labels, truth.weights, start=start.calibrations[name] if start else None
            )
            for name, support in supports.items()
        }
        calibrated = {name: calibrations[name](support) for name, support in supports.items()}
        weights = self._weights(calibrated, truth)
        mixed = Support(np.asarray(sum(weight * calibrated[name] for name, weight in weights.items())), True)
        of_mixture = Calibration.fit(mixed, self.shares, truth.labels, truth.weights, FIRMNESS_OF_MIXTURE)
        return Blend(weights, calibrations, of_mixture)

    def _weights(self, calibrated: Mapping[str, Floats], truth: Truth) -> dict[str, float]:
        names, rows = list(calibrated), np.arange(len(truth.labels))
        weights = prior = np.array([self.prior[name] for name in names])
        kept = np.argsort(-prior, kind="stable")
        if not self.is_fixed:
            likelihoods = np.array([calibrated[name][rows, truth.labels] for name in names])
            weights = mixture_weights(likelihoods, truth.weights, prior, self.prior_rows)
            count = min(max(1, int((weights >= self.least_weight).sum())), self.most_members or len(names))
            kept = np.argsort(-weights, kind="stable")[:count]
            if count == 1:  # The heaviest member may only complement the others.
                kept = (np.log(likelihoods + 1e-300) @ truth.weights).argmax(axis=0, keepdims=True)
            weights[kept] = mixture_weights(likelihoods[kept], truth.weights, prior[kept], self.prior_rows)
        return {names[k]: float(weights[k] / weights[kept].sum()) for k in sorted(kept, key=lambda k: -weights[k])}

    def cross_fitted(self, supports: Mapping[str, Support], truth: Truth, whole: Blend, seed: int) -> Floats:
        """Each row's probabilities from a blend that was fitted without its unit, so that no score is flattered."""
        probabilities = np.empty((len(truth.labels), len(self.shares)))
        count = FOLDS if probabilities.size < MANY_CELLS else FOLDS_OF_MANY_CELLS
        for test in held_out(assign_folds(truth.labels, truth.units, count, seed + 1)):
            blend = self.fit({name: each.take(~test) for name, each in supports.items()}, truth.take(~test), whole)
            probabilities[test] = blend({name: supports[name].take(test) for name in blend.weights})
        return probabilities


def mixture_weights(likelihoods: Floats, row_weights: Floats, prior: Floats, prior_rows: float = PRIOR_ROWS) -> Floats:
    """The members' weights by the EM algorithm, under a Dirichlet prior (Smyth and Wolpert 1999).

    `likelihoods` has a row for each member, with its probability of each tested row's class.
    """
    counts = prior_rows * prior / prior.sum()
    weights = (counts / prior_rows + 1 / len(prior)) / 2
    for _ in range(EM_STEPS if len(prior) > 1 else 0):
        weights = weights * (likelihoods @ (row_weights / (weights @ likelihoods + 1e-300))) + counts
        weights /= weights.sum()
    return weights
