"""The results of the profile study."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.errors import suggestion
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.measuring import SAMPLES, Measurement, Measuring, Value, by_class, with_copies_grouped
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.studies.knowledge import percentiles, shipped
from metaselect.studies.profile.diagnosis import Diagnosis
from metaselect.studies.result import Entry, Result
lazy from metaselect.studies.instance_space import InstanceSpace
lazy from metaselect.studies.profile.verdict import Verdict

MOST_ENTRIES = 200
"""MLflow takes about 30 ms for each, and its table becomes hard to use."""


class Profile(Result):
    """The measures of one problem: `profile["N1"]`, or `dict(profile)` for all.

    The verdict and the tables `classes`, `pairs`, `features`, `rows` and `suspects` are computed when first read.
    """

    page = "profile"

    def __init__(
        self,
        dataset: Dataset,
        measuring: Measuring,
        choices: Sequence[Choice[Measure]],
        measurements: Sequence[Measurement],
        shows_diagnosis: bool,
    ) -> None:
        self.dataset, self.is_sampled = dataset, measuring.is_sampled
        self._values: dict[str, Value] = {}
        self._choice_of: dict[str, Choice[Measure]] = {}
        self.vectors: dict[str, Any] = {}
        """The whole of each vector that a measure returned."""
        for choice, measurement in zip(choices, measurements, strict=True):
            for key, value in measurement.values.items():
                self._values[choice.label + key], self._choice_of[choice.label + key] = value, choice
            for key, vector in measurement.vectors.items():
                self.vectors[choice.label + key] = vector
        self.shows_diagnosis = shows_diagnosis
        """False if the caller named measures: then printing it computes nothing more."""
        self.diagnosis = Diagnosis(dataset, measuring, choices)

    def __getitem__(self, name: str) -> float:
        for label in sorted(self._values, key=lambda label: label != name):
            if label.casefold() == name.casefold():
                return self._values[label].number
        raise KeyError(f"{name!r} was not measured. {suggestion(name, self._values)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def higher_is_harder(self, name: str) -> bool:
        """The direction of one of its measures."""
        return self._choice_of[name].component.higher_is_harder

    def keys(self) -> Iterable[str]:
        """The names of the measures."""
        return self._values.keys()

    def items(self) -> list[tuple[str, float]]:
        """Each measure's name and value."""
        return [(label, value.number) for label, value in self._values.items()]

    @cached_property
    def notes(self) -> list[str]:  # type: ignore[override]
        """How the data were read, and whatever was filled, sampled, estimated or undefined."""
        notes = self.dataset.all_notes()
        if self.is_sampled:
            notes.append(
                f"Sampled: each value is the mean over {SAMPLES} stratified samples of {len(self.diagnosis.problem):,} "
                "rows, with its standard deviation. Rows and classes are diagnosed on the first (override: exact)."
            )
        return notes + [f"{label} is {value.remark}." for label, value in self._values.items() if value.remark]

    @cached_property
    def measures(self) -> pd.DataFrame:
        """Each measure with its family, its level under shuffled labels and its percentile among known tables."""
        choices = list(self._choice_of.values())
        components = [choice.component for choice in choices]
        rows = [(value.number, value.remark, value.spread) for value in self._values.values()]
        table = pd.DataFrame(rows, pd.Index(self._values, name="measure"), ["value", "remark", "spread"])
        return table.assign(
            family=[component.family for component in components],
            higher_is_harder=[component.higher_is_harder for component in components],
            is_normalised=[component.is_normalised for component in components],
            summary=[component.summary for component in components],
            shuffled=[self.diagnosis.shuffled_level(choice) for choice in choices],
            percentile=self._percentiles(table["value"]),
        )

    def _percentiles(self, values: pd.Series) -> pd.Series | float:
        """Copies and the number of rows move the measures, so the table is first measured as the known ones were."""
        knowledge, problem, dataset = shipped(), self.diagnosis.problem, self.dataset
        recipe = knowledge.recipe
        if problem.metric != recipe["metric"]:
            return np.nan
        if len(dataset) > recipe["max_rows"] or with_copies_grouped(dataset) is not dataset:
            known = {name: each for name, each in self._choice_of.items() if name in knowledge.complexity}
            with no_library_threads():
                alike = Measuring(dataset, problem.metric, problem.seed, recipe["max_rows"], duplicates_as_groups=True)
                values = pd.Series({name: alike(each).number for name, each in known.items()}, values.index, float)
        return percentiles(values, knowledge, len(dataset), len(dataset.classes))

    @cached_property
    def judgement(self) -> Verdict:
        """What `verdict`, `advice`, `expected_error` and `auc` come from."""
        return Verdict(self.diagnosis)

    @property
    def verdict(self) -> list[str]:
        """A few sentences on how hard the problem is and why."""
        return self.judgement.sentences

    @property
    def advice(self) -> list[str]:
        """What to do next."""
        return self.judgement.advice

    @property
    def expected_error(self) -> float:
        """The error of the quick models on rows that they had not seen."""
        return self.judgement.error

    @property
    def auc(self) -> float:
        """Their AUC, as a mean over the classes."""
        return self.judgement.auc

    @property
    def leaks(self) -> list[str]:
        """The columns that probably give the class away."""
        return [leak.column for leak in self.diagnosis.leaks]

    @property
    def classes(self) -> pd.DataFrame:
        """Complexity per class, hardest first."""
        return self.diagnosis.classes

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """The value on each class of every measure that has one. Unlike `classes`, it needs no model."""
        with no_library_threads():
            found = {name: by_class(self.diagnosis.problem, each) for name, each in self._choice_of.items()}
        columns = {self._choice_of[name].label: values for name, values in found.items() if values is not None}
        return pd.DataFrame(columns, pd.Index(self.dataset.class_names, name="class"))

    @cached_property
    def instance_space(self) -> InstanceSpace:
        """The plane of the rows by their terms of the measures, with the footprints of the quick models.

        A model is good on a row if it gives the row's class a probability within 0.1 of the best model's.
        """
        diagnosis = self.diagnosis
        rows = pd.Index(self.dataset.lines[diagnosis.positions], name="row")
        losses = 1 - diagnosis.models.own_probabilities.iloc[diagnosis.positions].set_axis(rows)
        return InstanceSpace(pd.DataFrame(diagnosis.terms, rows), losses, tolerance=0.1)

    @property
    def pairs(self) -> pd.DataFrame:
        """The pairs of classes that get confused, worst first."""
        return self.diagnosis.pairs

    @property
    def features(self) -> pd.DataFrame:
        """How much each feature tells of the class, alone or with others, best first."""
        return self.diagnosis.features

    @property
    def rows(self) -> pd.DataFrame:
        """Each row's hardness and its terms of the measures, in the order of the input."""
        return self.diagnosis.rows

    @property
    def suspects(self) -> pd.DataFrame:
        """The rows whose label is probably wrong, likeliest first."""
        return self.diagnosis.suspects

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("classes", "pairs", "features", "suspects") if self.shows_diagnosis else ()
        return {"measures": self.measures.reset_index(), **{name: getattr(self, name) for name in names}}

    def summary(self) -> dict[str, Any]:
        dataset, measures = self.dataset, self.measures
        facts: dict[str, Any] = {
            "rows": len(dataset),
            "features": len(dataset.table.columns),
            "classes": len(dataset.classes),
            "target": dataset.target,
            "groups": len(dataset.group_names) or None,
            "missing_cells": int(np.isnan(dataset.table.values).sum()),
            "sampled": self.is_sampled,
            "measures": measures["value"],
            **{key: measures[column].dropna() for key, column in _BY_MEASURE.items()},
            "remarks": {label: value.remark for label, value in self._values.items() if value.remark},
        }
        if self.shows_diagnosis:
            facts |= {name: getattr(self, name) for name in ("verdict", "advice", "expected_error", "auc", "leaks")}
            facts |= {"per_class": self.classes, "confused_pairs": self.pairs.head(100)}
            facts |= {"best_features": self.features.head(100), "suspects": self.suspects}
        elif self.per_class.size:
            facts["per_class"] = self.per_class.reset_index(allow_duplicates=True)
        return facts

    def metrics(self) -> dict[str, float]:
        found = {"expected_error": self.expected_error, "auc": self.auc} if self.shows_diagnosis else {}
        return found | dict(self.items())

    def without_raw_values(self) -> Profile:
        stored = copy(self)
        stored.diagnosis = self.diagnosis.without_identifiers()
        return stored


_BY_MEASURE = {"shuffled": "shuffled", "percentiles": "percentile", "spread": "spread"}


class Profiles(Result):
    """`complexity` has a row for each problem and a column for each measure, averaged over the seeds."""

    page = "profiles"

    def __init__(
        self,
        problems: pd.DataFrame,
        by_seed: Mapping[int, pd.DataFrame],
        findings: Mapping[str, pd.DataFrame],
        evaluator: Evaluator,
        notes: Sequence[str],
        measures: Sequence[Choice[Measure]],
    ) -> None:
        self.summaries = pd.Series(
            {each.label: each.component.summary for each in measures}, name="what it says"
        ).rename_axis("measure")
        self.problems, self._by_seed = problems, pd.concat(by_seed, names=["seed"]).swaplevel()
        self.complexity = self._by_seed.groupby("problem", sort=False).mean()
        self.findings = findings
        """The verdicts, and the tables of a single profile with a column for the problem."""
        self.remarks, self._details = evaluator.remarks, evaluator.details()
        self.failures, self.notes = evaluator.failures, notes

    def tables(self) -> dict[str, pd.DataFrame]:
        stacked = {"problems": self.problems.reset_index(), "complexity": self._by_seed.reset_index()}
        return {**self.findings, **stacked, "remarks": self.remarks, **self._details}

    def summary(self) -> dict[str, Any]:
        verdicts = {"verdicts": self.findings["verdicts"]} if self.findings else {}
        return {"problems": len(self.problems), "complexity": self.complexity.to_dict("index"), **verdicts}

    def entries(self) -> list[Entry]:
        """One for each problem, unless they are too many for a run table."""
        if len(self.problems) > MOST_ENTRIES:
            return []
        facts = self.problems.to_dict("index")
        return [Entry(name, facts[name], values) for name, values in self.complexity.to_dict("index").items()]
