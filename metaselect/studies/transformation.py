"""Transformation selection (Bernadó-Mansilla and Macià-Antolínez): the least complex representation wins."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Floats
from metaselect.data import splitting, stored
from metaselect.data.bags import bag_dataset
from metaselect.data.dataset import Dataset
from metaselect.data.names import unique_names
from metaselect.errors import InputError, check_seed
from metaselect.execution import Executor, Progress, no_progress
from metaselect.execution.task import Task
from metaselect.geometry.problem import Metric
from metaselect.registry import builtin, installed
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, Transformation
from metaselect.studies.cases import Cases, check_fits, fits, misfit
from metaselect.studies.collecting import Collected
from metaselect.studies.design import Design
from metaselect.studies.measuring import SAMPLES, Measuring, Reading, under_labels
from metaselect.studies.problems import Item, Source
from metaselect.studies.result import Entry, Result

MEASURES = [f"metaselect:{name}" for name in ("F1_raw", "F2", "F3_raw", "N1", "N2_raw", "N4")]
CLASSIFIERS = [{"name": "metaselect:knn", "params": {"n_neighbors": k}, "label": f"{k}-NN"} for k in (1, 3)]
SHUFFLES, COSTLY_SHUFFLES = 200, 20


class Unrankable(InputError):
    """No candidate works on this data set."""


class Assessing(Measuring):
    """Measuring that also gives the ordering measure's values under shuffled labels."""

    def __init__(self, dataset: Dataset, order_by: str, **settings: Any) -> None:
        super().__init__(dataset, **settings)
        self.order_by, self.seed, self.cases = order_by, settings["seed"], Cases(dataset)

    def __call__(self, measure: Choice[Measure]) -> Any:
        reading = super().__call__(measure)
        if measure.label != self.order_by:
            return reading
        # Every candidate gets the same shuffles of the cases' labels, which makes their differences comparable.
        count = COSTLY_SHUFFLES if measure.component.shuffled is None else SHUFFLES
        dataset = self.cases.dataset
        shuffled = splitting.shuffled_labels(
            self.cases.labels, None if dataset.is_bagged else dataset.groups, count, self.seed
        )
        levels = [under_labels(p, measure, shuffled.take(p.dataset.lines[p.order], axis=1)) for p in self.problems]
        shape = len(self.problems[0]), self.problems[0].features
        return *reading, np.mean(levels, axis=0).tolist(), *shape


class Ranking(Result):
    """Transformations from least to most complex. `best` names the first; `table` is the paper's table 2."""

    page = "ranking"

    def __init__(self, dataset: Dataset, design: Design, table: pd.DataFrame, collected: Collected) -> None:
        self.dataset, self.design, self.table = dataset, design, table
        self.failures, self._remarks = list(dict.fromkeys(collected.failures)), collected.remark_table()
        self.notes = dataset.all_notes() + [f"{name}: {what} is {why}." for name, what, why in self._remarks.to_numpy()]
        if size := _sample_size(dataset, design):
            self.notes.append(f"The errors are cross-validated on a stratified sample of {size:,} cases.")
        self.measures = [measure.label for measure in design.measures]
        self.errors = [f"{classifier.label} error" for classifier in design.classifiers]
        self.order_by = ordering(design).label
        self.best: str = table.index[0]
        self.ties: list[str] = list(table.index[1:][table["tied_with_best"][1:]])
        """The candidates that cannot be told apart from the best."""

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
        found = [each for each in self.design.transformations if each.label == (name or self.best)]
        if not found:
            raise InputError(f"{name!r} is not among the ranked transformations.")
        return found[0]

    def transformer(self, name: str | None = None) -> Any:
        """The best transformation, or the one named, as an unfitted step for a `Pipeline`."""
        choice = self.choice(name)
        if choice.component.keeps_members:
            raise InputError(f"{choice.label!r} keeps a row per member, which a Pipeline cannot follow. Name another.")
        return choice.build(self.design.seed)

    def transformed(self, name: str | None = None) -> pd.DataFrame:
        """The data after the best transformation, or the one named, with their bag and class columns."""
        source = self.dataset
        cases = Cases(source)
        everything = np.arange(len(cases))
        result = cases.transformed(cases.fit(self.choice(name), everything, self.design.seed), everything)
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
        return {"ranking": self.ranking, "correlations": self.correlations.reset_index()}

    def summary(self) -> dict[str, Any]:
        facts = {"best": self.best, "ties": self.ties, "order_by": self.order_by, "target": self.dataset.target}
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


def rank_transformations(
    X: Any,
    y: Any = None,
    bags: Any = None,
    *,
    transformations: Iterable[Any] | None = None,
    order_by: str = "metaselect:N1",
    measures: Iterable[Any] | None = None,
    classifiers: Iterable[Any] | None = None,
    positive: Any = None,
    metric: Metric = "euclidean",
    folds: int = 10,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Ranking:
    """Rank ways to represent a problem by its complexity after each.

    `X` is a long table with `bags` naming each row's bag, a list of bags, or an ordinary table. If a bag's rows
    disagree on the label, `positive` names the class that a bag has if any of its rows does. `classifiers=[]`
    skips the 1-NN and 3-NN errors, which do not affect the order.
    """
    check_seed(seed)
    catalogue, dataset = installed(), bag_dataset(X, y, bags, positive)
    wanted = CLASSIFIERS if classifiers is None else list(classifiers)
    design = Design(
        measures=catalogue.choose_all(Measure, MEASURES if measures is None else measures),
        transformations=[] if transformations is None else catalogue.choose_all(Transformation, transformations),
        classifiers=catalogue.choose_all(Classifier, wanted) if wanted else [],
        order_by=catalogue.choose(Measure, order_by),
        metric=metric,
        folds=folds,
        seed=seed,
    )
    for transformation in design.transformations:
        check_fits(transformation, dataset.is_bagged)
    return rank(dataset.in_canonical_order(), design, Executor(progress))


def ordering(design: Design) -> Choice[Measure]:
    return design.order_by or builtin(Measure, "N1")


def rank(dataset: Dataset, design: Design, executor: Executor) -> Ranking:
    """The data set must be in canonical order."""
    order_by = ordering(design)
    offered = design.transformations or installed().choose_all(Transformation, None)
    candidates = sorted((each for each in offered if fits(each, dataset.is_bagged)), key=lambda each: each.label)
    if not candidates:
        raise Unrankable(misfit(offered[0], dataset.is_bagged))
    measures = {measure.label: measure for measure in (*design.measures, order_by)}
    design = replace(design, transformations=candidates, measures=list(measures.values()))
    items = [Item(each.label, Source(dataset, dataset.name), dataset, transformation=each) for each in candidates]

    collected = Collected()
    repeats = [_one_seed(items, design, seed, executor, collected) for seed in design.seeds]
    table = pd.concat([table for table, _ in repeats]).groupby("problem", sort=False).mean()
    usable = table[order_by.label].notna().to_numpy() & table["rows"].notna().to_numpy()
    if not usable.any():
        reasons = [f"{problem}: {reason}" for problem, _, reason in (*collected.failures, *collected.remarks)]
        raise Unrankable(f"No transformation could be measured. {reasons[0]}")
    shuffled = np.hstack([[levels[name] for name in table.index[usable]] for _, levels in repeats])
    table = _ordered(table[usable].astype({"rows": int, "features": int}), shuffled, order_by)
    return Ranking(dataset, design, table.rename_axis("transformation"), collected)


def _one_seed(
    items: Sequence[Item], design: Design, seed: int, executor: Executor, collected: Collected
) -> tuple[pd.DataFrame, dict[str, Floats]]:
    label = ordering(design).label
    plain: list[Task] = [item.measuring(design, seed) for item in items]
    tasks = [replace(task, work=Assessing, settings={**task.settings, "order_by": label}) for task in plain]
    measured = executor.run("Measuring", tasks)
    table = collected.complexity(items, design, measured)
    extras = {
        item.name: outcome.value[len(Reading._fields) :]
        for item, batch in zip(items, measured, strict=True)
        if (outcome := batch[table.columns.get_loc(label)]).failure is None
    }
    if design.classifiers:
        dataset, size = items[0].parent, _sample_size(items[0].parent, design)
        sample = splitting.sample(dataset, size, seed) if size else dataset
        tasks = [task for item in items for task in replace(item, parent=sample).validating(design, seed)]
        validated = executor.run("Cross-validating", tasks)
        errors, balanced = collected.tables(items, design.classifiers, validated, parts=2)
        table = table.join(errors.add_suffix(" error")).join(balanced.add_suffix(" balanced error"))
    shapes = pd.DataFrame([extra[1:] for extra in extras.values()], list(extras), ["rows", "features"], dtype=float)
    table = table.drop(columns=shapes.columns, errors="ignore").join(shapes)
    return table, {name: np.array(extra[0]) for name, extra in extras.items()}


def _sample_size(dataset: Dataset, design: Design) -> int | None:
    """On how many cases the errors are cross-validated, if not on all: as many as a sample for the measures has."""
    size = design.max_rows // SAMPLES if design.max_rows else dataset.case_count
    return size if design.classifiers and dataset.case_count > size else None


def _ordered(table: pd.DataFrame, shuffled: Floats, order_by: Choice[Measure]) -> pd.DataFrame:
    """Sort by the measure, and mark what cannot be told from the best.

    A measure's level and spread depend on the number of rows. So a candidate with an unusual number is compared
    by how far it lies from its own level under shuffled labels, set at the level of the usual candidates.
    """
    values, sign = table[order_by.label].to_numpy(), 1 if order_by.component.higher_is_harder else -1
    draws = pd.DataFrame(np.where(np.isfinite(shuffled), shuffled, np.nan))
    level, spread = draws.mean(axis=1).fillna(0).to_numpy(), draws.std(axis=1).fillna(0).to_numpy()
    usual = (table["rows"] == table["rows"].mode().iloc[0]).to_numpy()
    shrink = np.where(usual, 1, np.minimum(1, spread[usual].mean() / np.maximum(spread, 1e-12)))
    shrink = np.maximum(shrink, 1e-12)
    score = np.where(usual, values, level[usual].mean() + (values - level) * shrink)
    # Chance alone leaves a candidate this far behind the leader one time in twenty.
    noise = sign * np.nan_to_num(draws.to_numpy() - level[:, None]) * shrink[:, None]
    margin = np.quantile(noise - noise.min(axis=0), 0.95, axis=1)
    tied = sign * score <= (sign * score).min() + margin + 1e-12
    marked = table.assign(shuffled=level, score=score, tied_with_best=tied)
    return marked.iloc[np.argsort(sign * score.round(12), kind="stable")]
