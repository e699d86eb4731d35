"""A classifier of bags that votes over the least complex transformations."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.data.bags import Bags, bag_dataset
from metaselect.data.table import Table
from metaselect.errors import InputError
from metaselect.evaluation.cases import Cases
from metaselect.evaluation.validation import bag_support, offered
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.bases import EncodedClassifier
from metaselect.registry.choice import seeded
from metaselect.registry.lookup import build_classifier
from metaselect.studies.transformation.study import rank_transformations


class BagClassifier(ClassifierMixin, BaseEstimator):
    """Ranks transformations by complexity in `fit`, and averages one classifier over the `n_best` least complex.

    `X` is a list with an array or a frame for each bag.

    Parameters
    ----------
    classifier : str or estimator, optional
        A registered name or a scikit-learn classifier. The default is an RBF SVM.
    transformations : list, optional
        The candidates. The default is eight that give one row for each bag.
    n_best : int
    order_by : str
        The measure that ranks them.
    random_state : int

    Attributes
    ----------
    chosen_ : list of str
        The transformations that vote.
    ranking_ : DataFrame
        Every candidate's complexity.
    """

    def __init__(
        self,
        classifier: Any = None,
        transformations: Sequence[Any] | None = None,
        n_best: int = 5,
        order_by: str = defaults.ORDER_BY,
        random_state: int | None = 0,
    ) -> None:
        self.classifier = classifier
        self.transformations = transformations
        self.n_best = n_best
        self.order_by = order_by
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """`y` has one label for each bag."""
        if self.n_best < 1:
            raise InputError("n_best must be at least 1.")
        dataset, seed = bag_dataset(Bags.of(X), y), self.random_state or 0
        candidates = self.transformations or defaults.BAG_TRANSFORMATIONS
        ranking = rank_transformations(
            dataset,
            transformations=candidates,
            order_by=self.order_by,
            measures=[self.order_by],
            classifiers=[],
            seed=seed,
        )
        self.chosen_, self.classes_ = list(ranking.table.index[: self.n_best]), np.array(dataset.classes)
        self.ranking_ = ranking.table
        self.schema_, self._voters = dataset.table.schema, []
        cases = Cases(ranking.dataset)
        with no_library_threads():
            for name in self.chosen_:
                fitted, model = cases.fit(ranking.choice(name), np.arange(len(cases)), seed), self._model(seed)
                table, owner = fitted.apply(cases.inputs)
                model.fit(offered(model, table), cases.labels[owner])
                self._voters.append((fitted, model, table.schema))
        return self

    def _model(self, seed: int) -> Any:
        if hasattr(self.classifier, "fit"):
            model = seeded(clone(self.classifier), seed)
            return model if isinstance(model, EncodedClassifier) else EncodedClassifier(model)
        return build_classifier(self.classifier or defaults.BAG_CLASSIFIER, seed=seed)

    def _support(self, X: Any) -> Floats:
        check_is_fitted(self)
        bags, votes = Bags.of(X, like=self.schema_), []
        with no_library_threads():
            for fitted, model, schema in self._voters:
                table, owner = fitted.apply(bags)
                votes.append(bag_support(model, Table.of(table, like=schema), owner, np.arange(len(self.classes_))))
        return np.mean(votes, axis=0)

    def decision_function(self, X: Any) -> Floats:
        """The mean score of each class, or with two classes how far the second leads."""
        support = self._support(X)
        return support[:, 1] - support[:, 0] if len(self.classes_) == 2 else support

    def predict_proba(self, X: Any) -> Floats:
        """The classifiers' mean probabilities, or else the softmax of their mean decision values, uncalibrated."""
        support = self._support(X)
        return support if hasattr(self._voters[0][1], "predict_proba") else softmax(support, axis=1)

    def predict(self, X: Any) -> Any:
        """The class of each bag."""
        likeliest = self._support(X).argmax(axis=1)
        return self.classes_[likeliest]
