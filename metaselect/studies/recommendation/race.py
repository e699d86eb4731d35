"""Cross-validation that spends each fold where it can most change the choice.

Beliefs about the classifiers' errors are jointly normal on the arcsine scale, so a result of one classifier also
tells about those that usually do well on the same tables.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from metaselect.arrays import Bools, Floats, Ints
from metaselect.studies.rates import angle

INSTABILITY = 0.5
"""The variance, times the rows tested, that a classifier's result has from the draw of its training rows."""
NEGLIGIBLE = 1e-4
"""An expected gain that is not worth a fit."""


class Belief(NamedTuple):
    mean: Floats
    covariance: Floats

    def behind(self, leader: int) -> tuple[Floats, Floats]:
        """How far each classifier is behind one of them, and the standard deviation of that."""
        variance = np.diag(self.covariance) + self.covariance[leader, leader] - 2 * self.covariance[leader]
        return self.mean - self.mean[leader], np.sqrt(np.maximum(variance, 1e-12))


class Race:
    """`fold`, `unit` and `weights` have an entry per row; `costs` are each classifier's forecast seconds per fold."""

    def __init__(self, prior: Belief, costs: Floats, fold: Ints, unit: Ints, weights: Floats) -> None:
        self.prior = self.belief = prior
        self.costs, self.fold, self.unit, self.weights = costs, fold, unit, weights
        self.folds = int(fold.max()) + 1
        self.done = np.zeros(len(costs), dtype=np.int64)
        """How many folds each classifier has been tested on."""
        self.running = np.ones(len(costs), dtype=bool)
        """False for a classifier that was refused or failed."""
        self.wrong = np.zeros((len(costs), len(fold)), dtype=bool)

    @property
    def leader(self) -> int:
        return int(np.where(self.running, self.belief.mean, np.inf).argmin())

    @property
    def spent(self) -> float:
        return float(self.done @ self.costs)

    def run(self, test: Callable[[int, int], Bools | None], affordable: Callable[[], Bools]) -> None:
        """`test(classifier, fold)` tells which rows were wrong, or None on failure."""
        while self.running.any() and (chosen := self._next(affordable())) is not None:
            wrong = test(chosen, int(self.done[chosen]))
            if wrong is None:
                self.running[chosen] = False
                continue
            self.wrong[chosen, self.fold == self.done[chosen]] = wrong
            self.done[chosen] += 1
            self.belief = self._updated()

    def _next(self, affordable: Bools) -> int | None:
        """The challenger with the most to gain per second, or the leader if it has had less time than that."""
        leader, possible = self.leader, self.running & affordable & (self.done < self.folds)
        gap, spread = self.belief.behind(leader)
        gain = spread * np.exp(-((gap / spread) ** 2) / 2) / np.sqrt(2 * np.pi) - gap * ndtr(-gap / spread)
        worth = np.where(possible & (gain > NEGLIGIBLE), gain / self.costs, 0)
        challenger = int(worth.argmax())
        spent = self.done * self.costs
        if possible[leader] and (not worth.any() or spent[leader] <= spent[challenger]):
            return leader
        return challenger if worth.any() else None

    def _shares(self, weights: Floats) -> Floats:
        """For each classifier, the weight of each row among those it was tested on."""
        seen = weights * (self.fold < self.done[:, None])
        return seen / np.maximum(seen.sum(axis=1, keepdims=True), 1e-300)

    def errors(self, weights: Floats) -> Floats:
        """Each classifier's error so far, or NaN."""
        return np.where(self.done > 0, (self._shares(weights) * self.wrong).sum(axis=1), np.nan)

    def _updated(self) -> Belief:
        tested = self.done > 0
        shares, errors = self._shares(self.weights)[tested], self.errors(self.weights)[tested]
        one_row = (shares**2).sum(axis=1)
        slope = 1 / (2 * np.sqrt(errors * (1 - errors) + one_row))
        # Classifiers that err on the same rows share their luck, so their difference is known better than either.
        luck = np.array([np.bincount(self.unit, row) for row in shares * (self.wrong[tested] - errors[:, None])])
        luck *= slope[:, None]
        noise = luck @ luck.T + np.diag((slope * one_row) ** 2 + INSTABILITY * one_row)
        mean, covariance = self.prior
        gain = np.linalg.solve(covariance[np.ix_(tested, tested)] + noise, covariance[tested]).T
        return Belief(mean + gain @ (angle(errors) - mean[tested]), covariance - gain @ covariance[tested])
