"""How hard a problem is, why, and where."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.errors import check_seed, suggestion
from metaselect.execution import Progress, no_progress
from metaselect.geometry.problem import Metric
from metaselect.geometry.threads import no_library_threads
from metaselect.registry import installed
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.studies.knowledge import percentiles, shipped
from metaselect.studies.measuring import MAX_ROWS, SAMPLES, Measuring, Reading
from metaselect.studies.profile.diagnosis import Diagnosis
from metaselect.studies.profile.verdict import verdict
from metaselect.studies.result import Result


class Profile(Result):
    """The measures of one problem: `profile["N1"]`, or `dict(profile)` for all.

    The verdict and the tables `classes`, `pairs`, `features`, `rows` and `suspects` are computed when first read.
    """

    page = "profile"

    def __init__(
        self,
        dataset: Dataset,
        measuring: Measuring,
        choices: list[Choice[Measure]],
        readings: list[Reading],
        whole: bool,
    ) -> None:
        self.dataset, self.is_sampled = dataset, measuring.is_sampled
        self.readings = {choice.label: reading for choice, reading in zip(choices, readings, strict=True)}
        self.shows_diagnosis = whole
        """False if the caller named measures: then printing it computes nothing more."""
        self.diagnosis, self._choices = Diagnosis(measuring.problems[0]), choices

    def __getitem__(self, name: str) -> float:
        for label in sorted(self.readings, key=lambda label: label != name):
            if label.casefold() == name.casefold():
                return self.readings[label].value
        raise KeyError(f"{name!r} was not measured. {suggestion(name, self.readings)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.readings)

    def __len__(self) -> int:
        return len(self.readings)

    def keys(self) -> Iterable[str]:
        """The names of the measures."""
        return self.readings.keys()

    def items(self) -> list[tuple[str, float]]:
        """Each measure's name and value."""
        return [(label, reading.value) for label, reading in self.readings.items()]

    @cached_property
    def notes(self) -> list[str]:  # type: ignore[override]
        """How the data were read, and whatever was filled, sampled, estimated or undefined."""
        notes = self.dataset.all_notes()
        if self.is_sampled:
            notes.append(
                f"Sampled: each value is the mean over {SAMPLES} stratified samples of {len(self.diagnosis.problem):,} "
                "rows, with its standard deviation. Rows and classes are diagnosed on the first (override: exact)."
            )
        return notes + [f"{label} is {reading.remark}." for label, reading in self.readings.items() if reading.remark]

    @cached_property
    def measures(self) -> pd.DataFrame:
        """Each measure with its family, its level under shuffled labels and its percentile among known tables."""
        components = [choice.component for choice in self._choices]
        table = pd.DataFrame(list(self.readings.values()), pd.Index(self.readings, name="measure"))
        same_metric = self.diagnosis.problem.metric == shipped().recipe["metric"]
        return table.assign(
            family=[component.family for component in components],
            higher_is_harder=[component.higher_is_harder for component in components],
            summary=[component.summary for component in components],
            shuffled=[self.diagnosis.shuffled_level(choice) for choice in self._choices],
            percentile=percentiles(table["value"], shipped()) if same_metric else np.nan,
        )

    @cached_property
    def verdict(self) -> list[str]:
        """A few sentences on how hard the problem is and why."""
        return verdict(self.diagnosis)

    @property
    def classes(self) -> pd.DataFrame:
        """Complexity per class, hardest first."""
        return self.diagnosis.classes

    @property
    def pairs(self) -> pd.DataFrame:
        """The pairs of classes that get confused, worst first."""
        return self.diagnosis.pairs

    @property
    def features(self) -> pd.DataFrame:
        """How well each feature separates the classes, best first."""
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
            "remarks": {label: reading.remark for label, reading in self.readings.items() if reading.remark},
        }
        if self.shows_diagnosis:
            facts |= {"verdict": self.verdict, "per_class": self.classes, "confused_pairs": self.pairs.head(100)}
            facts |= {"best_features": self.features.head(100), "suspects": self.suspects}
        return facts

    def metrics(self) -> dict[str, float]:
        return dict(self.items())


_BY_MEASURE = {"shuffled": "shuffled", "percentiles": "percentile", "spread": "spread"}


def profile(
    X: Any,
    y: Any = None,
    measures: Iterable[Any] | str | None = None,
    metric: Metric = "euclidean",
    groups: Any = None,
    seed: int = 0,
    *,
    max_rows: int | None = MAX_ROWS,
    progress: Progress = no_progress,
) -> Profile:
    """Measure the complexity of a classification problem.

    `X` is an array or a data frame, with text and gaps allowed, or what `load` returned. `measures` defaults to the
    22 standard ones and their four raw forms. With `groups`, a row's neighbours come from other groups only. A table
    of more than `max_rows` is measured on samples; None asks for exact values at any size.
    """
    check_seed(seed)
    dataset, choices = Dataset.of(X, y, groups), installed().choose_all(Measure, measures)
    readings: list[Reading] = []
    with no_library_threads():
        measuring = Measuring(dataset, metric, seed, max_rows)
        for choice in choices:
            progress("Measuring", len(readings), len(choices))
            readings.append(measuring(choice))
    progress("Measuring", len(choices), len(choices))
    return Profile(dataset, measuring, choices, readings, whole=measures is None)
