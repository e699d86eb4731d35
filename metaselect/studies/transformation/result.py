"""The results of the transformation study."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.data import stored
from metaselect.data.dataset import Dataset
from metaselect.data.names import unique_names
from metaselect.errors import InputError
from metaselect.evaluation.cases import Cases, is_sampler
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.scores import ACCURACY, is_imbalanced
from metaselect.evaluation.settings import ValidationSettings
from metaselect.registry.choice import Choice
from metaselect.registry.components import Transformation
from metaselect.studies.per_dataset import PerDataset
from metaselect.studies.result import Entry, Result


class Ranking(Result):
    """Transformations from least to most complex. `best` names the first; `table` is the paper's table 2."""

    page = "ranking"

    def __init__(
        self,
        dataset: Dataset,
        settings: ValidationSettings,
        table: pd.DataFrame,
        order_by: str,
        evaluator: Evaluator,
        notes: Sequence[str],
    ) -> None:
        self.dataset, self.settings, self.table, self.order_by = dataset, settings, table, order_by
        self.failures, self._details = evaluator.failures, evaluator.details()
        remarks = [f"{name}: {what} is {why}." for name, what, why in evaluator.remarks.to_numpy()]
        self.notes = [*dataset.all_notes(), *remarks, *notes]
        labels = [measure.label for measure in settings.measures]
        self.measures = [name for name in table if name in labels or name.startswith(tuple(f"{x}." for x in labels))]
        self.errors = [f"{classifier.label} {settings.score.loss_name}" for classifier in settings.classifiers]
        """The columns of the classifiers' losses, by the study's score."""
        hides_rare_classes = settings.scoring == ACCURACY and is_imbalanced(np.bincount(Cases(dataset).labels))
        self.balanced_errors = [f"{each.label} balanced error" for each in settings.classifiers if hides_rare_classes]
        """The columns to show beside those, where plain error would mislead."""
        one_row_each = [name for name in table.index if not self.choice(name).component.keeps_members]
        self.best: str = (one_row_each or list(table.index))[0]
        """The least complex of those that give one row for each bag, as a pipeline needs."""
        self.ties: list[str] = [name for name in table.index[table["tied_with_best"]] if name != self.best]
        """The candidates that cannot be told apart from the least complex."""

    @cached_property
    def lower_errors(self) -> list[str]:
        """The candidates whose mean error is lower than the best's by more than its standard error, lowest first."""
        if not self.errors:
            return []
        errors = self.table[self.errors].mean(axis=1).sort_values(kind="stable")
        rate = min(errors[self.best], 0.5)
        return list(errors.index[errors < errors[self.best] - np.sqrt(rate * (1 - rate) / self.dataset.case_count)])

    @property
    def best_to_save(self) -> str | None:
        """The best that did not read the labels. A table from one that did would flatter any later cross-validation.

        A lone candidate was asked for by name, so it is taken as it is.
        """
        others = [name for name in self.table.index if name != defaults.UNCHANGED["label"]]
        if len(others) == 1 and is_sampler(self.choice(others[0])):
            return others[0]
        if len(self.settings.transformations) == 1:
            return self.best
        choices = sorted(map(self.choice, self.table.index), key=lambda each: each.component.keeps_members)
        return next((each.label for each in choices if not (each.component.reads_labels or is_sampler(each))), None)

    @property
    def ranking(self) -> pd.DataFrame:
        """`table`, with the transformations' names as a column."""
        return self.table.reset_index()

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Spearman's correlation of each measure with each error, over the candidates."""
        matrix = self.table[self.measures + self.errors].rank().corr()
        return matrix.loc[self.measures, self.errors].rename_axis("measure")

    def choice(self, name: str | None) -> Choice[Transformation]:
        """The candidate of this name, or the best."""
        found = [each for each in self.settings.transformations if each.label == (name or self.best)]
        if not found:
            raise InputError(f"{name!r} is not among the ranked transformations.")
        return found[0]

    def transformer(self, name: str | None = None) -> Any:
        """The best transformation, or the one named, unfitted, for a pipeline (imblearn's, for a sampler)."""
        choice = self.choice(name)
        if choice.component.keeps_members:
            raise InputError(f"{choice.label!r} keeps a row per member, which a Pipeline cannot follow. Name another.")
        return choice.build(self.settings.seed)

    def transformed(self, name: str | None = None) -> pd.DataFrame:
        """The data after `best_to_save`, or the one named, with their bag and class columns."""
        if (name := name or self.best_to_save) is None:
            raise InputError("Every candidate reads the labels, which flatters later tests. Name one to save it.")
        source = self.dataset
        cases = Cases(source)
        everything = np.arange(len(cases))
        fitted = cases.fit(self.choice(name), everything, self.settings.seed)
        if is_sampler(self.choice(name)):
            table, labels, _ = fitted.transformer.resampled_
            return pd.concat([table.to_frame(), replace(source, labels=labels).y], axis=1)
        result = cases.transformed(fitted, everything)
        columns = [result.X, result.y]
        if source.groups is not None:
            codes = result.lines if source.is_bagged else source.groups
            columns.insert(
                0, pd.Series(source.group_names, name=source.group_column).take(codes).reset_index(drop=True)
            )
        frame = pd.concat(columns, axis=1)
        frame.columns = unique_names(frame.columns)
        return frame if source.is_bagged else frame.take(np.argsort(source.lines)).reset_index(drop=True)

    def save(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        """Write `transformed` as CSV, or by the file's ending as TSV or gzip."""
        target = check_saveable(Path(path))
        stored.write_table(self.transformed(name), target, separator="\t" if ".tsv" in target.suffixes else ",")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking, "correlations": self.correlations.reset_index(), **self._details}

    def summary(self) -> dict[str, Any]:
        facts = {"best": self.best, "ties": self.ties, "order_by": self.order_by, "target": self.dataset.target}
        facts |= {"scoring": self.settings.scoring, "lower_errors": self.lower_errors}
        return facts | {"ranking": self.ranking, "correlations": self.correlations.to_dict("index")}

    def entries(self) -> list[Entry]:
        return [
            Entry(
                name,
                {"transformation": self.choice(name).component.name, **self.choice(name).params},
                {"rank": rank, **row},
            )
            for rank, (name, row) in enumerate(self.table.astype(float).to_dict("index").items(), start=1)
        ]


def check_saveable(path: Path) -> Path:
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".arff"):
        raise InputError(f"The table is saved as text. End the name with .csv or .tsv, not {path.suffix}.")
    return path


class Rankings(PerDataset[Ranking]):
    @property
    def rankings(self) -> Mapping[str, Ranking]:
        """The ranking of each data set, by name."""
        return self.results
