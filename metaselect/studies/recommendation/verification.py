"""Running the race on real classifiers, within a share of the work or a time."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from metaselect.arrays import Bools, Ints
from metaselect.data.dataset import Dataset
from metaselect.errors import InputError, describe
from metaselect.evaluation.validation import Validation
from metaselect.progress import Progress
from metaselect.quiet import quiet
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Shape
from metaselect.studies.recommendation.forecast import Forecaster
from metaselect.studies.recommendation.race import Race, Weighting

FOLDS = 5
SHARE = 0.07
"""Of the forecast time for cross-validating every classifier."""
WHEN_UNFAMILIAR = 2
"""How many times wider the forecast's spread is taken to be, and how many times more work is done."""


class Verification:
    """`dataset` may be a sample of a table with the class sizes `counts`; its rows are weighted to match them."""

    def __init__(
        self,
        dataset: Dataset,
        counts: Ints,
        classifiers: Sequence[Choice[Classifier]],
        forecaster: Forecaster,
        measures: pd.Series,
        aim: str,
        is_unfamiliar: bool,
        seed: int,
    ) -> None:
        self.dataset, self.classifiers, self.aim, self.seed = dataset, classifiers, aim, seed
        self.is_unfamiliar, self._validation = is_unfamiliar, Validation(dataset, FOLDS, seed)
        balanced = 1 / dataset.counts[dataset.labels]
        self.weights = {
            "accuracy": Weighting(balanced * counts[dataset.labels], np.zeros_like(dataset.labels)),
            "balanced_accuracy": Weighting(balanced, dataset.labels),
        }
        self._caution, prior = (
            WHEN_UNFAMILIAR if is_unfamiliar else 1,
            forecaster.belief(measures, self.weights[aim].effective_rows),
        )
        self.race = Race(
            prior._replace(covariance=prior.covariance * self._caution**2),
            forecaster.costs(Shape(len(dataset), len(dataset.table.columns), len(counts))),
            self._validation.fold,
            self._validation.cases.units,
            self.weights[aim],
        )
        self.refused: dict[int, str] = {}
        self.failed: dict[int, str] = {}
        self.ran_out_of_time = False
        self._seconds = np.zeros(len(classifiers))

    def refuse(self, reasons: Mapping[int, str]) -> None:
        self.refused |= reasons
        self.race.running[list(reasons)] = False
        self._check_any_left()

    def run(self, deadline: float | None, progress: Progress) -> None:
        race = self.race
        allowance = SHARE * self._caution * race.folds * race.costs[race.running].sum()

        def affordable() -> Bools:
            progress("Verifying", min(99, int(100 * race.spent / allowance)), 100)
            if deadline is not None:
                return self._in_time(deadline)
            return (race.spent + race.costs <= allowance) | (not race.done.any())

        with quiet():
            race.run(self._test, affordable)
        self._check_any_left()

    def _in_time(self, deadline: float) -> Bools:
        """A fit cannot be stopped, so none is begun that its own pace, or twice the general one, says would overrun."""
        race = self.race
        pace = self._seconds.sum() / race.spent if race.spent else 1.0
        needed = np.where(race.done > 0, self._seconds / np.maximum(race.done, 1), 2 * pace * race.costs)
        fits = time.monotonic() + needed <= deadline
        self.ran_out_of_time |= bool((race.running & (race.done < race.folds) & ~fits).any())
        return fits

    def _test(self, position: int, fold: int) -> Bools | None:
        start, validation = time.monotonic(), self._validation
        try:
            predicted, _ = validation.predict(self.classifiers[position].build(self.seed), fold)
        except Exception as error:
            self.failed[position] = describe(error)
            return None
        self._seconds[position] += time.monotonic() - start
        return predicted != self.dataset.labels[validation.fold == fold]

    def _check_any_left(self) -> None:
        if not self.race.running.any():
            position, reason = next(iter((self.failed | self.refused).items()))
            raise InputError(f"No classifier can take this table. {self.classifiers[position].label}: {reason}")
