"""Cross-validation of classifiers, all on the same folds."""

import copy
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sklearn

from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import Expansion, encoded_width
from metaselect.data.sampling import stratified_rows
from metaselect.data.table import Table
from metaselect.errors import InputError
from metaselect.evaluation.cases import Cases
from metaselect.evaluation.folds import forward_splits
from metaselect.evaluation.predictions import Predictions
from metaselect.execution.task import Work
from metaselect.registry.bases import EncodedClassifier
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Shape, Transformation
from metaselect.registry.fitting import fit_classifier

KEPT_CELLS = 5_000_000
"""The folds of a plain table are kept for the next classifier only if together they are this small."""
TESTED_CELLS = 500_000
"""A larger fold is predicted in parts."""


class Split(NamedTuple):
    train: Table
    labels: Ints
    parts: list[Ints]
    """The fold's cases, dealt into parts."""
    tested: Callable[[int], tuple[Table, Ints]]
    """The rows of one part, and which of its cases each belongs to."""
    units: Ints
    weights: Floats | None
    """Both are of the training rows."""
    column_of: Ints
    """For each column, the one that it was expanded from."""


class Validation(Work[Predictions]):
    """One data set's folds. Called with a classifier, it gives that classifier's out-of-fold predictions.

    The case of a one-case class is tested once, by a model that never saw its class, so every classifier gets it wrong.
    With `forward`, the folds are the latest rows by the data set's times, and the other rows have the fold -1.
    """

    kind, has_time_limit = "classifier", True

    def __init__(
        self,
        dataset: Dataset,
        folds: int,
        seed: int,
        transformation: Choice[Transformation] | None = None,
        forward: bool = False,
        most_training_cases: int | None = None,
    ) -> None:
        self._most_training_cases = most_training_cases
        self.cases, self.seed, self.transformation = Cases(dataset), seed, transformation
        self._earlier: list[Bools] = []
        if forward and dataset.times is not None:
            self.fold = np.full(len(dataset), -1)
            for number, (train, test) in enumerate(forward_splits(dataset.times, self.cases.units, seed)):
                self._earlier.append(train)
                self.fold[test] = number
        else:
            self.fold = self.cases.folds(folds, seed)
        self.fold_count = int(self.fold.max()) + 1
        self._splits: dict[int, Split] = {}

    def split(self, fold: int) -> Split:
        if fold in self._splits:
            return self._splits[fold]
        train = np.flatnonzero(self._earlier[fold] if self._earlier else self.fold != fold)
        if self._most_training_cases is not None and len(train) > self._most_training_cases:
            train = train[stratified_rows(self.cases.labels[train], self._most_training_cases, self.seed)]
        test = np.flatnonzero(self.fold == fold)
        fitted = self.cases.fit(self.transformation, train, self.seed)
        table, labels, owner = fitted.training_rows(self.cases.inputs.take(train), self.cases.labels[train])
        expansion = Expansion()
        units, weights = self.cases.units[train][owner], self.cases.dataset.weights
        if (owner < 0).any():
            units, weights = np.arange(len(owner)), None
        plain, weights = (
            expansion.fit_transform(table, labels, units),
            None if weights is None else weights[train][owner],
        )
        count = -(-len(test) * len(table.columns) // TESTED_CELLS)
        parts = [test[first::count] for first in range(min(count, len(test)))]
        inputs, schema = self.cases.inputs, table.schema

        @lru_cache(maxsize=1)
        def tested(part: int) -> tuple[Table, Ints]:
            rows, test_owner = fitted.apply(inputs.take(parts[part]))
            return expansion.transform(Table.of(rows, like=schema)), test_owner

        split = Split(plain, labels, parts, tested, units, weights, expansion.column_of)
        is_costly = not (fitted.keeps_members and expansion.is_idle)
        if is_costly or plain.values.size * self.fold_count <= KEPT_CELLS:
            self._splits[fold] = split
        return split

    def predict(
        self, estimator: Any, fold: int, needs_classes: bool = True, rows: Table | None = None
    ) -> tuple[Ints, Floats]:
        """Fit a copy of the estimator without one fold. Gives that fold's classes, and the support for every class.

        Other `rows` with the columns of the fold's split may stand in for the fold's own.
        """
        train, labels, parts, tested, units, weights, _ = self.split(fold)
        count, classes = sum(map(len, parts)) if rows is None else len(rows), len(self.cases.dataset.classes)
        if labels.min() == labels.max():
            return np.full(count, labels[0]), np.tile(np.eye(classes)[labels[0]], (count, 1))
        model = copy.deepcopy(estimator)
        # scikit-learn's checks take as long as a small fit, and the first fold has passed them.
        with sklearn.config_context(
            assume_finite=isinstance(model, EncodedClassifier), skip_parameter_validation=fold > 0
        ):
            fit_classifier(model, offered(model, train), labels, weights, units)
            seen = np.unique(labels)
            predicted, support = np.empty(count, labels.dtype), np.empty((count, len(seen)))
            step = len(parts) if rows is None else 1
            for first in range(step):
                test, owner = tested(first) if rows is None else (rows, np.arange(count))
                part = support[first::step] = bag_support(model, test, owner, labels)
                if not needs_classes or len(owner) > len(part) or getattr(model, "predicts_likeliest", False):
                    predicted[first::step] = seen[part.argmax(axis=1)]
                else:  # It may have a threshold of its own.
                    predicted[first::step] = _checked(model.predict(offered(model, test)), len(part), seen)
        # A class that training lacked is the least likely.
        for_all = np.full((count, classes), 0.0 if gives_probabilities(model) else support.min() - 1)
        for_all[:, seen] = support
        return predicted, for_all

    def __call__(self, choice: Choice[Classifier]) -> Predictions:
        first, labels, classes = self.split(0).train, self.cases.labels, len(self.cases.dataset.classes)
        if reason := refusal(choice, Shape(len(first), encoded_width(first), classes)):
            raise InputError(reason)
        estimator, start = choice.build(self.seed), time.process_time()
        predicted, support = np.empty_like(labels), np.empty((len(labels), classes))
        for fold in range(self.fold_count):
            predicted[self.fold == fold], support[self.fold == fold] = self.predict(estimator, fold)
        seconds = time.process_time() - start
        are_probabilities = gives_probabilities(estimator) and _sum_to_one(support)
        # Narrow codes keep the cache small.
        codes: Any = [each.astype(np.min_scalar_type(each.max())) for each in (labels, self.fold, predicted)]
        return Predictions(codes[0], codes[1], codes[2], support, are_probabilities, seconds)


def refusal(classifier: Choice[Classifier], shape: Shape) -> str | None:
    guard = classifier.component.guard
    return None if guard is None else guard(shape)


def offered(model: Any, table: Table) -> Any:
    """Our own wrapper takes tables; any other classifier gets a frame."""
    return table if isinstance(model, EncodedClassifier) else table.to_frame()


def gives_probabilities(model: Any) -> bool:
    return hasattr(model, "predict_proba") or not hasattr(model, "decision_function")


def class_support(model: Any, table: Table, labels: Ints) -> Floats:
    """A column for each class among the training `labels`: probabilities, decision values or plain votes."""
    rows = offered(model, table)
    if hasattr(model, "predict_proba"):
        support = np.asarray(model.predict_proba(rows))
    elif hasattr(model, "decision_function"):
        values = np.asarray(model.decision_function(rows))
        support = np.column_stack([-values, values]) if values.ndim == 1 else values
    else:
        seen = np.unique(labels)
        return (_checked(model.predict(rows), len(table), seen)[:, None] == seen).astype(float)
    # scikit-learn's classes are sorted, but another library's need not be.
    return support[:, np.argsort(model.classes_)] if hasattr(model, "classes_") else support


def bag_support(model: Any, table: Table, owner: Ints, labels: Ints) -> Floats:
    """Each case's mean support over its rows."""
    sizes, support = np.bincount(owner), class_support(model, table, labels)
    return support if len(sizes) == len(owner) else np.add.reduceat(support, np.cumsum(sizes) - sizes) / sizes[:, None]


def _sum_to_one(support: Floats) -> bool:
    return bool(support.min() >= 0 and np.allclose(support.sum(axis=1), 1, atol=1e-4))


def _checked(predicted: Any, count: int, seen: Ints) -> Ints:
    labels = np.asarray(predicted).reshape(-1)
    if len(labels) != count or not np.isin(labels, seen).all():
        raise ValueError("predict must return one of the training classes for each row.")
    return labels
