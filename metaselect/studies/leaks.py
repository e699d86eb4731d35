"""Columns that give the class away, probably because they were recorded after it was known (Kaufman et al. 2012)."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metaselect import defaults
from metaselect.arrays import Floats, Ints
from metaselect.data.dataset import Dataset
from metaselect.data.sampling import sample, weighted_sample
from metaselect.errors import listing
from metaselect.evaluation import folds
from metaselect.evaluation.calibration import Calibration
from metaselect.evaluation.trial import Trial
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.components import Classifier
from metaselect.registry.lookup import builtin

MOST_ROWS, MOST_CELLS, CELLS_AT_ONCE = 2000, 3_000_000, 1_000_000
FEWEST_ROWS, FEWEST_OF_CLASS, FEWEST_GAPS = 30, 5, 8
REACH, FEWEST_TIED = 3, 3
"""A row is judged by the others with its value, or if those are few, by so many on each side."""
NEARLY, CLOSELY, COPY = 0.12, 0.06, 0.01
"""Balanced errors under which a column nearly gives the class, follows it closely, and copies it."""
TIMES_WORSE, POINTS_WORSE, ROWS_WORSE = 3, 0.07, 5
"""Without a leak, the error is this many times as high, and higher by at least this much and by so many rows."""
MOST_TOLD = 3
MOST_LEAKS, POOR, LEAD_ALONE = 4, 0.5, 1.5


class Leak(NamedTuple):
    column: str
    by_gaps: bool
    error: float
    """The balanced error of this column alone."""
    error_of_others: float

    @property
    def sentence(self) -> str:
        what = f"whether {self.column!r} is missing" if self.by_gaps else f"{self.column!r} alone"
        does = "copies the label" if self.error <= COPY else "nearly gives the class"
        return (
            f"Likely leak: {what} {does}, with a balanced error of {self.error:.1%}. Without it, a forest has "
            f"{self.error_of_others:.1%}. Unless the column is known in advance, ignore it."
        )


def sentences(leaks: list[Leak]) -> list[str]:
    more = [f"Likely leak too: {listing(leak.column for leak in leaks[MOST_TOLD:])}."] * (len(leaks) > MOST_TOLD)
    return [leak.sentence for leak in leaks[:MOST_TOLD]] + more


class SingleColumns:
    """How well each column of a data set in canonical order tells the class by itself, gaps included.

    One row stands for each unit, or a column would score by recognising a patient.
    """

    def __init__(self, dataset: Dataset, seed: int) -> None:
        classes = len(dataset.classes)
        most = np.clip(MOST_CELLS // (len(dataset.table.columns) * classes), max(300, 8 * classes), MOST_ROWS)
        self._dataset, self._seed = dataset, seed
        dataset = sample(dataset, int(most) * (1 if dataset.groups is None else 3), seed)
        shuffled = np.random.default_rng(seed).permutation(len(dataset))
        rows = shuffled[np.unique(folds.units(dataset)[shuffled], return_index=True)[1]]
        rows = np.random.default_rng(seed).permutation(rows)
        counts = np.bincount(dataset.labels[rows], minlength=len(dataset.classes))
        self._classes, rows = (
            np.flatnonzero(counts >= FEWEST_OF_CLASS),
            rows[counts[dataset.labels[rows]] >= FEWEST_OF_CLASS],
        )
        self._values, self._labels = dataset.table.values[rows], np.searchsorted(self._classes, dataset.labels[rows])
        self._guess = 1 - 1 / max(2, len(self._classes))

    @cached_property
    def errors(self) -> Floats:
        """The leave-one-out balanced error of each column."""
        count = self._values.shape[1]
        if len(self._classes) < 2:
            return np.full(count, self._guess)
        step = max(1, CELLS_AT_ONCE // (len(self._labels) * len(self._classes)))
        parts = [
            _balanced_errors(self._values[:, start : start + step], self._labels) for start in range(0, count, step)
        ]
        return np.minimum(np.concatenate(parts), self._guess)

    @property
    def skills(self) -> Floats:
        """The same from 0 for guessing to 1 for no error."""
        return 1 - self.errors / self._guess

    @cached_property
    def copies(self) -> list[int]:
        """The columns that have about one value for each class, and name it all but always."""
        most = min(2 * len(self._classes), len(self._labels) / 4)
        return [j for j in np.flatnonzero(self.errors <= COPY).tolist() if len(np.unique(self._values[:, j])) <= most]

    @cached_property
    def leaks(self) -> list[Leak]:
        if len(self._labels) < FEWEST_ROWS or len(self._classes) < 2 or self._values.shape[1] < 2:
            return []
        found = {leak.column: leak for leak in (*self._leaks_by_value(), *self._leaks_by_gaps())}
        return sorted(found.values(), key=lambda leak: leak.error)

    def _leaks_by_value(self) -> list[Leak]:
        errors, names = self.errors, self._dataset.table.columns
        if errors.min() > NEARLY:
            return []
        # Two leaks would hide each other, so they are also taken away together. The rest must then be poor outright,
        # or any easy table with two good columns would seem to leak.
        together, rows = np.flatnonzero(errors <= NEARLY).tolist(), len(self._labels)
        attempts = [(together, POOR * self._guess)] * (1 < len(together) <= min(MOST_LEAKS, (len(names) - 1) / 2))
        attempts.append((self.copies[: len(names) - 1] or [int(errors.argmin())], 0.0))
        for suspects, least in attempts:
            others = self._error_without(suspects)
            named = [j for j in suspects if others >= least and self._far_outdoes(errors[j], others, rows)]
            if named:
                break
        # In an easy table the other columns do well together, so there it is enough that none comes near alone.
        best, second = np.argsort(errors, kind="stable")[:2].tolist()
        if errors[best] <= CLOSELY and self._far_outdoes(LEAD_ALONE * errors[best], errors[second], rows):
            named.append(best)
        return [Leak(names[j], False, float(errors[j]), others) for j in sorted({*named, *self.copies})]

    def _leaks_by_gaps(self) -> list[Leak]:
        """Gaps can mark only one class, so each class is set against the rest."""
        gaps, members = np.isnan(self._values), np.eye(len(self._classes))[self._labels]
        columns = np.flatnonzero(np.minimum(gaps.sum(axis=0), (~gaps).sum(axis=0)) >= FEWEST_GAPS)
        inside, outside = (gaps[:, columns].T @ each / each.sum(axis=0) for each in (members, 1 - members))
        errors, leaks = (1 - np.abs(inside - outside)) / 2, []
        for code in np.unique(errors.argmin(axis=1)[errors.min(axis=1) <= NEARLY]) if len(columns) else ():
            suspects = errors[:, code] <= NEARLY
            others = self._error_without(columns[suspects].tolist(), int(self._classes[code]))
            rows = 2 * min(members[:, code].sum(), (1 - members[:, code]).sum())
            leaks += [
                Leak(self._dataset.table.columns[j], True, error, others)
                for j, error in zip(columns[suspects].tolist(), errors[suspects, code].tolist(), strict=True)
                if self._far_outdoes(error, others, rows) or error <= CLOSELY
            ]
        return leaks

    @staticmethod
    def _far_outdoes(error: float, others: float, rows: float) -> bool:
        return bool(others >= max(TIMES_WORSE * error, error + POINTS_WORSE, error + ROWS_WORSE / rows))

    def _error_without(self, columns: list[int], only_class: int | None = None) -> float:
        """The balanced error of a forest from which these columns are hidden."""
        dataset = weighted_sample(self._dataset, MOST_ROWS, self._seed)
        values = dataset.table.values.copy()
        values[:, columns] = np.nan_to_num(np.fmin.reduce(values[:, columns], axis=0))
        dataset = replace(dataset, table=replace(dataset.table, values=values), is_bagged=False, times=None)
        if only_class is not None:
            dataset = replace(
                dataset, labels=(dataset.labels == only_class).astype(np.int64), classes=[0, 1], weights=None
            )
        with no_library_threads():
            trial, shares = Trial(dataset, self._seed), dataset.shares
            support, (labels, weights, _) = trial.test(builtin(Classifier, defaults.QUICK_FOREST)), trial.truth
            wrong = (Calibration.fit(support, shares, labels, weights)(support) / shares).argmax(axis=1) != labels
        counts = np.bincount(labels)
        judged = counts >= min(FEWEST_OF_CLASS, int(counts.max()))
        return float(np.mean(np.bincount(labels, wrong)[judged] / counts[judged]))


def _balanced_errors(values: Floats, labels: Ints) -> Floats:
    """Each row gets the class of the rows beside it in the column's order, with all classes weighted equally."""
    columns = np.nan_to_num(values.T, nan=np.finfo(float).max)
    order, places = columns.argsort(axis=1, kind="stable"), np.arange(len(labels))
    ordered, truth, counts = np.take_along_axis(columns, order, axis=1), labels[order], np.bincount(labels)
    is_new = np.pad(ordered[:, 1:] != ordered[:, :-1], [(0, 0), (1, 1)], constant_values=True)
    start = np.maximum.accumulate(np.where(is_new[:, :-1], places, 0), axis=1)
    stop = np.minimum.accumulate(np.where(is_new[:, 1:], places + 1, len(labels))[:, ::-1], axis=1)[:, ::-1]
    is_lonely = stop - start < FEWEST_TIED
    start = np.where(is_lonely, np.maximum(places - REACH, 0), start)
    stop = np.where(is_lonely, np.minimum(places + REACH + 1, len(labels)), stop)
    own, rival = np.zeros((2, *truth.shape))
    for code, count in enumerate(counts):
        is_member = truth == code
        before = np.pad(is_member.cumsum(axis=1), [(0, 0), (1, 0)])
        votes = np.take_along_axis(before, stop, axis=1) - np.take_along_axis(before, start, axis=1) - is_member
        own, rival = (
            np.where(is_member, votes / count, own),
            np.where(is_member, rival, np.maximum(rival, votes / count)),
        )
    # The vote errs beside every border between classes, which the one nearest value does not.
    with np.errstate(over="ignore"):
        steps = np.pad(np.diff(ordered), [(0, 0), (1, 1)], constant_values=np.inf)
    nearest = np.take_along_axis(truth, np.where(steps[:, :-1] <= steps[:, 1:], places - 1, places + 1), axis=1)
    by_vote = own <= rival
    by_nearest = np.where(is_lonely, nearest != truth, by_vote)
    return np.minimum(*((wrong / counts[truth]).sum(axis=1) for wrong in (by_vote, by_nearest))) / len(counts)
