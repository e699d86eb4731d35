"""Where a problem is hard: in which classes, pairs, features and rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaselect import defaults
from metaselect.arrays import Floats, Ints
from metaselect.evaluation.folds import shuffled_labels
from metaselect.evaluation.measuring import measure, row_terms, under_labels
from metaselect.geometry.problem import Problem
from metaselect.geometry.spectrum import principal_axes
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.registry.lookup import builtin, installed

SHUFFLES = 40
LIKELY_WRONG = 0.7


class Diagnosis:
    def __init__(self, problem: Problem, measures: Sequence[Choice[Measure]] = ()) -> None:
        """Those of `measures` that have terms for each row add columns to `rows` and `classes`."""
        self.problem, self._measures = problem, measures
        self.class_names = np.array(problem.dataset.class_names, dtype=object)
        self._values: dict[str, float] = {}

    def value(self, name: str) -> float:
        if name not in self._values:
            self._values[name] = measure(self.problem, builtin(Measure, name)).number
        return self._values[name]

    @cached_property
    def _labelings(self) -> NDArray[np.int16]:
        return shuffled_labels(self.problem.y, self.problem.groups, SHUFFLES, self.problem.seed)

    def shuffled(self, measure: Choice[Measure]) -> Floats:
        return under_labels(self.problem, measure, self._labelings)

    def shuffled_level(self, measure: Choice[Measure]) -> float:
        """The measure's mean when the labels say nothing, for the measures that can tell it cheaply."""
        return np.nan if measure.component.shuffled is None else float(pd.Series(self.shuffled(measure)).mean())

    @cached_property
    def _votes(self) -> tuple[Floats, Ints, Floats]:
        """Among each row's ten neighbours: the support for its class, the strongest other class, and its support.

        A neighbour that disagrees with its own neighbours may itself be mislabelled, so it counts for less.
        """
        y, nearest = self.problem.y, self.problem.neighbours.nearest
        labels = y[nearest]
        # A small class cannot fill ten places, so only as many neighbours count as it could supply.
        reach = np.maximum(self.problem.counts[y] - 1, 3)[:, None]
        places = np.arange(nearest.shape[1])
        weights = ((nearest >= 0) & (places < reach)) / np.sqrt(1 + places)
        agrees = labels == y[:, None]
        trust = (weights * agrees).sum(axis=1) / weights.sum(axis=1)
        weights = weights * (0.1 + trust[nearest])
        weights /= weights.sum(axis=1, keepdims=True)
        support = np.column_stack([(weights * (labels == labels[:, [k]])).sum(axis=1) for k in places]) * ~agrees
        rival = np.where(support.any(axis=1), labels[np.arange(len(y)), support.argmax(axis=1)], y)
        return (weights * agrees).sum(axis=1), rival, support.max(axis=1)

    @cached_property
    def _terms(self) -> dict[str, Floats]:
        choices = {each.label: each for each in installed().choose_all(Measure, defaults.ROW_MEASURES)}
        for each in self._measures:
            if each.component.per_row is not None and each.label not in ("row", "rows", "class", "hardness"):
                choices.setdefault(each.label, each)
        with no_library_threads():
            return {label: row_terms(self.problem, each) for label, each in choices.items()}

    @cached_property
    def in_problem_order(self) -> pd.DataFrame:
        problem, (own, rival, rival_support) = self.problem, self._votes
        # N2's term orders the rows on which all neighbours agree.
        hardness = 0.9 * (1 - own + rival_support) / 2 + 0.1 * self._terms[defaults.DISTANCE_RATIO]
        facts = {
            "row": problem.dataset.lines[problem.order],
            "class": self.class_names[problem.y],
            "hardness": hardness,
        }
        return pd.DataFrame(
            {**facts, "looks_like": self.class_names[np.where(rival_support > own, rival, problem.y)], **self._terms}
        )

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.in_problem_order.sort_values("row", kind="stable", ignore_index=True)

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """A class too small to have neighbours of its own gives no evidence against its rows."""
        table = self.in_problem_order
        likely = (table["hardness"] >= LIKELY_WRONG) & (self.problem.counts[self.problem.y] > 3)
        ranked = table[likely].sort_values(["hardness", "row"], ascending=[False, True], ignore_index=True)
        return ranked[["row", "class", "looks_like", "hardness", defaults.DISAGREEING_NEIGHBOURS]]

    @cached_property
    def classes(self) -> pd.DataFrame:
        means = self.in_problem_order[["hardness", *self._terms]].groupby(self.problem.y).mean()
        table = pd.concat([pd.DataFrame({"class": self.class_names, "rows": self.problem.full_counts}), means], axis=1)
        return table.sort_values(defaults.NEIGHBOUR_ERROR, ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def confusion(self) -> Floats:
        """For each class, the share of its rows whose nearest row is of each other class."""
        problem, count = self.problem, len(self.class_names)
        cell = problem.y * count + problem.y[problem.neighbours.enemy]
        return (
            np.bincount(cell, problem.neighbours.enemy_share, count**2).reshape(count, count) / problem.counts[:, None]
        )

    @cached_property
    def pairs(self) -> pd.DataFrame:
        counts = self.problem.counts
        a, b = np.triu_indices(len(counts), 1)
        rows = self.confusion[a, b] * counts[a] + self.confusion[b, a] * counts[b]
        table = pd.DataFrame({"first": self.class_names[a], "second": self.class_names[b], "confused_rows": rows})
        table["confusion"] = rows / (counts[a] + counts[b])
        return table[rows > 0].sort_values("confusion", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def features(self) -> pd.DataFrame:
        """`separation` is the share of a feature's variance that lies between the classes."""
        problem, names = self.problem, self.problem.dataset.table.columns
        between, within = (np.bincount(problem.column_of, part, len(names)) for part in problem.scatter)
        separation = np.divide(between, between + within, out=np.zeros(len(names)), where=between > 0)
        table = pd.DataFrame({"feature": names, "separation": separation, "copies_label": self._copies(separation)})
        return table.sort_values("separation", ascending=False, kind="stable", ignore_index=True)

    def _copies(self, separation: Floats) -> list[bool]:
        """A copy has about one value per class, and that value names the class in 99% of the rows."""
        dataset, copies = self.problem.dataset, [False] * len(separation)
        for j in np.flatnonzero(separation > 0.5):
            values, codes = np.unique(dataset.table.values[:, j], return_inverse=True)
            if len(values) <= 2 * len(dataset.classes) and len(values) <= len(dataset) / 4:
                joint = np.zeros((len(values), len(dataset.classes)))
                np.add.at(joint, (codes, dataset.labels), 1)
                right = np.bincount(joint.argmax(axis=1), joint.max(axis=1), len(dataset.classes))
                copies[j] = (right / dataset.counts).mean() >= 0.99
        return copies

    @cached_property
    def map(self) -> Floats:
        """Two coordinates per row, in the problem's order: the leading principal components."""
        centred = self.problem.X - self.problem.X.mean(axis=0)
        axes = principal_axes(centred)[1][:, :2]
        return np.column_stack([centred @ axes, np.zeros((len(centred), 2 - axes.shape[1]))])
