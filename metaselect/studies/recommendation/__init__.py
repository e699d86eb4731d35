"""Picking a classifier: forecast every error from the measures, then verify where it matters."""

import os
import time
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from metaselect.data import splitting
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import encoded_width
from metaselect.errors import InputError, check_seed
from metaselect.execution import Progress, no_progress
from metaselect.execution.task import perform
from metaselect.geometry.threads import no_library_threads
from metaselect.registry import installed
from metaselect.registry.components import Classifier, Measure, MetaLearner, Shape
from metaselect.studies.knowledge import open_knowledge
from metaselect.studies.measuring import Measuring
from metaselect.studies.recommendation.forecast import Forecaster, default_forecaster
from metaselect.studies.recommendation.result import Recommendation
from metaselect.studies.recommendation.verification import Verification
from metaselect.studies.result import Failure
from metaselect.studies.selection.metadata import MetaDataset
from metaselect.studies.validation import refusal

Aim = Literal["accuracy", "balanced_accuracy"]

TABLES = {"accuracy": "errors", "balanced_accuracy": "balanced_errors"}
MOST_ROWS, FEWEST_ROWS, MOST_CELLS, ROWS_PER_SECOND = 5000, 500, 2_000_000, 1000


def recommend(
    X: Any,
    y: Any = None,
    budget: float | None = None,
    groups: Any = None,
    seed: int = 0,
    *,
    aim: Aim = "accuracy",
    knowledge: MetaDataset | str | os.PathLike[str] | None = None,
    meta_learner: Any = None,
    progress: Progress = no_progress,
) -> Recommendation:
    """Pick a classifier for a table, and tell the error to expect of it.

    `budget` is in seconds: 0 answers from the measures alone, and None does a fixed share of the work of trying
    everything. `knowledge` is a knowledge base or the folder of any classifier-selection result.
    """
    if aim not in TABLES:
        raise InputError(f"The aim must be 'accuracy' or 'balanced_accuracy', not {aim!r}.")
    if budget is not None and not budget >= 0:
        raise InputError(f"The budget is a number of seconds, 0 or more, not {budget}.")
    check_seed(seed)
    deadline = time.monotonic() + budget if budget else None
    catalogue, known = installed(), open_knowledge(knowledge)
    classifiers = sorted(catalogue.choose_all(Classifier, known.recipe["classifiers"]), key=lambda each: each.label)
    whole = replace(Dataset.of(X, y, groups), is_bagged=False).in_canonical_order()
    shape = Shape(len(whole), encoded_width(whole.table), len(whole.classes))
    dataset = splitting.sample(whole, _sample_size(shape, budget), seed)

    with no_library_threads():
        progress("Measuring", 0, 1)
        measures, failures = _measure(dataset, known, seed)
        if meta_learner is None:
            forecaster = default_forecaster(known, TABLES[aim])
        else:
            forecaster = Forecaster(known, TABLES[aim], catalogue.choose(MetaLearner, meta_learner))
        is_unfamiliar = forecaster.is_unfamiliar(measures, len(whole.table.columns), shape.classes)
        verification = Verification(dataset, whole.counts, classifiers, forecaster, measures, aim, is_unfamiliar, seed)
        verification.refuse({k: reason for k, each in enumerate(classifiers) if (reason := refusal(each, shape))})
        if budget != 0:
            verification.run(deadline, progress)
    return Recommendation(whole, verification, forecaster, measures, failures)


def _sample_size(shape: Shape, budget: float | None) -> int:
    rows = min(MOST_ROWS, MOST_CELLS / shape.columns, ROWS_PER_SECOND * budget if budget else MOST_ROWS)
    return int(max(rows, FEWEST_ROWS, 5 * shape.classes))


def _measure(dataset: Dataset, known: MetaDataset, seed: int) -> tuple[pd.Series, list[Failure]]:
    """The measures of the knowledge base, taken as they were taken there."""
    choices = installed().choose_all(Measure, known.recipe["measures"])
    settings = {key: known.recipe[key] for key in ("metric", "duplicates_as_groups")}
    outcomes = dict(
        zip(
            (each.label for each in choices),
            perform(Measuring, dataset, settings | {"seed": seed}, choices),
            strict=True,
        )
    )
    values = {name: np.nan if failure else value[0] for name, (value, failure) in outcomes.items()}
    failures = [Failure(dataset.name, name, failure) for name, (_, failure) in outcomes.items() if failure]
    return pd.Series(values), failures
