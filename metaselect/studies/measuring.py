"""Applying measures to a data set: directly, through samples if it is huge, or after a transformation."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaselect.arrays import Floats
from metaselect.data import splitting
from metaselect.data.dataset import Dataset
from metaselect.errors import InputError
from metaselect.geometry.problem import Metric, Problem
from metaselect.registry.choice import Choice
from metaselect.registry.components import Estimate, Measure, Transformation, Undefined
from metaselect.studies.cases import Cases

MAX_ROWS = 100_000
SAMPLES = 5


class Reading(NamedTuple):
    value: float
    remark: str = ""
    """Why the value is undefined, or that it is an estimate."""
    spread: float = np.nan
    """The standard deviation between samples, if there were several."""


def read(problem: Problem, measure: Choice[Measure]) -> Reading:
    try:
        value = measure.component.function(problem, **measure.params)
    except Undefined as reason:
        return Reading(np.nan, f"undefined: {reason}")
    if np.isnan(value):
        return Reading(np.nan, "undefined: the measure gave no reason")
    return Reading(float(value), "estimated from a sample" if isinstance(value, Estimate) else "")


def under_labels(problem: Problem, measure: Choice[Measure], codes: NDArray[np.integer]) -> Floats:
    """The measure under each row of other labels."""
    labelings = codes.astype(np.int64, order="C")
    if measure.component.shuffled is not None:
        return measure.component.shuffled(problem, labelings, **measure.params)
    return np.array([read(problem.relabelled(labels), measure).value for labels in labelings])


class Measuring:
    """The problems that stand for one data set. Called with a measure, it gives their mean reading."""

    def __init__(
        self,
        dataset: Dataset,
        metric: Metric = "euclidean",
        seed: int = 0,
        max_rows: int | None = MAX_ROWS,
        transformation: Choice[Transformation] | None = None,
        duplicates_as_groups: bool = False,
    ) -> None:
        if max_rows is not None and max_rows < 100:
            raise InputError("max_rows must be at least 100.")
        views = [dataset] if transformation is None else Cases(dataset).views(transformation, seed)
        self.is_sampled = max_rows is not None and len(views[0]) > max_rows
        self.problems: list[Problem] = []
        for view in views:
            for part in _samples(view, max_rows // SAMPLES, seed) if max_rows and self.is_sampled else [view]:
                part = _with_duplicates_grouped(part) if duplicates_as_groups else part
                self.problems.append(Problem(part, metric=metric, seed=seed, full_counts=view.counts))

    def __call__(self, measure: Choice[Measure]) -> Reading:
        readings = [read(problem, measure) for problem in self.problems]
        values = np.array([reading.value for reading in readings])
        remark = next((reading.remark for reading in readings if reading.remark), "")
        if not self.is_sampled or not np.isfinite(values).all():
            return Reading(float(values.mean()), remark)
        alike = (values == values[0]).all()
        return Reading(
            float(values[0] if alike else values.mean()), remark, 0.0 if alike else float(values.std(ddof=1))
        )


def _samples(dataset: Dataset, size: int, seed: int) -> list[Dataset]:
    order = dataset.canonical_order()
    seeds: Any = np.random.default_rng(seed).integers(2**31, size=SAMPLES)
    return [dataset.take(order[splitting.stratified_rows(dataset.labels[order], size, each)]) for each in seeds]


def _with_duplicates_grouped(dataset: Dataset) -> Dataset:
    units = splitting.units(dataset)
    if units.max() + 1 == len(dataset):
        return dataset
    return replace(dataset, groups=units, group_names=range(units.max() + 1))
