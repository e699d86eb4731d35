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
from metaselect.registry.components import Classifier, Measure
from metaselect.registry.lookup import builtin

STRETCH, TAIL = 5, 0.005
"""An outlier makes its column's range this many times that of all but such a share of the values at each end."""
FEWEST_FOR_HALVES = 100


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


def gain_from_doubling(dataset: Dataset, seed: int) -> tuple[float, float] | None:
    """The share by which a forest's log loss falls from half of the rows to all, with its standard error."""
    half = folds.assign_folds(dataset.labels, folds.units(dataset), 2, seed) == 0
    if half.sum() < FEWEST_FOR_HALVES or len(np.unique(dataset.labels[half])) < len(dataset.classes):
        return None
    losses = []
    with no_library_threads():
        for part in (dataset, dataset.take(half)):
            trial = Trial(part, seed, every_row=True)
            support, truth = trial.test(builtin(Classifier, defaults.QUICK_FOREST)), trial.truth
            losses.append(
                row_log_losses(Calibration.fit(support, part.shares, truth.labels, truth.weights)(support), truth)
            )
    gain, error = mean_and_error(losses[1] - losses[0][half], truth)
    return gain / losses[1].mean(), error / losses[1].mean()
