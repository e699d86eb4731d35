"""A calibrated blend of registered classifiers, with weights that are given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from metaselect.arrays import Floats
from metaselect.data.dataset import Dataset
from metaselect.data.load import load
from metaselect.data.sampling import weighted_sample
from metaselect.data.table import Table
from metaselect.errors import InputError, check_seed
from metaselect.estimators.base import TableClassifier
from metaselect.estimators.blended import Blended
from metaselect.evaluation.blending import Blender
from metaselect.evaluation.calibration import Support
from metaselect.evaluation.scores import ACCURACY, Score
from metaselect.evaluation.trial import Training, Trial, in_threads, tested_size
from metaselect.evaluation.validation import class_support, gives_probabilities
from metaselect.geometry.threads import no_library_threads
from metaselect.progress import Progress, no_progress
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier
from metaselect.registry.lookup import installed
from metaselect.studies.recommendation.search import Round

PREDICTED_CELLS = 2_000_000
"""Rows are predicted in parts of this size, which bounds the memory."""


class BlendClassifier(Blended, TableClassifier):
    """Trains each member, calibrates it on held-out rows, and mixes the probabilities with the given weights.

    Parameters
    ----------
    weights : mapping or list
        From each registered classifier's name to its weight, or a list of mappings with `name`, `weight`, and perhaps
        `params` and `label`.
    aim, positive
        As for `recommend`. They move the decision threshold, and never the probabilities.
    random_state : int

    Attributes
    ----------
    members_ : dict
        The trained classifiers, by label.
    class_weights_ : array
        `predict` gives the class whose probability is largest after it is multiplied by these.
    """

    def __init__(
        self,
        weights: Mapping[str, float] | Sequence[Mapping[str, Any]],
        aim: str = ACCURACY,
        positive: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.weights = weights
        self.aim = aim
        self.positive = positive
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None, time: Any = None) -> Self:
        """`X` may be a loaded data set, without `y`. The other arguments are those of `recommend`."""
        dataset = self._dataset(X, y, groups, time, sample_weight).with_positive(self.positive)
        dataset, seed = replace(dataset, is_bagged=False).in_canonical_order(), self.random_state or 0
        check_seed(seed)
        (members, weights), _ = self._members(), Score(self.aim)
        with no_library_threads():
            trial = Trial(weighted_sample(dataset, tested_size(dataset), seed), seed)
            trial.prepare()
            supports = dict(zip(members, in_threads(trial.test, list(members.values()), trial.dataset), strict=True))
        return self.finish(dataset, members, Round(trial, Blender(weights, dataset.shares, is_fixed=True), supports))

    def _members(self) -> tuple[dict[str, Choice[Classifier]], dict[str, float]]:
        given = self.weights
        listed = [{"name": name, "weight": given[name]} for name in given] if isinstance(given, Mapping) else given
        weights = [each.get("weight") if isinstance(each, Mapping) else None for each in listed]
        if not weights or not all(isinstance(weight, Real) and 0 < float(weight) < np.inf for weight in weights):
            raise InputError("weights must give each classifier a positive number, as in {'additive': 1, 'forest': 2}.")
        requests = [{key: value for key, value in each.items() if key != "weight"} for each in listed]
        members = {each.label: each for each in installed().choose_all(Classifier, requests)}
        return members, dict(zip(members, np.array(weights, dtype=float).tolist(), strict=True))

    def finish(
        self,
        dataset: Dataset,
        members: Mapping[str, Choice[Classifier]],
        tested: Round,
        progress: Progress = no_progress,
    ) -> Self:
        """The second half of `fit`: train the members that were tested on all rows, where the test has not yet."""
        trial = tested.trial
        finished: list[Any] = []

        def train(choice: Choice[Classifier]) -> Any:
            progress("Training", len(finished), len(members))
            finished.append(model := training.trained(choice))
            return model

        with no_library_threads():
            training = (
                trial.training
                if isinstance(trial, Trial) and trial.dataset is dataset
                else Training(dataset, trial.seed)
            )
            self.members_ = dict(zip(members, in_threads(train, list(members.values()), dataset), strict=True))
        self.expansion_, self.schema_ = training.expansion, dataset.table.schema
        self._adopt(tested, dataset)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The calibrated probability of each class."""
        table = self._table(X)
        step = max(1000, PREDICTED_CELLS // (len(table.columns) + len(self.classes_)))
        parts = (table.take(slice(start, start + step)) for start in range(0, len(table), step))
        with no_library_threads():
            return np.concatenate([np.empty((0, len(self.classes_))), *map(self._probabilities, parts)])

    def _probabilities(self, table: Table) -> Floats:
        plain, codes = self.expansion_.transform(table), np.arange(len(self.classes_))
        supports = {
            name: Support(class_support(model, plain, codes), gives_probabilities(model))
            for name, model in self.members_.items()
        }
        return self.blend_(supports)

    def predict(self, X: Any) -> Any:
        """The class that serves the aim best. For accuracy, that is the likeliest."""
        return self._decided(self.predict_proba(X))

    def predict_table(self, X: Any) -> pd.DataFrame:
        """What `metaselect predict` prints: any identifiers, the prediction, and the probability of each class."""
        data = X if isinstance(X, Dataset) else load(X, like=self, labels=False)
        return pd.concat([data.identifiers_of(np.arange(len(data))), self._answers(self.predict_proba(data))], axis=1)
