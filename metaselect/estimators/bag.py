"""A classifier of bags that blends several transformations and classifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from metaselect import defaults
from metaselect.arrays import Floats, Ints
from metaselect.data.bags import Bags, bag_dataset, is_list_of_bags
from metaselect.data.dataset import Dataset
from metaselect.data.load import load
from metaselect.data.table import Table, row_ranks
from metaselect.errors import InputError
from metaselect.estimators.blended import Blended
from metaselect.estimators.contributions import contributions
from metaselect.evaluation.bag_trial import BagTrial, Paired, Views, bag_labels, pair
from metaselect.evaluation.scores import ACCURACY
from metaselect.evaluation.trial import in_threads
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.bases import EncodedClassifier
from metaselect.registry.catalogue import BY_HAND
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, Transformation
from metaselect.registry.lookup import installed
from metaselect.studies.recommendation.bags import bag_blender, default_pairs, prior_weights
from metaselect.studies.recommendation.search import Round


class _Given(NamedTuple):
    """Bags to predict, with the way back to the rows that were given."""

    bags: Bags
    rows: Ints
    """For each member, its position among those rows."""
    dataset: Dataset | None
    names: Sequence[Any]


class BagClassifier(Blended, ClassifierMixin, BaseEstimator):
    """Pairs transformations of bags with classifiers, and blends the pairs by the code of `recommend`.

    `X` is a list with an array or a frame for each bag, a long table with a row for each member, or a data set that was
    loaded with its `bag`. Every output has one entry for each bag, in the order in which the bags first appear.

    Parameters
    ----------
    classifier : str or estimator, optional
        A registered name or a scikit-learn classifier to use after every transformation, in place of the default ones.
    transformations : list, optional
        The candidates. The default ones give one row for each bag and read no label.
    n_best : int, optional
        Use only so many of the least complex transformations.
    order_by : str
        The measure that ranks them. The less complex start with more weight.
    random_state : int
    bag : str, optional
        The column of a long table that names each row's bag.
    aim, positive
        As for `recommend`. Where a bag's rows disagree on the label, it has the class `positive` if any of them does.
    weights : list, optional
        A fixed blend, as `recommend` prints it: tuples of a transformation, a classifier and a weight.

    Attributes
    ----------
    chosen_ : list of str
        The transformations in the blend, least complex first.
    ranking_ : DataFrame
        Every candidate's complexity.
    """

    def __init__(
        self,
        classifier: Any = None,
        transformations: Sequence[Any] | None = None,
        n_best: int | None = None,
        order_by: str = defaults.ORDER_BY,
        random_state: int | None = 0,
        *,
        bag: str | None = None,
        aim: str = ACCURACY,
        positive: Any = None,
        weights: Sequence[tuple[Any, Any, float]] | None = None,
    ) -> None:
        self.classifier = classifier
        self.transformations = transformations
        self.n_best = n_best
        self.order_by = order_by
        self.random_state = random_state
        self.bag = bag
        self.aim = aim
        self.positive = positive
        self.weights = weights

    def fit(self, X: Any, y: Any = None, bags: Any = None) -> Self:
        """`y` has a label for each bag of a list, or for each row of a long table. `bags` may name each row's bag."""
        if self.n_best is not None and self.n_best < 1:
            raise InputError("n_best must be at least 1.")
        is_long = not (isinstance(X, Dataset) or is_list_of_bags(X))
        dataset = bag_dataset(X, y, self.bag if bags is None and is_long else bags, self.positive).in_canonical_order()
        if not dataset.is_bagged:
            raise InputError("Pass a list with one array or data frame for each bag, or name the bag column as `bag`.")
        pairs, cases = self._pairs(), bag_labels(dataset)
        with no_library_threads():
            views = Views(dataset, (each.transformation for each in pairs), self.random_state or 0)
            complexity = views.complexity(installed().choose(Measure, self.order_by))
            members = {
                each.label: each for each in pairs if each.transformation.label in complexity.index[: self.n_best]
            }
            trial = BagTrial(views, cases)
            supports = dict(zip(members, in_threads(trial.test, list(members.values()), dataset), strict=True))
            blender = bag_blender(prior_weights(members.values(), complexity), cases.shares)
            if self.weights is not None:
                given = {each.label: float(weight) for each, (*_, weight) in zip(pairs, self.weights, strict=True)}
                blender = replace(blender, prior=given, is_fixed=True)
            return self.finish(views, members, Round(trial, blender, supports), complexity)

    def _pairs(self) -> list[Paired]:
        choose, classifier = installed().choose, self.classifier
        if self.weights is not None:
            return [
                pair(choose(Transformation, first), choose(Classifier, second)) for first, second, _ in self.weights
            ]
        if hasattr(classifier, "fit"):
            model = classifier if isinstance(classifier, EncodedClassifier) else EncodedClassifier(classifier)
            name = type(classifier).__name__
            return default_pairs(self.transformations, [Choice(Classifier(name, lambda: clone(model)), BY_HAND, name)])
        return default_pairs(self.transformations, classifier and [choose(Classifier, classifier)])

    def finish(self, views: Views, members: Mapping[str, Any], tested: Round, complexity: pd.Series) -> Self:
        """The second half of `fit`: train the members of the blend on all bags, where the test has not yet."""
        dataset, kept = views.cases.dataset, [members[name] for name in tested.blend.weights]
        with no_library_threads():
            self._voters = views.voters(kept)
        self._adopt(tested, bag_labels(dataset))
        self._complexity = complexity.name, dict(complexity.items())
        self.chosen_ = [name for name in complexity.index if any(each.transformation.label == name for each in kept)]
        self.bag_column_, schema = self.bag or dataset.group_column, dataset.table.schema
        self.schema_ = replace(schema, identifiers=list(dict.fromkeys([self.bag_column_, *schema.identifiers])))
        self._positive = None if len(self.classes_) > 2 else 1 if dataset.positive is None else dataset.positive_code
        return self

    @property
    def ranking_(self) -> pd.DataFrame:
        measure, values = self._complexity
        return pd.DataFrame({measure: values}).rename_axis("transformation")

    @property
    def members_(self) -> dict[str, Any]:
        """The trained classifiers, by the labels of the pairs."""
        return {name: model for each in self._voters for name, model in each.models.items()}

    def _given(self, X: Any, bags: Any) -> _Given:
        check_is_fitted(self)
        if bags is None and not isinstance(X, str) and is_list_of_bags(X):
            (table, codes), dataset = Bags.stacked(X, self.schema_), None
            names: Any = range(codes.max() + 1)
        else:
            dataset = X if isinstance(X, Dataset) else load(X, like=self, labels=False)
            table = Table.of(dataset.table, like=self.schema_)
            codes, names = pd.factorize(np.asarray(self._bag_names(dataset) if bags is None else bags))
            if len(codes) != len(table):
                raise InputError(f"bags must hold one value for each of the {len(table):,} rows.")
            if (codes < 0).any():
                raise InputError(f"Row {dataset.lines[codes.argmin()]} has no bag. Fill it in or remove the row.")
        rows = np.lexsort((row_ranks(table.values), codes))
        return _Given(Bags(table.take(rows), np.bincount(codes)), rows, dataset, names)

    def _bag_names(self, dataset: Dataset) -> Any:
        if (ids := dataset.identifiers_of(np.arange(len(dataset))).get(self.bag_column_)) is not None:
            return ids
        if dataset.groups is None:
            raise InputError(f"The table lacks the column {self.bag_column_!r}, which names each row's bag.")
        return np.array(dataset.group_names, dtype=object)[dataset.groups]

    def _probabilities(self, bags: Bags) -> Floats:
        with no_library_threads():
            return self.blend_(
                {name: support for each in self._voters for name, support in each.supports(bags).items()}
            )

    def predict_proba(self, X: Any, bags: Any = None) -> Floats:
        """The calibrated probability of each class."""
        return self._probabilities(self._given(X, bags).bags)

    def decision_function(self, X: Any, bags: Any = None) -> Floats:
        """The log odds of each class, or with two classes of the second."""
        odds = _log_odds(self.predict_proba(X, bags))
        return odds[:, 1] if len(self.classes_) == 2 else odds

    def predict(self, X: Any, bags: Any = None) -> Any:
        """The class of each bag that serves the aim best."""
        return self._decided(self.predict_proba(X, bags))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy over bags. `y` has a label for each bag, or for each row of a long table."""
        given, labels = self._given(X, None), np.asarray(y)
        if len(labels) != len(given.bags):
            labels = labels[given.rows]
            is_positive = (
                labels == self.classes_[self._positive or 0] if self.positive is not None else labels == labels
            )
            labels = labels[np.lexsort((~is_positive, given.bags.owner))[given.bags.starts]]
        return float(
            accuracy_score(labels, self._decided(self._probabilities(given.bags)), sample_weight=sample_weight)
        )

    def explain(self, X: Any, bags: Any = None) -> list[Floats]:
        """For each bag, by how much each member raises its log odds, in the order in which the members were given.

        With two classes these are the odds of `positive`, or else of the second class. With more, they are those of the
        predicted class.
        """
        given = self._given(X, bags)
        classes = (
            self._probabilities(given.bags).argmax(axis=1)
            if self._positive is None
            else np.full(len(given.bags), self._positive)
        )
        found = self._contributions(given.bags, classes)
        return np.split(found[np.lexsort((given.rows, given.bags.owner))], given.bags.starts[1:])

    def _contributions(self, bags: Bags, classes: Ints) -> Floats:
        unknown = _log_odds(self.blend_.of_mixture.shares)
        return contributions(bags, lambda some: _log_odds(self._probabilities(some)), classes, unknown)

    def predict_table(self, X: Any, bags: Any = None) -> pd.DataFrame:
        """What `metaselect predict` prints. The deciding member is the one that speaks most for the prediction."""
        given = self._given(X, bags)
        answers = self._answers(self._probabilities(given.bags))
        found = self._contributions(given.bags, pd.Index(self.classes_).get_indexer(answers["prediction"]))
        rows = given.rows[np.lexsort((-found, given.bags.owner))[given.bags.starts]]
        answers.insert(0, self.bag_column_, given.names, allow_duplicates=True)
        if given.dataset is None:
            return answers.assign(deciding_row=rows - given.bags.starts + 1)
        ids = given.dataset.identifiers_of(rows).drop(columns=self.bag_column_, errors="ignore")
        return pd.concat([answers.assign(deciding_row=given.dataset.lines[rows]), ids.add_prefix("deciding_")], axis=1)


def _log_odds(probabilities: Floats) -> Floats:
    rest = probabilities @ (1 - np.eye(probabilities.shape[-1]))  # 1 less a probability near 1 would lose its digits
    return np.log(probabilities + 1e-300) - np.log(rest + 1e-300)
