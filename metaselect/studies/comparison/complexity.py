"""The measures of two tables side by side, with the spread that sampling alone gives them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import t as student

from metaselect.data.dataset import Dataset
from metaselect.evaluation import folds
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.problems import PlannedProblem
from metaselect.evaluation.settings import MeasuringSettings

SAMPLES, SAMPLED_CELLS, SAMPLED_ROWS = 10, 500_000, (200, 1000)
FALSE_ALARMS = 0.05
"""The chance that any of the measures is called different between two samples of one population."""


class Sampled(NamedTuple):
    mean: pd.Series
    error: pd.Series
    """The standard error of that mean, as an estimate for the population behind the table."""


def side_by_side(first: Dataset, second: Dataset, settings: MeasuringSettings, evaluator: Evaluator) -> pd.DataFrame:
    """Most measures move with the number of rows, so the difference is taken between samples of one size."""
    width = max(len(first.table.columns), len(second.table.columns))
    size = min(int(np.clip(SAMPLED_CELLS // width, *SAMPLED_ROWS)), len(first) // 2, len(second) // 2)
    whole = evaluator.complexity(
        [PlannedProblem(each.name, each, each) for each in (first, second)], settings, settings.seed
    )
    a, b = (_on_samples(each, size, settings, evaluator, whole.columns) for each in (first, second))
    difference, spread = b.mean - a.mean, np.hypot(a.error, b.error)
    threshold = student.isf(FALSE_ALARMS / 2 / len(whole.columns), 2 * SAMPLES - 2)
    columns = {"first": whole.iloc[0], "second": whole.iloc[1], "first_spread": a.error, "second_spread": b.error}
    columns |= {"difference": difference, "is_real": difference.abs() > threshold * spread + 1e-9}
    return pd.DataFrame(columns).rename_axis("measure")


def _on_samples(
    dataset: Dataset, size: int, settings: MeasuringSettings, evaluator: Evaluator, names: pd.Index
) -> Sampled:
    """Samples are drawn without replacement, since a repeated row would be its own neighbour (Politis et al. 1999)."""
    rng, units, problems = np.random.default_rng(settings.seed), folds.units(dataset), []
    for number in range(SAMPLES):
        rows = np.argsort(rng.permutation(units.max() + 1)[units], kind="stable")[:size]
        part = dataset.take(np.sort(rows))
        if len(part.classes) > 1 and (part.groups is None or len(part.group_names) > 1):
            problems.append(PlannedProblem(f"{dataset.name} / sample {number + 1}", dataset, part))
    values = evaluator.complexity(problems, settings, settings.seed).reindex(columns=names).replace(np.inf, np.nan)
    # A part of the table varies less than a new sample would, by the share that the parts have in common.
    of_table = size / (len(dataset) - size)
    return Sampled(values.mean(), values.std() * np.sqrt(of_table + 1 / SAMPLES))
