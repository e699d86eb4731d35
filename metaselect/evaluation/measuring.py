"""Applying measures to a data set: directly, through samples if it is huge, or after a transformation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaselect.arrays import Floats, Ints
from metaselect.data.dataset import Dataset
from metaselect.data.sampling import stratified_rows
from metaselect.errors import InputError
from metaselect.evaluation import folds
from metaselect.evaluation.cases import UNSEEN, Cases, is_sampler
from metaselect.execution.task import Record, Work
from metaselect.geometry.problem import Metric, Problem
from metaselect.registry.choice import Choice
from metaselect.registry.components import SUMMARIES, Estimate, Measure, Transformation, Undefined

MAX_ROWS = 100_000
SAMPLES = 5
NO_REASON = "undefined: the measure gave no reason"
SHUFFLES, COSTLY_SHUFFLES = 200, 20
"""For a measure that can tell its value under other labels cheaply, and for one that cannot."""


@dataclass(frozen=True)
class Value(Record):
    number: float
    remark: str = ""
    """Why the number is undefined, or that it is an estimate."""
    spread: float = np.nan
    """The standard deviation between samples, if there were several."""


@dataclass(frozen=True)
class Measurement(Record):
    """What one measure gave on one problem. The keys follow its label: '' for a lone number, else such as '.depth'."""

    values: Mapping[str, Value]
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    rows: int = 0
    features: int = 0
    """The size of the table that was measured."""
    shuffled: Floats | None = None
    """The number under shuffled labels, if that was asked for."""
    by_class: Floats | None = None

    def named(self, label: str) -> dict[str, Value]:
        return {label + key: value for key, value in self.values.items()}

    @property
    def number(self) -> float:
        """The first of its numbers."""
        return next(iter(self.values.values())).number


def measure(problem: Problem, choice: Choice[Measure]) -> Measurement:
    """Call a measure, and turn its number, vector or mapping of those into named numbers."""
    try:
        returned = choice.component.function(problem, **choice.params)
    except Undefined as reason:
        return Measurement({"": Value(np.nan, f"undefined: {reason}")})
    except Exception as error:
        error.add_note(f"Raised by the measure {choice.label!r}.")
        raise
    if isinstance(returned, float):
        return Measurement({"": _value(returned)})
    values, vectors = {}, {}
    for key, part in _parts(returned, choice.label):
        if isinstance(part, float):
            values[key] = _value(part)
        else:
            vectors[key], defined = part, part[~np.isnan(part)]
            for name in choice.component.summaries:
                values[f"{key}.{name}"] = _value(SUMMARIES[name](defined) if len(defined) else np.nan)
    return Measurement(values, vectors)


def _parts(returned: Any, label: str) -> Iterator[tuple[str, Any]]:
    is_mapping = isinstance(returned, Mapping) and len(returned) > 0
    for key, part in ((f".{key}", part) for key, part in returned.items()) if is_mapping else [("", returned)]:
        if isinstance(part, float):
            yield key, part
            continue
        array = np.asarray(part.to_numpy() if isinstance(part, pd.Series) else part)
        if array.dtype.kind not in "fiub" or array.ndim > 1:
            raise InputError(
                f"The measure {label!r} must return a number, a vector or a mapping of those, "
                f"not this {type(part).__name__}."
            )
        yield key, array.astype(np.float64) if array.ndim else float(array)


def _value(number: float) -> Value:
    if math.isnan(number):
        return Value(np.nan, NO_REASON)
    return Value(float(number), "estimated from a sample" if isinstance(number, Estimate) else "")


def row_terms(problem: Problem, choice: Choice[Measure]) -> Floats:
    """Each row's term of a measure that has them, in the problem's order."""
    assert choice.component.per_row is not None
    try:
        terms = np.asarray(choice.component.per_row(problem, **choice.params), dtype=np.float64)
    except Undefined:
        return np.full(len(problem), np.nan)
    if terms.shape != (len(problem),):
        raise InputError(f"per_row of {choice.label!r} must return one number for each row, not shape {terms.shape}.")
    return terms


def by_class(problem: Problem, choice: Choice[Measure]) -> Floats | None:
    """The measure on each class, as Barella et al. (2021) decompose it, or None if it has no such values."""
    if choice.component.per_class is not None:
        return np.asarray(choice.component.per_class(problem, **choice.params), dtype=np.float64)
    if choice.component.per_row is None:
        return None
    return pd.Series(row_terms(problem, choice)).groupby(problem.y).mean().to_numpy()


def under_labels(problem: Problem, choice: Choice[Measure], codes: NDArray[np.integer]) -> Floats:
    """The measure under each row of other labels."""
    labelings = codes.astype(np.int64, order="C")
    if choice.component.shuffled is not None:
        return choice.component.shuffled(problem, labelings, **choice.params)
    return np.array([measure(problem.relabelled(labels), choice).number for labels in labelings])


class Measuring(Work[Measurement]):
    """The problems that stand for one data set. Called with a measure, it gives their mean measurement.

    The measure `shuffle` is also taken under shuffled labels.
    """

    kind = "measure"

    def __init__(
        self,
        dataset: Dataset,
        metric: Metric = "euclidean",
        seed: int = 0,
        max_rows: int | None = MAX_ROWS,
        transformation: Choice[Transformation] | None = None,
        duplicates_as_groups: bool = False,
        shuffle: Choice[Measure] | None = None,
        per_class: bool = False,
    ) -> None:
        self._per_class = per_class
        self._dataset, self._seed, self._shuffle = dataset, seed, shuffle
        views = [dataset] if transformation is None else Cases(dataset).views(transformation, seed)
        self._resamples = transformation is not None and is_sampler(transformation)
        self.is_sampled = max_rows is not None and len(views[0]) > max_rows
        self.problems: list[Problem] = []
        self.first_rows = np.arange(len(views[0]))
        """The positions of the rows of the first problem."""
        for view in views:
            parts = [view]
            if max_rows and self.is_sampled:
                samples = _samples(view, max_rows // SAMPLES, seed)
                parts, self.first_rows = [view.take(rows) for rows in samples], samples[0]
            for part in parts:
                part = with_copies_grouped(part) if duplicates_as_groups else part
                self.problems.append(Problem(part, metric=metric, seed=seed, full_counts=view.counts))

    def __call__(self, choice: Choice[Measure]) -> Measurement:
        parts = [measure(problem, choice) for problem in self.problems]
        values = parts[0].values
        if len(parts) > 1:
            keys = dict.fromkeys(key for part in parts for key in part.values)
            values = {key: self._mean([part.values.get(key, _value(np.nan)) for part in parts]) for key in keys}
        first = self.problems[0]
        of_classes = (
            by_class(first, choice) if self._per_class and len(first.counts) == len(self._dataset.classes) else None
        )
        return Measurement(values, parts[0].vectors, len(first), first.features, self._shuffled(choice), of_classes)

    def _mean(self, values: Sequence[Value]) -> Value:
        numbers = np.array([value.number for value in values])
        remark = next((value.remark for value in values if value.remark), "")
        if not self.is_sampled or not np.isfinite(numbers).all():
            return Value(float(numbers.mean()), remark)
        if (numbers == numbers[0]).all():  # Their mean would differ in the last digit.
            return Value(float(numbers[0]), remark, 0.0)
        return Value(float(numbers.mean()), remark, float(numbers.std(ddof=1)))

    def _shuffled(self, choice: Choice[Measure]) -> Floats | None:
        """Every transformation gets the same shuffles of the cases' labels, which makes their levels comparable."""
        if self._shuffle is None or not choice.computes_like(self._shuffle):
            return None
        dataset, count = self._dataset, COSTLY_SHUFFLES if choice.component.shuffled is None else SHUFFLES
        if self._resamples:
            return np.mean(
                [under_labels(each, choice, _with_unseen_shuffled(each, count)) for each in self.problems], axis=0
            )
        groups = None if dataset.is_bagged else dataset.groups
        labelings = folds.shuffled_labels(Cases(dataset).labels, groups, count, self._seed)
        # After a transformation, `lines` holds the case behind each row.
        levels = [
            under_labels(problem, choice, labelings.take(problem.dataset.lines[problem.order], axis=1))
            for problem in self.problems
        ]
        return np.mean(levels, axis=0)


def _with_unseen_shuffled(problem: Problem, count: int) -> NDArray[np.int16]:
    """The resampled rows keep the labels that the sampler gave them, since copies must not be told apart."""
    labelings, is_unseen = np.tile(problem.y.astype(np.int16), (count, 1)), problem.groups == UNSEEN
    labelings[:, is_unseen] = folds.shuffled_labels(problem.y[is_unseen], None, count, problem.seed)
    return labelings


def _samples(dataset: Dataset, size: int, seed: int) -> list[Ints]:
    order = dataset.canonical_order()
    seeds: Any = np.random.default_rng(seed).integers(2**31, size=SAMPLES)
    return [order[stratified_rows(dataset.labels[order], size, each)] for each in seeds]


def with_copies_grouped(dataset: Dataset) -> Dataset:
    units = folds.units(dataset)
    if units.max() + 1 == len(dataset):
        return dataset
    return replace(dataset, groups=units, group_names=range(units.max() + 1))
