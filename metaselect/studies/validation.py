"""Cross-validation of classifiers, all on the same folds."""

import copy
import time
from typing import Any, NamedTuple

import numpy as np
import sklearn

from metaselect.arrays import Floats, Ints
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import Expansion, encoded_width
from metaselect.data.table import Table
from metaselect.errors import InputError
from metaselect.registry.bases import EncodedClassifier
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Shape, Transformation
from metaselect.studies.cases import Cases


class Score(NamedTuple):
    error: float
    balanced_error: float
    seconds: float
    """Processor time for fitting and predicting all folds."""


class Split(NamedTuple):
    train: Table
    labels: Ints
    test: Table
    owner: Ints
    """Which of the fold's cases each test row belongs to."""


class Validation:
    """One data set's folds. Called with a classifier, it gives that classifier's score.

    The case of a one-case class is tested once, by a model that never saw its class, so every classifier gets it wrong.
    """

    def __init__(
        self, dataset: Dataset, folds: int, seed: int, transformation: Choice[Transformation] | None = None
    ) -> None:
        self.cases, self.seed, self.transformation = Cases(dataset), seed, transformation
        self.fold = self.cases.folds(folds, seed)
        self.fold_count = int(self.fold.max()) + 1
        self._transformed: dict[int, Split] = {}

    def split(self, fold: int) -> Split:
        if fold in self._transformed:
            return self._transformed[fold]
        train, test = np.flatnonzero(self.fold != fold), np.flatnonzero(self.fold == fold)
        fitted = self.cases.fit(self.transformation, train, self.seed)
        table, owner = fitted.apply(self.cases.inputs.take(train))
        rows, test_owner = fitted.apply(self.cases.inputs.take(test))
        labels, expansion = self.cases.labels[train][owner], Expansion()
        plain = expansion.fit_transform(table, labels, self.cases.units[train][owner])
        split = Split(plain, labels, expansion.transform(Table.of(rows, like=table)), test_owner)
        if not (fitted.keeps_members and expansion.is_idle):  # Plain rows are quick to take again.
            self._transformed[fold] = split
        return split

    def predict(self, estimator: Any, fold: int) -> Ints:
        """Fit a copy of the estimator without one fold, and predict that fold's cases."""
        train, labels, test, owner = self.split(fold)
        if labels.min() == labels.max():
            return np.full(owner.max() + 1, labels[0])
        model = copy.deepcopy(estimator)
        # scikit-learn's checks take as long as a small fit, and the first fold has passed them.
        with sklearn.config_context(
            assume_finite=isinstance(model, EncodedClassifier), skip_parameter_validation=fold > 0
        ):
            model.fit(offered(model, train), labels)
            if len(owner) == owner.max() + 1:
                return _checked(model.predict(offered(model, test)), len(owner))
            return np.asarray(model.classes_)[bag_support(model, test, owner).argmax(axis=1)]

    def __call__(self, classifier: Choice[Classifier]) -> Score:
        first = self.split(0).train
        if reason := refusal(classifier, Shape(len(first), encoded_width(first), len(self.cases.dataset.classes))):
            raise InputError(reason)
        estimator, start = classifier.build(self.seed), time.process_time()
        predicted = np.empty(len(self.cases), dtype=np.int64)
        for fold in range(self.fold_count):
            predicted[self.fold == fold] = self.predict(estimator, fold)
        wrong, labels = predicted != self.cases.labels, self.cases.labels
        balanced = (np.bincount(labels, wrong) / np.bincount(labels)).mean()
        return Score(float(wrong.mean()), float(balanced), time.process_time() - start)


def refusal(classifier: Choice[Classifier], shape: Shape) -> str | None:
    guard = classifier.component.guard
    return None if guard is None else guard(shape)


def offered(model: Any, table: Table) -> Any:
    """Our own wrapper takes tables; any other classifier gets a frame."""
    return table if isinstance(model, EncodedClassifier) else table.to_frame()


def class_scores(model: Any, table: Table) -> Floats:
    """One column per class, higher where likelier: probabilities, decision values or plain votes."""
    rows = offered(model, table)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    if hasattr(model, "decision_function"):
        values = model.decision_function(rows)
        return np.column_stack([-values, values]) if values.ndim == 1 else values
    return (np.asarray(model.predict(rows))[:, None] == np.asarray(model.classes_)).astype(float)


def bag_support(model: Any, table: Table, owner: Ints) -> Floats:
    """Each case's mean class scores over its rows."""
    sizes = np.bincount(owner)
    return np.add.reduceat(class_scores(model, table), np.cumsum(sizes) - sizes) / sizes[:, None]


def _checked(predicted: Any, count: int) -> Ints:
    labels = np.asarray(predicted).reshape(-1)
    if len(labels) != count or (labels.dtype.kind not in "iub" and (labels != np.rint(labels)).any()):
        raise ValueError("predict must return one class for each row.")
    return labels
