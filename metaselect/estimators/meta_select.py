"""The recommended blend as an estimator."""

import os
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metaselect.arrays import Floats
from metaselect.estimators.bag import BagClassifier
from metaselect.estimators.base import TableClassifier
from metaselect.estimators.blend import BlendClassifier
from metaselect.evaluation.scores import ACCURACY
from metaselect.execution.executor import Executor
from metaselect.progress import Progress, no_progress
from metaselect.studies.recommendation.settings import Settings
from metaselect.studies.recommendation.study import advise, fit_arguments


class MetaSelectClassifier(TableClassifier):
    """Runs `recommend` in `fit`, then trains the blend on all rows.

    Parameters
    ----------
    budget, aim, knowledge, meta_learner, also, members, positive, time
        As for `recommend`. Here `time` must be a column's name.
    random_state : int

    Attributes
    ----------
    blend_ : dict
        The members' weights.
    best_ : str
        The best single classifier.
    estimator_ : BlendClassifier
        The trained blend. For a data set that was loaded with its `bag`, it is a `BagClassifier`.
    recommendation_ : Recommendation
        Why it was chosen, and what to expect of it.
    """

    def __init__(
        self,
        budget: float | None = None,
        aim: str = ACCURACY,
        knowledge: Any = None,
        meta_learner: Any = None,
        random_state: int | None = 0,
        *,
        also: Any = None,
        members: int | None = None,
        positive: Any = None,
        time: str | None = None,
    ) -> None:
        self.budget = budget
        self.aim = aim
        self.knowledge = knowledge
        self.meta_learner = meta_learner
        self.random_state = random_state
        self.also = also
        self.members = members
        self.positive = positive
        self.time = time

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None, *, progress: Progress = no_progress
    ) -> Self:
        """`X` may be a loaded data set, without `y`. The other arguments are those of `recommend`."""
        options = {key: getattr(self, key) for key in ("budget", "also", "members", "knowledge", "meta_learner")}
        settings = Settings(scoring=self.aim, seed=self.random_state or 0, **options)
        given = self._dataset(X, y, groups, self.time, sample_weight).with_positive(self.positive)
        arguments = fit_arguments(X, groups=groups, time=self.time, sample_weight=sample_weight)
        recommendation, dataset, tested, views = advise(given, settings, Executor(progress), arguments)
        shared: dict[str, Any] = {"aim": self.aim, "positive": dataset.positive, "random_state": settings.seed}
        model: Any = (BlendClassifier if views is None else BagClassifier)(
            weights=recommendation.weights_argument, **shared
        )
        if tested is None:
            self.estimator_ = model.fit(dataset)
        elif views is None:
            self.estimator_ = model.finish(dataset, recommendation.members, tested, progress)
        else:
            complexity = recommendation.transformations.set_index("transformation").iloc[:, 0]
            self.estimator_ = model.finish(views, recommendation.members, tested, complexity)
        self.recommendation_, self.blend_, self.best_ = recommendation, recommendation.blend, recommendation.best
        self.classes_, self.schema_ = model.classes_, model.schema_
        return self

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return X if isinstance(self.estimator_, BagClassifier) else self._table(X)

    def predict_proba(self, X: Any) -> Floats:
        """The calibrated probability of each class."""
        table = self._rows(X)
        return self.estimator_.predict_proba(table)

    def predict(self, X: Any) -> Any:
        """The class that serves the aim best. For accuracy, that is the likeliest."""
        table = self._rows(X)
        return self.estimator_.predict(table)

    def predict_table(self, X: Any) -> pd.DataFrame:
        """What `metaselect predict` prints: any identifiers, the prediction, and the probability of each class."""
        check_is_fitted(self)
        return self.estimator_.predict_table(X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trained blend with its schema, without pickle. `metaselect.load_model` opens it."""
        check_is_fitted(self)
        self.estimator_.save(path)
