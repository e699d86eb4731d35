"""Where a problem is hard: in which classes, pairs, features and rows."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaselect import defaults
from metaselect.arrays import Floats, Ints
from metaselect.data.dataset import Dataset
from metaselect.data.names import unique_names
from metaselect.evaluation.folds import shuffled_labels
from metaselect.evaluation.measuring import Measuring, by_class, measure, row_terms, under_labels
from metaselect.geometry.spectrum import principal_axes
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.registry.lookup import builtin, installed
from metaselect.studies.profile.suspects import Doubts, doubts
lazy from metaselect.studies.leaks import Leak, SingleColumns
lazy from metaselect.studies.quick_models import QuickModels  # It needs scikit-learn, and the measures do not.

SHUFFLES = 40
MOST_SHUFFLED_COLUMNS = 64


class Diagnosis:
    def __init__(self, dataset: Dataset, measuring: Measuring, measures: Sequence[Choice[Measure]] = ()) -> None:
        """Those of `measures` that have terms for each row add columns to `rows` and `classes`."""
        self.dataset, self.problem, self._measures = dataset, measuring.problems[0], measures
        self.positions = measuring.first_rows[self.problem.order]
        """Where each of the problem's rows is in the data set."""
        self.class_names = np.array(dataset.class_names, dtype=object)
        self.names_rows = True
        """Whether tables of rows have their identifiers, which must not reach MLflow."""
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
    def models(self) -> QuickModels:
        return QuickModels(self.dataset, self.problem.seed)

    @cached_property
    def _single_columns(self) -> SingleColumns:
        return SingleColumns(self.models.dataset, self.problem.seed)

    @property
    def leaks(self) -> list[Leak]:
        return self._single_columns.leaks

    @cached_property
    def terms(self) -> dict[str, Floats]:
        """In the problem's order."""
        choices = {each.label: each for each in installed().choose_all(Measure, defaults.ROW_MEASURES)}
        for each in self._measures:
            if each.component.per_row is not None and each.label not in (
                "row",
                "rows",
                "class",
                "hardness",
                "looks_like",
            ):
                choices.setdefault(each.label, each)
        with no_library_threads():
            return {label: row_terms(self.problem, each) for label, each in choices.items()}

    @cached_property
    def doubts(self) -> Doubts:
        return doubts(self.models.probabilities, self.dataset.labels)

    def _row_facts(self, rows: Ints) -> pd.DataFrame:
        """Where the measures were taken on a sample, the other rows have no terms."""
        dataset, found, names = self.dataset, self.doubts, self.class_names
        facts = {"row": dataset.lines[rows], "class": names[dataset.labels[rows]], "hardness": found.hardness[rows]}
        table = pd.DataFrame(facts | {"looks_like": names[found.looks_like[rows]]}, rows)
        return table.join(pd.DataFrame(self.terms, self.positions))

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self._named(self._row_facts(np.argsort(self.dataset.lines, kind="stable")))

    def hardest(self, count: int) -> pd.DataFrame:
        rows = np.lexsort((self.dataset.lines, -self.doubts.hardness))[:count]
        return self._named(self._row_facts(rows).drop(columns=list(self.terms)))

    @cached_property
    def suspects(self) -> pd.DataFrame:
        rows = np.flatnonzero(self.doubts.is_suspect)
        table = self._row_facts(rows).assign(probability=self.doubts.own_probability[rows])
        columns = ["row", "class", "looks_like", "hardness", "probability", defaults.DISAGREEING_NEIGHBOURS]
        ranked = table.sort_values(["hardness", "row"], ascending=[False, True])[columns]
        return self._named(ranked if len(ranked) and self.models.has_signal else ranked[:0])

    def without_identifiers(self) -> Diagnosis:
        """A copy that shares all that has been computed, but whose rows have only their numbers."""
        other = copy(self)
        other.names_rows = False
        for name in ("rows", "suspects"):
            vars(other).pop(name, None)
        return other

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With each row's identifiers and group after its number."""
        dataset, positions = self.dataset, table.index.to_numpy()
        names = dataset.identifiers_of(positions)
        if dataset.groups is not None and dataset.group_column not in names:
            names["group"] = np.array(dataset.group_names, dtype=object)[dataset.groups[positions]]
        names.columns = unique_names([*table.columns, *names.columns])[table.shape[1] :]
        table = table.reset_index(drop=True)
        return pd.concat([table[["row"]], names, table.drop(columns="row")], axis=1) if self.names_rows else table

    @cached_property
    def classes(self) -> pd.DataFrame:
        counts = self.dataset.counts
        hardness = np.bincount(self.dataset.labels, self.doubts.hardness) / counts
        table = pd.DataFrame({"class": self.class_names, "rows": counts, "hardness": hardness})
        table = table.join(pd.DataFrame(self.terms).groupby(self.dataset.labels[self.positions]).mean())
        with no_library_threads():
            for each in self._measures:
                if each.component.per_class is not None and each.label not in table:
                    table[each.label] = by_class(self.problem, each)
        table["recall"] = self.models.held_out.recalls
        return table.sort_values("hardness", ascending=False, kind="stable", ignore_index=True)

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
        """`alone` is a column's skill by itself, and `needed` is what the best model loses without it."""
        names, single = self.dataset.table.columns, self._single_columns
        tried = np.argsort(-single.skills, kind="stable")[:MOST_SHUFFLED_COLUMNS]
        needed = np.full(len(names), np.nan)
        needed[tried] = self.models.needed(tried.tolist())
        # The square of a skill is close to the share of the log loss that it saves, so the two can be compared.
        columns = {"importance": np.fmax(single.skills**2, needed), "alone": single.skills, "needed": needed}
        table = pd.DataFrame({"feature": names, **columns, "separation": self._separation})
        table["copies_label"] = table.index.isin(single.copies)
        return table.sort_values(["importance", "separation"], ascending=False, kind="stable", ignore_index=True)

    @property
    def _separation(self) -> Floats:
        """The share of each column's variance that lies between the classes."""
        problem, count = self.problem, len(self.dataset.table.columns)
        between, within = (
            np.bincount(problem.expanded_from[problem.column_of], part, count) for part in problem.scatter
        )
        return np.divide(between, between + within, out=np.zeros(count), where=between > 0)

    @cached_property
    def map(self) -> Floats:
        """Two coordinates per row, in the problem's order: the leading principal components."""
        centred = self.problem.X - self.problem.X.mean(axis=0)
        axes = principal_axes(centred)[1][:, :2]
        return np.column_stack([centred @ axes, np.zeros((len(centred), 2 - axes.shape[1]))])
