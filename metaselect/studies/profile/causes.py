"""Experiments that check a cause before the verdict names it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.data.dataset import Dataset
from metaselect.evaluation import folds
from metaselect.evaluation.assessment import mean_and_error, row_log_losses
from metaselect.evaluation.calibration import Calibration
from metaselect.evaluation.measuring import measure, with_copies_grouped
from metaselect.evaluation.trial import Trial
from metaselect.geometry.problem import Problem
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.components import Measure
from metaselect.registry.lookup import builtin
from metaselect.studies.quick_models import QuickModels

STRETCH, TAIL = 5, 0.005
"""An outlier makes its column's range this many times that of all but such a share of the values at each end."""
FEWEST_FOR_HALVES, MOST_FOR_HALVES = 100, 3000


class Outlier(NamedTuple):
    column: int
    line: int


def neighbour_error(
    dataset: Dataset, seed: int, columns: list[int] | None = None, values: Floats | None = None
) -> float:
    """N3 with copies kept apart, and perhaps with other values or with only some of the columns."""
    dataset = with_copies_grouped(dataset)
    values = dataset.table.values if values is None else values
    if columns is not None:
        values = np.where(np.isin(np.arange(values.shape[1]), columns), values, np.fmin.reduce(values, axis=0))
    problem = Problem(replace(dataset, table=replace(dataset.table, values=values)), seed=seed)
    with no_library_threads():
        return measure(problem, builtin(Measure, defaults.NEIGHBOUR_ERROR)).number


def outliers(dataset: Dataset) -> tuple[list[Outlier], Floats]:
    """The farthest cell of each column that a few cells stretch, worst first, and the values with those cells tamed."""
    values, found = dataset.table.values.copy(), []
    for j in dataset.table.numeric.tolist():
        known = np.sort(values[~np.isnan(values[:, j]), j])
        tail = max(1, int(TAIL * len(known)))
        if len(known) > 10 * tail and 0 < STRETCH * (inner := known[-1 - tail] - known[tail]) < known[-1] - known[0]:
            tamed = np.clip(values[:, j], known[tail], known[-1 - tail])
            line = dataset.lines[np.nanargmax(np.abs(values[:, j] - tamed))]
            found.append((inner / (known[-1] - known[0]), Outlier(j, int(line))))
            values[:, j] = tamed
    return [outlier for _, outlier in sorted(found)], values


def gain_from_doubling(models: QuickModels) -> tuple[float, float] | None:
    """The share by which the forest's log loss falls from half of the rows to all, with its standard error."""
    dataset, units, name = models.dataset, models.trial.truth.units, defaults.QUICK_FOREST
    half = folds.assign_folds(dataset.labels, units, 2, models.seed) == 0
    has_all_classes = len(np.unique(dataset.labels[half])) == len(dataset.classes)
    if not (FEWEST_FOR_HALVES <= half.sum() <= MOST_FOR_HALVES and has_all_classes and name in models.members):
        return None
    with no_library_threads():
        trial = Trial(dataset.take(half), models.seed, every_row=True)
        support, truth = trial.test(models.members[name]), trial.truth
    calibration = Calibration.fit(support, trial.dataset.shares, truth.labels, truth.weights)
    losses = row_log_losses(calibration(support), truth)
    gain, error = mean_and_error(losses - models.single(name).row_log_losses[half], truth)
    return gain / losses.mean(), error / losses.mean()
