"""Testing classifiers of bags, each of which is a transformation followed by a classifier of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Ints
from metaselect.data.bags import Bags
from metaselect.data.dataset import Dataset
from metaselect.data.table import Table
from metaselect.evaluation.blending import Truth
from metaselect.evaluation.calibration import Support
from metaselect.evaluation.cases import Cases, check_fits
from metaselect.evaluation.measuring import Measuring
from metaselect.evaluation.trial import FOLDS, Training, checked_support, in_threads, may_leave_out
from metaselect.evaluation.validation import Validation, bag_support, gives_probabilities
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, Transformation

MOST_MEASURED_BAGS = 5000


@dataclass(frozen=True, kw_only=True)
class Paired(Choice[Classifier]):
    """A classifier, with the transformation that makes its rows."""

    transformation: Choice[Transformation]
    classifier_label: str

    def as_named(self) -> Any:
        """The classifier as a user would name it."""
        name = self.full_name.removeprefix("metaselect:")
        is_plain = not self.params and name == self.classifier_label
        return name if is_plain else {"name": name, "params": dict(self.params), "label": self.classifier_label}


def pair(transformation: Choice[Transformation], classifier: Choice[Classifier]) -> Paired:
    label = f"{transformation.label} + {classifier.label}"
    facts = classifier.component, classifier.owner, label, classifier.params
    return Paired(*facts, transformation=transformation, classifier_label=classifier.label)


class Voters:
    """The trained classifiers that share one fitted transformation."""

    def __init__(self, view: View, models: dict[str, Any]) -> None:
        self.fitted, self.expansion, self.models = view.fitted, view.training.expansion, models
        self.schema, self.codes = view.dataset.table.schema, np.arange(len(view.dataset.classes))

    def supports(self, bags: Bags) -> dict[str, Support]:
        table, owner = self.fitted.apply(bags)
        plain = self.expansion.transform(Table.of(table, like=self.schema))
        return {
            name: Support(bag_support(model, plain, owner, self.codes), gives_probabilities(model))
            for name, model in self.models.items()
        }


class View:
    """All bags after one transformation that was fitted on them."""

    def __init__(self, cases: Cases, transformation: Choice[Transformation], seed: int) -> None:
        check_fits(transformation, is_bagged=True)
        everything = np.arange(len(cases))
        self.fitted = cases.fit(transformation, everything, seed)
        self.dataset = cases.transformed(self.fitted, everything)
        self.training = Training(self.dataset, seed, self.dataset.lines)
        component = transformation.component
        self.is_plain = not (component.reads_labels or component.keeps_members)
        """Whether it has one row for each bag and knows no label, so that a row can be left out afterwards."""


class Views:
    """The bags of a data set in canonical order, after each of several transformations."""

    def __init__(self, dataset: Dataset, transformations: Iterable[Choice[Transformation]], seed: int) -> None:
        self.cases, self.seed = Cases(dataset), seed
        self.transformations = {each.label: each for each in transformations}
        made = in_threads(lambda each: View(self.cases, each, seed), list(self.transformations.values()), dataset)
        self.by_label = dict(zip(self.transformations, made, strict=True))

    def complexity(self, measure: Choice[Measure]) -> pd.Series:
        """Of each view, least complex first. One that read the labels is measured on bags that it has not seen."""

        def measured(label: str) -> float:
            view = self.by_label[label]
            dataset, again = (
                (view.dataset, None) if view.is_plain else (self.cases.dataset, self.transformations[label])
            )
            return Measuring(dataset, seed=self.seed, max_rows=MOST_MEASURED_BAGS, transformation=again)(measure).number

        values = pd.Series({label: measured(label) for label in self.by_label}, name=measure.label)
        return values.sort_values(ascending=measure.component.higher_is_harder, kind="stable")

    def of_some(self, bags: Ints) -> Views:
        dataset = self.cases.dataset
        if len(bags) == len(self.cases):
            return self
        return Views(dataset.take(np.isin(np.asarray(dataset.groups), bags)), self.transformations.values(), self.seed)

    def voters(self, members: Sequence[Paired]) -> list[Voters]:
        """Train the members on all bags, where a test has not already."""
        views = [self.by_label[each.transformation.label] for each in members]
        models = in_threads(lambda k: views[k].training.trained(members[k]), range(len(members)), self.cases.dataset)
        return [
            Voters(
                view,
                {each.label: model for each, its, model in zip(members, views, models, strict=True) if its is view},
            )
            for view in dict.fromkeys(views)
        ]


class BagTrial:
    """Like a `Trial`, with a bag for each row. `dataset` has one row for each tested bag, whose `lines` number them."""

    def __init__(self, views: Views, dataset: Dataset) -> None:
        self.views, self.dataset, self.seed, self.folds = views.of_some(dataset.lines), dataset, views.seed, FOLDS
        weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
        self.truth = Truth(dataset.labels, weights / weights.mean(), np.arange(len(dataset)))

    def prepare(self) -> None:
        """The views are fitted already."""

    def _leaves_out(self, choice: Any) -> bool:
        view = self.views.by_label[choice.transformation.label]
        return view.is_plain and may_leave_out(view.dataset) and getattr(choice.build(), "can_leave_out", False)

    def rows_learnt_from(self, choice: Any) -> float:
        return len(self.dataset) * (1 if self._leaves_out(choice) else 1 - 1 / FOLDS)

    def test(self, choice: Any) -> Support:
        """A transformation that reads labels, or a classifier that cannot leave a bag out, is refitted in each fold."""
        estimator = choice.build(self.seed)
        if self._leaves_out(choice):
            return checked_support(
                self.views.by_label[choice.transformation.label].training.leave_out(choice), estimator
            )
        validation = Validation(self.views.cases.dataset, FOLDS, self.seed, choice.transformation)
        values = np.empty((len(self.dataset), len(self.dataset.classes)))
        for number in range(validation.fold_count):
            values[validation.fold == number] = validation.predict(estimator, number, needs_classes=False)[1]
        return checked_support(values, estimator)


def bag_labels(dataset: Dataset) -> Dataset:
    """A data set with one row for each bag and no feature."""
    labels = Cases(dataset).labels
    empty, lines = Table(np.empty((len(labels), 0)), []), np.arange(len(labels))
    return replace(dataset, table=empty, labels=labels, lines=lines, groups=None, is_bagged=False, naming_columns=None)
