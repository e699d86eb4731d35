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


class Weighting(NamedTuple):
    """How much each row counts. A stratum keeps its total weight, however few of its rows have been tested."""

    weights: Floats
    strata: Ints

    @property
    def effective_rows(self) -> float:
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def shares(self, tested: Bools) -> Floats:
        """Each tested row's share of the error. They sum to less than 1 while a stratum has none."""
        whole, seen = (np.bincount(self.strata, self.weights * mask) for mask in (1 / self.weights.sum(), tested))
        return self.weights * tested * (whole / np.where(seen > 0, seen, 1))[self.strata]


class Race:
    """`fold` and `unit` have an entry per row; `costs` are each classifier's forecast seconds per fold."""

    def __init__(self, prior: Belief, costs: Floats, fold: Ints, unit: Ints, weighting: Weighting) -> None:
        self.prior = self.belief = prior
        self.costs, self.fold, self.unit, self.weighting = costs, fold, unit, weighting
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

    def _shares(self, weighting: Weighting) -> Floats:
        return np.array([weighting.shares(self.fold < done) for done in self.done])

    def errors(self, weighting: Weighting) -> Floats:
        """Each classifier's error so far, or NaN while a stratum is untested."""
        shares = self._shares(weighting)
        return np.where(shares.sum(axis=1) > 1 - 1e-9, (shares * self.wrong).sum(axis=1), np.nan)

    def _updated(self) -> Belief:
        tested = self.done > 0
        shares, strata = self._shares(self.weighting)[tested], self.weighting.strata.max() + 1
        # An untested class counts as guessed, with the doubt of a single row.
        untested = np.maximum(1 - shares.sum(axis=1), 0)
        errors = (shares * self.wrong[tested]).sum(axis=1) + untested * (1 - 1 / strata)
        one_row = (shares**2).sum(axis=1) + untested / strata
        slope = 1 / (2 * np.sqrt(errors * (1 - errors) + one_row))
        # Classifiers that err on the same rows share their luck, so their difference is known better than either.
        luck = np.array([np.bincount(self.unit, row) for row in shares * (self.wrong[tested] - errors[:, None])])
        luck *= slope[:, None]
        noise = luck @ luck.T + np.diag((slope * one_row) ** 2 + INSTABILITY * one_row)
        mean, covariance = self.prior
        gain = np.linalg.solve(covariance[np.ix_(tested, tested)] + noise, covariance[tested]).T
        return Belief(mean + gain @ (angle(errors) - mean[tested]), covariance - gain @ covariance[tested])
