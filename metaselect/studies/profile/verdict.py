"""A few sentences on what the models found and why, and what to do next. docs/profile.md gives the rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metaselect import defaults
from metaselect.data.dataset import Dataset
from metaselect.data.sampling import stratified_rows
from metaselect.errors import counted, listing
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, Score, is_imbalanced
from metaselect.studies.leaks import sentences
from metaselect.studies.profile import causes
from metaselect.studies.profile.diagnosis import Diagnosis
from metaselect.studies.profile.suspects import FEWEST_OF_CLASS

NO_SIGNAL = "No clear signal"
GRADES = ((0.15, "Easy"), (0.45, "Moderate"), (0.8, "Hard"), (float("inf"), "Very hard"))
EXPERIMENT_ROWS = 2000
MOST_OF_BEST = 0.25
"""A column carries the signal if it has this share of the importance of the best."""
SMALL_GAIN = 0.05


class Finding(NamedTuple):
    sentence: str
    advice: str = ""


@dataclass(frozen=True, eq=False)
class Verdict:
    diagnosis: Diagnosis

    @cached_property
    def error(self) -> float:
        return self.diagnosis.models.held_out.loss(Score(ACCURACY))

    @cached_property
    def auc(self) -> float:
        return self.diagnosis.models.held_out.auc_and_luck[0]

    @property
    def guess(self) -> float:
        return float(1 - self.diagnosis.dataset.shares.max())

    @cached_property
    def grade(self) -> str:
        """By how much is left of the error of guessing, both plain and balanced."""
        models = self.diagnosis.models
        if not models.has_signal:
            return NO_SIGNAL
        counts = models.dataset.counts
        recalls = models.held_out.aiming_at(Score(BALANCED_ACCURACY)).recalls
        recalls = recalls[counts >= min(FEWEST_OF_CLASS, np.sort(counts)[-2])]  # A tiny class is always missed.
        left = (self.error / self.guess + (1 - recalls.mean()) / (1 - 1 / len(recalls))) / 2
        return next(word for limit, word in GRADES if left < limit)

    @cached_property
    def findings(self) -> list[Finding]:
        leaks = list(map(Finding, sentences(self.diagnosis.leaks)))
        if leaks:
            names = listing(each.column for each in self.diagnosis.leaks)
            leaks[0] = leaks[0]._replace(advice=f"Ignore {names} and profile again.")
        explained = [] if self.grade == NO_SIGNAL or leaks else [*self._hidden_signal(), *self._boundary()]
        return [
            self._difficulty(),
            *leaks,
            *self._copies(),
            *explained,
            *self._imbalance(),
            *self._scarcity(),
            *self._suspects(),
        ]

    @property
    def sentences(self) -> list[str]:
        return [finding.sentence for finding in self.findings]

    @property
    def advice(self) -> list[str]:
        lines = [finding.advice for finding in self.findings if finding.advice]
        return lines + ["Run metaselect's recommend for a model and its expected score."] * (self.grade != NO_SIGNAL)

    def _difficulty(self) -> Finding:
        figures = (
            f"quick models err on about {_share(self.error)} of new rows, against {_share(self.guess)} for guessing "
            f"the largest class. Their AUC is {self.auc:.2f}, where 0.5 is chance and 1 is perfect."
        )
        advice = "Check that the target is the right column and that its labels match their rows."
        return Finding(f"{self.grade}: {figures}", advice * (self.grade == NO_SIGNAL))

    @cached_property
    def _sample(self) -> Dataset:
        """The rows on which causes are checked. They include each column's extremes, or an outlier would be lost."""
        dataset = self.diagnosis.models.dataset
        if len(dataset) <= EXPERIMENT_ROWS:
            return dataset
        rows, numbers = (
            stratified_rows(dataset.labels, EXPERIMENT_ROWS, 0),
            dataset.table.values[:, dataset.table.numeric[:100]],
        )
        extremes = [np.nan_to_num(sign * numbers, nan=-np.inf).argmax(axis=0) for sign in (1, -1)]
        return dataset.take(np.unique(np.concatenate([rows, *extremes])))

    def _copies(self) -> Iterator[Finding]:
        """Where the geometry looks easier than the models find it."""
        dataset, units = self.diagnosis.dataset, self.diagnosis.models.trial.truth.units
        copies, local = len(units) - int(units.max()) - 1, self.diagnosis.value(defaults.NEIGHBOUR_ERROR)
        if dataset.groups is None and copies >= 0.1 * len(units) and local < self.error - 0.1 * self.guess:
            yield Finding(
                f"Copies flatter the measures: {counted(copies, 'row repeats', 'rows repeat')} another, so the nearest "
                f"row has another class only {_share(local)} of the time (N3). The models were tested without copies.",
                "Remove the copies, or keep them on one side of every split.",
            )

    def _hidden_signal(self) -> Iterator[Finding]:
        """Where the geometry looks harder than the models find it, it is measured again without a likely cause."""
        local, seed = self.diagnosis.value(defaults.NEIGHBOUR_ERROR), self.diagnosis.problem.seed
        # On many rows, the nearest neighbour errs at most twice as often as the best rule (Cover and Hart 1967).
        if local < 2 * self.error * (1 - self.error) + 0.15 * self.guess:
            return
        rows, names = self._sample, self._sample.table.columns
        before = causes.neighbour_error(rows, seed)
        enough = before - (before - self.error) / 3
        cells, tamed = causes.outliers(rows)
        if cells and (after := causes.neighbour_error(rows, seed, values=tamed)) < enough:
            where = " and ".join(f"{names[cell.column]!r} in row {cell.line}" for cell in cells[:3])
            yield Finding(
                f"An extreme cell misleads the measures: {where} squeezes its column's other values together. Without "
                f"it, the nearest row has another class {_share(after)} of the time and not {_share(before)} (N3).",
                f"Check {where}. If it is a code for a gap, declare it as missing.",
            )
            return
        ranked = self.diagnosis.features
        carriers = list(ranked["feature"][ranked["importance"] >= MOST_OF_BEST * ranked["importance"].max()][:8])
        kept = [list(names).index(name) for name in carriers]
        if len(kept) < len(names) and (after := causes.neighbour_error(rows, seed, kept, tamed)) < enough:
            yield Finding(
                f"Other columns hide the signal, which is in {listing(carriers)}. On those alone, the nearest row has "
                f"another class {_share(after)} of the time and not {_share(before)} (N3).",
                "Select features before using a method that rests on distances, such as k-NN or an SVM.",
            )

    def _boundary(self) -> Iterator[Finding]:
        models = self.diagnosis.models
        if defaults.QUICK_LINEAR in models.members:
            # Ridge alone loses a class that lies between two, which the planes between pairs of classes do not.
            planes = float((self.diagnosis.terms[defaults.PLANE_ERROR] > 0).mean())
            linear = min(models.single(defaults.QUICK_LINEAR).loss(Score(ACCURACY)), planes)
            if linear > 1.5 * self.error and linear - self.error > 0.1 * self.guess:
                yield Finding(f"The boundary is curved: a linear rule errs on {_share(linear)} of rows.")
        if self.grade == GRADES[0][1]:
            return
        doubling = causes.gain_from_doubling(models)
        overlap = (
            f"The classes overlap: {_share(self.diagnosis.value(defaults.BOUNDARY))} of rows lie on the boundary (N1)."
        )
        if doubling and doubling[0] > max(SMALL_GAIN, 2 * doubling[1]):
            sentence = f"Rows are scarce: going from half of them to all cuts a forest's log loss by {doubling[0]:.0%}."
            yield Finding(sentence, "Collect more rows, since the models are still learning.")
        elif doubling and max(doubling) < SMALL_GAIN:
            advice = "Look for better features. More rows are unlikely to help much."
            yield Finding(f"{overlap} A forest does about as well with half of the rows.", advice)
        else:
            yield Finding(overlap)

    def _imbalance(self) -> Iterator[Finding]:
        dataset, recalls = self.diagnosis.dataset, self.diagnosis.models.held_out.recalls
        counts = dataset.counts
        if is_imbalanced(counts):
            yield Finding(
                f"The classes are imbalanced: the largest has {counts.max():,} rows and the smallest {counts.min():,}.",
                "Judge models by AUC or balanced accuracy, and not by their error.",
            )
        lost = np.flatnonzero((recalls <= 0.5) & (1 - recalls >= 2 * self.error))
        if len(lost) and self.grade != NO_SIGNAL:
            names = listing((dataset.class_names[code] for code in lost[np.argsort(recalls[lost], kind="stable")]), 4)
            yield Finding(f"The mean hides {names}: for most of those rows, another class is likelier.")

    def _scarcity(self) -> Iterator[Finding]:
        dataset, features = self.diagnosis.dataset, self.diagnosis.problem.features
        cases, unit = (len(dataset), "row") if dataset.groups is None else (len(dataset.group_names), "group")
        if cases < 5 * features or cases < 50:
            yield Finding(
                f"Too few rows: {counted(cases, unit)} for {counted(features, 'feature')}, so a fit can be luck."
            )
        if tiny := int((dataset.counts < 10).sum()):
            sentence = f"{counted(tiny, 'class has', 'classes have')} under 10 rows, too few to learn from."
            yield Finding(sentence, "Merge the smallest classes, or collect more of them.")

    def _suspects(self) -> Iterator[Finding]:
        if count := len(self.diagnosis.suspects):
            sentence = f"{counted(count, 'row looks', 'rows look')} mislabelled: the models are sure of another class."
            yield Finding(sentence, "Check the labels of the suspects at their source. Do not delete them unseen.")


def _share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.1 else f"{value:.0%}"
