"""The comparison of two tables: training and test data, two periods, or two representations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.data.load import load
from metaselect.data.table import Table
from metaselect.errors import InputError, MissingColumns
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.settings import BaseSettings, MeasuringSettings, components, setting
from metaselect.execution.executor import STEPS_PER_CELL, Executor
from metaselect.geometry.problem import Metric
from metaselect.progress import Progress, no_progress
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.studies.comparison.complexity import side_by_side
from metaselect.studies.comparison.drift import Drift
from metaselect.studies.comparison.result import TableComparison
from metaselect.studies.result import reading_notes

FEWEST_ROWS = 10
MOST_THREADED_CLASSES = 10
"""With more, the time goes into a Python loop over their pairs, where threads only wait for each other."""


@dataclass(frozen=True, kw_only=True)
class Settings(BaseSettings):
    measures: Sequence[Choice[Measure]] = components(Measure, "Measures, families of measures, or 'all'.")
    metric: Metric = setting("euclidean", "The distance between rows.")


def compare(
    first: Any,
    second: Any,
    *,
    measures: Any = None,
    metric: Metric = "euclidean",
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> TableComparison:
    """Tell how two tables differ.

    Parameters
    ----------
    first, second : Dataset, path, frame or (X, y)
        A frame includes its class column. The second may lack labels.
    measures, metric, seed, progress
        As for `profile`.
    **options
        Those of `load`, for a path or a frame.

    Returns
    -------
    TableComparison
    """
    settings = Settings(measures=measures, metric=metric, seed=seed)
    datasets = read_both(first, second, **options)
    is_threaded = len(datasets[0].classes) <= MOST_THREADED_CLASSES
    return run(
        datasets, settings, Executor(progress, work=is_threaded * STEPS_PER_CELL * datasets[0].table.values.size)
    )


def read_both(first: Any, second: Any, **options: Any) -> list[Dataset]:
    """The second table is read as the first was, if it has its columns."""
    earlier, later = (Dataset.of(*each) if isinstance(each, tuple) else each for each in (first, second))
    earlier = earlier if isinstance(earlier, Dataset) else load(earlier, **options)
    if not isinstance(later, Dataset):
        try:
            later = load(second, like=earlier, **options)
        except InputError as error:
            if not isinstance(error.__cause__ or error, MissingColumns):
                raise
            later = load(second, **options)
        else:
            later = _grouped_like(earlier, later)
    if earlier.name == later.name:
        earlier, later = replace(earlier, name="first"), replace(later, name="second")
    return [earlier, later]


def _grouped_like(earlier: Dataset, later: Dataset) -> Dataset:
    ids = later.identifiers_of(np.arange(len(later))).get(earlier.group_column)
    if earlier.groups is None or ids is None:
        return later
    names = [f"(no id {row + 1})" if name is None else name for row, name in enumerate(ids)]
    return replace(later.with_groups(names), group_column=earlier.group_column)


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> TableComparison:
    if len(datasets) != 2:
        raise InputError(f"A comparison takes two data sets, not {len(datasets)}.")
    if small := [each.name for each in datasets if len(each) < FEWEST_ROWS]:
        raise InputError(f"{small[0]!r} has under {FEWEST_ROWS} rows, too few to compare.")
    (first, second), evaluator, drift = datasets, Evaluator(executor), None
    if set(first.table.columns) == set(second.table.columns):
        drift = Drift(first, replace(second, table=Table.of(second.table, like=first.table)), settings.seed)
    table = pd.DataFrame(index=pd.Index([], name="measure"))
    labelled = [replace(each, is_bagged=False).labelled() for each in datasets if len(each.classes) > 1]
    if len(labelled) == 2:
        measuring = MeasuringSettings(measures=settings.measures, metric=settings.metric, seed=settings.seed)
        table = side_by_side(labelled[0].in_canonical_order(), labelled[1].in_canonical_order(), measuring, evaluator)
        of_column = {each.label: each.component for each in settings.measures}
        described = [of_column.get(name) or of_column[name.partition(".")[0]] for name in table.index]
        table["higher_is_harder"] = [each.higher_is_harder for each in described]
        table["summary"] = [each.summary for each in described]
    return TableComparison(first, second, table, drift, reading_notes(datasets), evaluator.failures)
