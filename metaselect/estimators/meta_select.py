"""The recommended classifier as an estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metaselect.arrays import Floats
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import Expansion
from metaselect.data.sampling import sample
from metaselect.data.sheet import is_frame
from metaselect.data.table import Table
from metaselect.evaluation import folds
from metaselect.evaluation.calibration import fit_sharpness
from metaselect.evaluation.validation import Validation, class_support, offered
from metaselect.quiet import quiet
from metaselect.studies.recommendation.study import MOST_ROWS, Aim, recommend


class MetaSelectClassifier(ClassifierMixin, BaseEstimator):
    """Runs `recommend` in `fit`, then trains the winner on all rows.

    Parameters
    ----------
    budget, aim, knowledge, meta_learner
        As for `recommend`.
    random_state : int

    After `fit`, `best_` names the winner, `estimator_` is it, and `recommendation_` tells why.
    """

    def __init__(
        self,
        budget: float | None = None,
        aim: Aim = "accuracy",
        knowledge: Any = None,
        meta_learner: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.budget = budget
        self.aim = aim
        self.knowledge = knowledge
        self.meta_learner = meta_learner
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`X` may be a loaded data set, without `y`. Rows of one group stay together while the choice is made."""
        if not isinstance(X, Dataset):
            X, y = self._checked(X, reset=True), y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
            if y.dtype.kind == "f":
                check_classification_targets(y[pd.notna(y)])
        dataset, seed = Dataset.of(X, y, groups).in_canonical_order(), self.random_state or 0
        options = {"aim": self.aim, "knowledge": self.knowledge, "meta_learner": self.meta_learner}
        self.recommendation_ = recommend(dataset, budget=self.budget, seed=seed, **options)
        self.best_, self.classes_ = self.recommendation_.best, pd.Index(dataset.classes).to_numpy()
        self.schema_, self.expansion_ = dataset.table.schema, Expansion()
        units = folds.units(dataset) if self.schema_.fields else None
        table = self.expansion_.fit_transform(dataset.table, dataset.labels, units)
        with quiet():  # A limit on the iterations is part of a classifier's settings.
            self.estimator_ = self._trained(table, dataset.labels)
            self._sharpness = None if hasattr(self.estimator_, "predict_proba") else self._calibrate(dataset, seed)
        return self

    def _trained(self, table: Table, labels: Any) -> Any:
        model = self.recommendation_.classifier()
        model.fit(offered(model, table), labels)
        return model

    def _calibrate(self, dataset: Dataset, seed: int) -> float:
        validation = Validation(sample(dataset, MOST_ROWS, seed), 3, seed)
        train, labels, test, _ = validation.split(0)
        truth, known = validation.cases.labels[validation.fold == 0], np.unique(labels)
        if len(known) < 2 or not (testable := np.isin(truth, known)).any():
            return 1.0
        scores = class_support(self._trained(train, labels), test.take(testable), labels)
        return fit_sharpness(scores, np.searchsorted(known, truth[testable]))

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, Dataset) or is_frame(X):
            # scikit-learn would refuse later columns in another order, which the schema matches by name.
            return validate_data(self, X, skip_check_array=True) if reset else X
        X = np.array(X, dtype=object) if isinstance(X, list) else X
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite="allow-nan")
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def predict_proba(self, X: Any) -> Floats:
        """The winner's probabilities, or its decision values calibrated on held-out rows."""
        check_is_fitted(self)
        table = Table.of(self._checked(X, reset=False), like=self.schema_)
        scores = class_support(self.estimator_, self.expansion_.transform(table), np.arange(len(self.classes_)))
        return scores if self._sharpness is None else softmax(self._sharpness * scores, axis=1)

    def predict(self, X: Any) -> Any:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
