"""From data sets to the problems of a study: samples, transformations and class pairs."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metaselect import limits
from metaselect.data import splitting
from metaselect.data.dataset import Dataset
from metaselect.data.names import unique_names
from metaselect.execution.task import Task
from metaselect.registry.choice import Choice
from metaselect.registry.components import Transformation
from metaselect.studies.cases import fits, misfit
from metaselect.studies.design import Decomposition, Design
from metaselect.studies.measuring import Measuring
from metaselect.studies.result import Failure, nothing_computed


class Source(NamedTuple):
    dataset: Dataset
    """In canonical order."""
    family: str
    """Data sets that share rows or an origin have one family, and are held out together."""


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
        dataset = source.dataset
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
    cases = dataset.case_count
    for size in sorted(set(design.sample_rows)):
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


def reading_notes(sources: Sequence[Source]) -> list[str]:
    return [f"{source.dataset.name}: {note}" for source in sources for note in source.dataset.all_notes()]
