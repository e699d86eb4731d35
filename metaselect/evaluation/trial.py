"""Testing classifiers on one table with as few fits as honesty allows, and training them on all of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import Expansion, encoded_width, has_target_encoding
from metaselect.evaluation import folds
from metaselect.evaluation.blending import Truth
from metaselect.evaluation.calibration import Support
from metaselect.evaluation.validation import Validation, gives_probabilities, offered
from metaselect.geometry.threads import no_library_threads, thread_map
from metaselect.quiet import quiet
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier
from metaselect.registry.fitting import fit_classifier

FOLDS = 5
MOST_ROWS, MOST_CELLS = 100_000, 6_000_000
TESTED_ROWS, TESTED_OF_RAREST = 2000, 50
"""Folds are tested until they hold this many rows, and this many of the rarer of two classes."""
QUICK_ROWS, QUICK_CELLS = 10_000, 500_000
SHUFFLED_ROWS, SHUFFLED_CELLS = 400, 10_000_000
LARGEST_UNIT_LEFT_OUT = 100
"""Leaving a unit out in closed form takes time cubic in its size."""
STEPS_PER_CELL = 2000
"""Roughly what a classifier spends on a cell of the table, by which threads are judged to be worth starting."""


class Training:
    """All rows of a data set in canonical order, with dates and text expanded, and the classifiers trained on them."""

    def __init__(self, dataset: Dataset, seed: int, units: Ints | None = None) -> None:
        self.dataset, self.seed, self.expansion = dataset, seed, Expansion()
        self._units = folds.units(dataset) if units is None else units
        self._table = self.expansion.fit_transform(dataset.table, dataset.labels, self._units)
        self._trained: dict[str, Any] = {}

    def leave_out(self, choice: Choice[Classifier]) -> Floats:
        """Train a classifier that can tell what it would say of each row without that row's unit."""
        model, dataset = choice.build(self.seed), self.dataset
        support = model.fit_leaving_out(offered(model, self._table), dataset.labels, self._units, dataset.weights)
        self._trained[choice.label] = model
        return support

    def trained(self, choice: Choice[Classifier]) -> Any:
        if choice.label not in self._trained:
            model, dataset = choice.build(self.seed), self.dataset
            rows = offered(model, self._table)
            self._trained[choice.label] = fit_classifier(model, rows, dataset.labels, dataset.weights, self._units)
        return self._trained[choice.label]


class Trial:
    """A data set in canonical order, and the rows of it on which every classifier is tested.

    If the data set has times, the latest rows are tested by models of earlier ones. Otherwise folds are, as
    few as give a steady score. With `every_row`, all are, and time is saved by fewer folds and fewer training rows.
    """

    def __init__(self, dataset: Dataset, seed: int, every_row: bool = False) -> None:
        self.dataset, self.seed, self.training_rows = dataset, seed, len(dataset)
        count, most = FOLDS, None
        if every_row:
            most = min(QUICK_ROWS, max(1000, QUICK_CELLS // (encoded_width(dataset.table) + 2 * len(dataset.classes))))
            count = 2 if len(dataset) > 1.5 * most else 3 if len(dataset) > TESTED_ROWS else FOLDS
            self.training_rows = min(len(dataset), most)
        self._validation = validation = Validation(dataset, count, seed, None, dataset.times is not None, most)
        self.folds = validation.fold_count
        """How many are tested."""
        if dataset.times is None and not every_row:
            self.folds = min(self.folds, folds_to_test(dataset.counts))
        self.rows = np.flatnonzero((validation.fold >= 0) & (validation.fold < self.folds))
        weights = np.ones(len(self.rows)) if dataset.weights is None else dataset.weights[self.rows]
        units = np.unique(validation.cases.units[self.rows], return_inverse=True)[1]
        self.truth = Truth(dataset.labels[self.rows], weights / weights.mean(), units)
        self._may_leave_out = (
            may_leave_out(dataset)
            and self.training_rows == len(dataset)
            and np.bincount(validation.cases.units).max() <= LARGEST_UNIT_LEFT_OUT
        )

    @cached_property
    def training(self) -> Training:
        return Training(self.dataset, self.seed, self._validation.cases.units)

    def leaves_out(self, choice: Choice[Classifier]) -> bool:
        """Whether one fit on all rows tests this classifier."""
        return bool(self._may_leave_out and getattr(choice.build(), "can_leave_out", False))

    def rows_learnt_from(self, choice: Choice[Classifier]) -> float:
        """About how many rows this classifier is trained on when it is tested."""
        is_on_folds = self.dataset.times is None and not self.leaves_out(choice)
        return len(self.dataset) * (1 - is_on_folds / self._validation.fold_count)

    def prepare(self) -> None:
        """Do what all classifiers share, before threads would each do it."""
        if self._may_leave_out:
            _ = self.training
        if self.dataset.table.schema.fields:
            in_threads(self._validation.split, range(self.folds), self.dataset)

    def test(self, choice: Choice[Classifier]) -> Support:
        """A classifier's support for each class on the tested rows, none of which it was trained on."""
        estimator = choice.build(self.seed)
        if self.leaves_out(choice):
            values = self.training.leave_out(choice)[self.rows]
        else:
            fold = self._validation.fold[self.rows]
            values = np.empty((len(self.rows), len(self.dataset.classes)))
            for number in range(self.folds):
                values[fold == number] = self._validation.predict(estimator, number, needs_classes=False)[1]
        return checked_support(values, estimator)

    def with_columns_shuffled(self, choice: Choice[Classifier], columns: list[int]) -> tuple[list[Support], Truth]:
        """The support for rows of the first fold as they are, and then with each of these columns shuffled in turn."""
        split, rng, estimator = self._validation.split(0), np.random.default_rng(self.seed), choice.build(self.seed)
        test = split.tested(0)[0]
        count = np.clip(SHUFFLED_CELLS // (len(split.column_of) * (1 + len(columns))), 30, SHUFFLED_ROWS)
        rows, donors = np.resize(rng.permutation(len(test)), count), rng.integers(len(test), size=count)
        copies = np.tile(test.values[rows], (1 + len(columns), 1, 1))
        for copy, column in zip(copies[1:], columns, strict=True):
            copy[:, split.column_of == column] = test.values[donors][:, split.column_of == column]
        with quiet():
            support = self._validation.predict(estimator, 0, False, replace(test, values=np.concatenate(copies)))[1]
        truth = self.truth.take(np.searchsorted(self.rows, split.parts[0][rows]))
        return [Support(part, gives_probabilities(estimator)) for part in np.split(support, len(copies))], truth


def checked_support(values: Floats, estimator: Any) -> Support:
    if not np.isfinite(values).all():
        raise ValueError("Its predictions are not finite.")
    return Support(values, gives_probabilities(estimator))


def may_leave_out(dataset: Dataset) -> bool:
    """A target encoding has seen the other rows' labels, so with one no row could truly be left out."""
    return dataset.times is None and not has_target_encoding(dataset.table.schema)


def tested_size(dataset: Dataset) -> int:
    """How many of a table's rows take part in a trial, unless a budget buys more."""
    most = min(MOST_ROWS, MOST_CELLS // (encoded_width(dataset.table) + 2 * len(dataset.classes)))
    return min(len(dataset), max(most, 1000, 20 * len(dataset.classes)))


def folds_to_test(counts: Ints | Floats) -> int:
    share = max(TESTED_ROWS / counts.sum(), TESTED_OF_RAREST / np.sort(counts)[-2])
    return min(FOLDS, int(np.ceil(FOLDS * share - 0.1)) or 1)


def in_threads[T, R](function: Callable[[T], R], items: Sequence[T], dataset: Dataset) -> list[R]:
    """Each item gets one core, so that the result does not depend on how many there are."""

    def alone(item: T) -> R:
        with no_library_threads(), quiet():
            return function(item)

    return thread_map(alone, items, STEPS_PER_CELL * dataset.table.values.size)
