"""What the estimators that hold a blend share: deciding by the aim, the table of answers, and saving."""

import os
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metaselect.arrays import Floats
from metaselect.data.columns.cells import spell
from metaselect.data.dataset import Dataset
from metaselect.estimators import saving
from metaselect.evaluation.decision import class_weights, decide
from metaselect.evaluation.scores import Score
from metaselect.studies.recommendation.search import Round


class Blended:
    aim: str

    def _adopt(self, tested: Round, cases: Dataset) -> None:
        """Keep the round's blend, and set the threshold from its held-out probabilities."""
        self.blend_, self.classes_ = tested.blend, pd.Index(cases.classes).to_numpy()
        held_out, weights = tested.blend(tested.supports), tested.trial.truth.weights
        self.class_weights_ = class_weights(Score(self.aim), cases.shares, cases.positive_code, held_out, weights)

    def _decided(self, probabilities: Floats) -> Any:
        return self.classes_[decide(probabilities, self.class_weights_)]

    def _answers(self, probabilities: Floats) -> pd.DataFrame:
        answers = pd.DataFrame(probabilities, columns=[f"probability_{spell(label)}" for label in self.classes_])
        answers.insert(0, "prediction", self._decided(probabilities))
        return answers

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model with its schema, without pickle. `metaselect.load_model` opens it."""
        check_is_fitted(self)
        saving.save_model(self, path)
