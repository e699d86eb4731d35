"""From data sets to the problems of a study: samples, transformations and class pairs."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from metaselect import limits
from metaselect.data import splitting
from metaselect.data.dataset import Dataset
from metaselect.data.table import unique_names
from metaselect.execution.task import Outcome, Task
from metaselect.geometry.problem import Metric
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, MetaLearner, Transformation
from metaselect.studies.cases import fits, misfit
from metaselect.studies.measuring import MAX_ROWS, Measuring, Reading
from metaselect.studies.result import Failure, nothing_computed

Decomposition = Literal["pairs", "one_vs_rest", "none"]


class Source(NamedTuple):
    dataset: Dataset
    family: str
    """Data sets that share rows or an origin have one family, and are held out together."""


@dataclass(frozen=True)
class Design:
    """What a study is to do with its data sets. The fields are the keys of a spec."""

    measures: Sequence[Choice[Measure]] = ()
    transformations: Sequence[Choice[Transformation]] = ()
    classifiers: Sequence[Choice[Classifier]] = ()
    meta_learners: Sequence[Choice[MetaLearner]] = ()
    decompose: Decomposition = "none"
    sample_rows: Sequence[int] = ()
    metric: Metric = "euclidean"
    max_rows: int | None = MAX_ROWS
    duplicates_as_groups: bool = False
    order_by: Choice[Measure] | None = None
    plane: Sequence[str] = ()
    diagnose: bool = False
    """Whether a profile adds the verdict and where each problem is hard, as it does unless measures are named."""
    folds: int = 10
    meta_folds: int = 10
    seed: int = 0
    repeats: int = 1

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)

    @property
    def choices(self) -> list[Choice[Any]]:
        return [*self.measures, *self.transformations, *self.classifiers, *self.meta_learners]


@dataclass(frozen=True)
class Item:
    """One problem, as a recipe, so that thousands of them need no copies of the rows."""

    name: str
    source: Source
    parent: Dataset = field(repr=False)
    classes: tuple[int, ...] = ()
    """A pair of classes, one class to set against the rest, or none for all."""
    transformation: Choice[Transformation] | None = None

    def dataset(self) -> Dataset:
        parent = self.parent
        if len(self.classes) == 2:
            return parent.take((parent.labels == self.classes[0]) | (parent.labels == self.classes[1]))
        if len(self.classes) == 1:
            labels = (parent.labels == self.classes[0]).astype(np.int64)
            return replace(parent, labels=labels, classes=["rest", parent.classes[self.classes[0]]])
        return parent

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.parent.digest}{self.classes}".encode()).hexdigest()

    def describe(self) -> dict[str, Any]:
        counts = self.parent.counts
        if self.classes:
            chosen = counts[list(self.classes)]
            counts = chosen if len(chosen) == 2 else np.array([chosen[0], counts.sum() - chosen[0]])
        return {
            "source": self.source.dataset.name,
            "family": self.source.family,
            "transformation": self.transformation.label if self.transformation else "",
            "rows": counts.sum(),
            "features": len(self.parent.table.columns),
            "classes": len(counts),
            "smallest_class": counts.min(),
            "source_classes": len(self.source.dataset.classes),
        }

    def measuring(self, design: Design, seed: int) -> Task:
        settings = {
            "metric": design.metric,
            "seed": seed,
            "max_rows": design.max_rows,
            "transformation": self.transformation,
            "duplicates_as_groups": design.duplicates_as_groups,
        }
        return Task(Measuring, self.dataset, self.digest, design.measures, settings)

    def validating(self, design: Design, seed: int) -> list[Task]:
        """A task for each classifier, or one for all where they share a transformation's fits."""
        from metaselect.studies.validation import Validation

        settings = {"folds": design.folds, "seed": seed, "transformation": self.transformation}
        batches = [design.classifiers] if self.transformation else [[each] for each in design.classifiers]
        return [
            Task(Validation, self.dataset, self.digest, batch, settings, fits_classifiers=True) for batch in batches
        ]


def check_size(sources: Sequence[Source], design: Design) -> None:
    classes = [len(source.dataset.classes) for source in sources]
    splits = sum({"pairs": k * (k - 1) // 2, "one_vs_rest": k, "none": 1}[design.decompose] for k in classes)
    limits.PROBLEMS.check(splits * max(1, len(design.sample_rows)) * max(1, len(design.transformations)), "The study")


def plan(sources: Sequence[Source], design: Design) -> tuple[list[Item], list[Failure]]:
    """The problems, in an order that does not depend on the spec's, and the data sets that give none."""
    items: list[Item] = []
    failures = []
    for source in sorted(sources, key=lambda source: source.dataset.name):
        dataset = source.dataset.in_canonical_order()
        suitable = [each for each in design.transformations if fits(each, dataset.is_bagged)]
        if design.transformations and not suitable:
            failures.append(
                Failure(dataset.name, "transformations", misfit(design.transformations[0], dataset.is_bagged))
            )
            continue
        for sample_name, sample in _samples(dataset, design):
            for class_names, classes in _class_sets(sample, design.decompose):
                for transformation in _in_order(suitable):
                    parts = [sample_name, class_names, transformation.label if transformation else ""]
                    items.append(Item(" / ".join(filter(None, parts)), source, sample, classes, transformation))
    if not items:
        raise nothing_computed(failures)
    names = unique_names([item.name for item in items])
    return [replace(item, name=name) for item, name in zip(items, names, strict=True)], failures


def _in_order(transformations: Sequence[Choice[Transformation]]) -> Sequence[Choice[Transformation] | None]:
    return sorted(transformations, key=lambda each: each.label) if transformations else [None]


def _samples(dataset: Dataset, design: Design) -> Iterator[tuple[str, Dataset]]:
    """A sample for each size that the table clearly exceeds, and the table itself unless it exceeds them all."""
    cases = len(dataset.group_names) if dataset.is_bagged else len(dataset)
    for size in sorted(design.sample_rows):
        if cases <= 1.25 * size:
            break
        yield f"{dataset.name} / sample of {size}", splitting.sample(dataset, size, design.seed)
    if not design.sample_rows or cases <= 1.25 * max(design.sample_rows):
        yield dataset.name, dataset


def _class_sets(dataset: Dataset, decompose: Decomposition) -> Iterator[tuple[str, tuple[int, ...]]]:
    names = dataset.class_names
    if decompose == "none" or len(names) == 2:
        yield "", ()
    elif decompose == "pairs":
        yield from ((f"{names[a]} v {names[b]}", (a, b)) for a, b in combinations(range(len(names)), 2))
    else:
        yield from ((f"{name} v rest", (code,)) for code, name in enumerate(names))


def problem_table(items: Sequence[Item]) -> pd.DataFrame:
    return pd.DataFrame(
        [item.describe() for item in items], index=pd.Index([item.name for item in items], name="problem")
    )


class Collected:
    """Outcomes turned into tables with a row per problem, with the failures and remarks met on the way."""

    def __init__(self, failures: Sequence[Failure] = ()) -> None:
        self.failures = list(failures)
        self.remarks: list[Failure] = []

    def table(
        self,
        items: Sequence[Item],
        choices: Sequence[Choice[Any]],
        outcomes: Sequence[Sequence[Outcome]],
        part: int = 0,
    ) -> pd.DataFrame:
        """One part of each outcome's value, or NaN. The outcomes run through the choices, problem by problem."""
        flat = [outcome for batch in outcomes for outcome in batch]
        for position, outcome in enumerate(flat):
            if outcome.failure is not None and part == 0:
                item, choice = items[position // len(choices)], choices[position % len(choices)]
                self.failures.append(Failure(item.name, choice.label, outcome.failure))
        values = np.array([np.nan if outcome.failure is not None else outcome.value[part] for outcome in flat])
        index = pd.Index([item.name for item in items], name="problem")
        return pd.DataFrame(values.reshape(len(items), len(choices)), index, [choice.label for choice in choices])

    def complexity(self, items: Sequence[Item], design: Design, outcomes: Sequence[Sequence[Outcome]]) -> pd.DataFrame:
        for item, batch in zip(items, outcomes, strict=True):
            for measure, outcome in zip(design.measures, batch, strict=True):
                reading = Reading(*(outcome.value or [0])[: len(Reading._fields)])
                if reading.remark or reading.spread > 0:
                    remark = reading.remark or f"mean over samples, standard deviation {reading.spread:.2g}"
                    self.remarks.append(Failure(item.name, measure.label, remark))
        return self.table(items, design.measures, outcomes)

    def remark_table(self) -> pd.DataFrame:
        return pd.DataFrame(list(dict.fromkeys(self.remarks)), columns=["problem", "measure", "remark"])


def reading_notes(sources: Sequence[Source]) -> list[str]:
    return [f"{source.dataset.name}: {note}" for source in sources for note in source.dataset.all_notes()]
