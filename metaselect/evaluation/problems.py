"""From data sets to the problems of a study: samples, transformations and class pairs."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from metaselect import limits
from metaselect.arrays import Ints
from metaselect.data.dataset import Dataset
from metaselect.data.names import unique_names
from metaselect.data.sampling import sample
from metaselect.errors import InputError
from metaselect.evaluation.cases import fits, misfit
from metaselect.evaluation.settings import Decomposition, MeasuringSettings
from metaselect.registry.choice import Choice
from metaselect.registry.components import Transformation

CLEARLY_LARGER = 1.25
"""A table is not sampled down to a size that it exceeds by less."""


class Failure(NamedTuple):
    """One item that was not computed."""

    problem: str
    item: str
    reason: str


def nothing_computed(failures: Sequence[Failure]) -> InputError:
    return InputError(" ".join(f"{failure.problem}: {failure.reason}" for failure in failures))


@dataclass(frozen=True)
class PlannedProblem:
    """How to get one problem from its data set, so that thousands of them need no copies of the rows."""

    name: str
    source: Dataset = field(repr=False)
    rows: Dataset = field(repr=False)
    """The source in canonical order, or a sample of it."""
    classes: tuple[int, ...] = ()
    """A pair of classes, one class to set against the rest, or none for all."""
    transformation: Choice[Transformation] | None = None

    def dataset(self) -> Dataset:
        rows = self.rows
        if len(self.classes) == 2:
            return rows.take((rows.labels == self.classes[0]) | (rows.labels == self.classes[1]))
        if len(self.classes) == 1:
            labels, name = (rows.labels == self.classes[0]).astype(np.int64), rows.class_names[self.classes[0]]
            return replace(rows, labels=labels, classes=["rest", rows.classes[self.classes[0]]], positive=name)
        return rows

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.rows.digest}{self.classes}".encode()).hexdigest()

    @property
    def counts(self) -> Ints:
        """The number of rows in each class."""
        counts = self.rows.counts
        chosen = counts[list(self.classes)] if self.classes else counts
        return chosen if len(chosen) > 1 else np.array([counts.sum() - chosen[0], chosen[0]])

    def describe(self) -> dict[str, Any]:
        counts = self.counts
        return {
            "source": self.source.name,
            "family": self.source.family or self.source.name,
            "transformation": self.transformation.label if self.transformation else "",
            "rows": counts.sum(),
            "features": len(self.rows.table.columns),
            "classes": len(counts),
            "smallest_class": counts.min(),
            "source_classes": len(self.source.classes),
        }


def plan(datasets: Sequence[Dataset], settings: MeasuringSettings) -> tuple[list[PlannedProblem], list[Failure]]:
    """The problems, in an order that does not depend on the spec's, and the data sets that give none."""
    _check_size(datasets, settings)
    problems: list[PlannedProblem] = []
    failures = []
    for dataset in sorted(datasets, key=lambda dataset: dataset.name):
        suitable = [each for each in settings.transformations if fits(each, dataset.is_bagged)]
        if settings.transformations and not suitable:
            reason = misfit(settings.transformations[0], dataset.is_bagged)
            failures.append(Failure(dataset.name, "transformations", reason))
            continue
        transformations: Sequence[Any] = sorted(suitable, key=lambda each: each.label) or [None]
        for sample_name, rows in _samples(dataset, settings):
            for class_names, classes in _class_sets(rows, settings.decompose):
                for transformation in transformations:
                    name = " / ".join(filter(None, [sample_name, class_names, transformation and transformation.label]))
                    problems.append(PlannedProblem(name, dataset, rows, classes, transformation))
    if not problems:
        raise nothing_computed(failures)
    names = unique_names([problem.name for problem in problems])
    return [replace(problem, name=name) for problem, name in zip(problems, names, strict=True)], failures


def _check_size(datasets: Sequence[Dataset], settings: MeasuringSettings) -> None:
    classes = [len(dataset.classes) for dataset in datasets]
    splits = sum({"pairs": k * (k - 1) // 2, "one_vs_rest": k, "none": 1}[settings.decompose] for k in classes)
    limits.PROBLEMS.check(
        splits * max(1, len(settings.sample_rows)) * max(1, len(settings.transformations)), "The study"
    )


def _samples(dataset: Dataset, settings: MeasuringSettings) -> Iterator[tuple[str, Dataset]]:
    """A sample for each size that the table clearly exceeds, and the table itself unless it exceeds them all."""
    sizes = sorted(set(settings.sample_rows))
    smaller = [size for size in sizes if dataset.case_count > CLEARLY_LARGER * size]
    for size in smaller:
        yield f"{dataset.name} / sample of {size}", sample(dataset, size, settings.seed)
    if not sizes or smaller != sizes:
        yield dataset.name, dataset


def _class_sets(dataset: Dataset, decompose: Decomposition) -> Iterator[tuple[str, tuple[int, ...]]]:
    names = dataset.class_names
    if decompose == "none" or len(names) == 2:
        yield "", ()
    elif decompose == "pairs":
        yield from ((f"{names[a]} v {names[b]}", (a, b)) for a, b in combinations(range(len(names)), 2))
    else:
        yield from ((f"{name} v rest", (code,)) for code, name in enumerate(names))
