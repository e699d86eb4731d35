"""The things that have one label each, rows or bags, and what a transformation makes of them."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from metaselect.arrays import Bools, Ints
from metaselect.data.bags import Bags
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import Expansion
from metaselect.data.sampling import group_labels
from metaselect.data.schema import check_finite
from metaselect.data.table import Table
from metaselect.errors import InputError
from metaselect.evaluation.folds import assign_folds, units
from metaselect.evaluation.resampling import Resampling
from metaselect.registry.choice import Choice
from metaselect.registry.components import Transformation

RESAMPLED, UNSEEN = 0, 1


class Cases:
    """A data set in canonical order, seen as rows or as bags."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.inputs: Table | Bags = dataset.table
        self.labels = dataset.labels
        if dataset.is_bagged and dataset.groups is not None:
            self.inputs = Bags.grouped(dataset.table, dataset.groups)
            self.labels = group_labels(dataset.labels, dataset.groups)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def units(self) -> Ints:
        """Codes for the sets of cases that no split may part."""
        return np.arange(len(self)) if self.dataset.is_bagged else units(self.dataset)

    def folds(self, count: int, seed: int) -> Ints:
        """Each case's stratified fold."""
        return assign_folds(self.labels, self.units, count, seed)

    def fit(self, transformation: Choice[Transformation] | None, cases: Ints, seed: int) -> FittedTransformation:
        return FittedTransformation(transformation, self.inputs.take(cases), self.labels[cases], seed)

    def views(self, transformation: Choice[Transformation], seed: int) -> list[Dataset]:
        """The tables to measure. A transformation that reads labels is fitted on each half and shown the other."""
        everything = np.arange(len(self))
        if is_sampler(transformation):
            half = self.folds(2, seed)
            return [self._resampled_beside(transformation, half == side, seed) for side in (0, 1)]
        if not transformation.component.reads_labels:
            return [self.transformed(self.fit(transformation, everything, seed), everything)]
        half = self.folds(2, seed)
        return [
            self.transformed(self.fit(transformation, everything[half != side], seed), everything[half == side])
            for side in (0, 1)
        ]

    def _resampled_beside(self, sampler: Choice[Transformation], is_unseen: Bools, seed: int) -> Dataset:
        """The resampled rows as one group, and rows that the sampler never saw as another.

        A row's neighbours then come from the other group, so a synthetic row cannot make its parents look easy.
        """
        fitted = self.fit(sampler, np.flatnonzero(~is_unseen), seed)
        (resampled, labels, _), unseen = (
            fitted.transformer.resampled_,
            fitted.apply(self.inputs.take(np.flatnonzero(is_unseen)))[0],
        )
        both = replace(unseen, values=np.vstack([resampled.values, unseen.values]))
        side = np.repeat([RESAMPLED, UNSEEN], [len(resampled), len(unseen)])
        labels = np.concatenate([labels, self.labels[is_unseen]])
        return Dataset(both, labels, self.dataset.classes, np.arange(len(both)), side, [RESAMPLED, UNSEEN]).checked()

    def transformed(self, fitted: FittedTransformation, cases: Ints) -> Dataset:
        """Some cases after a transformation. `lines` tells the case behind each row."""
        table, owner = fitted.apply(self.inputs.take(cases))
        origin, source = cases[owner], self.dataset
        if source.is_bagged:
            groups = origin if len(table) > len(cases) else None
        else:
            groups = None if source.groups is None else source.groups[origin]
        result = replace(source, table=table, labels=self.labels[origin], lines=origin, groups=groups, is_bagged=False)
        result = replace(result, weights=None, times=None, naming_columns=None, loaded_by=None)
        return result.take(slice(None)).checked()


class FittedTransformation:
    """A fitted transformation, or none: then rows stay as they are, and every member of a bag is a row."""

    def __init__(self, transformation: Choice[Transformation] | None, inputs: Table | Bags, y: Ints, seed: int) -> None:
        self.keeps_members = transformation is None or transformation.component.keeps_members
        self.transformer: Any = None
        if transformation is not None:
            check_fits(transformation, is_bagged=isinstance(inputs, Bags))
            self.transformer = transformation.build(seed)
            self._expansion = Expansion()
            if hasattr(self.transformer, "fit_resample"):
                self.transformer = Resampling(self.transformer)
            if not hasattr(self.transformer, "transform_to_table"):
                self._expansion.fit_transform(inputs.members if isinstance(inputs, Bags) else inputs)
            # Withholding the labels means that a transformation cannot read them without saying so.
            reads_labels = transformation.component.reads_labels or isinstance(self.transformer, Resampling)
            self.transformer.fit(self._offered(inputs), y if reads_labels else None)

    def training_rows(self, inputs: Table | Bags, y: Ints) -> tuple[Table, Ints, Ints]:
        """From what it was fitted on: the rows to train on, their labels, and each one's case, or -1 if it has none."""
        if isinstance(self.transformer, Resampling):
            return self.transformer.resampled_
        table, owner = self.apply(inputs)
        return table, y[owner], owner

    def _offered(self, inputs: Table | Bags) -> Any:
        """Our base classes take our own types; any other transformer gets frames of numbers and categories."""
        if hasattr(self.transformer, "transform_to_table"):
            return inputs
        if isinstance(inputs, Table):
            return self._expansion.transform(inputs).to_frame()
        return Bags(self._expansion.transform(inputs.members), inputs.sizes).to_frames()

    def apply(self, inputs: Table | Bags) -> tuple[Table, Ints]:
        """The rows, and for each the position of its case among the inputs."""
        owner = inputs.owner if isinstance(inputs, Bags) and self.keeps_members else np.arange(len(inputs))
        if self.transformer is None:
            return inputs.members if isinstance(inputs, Bags) else inputs, owner
        transform = getattr(self.transformer, "transform_to_table", self.transformer.transform)
        table = Table.of(transform(self._offered(inputs)), as_given=True)
        check_finite(table.values, table.columns)
        if len(table) != len(owner):
            raise ValueError(f"The transformation returned {len(table)} rows where {len(owner)} were expected.")
        return table, owner


def is_sampler(transformation: Choice[Transformation]) -> bool:
    """Whether it adds or drops training rows, and leaves other rows as they are."""
    return hasattr(transformation.build(), "fit_resample")


def fits(transformation: Choice[Transformation], is_bagged: bool) -> bool:
    return (transformation.component.takes == "bags") == is_bagged


def check_fits(transformation: Choice[Transformation], is_bagged: bool) -> None:
    if not fits(transformation, is_bagged):
        raise InputError(misfit(transformation, is_bagged))


def misfit(transformation: Choice[Transformation], is_bagged: bool) -> str:
    takes = "an ordinary table, but these are bags" if is_bagged else "bags. Name the bag column"
    return f"The transformation {transformation.label!r} takes {takes}."
