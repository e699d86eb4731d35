"""A blend of a few quick, unlike classifiers, tested on every row. `profile` and `compare` rest on it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import encoded_width
from metaselect.errors import InputError
from metaselect.evaluation.assessment import Assessment, mean_and_error, row_log_losses
from metaselect.evaluation.blending import Blender
from metaselect.evaluation.calibration import Support
from metaselect.evaluation.scores import ACCURACY, Score
from metaselect.evaluation.trial import Trial, in_threads
from metaselect.evaluation.validation import refusal
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Shape
from metaselect.registry.lookup import builtin, installed

MOST_ROWS_FOR_KERNEL, MANY_ROWS, MANY_COLUMNS = 4000, 30_000, 12
CLEAR_AUC, CLEAR_GAIN = 1.9, 1.5
"""In standard errors. Either shows that the columns tell something of the class."""


class QuickModels:
    """It uses the code of `recommend`, but with fixed members, so that it needs no knowledge base."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._order = dataset.canonical_order()
        self.dataset, self.seed = replace(dataset.in_canonical_order(), is_bagged=False, times=None), seed
        self.trial = trial = Trial(self.dataset, seed, every_row=True)
        shape = Shape(trial.training_rows, encoded_width(dataset.table), len(dataset.classes))
        self.members: dict[str, Choice[Classifier]] = {}
        self.supports: dict[str, Support] = {}
        has_kernel = len(dataset) <= MOST_ROWS_FOR_KERNEL
        usual = defaults.QUICK_MODELS_OF_MANY_ROWS if len(dataset) > MANY_ROWS else defaults.QUICK_MODELS
        kernel = [builtin(Classifier, defaults.QUICK_KERNEL)] * has_kernel
        self._add([*installed().choose_all(Classifier, usual), *kernel], shape)
        if has_kernel and shape.columns >= MANY_COLUMNS and self._has_interactions:
            self._add([builtin(Classifier, defaults.QUICK_SELECTIVE)], shape)

    def _add(self, choices: list[Choice[Classifier]], shape: Shape) -> None:
        usable = {each.component.name: each for each in choices if not refusal(each, shape)}
        if not usable | self.members:
            raise InputError("This table is too large for a verdict. Name the measures, or take a sample.")
        with no_library_threads():
            self.trial.prepare()
            self.members |= usable
            self.supports |= zip(usable, in_threads(self.trial.test, list(usable.values()), self.dataset), strict=True)
            self._blender = Blender(dict.fromkeys(self.members, 1.0), self.dataset.shares)
            self.blend = self._blender.fit(self.supports, self.trial.truth)

    @property
    def _has_interactions(self) -> bool:
        """Only a slower model finds a few columns that act together among many, so it waits for this sign."""
        if not {defaults.QUICK_FOREST, defaults.QUICK_ADDITIVE} <= self.members.keys():
            return False
        forest, additive = (self.single(name).log_loss for name in (defaults.QUICK_FOREST, defaults.QUICK_ADDITIVE))
        return bool(0.2 * self.guess_log_losses.mean() < forest < 0.85 * additive)

    def _assessed(self, probabilities: Floats) -> Assessment:
        dataset = self.dataset
        return Assessment(
            probabilities, self.trial.truth, Score(ACCURACY), dataset.shares, dataset.positive_code, len(dataset)
        )

    @cached_property
    def held_out(self) -> Assessment:
        """With weights and calibrations that were fitted without the rows that they are tested on."""
        with no_library_threads():
            return self._assessed(self._blender.cross_fitted(self.supports, self.trial.truth, self.blend, self.seed))

    def single(self, name: str) -> Assessment:
        return self._assessed(self.blend.calibrations[name](self.supports[name]))

    @cached_property
    def probabilities(self) -> Floats:
        """For each row in the order that was given, by members that never saw it."""
        return self.blend(self.supports)[np.argsort(self._order)]

    @property
    def own_probabilities(self) -> pd.DataFrame:
        """Each member's probability of each row's own class, in the order that was given."""
        losses = {name: self.single(name).row_log_losses[np.argsort(self._order)] for name in self.members}
        return np.exp(-pd.DataFrame(losses))

    @cached_property
    def guess_log_losses(self) -> Floats:
        """Each row's log loss when nothing but the shares of the classes is known."""
        shares = self.dataset.shares
        return row_log_losses(np.broadcast_to(shares, (len(self.dataset), len(shares))), self.trial.truth)

    @cached_property
    def has_signal(self) -> bool:
        """Whether the members order the rows, or predict their classes, clearly better than chance."""
        gain, error = mean_and_error(self.guess_log_losses - self.held_out.row_log_losses, self.trial.truth)
        auc, spread = self._vote.auc_and_luck
        return bool(gain > CLEAR_GAIN * error + 1e-9 or auc - 0.5 > CLEAR_AUC * spread)

    @property
    def _vote(self) -> Assessment:
        """The members' plain mean. Nothing in it is fitted to the tested labels, so it fairly tests a weak signal."""
        parts = [values for values, _ in self.supports.values()]
        centred = [each - each.mean(axis=0) for each in parts]
        return self._assessed(np.mean([each / (each.std() + 1e-12) for each in centred], axis=0))

    def needed(self, columns: list[int]) -> Floats:
        """For each column, the share of what there is to know that is lost when it is shuffled (Breiman 2001).

        A column that only matters together with another counts fully.
        """
        best = min(self.members, key=lambda name: self.single(name).log_loss)
        with no_library_threads():
            outcomes, truth = self.trial.with_columns_shuffled(self.members[best], columns)
        calibration = self.blend.calibrations[best]
        losses = np.array([row_log_losses(calibration(each), truth).mean() for each in outcomes])
        return np.clip((losses[1:] - losses[0]) / self.guess_log_losses.mean(), 0, 1)
