"""The study: measure a data set after each transformation, cross-validate it there, and order the candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.data.bags import bag_dataset
from metaselect.data.dataset import Dataset
from metaselect.data.sampling import sample
from metaselect.errors import InputError
from metaselect.evaluation.cases import check_fits, fits, is_sampler, misfit
from metaselect.evaluation.evaluator import Evaluator, complexity_table
from metaselect.evaluation.measuring import SAMPLES, Measurement
from metaselect.evaluation.problems import PlannedProblem
from metaselect.evaluation.scores import ACCURACY
from metaselect.evaluation.settings import ValidationSettings, component, components
from metaselect.execution.executor import STEPS_PER_CELL, Executor
from metaselect.geometry.problem import Metric
from metaselect.progress import Progress, no_progress
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, Transformation
from metaselect.registry.lookup import installed
from metaselect.studies.per_dataset import for_each_dataset
from metaselect.studies.transformation.ordering import ordered
from metaselect.studies.transformation.result import Ranking, Rankings

VALIDATED_CELLS, FEWEST_VALIDATED = 1_000_000, 2000


@dataclass(frozen=True, kw_only=True)
class Settings(ValidationSettings):
    transformations: Sequence[Choice[Transformation]] = components(Transformation, "The candidates.")
    measures: Sequence[Choice[Measure]] = components(Measure, "The measures to show.", defaults.RANKING_MEASURES)
    classifiers: Sequence[Choice[Classifier]] = components(Classifier, "For the errors.", defaults.RANKING_CLASSIFIERS)
    order_by: Choice[Measure] = component(Measure, "The measure that orders transformations.", defaults.ORDER_BY)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decompose != "none" or self.sample_rows:
            raise InputError("transformation_selection ranks whole data sets. Remove decompose and sample_rows.")
        # The ordering measure is always shown.
        by_label = {each.label: each for each in (*self.measures, self.order_by)}
        object.__setattr__(self, "measures", list(by_label.values()))


def rank_transformations(
    X: Any,
    y: Any = None,
    bags: Any = None,
    *,
    transformations: Iterable[Any] | None = None,
    order_by: str = defaults.ORDER_BY,
    measures: Iterable[Any] | None = None,
    classifiers: Iterable[Any] | None = None,
    scoring: str = ACCURACY,
    positive: Any = None,
    metric: Metric = "euclidean",
    folds: int = 10,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Ranking:
    """Rank ways to represent a problem by its complexity after each.

    Parameters
    ----------
    X : table, list of bags, or Dataset
        A long table with `bags`, a list with an array or a frame for each bag, or an ordinary table.
    y : array
        The class of each row, or of each bag in a list.
    bags : array or str, optional
        Each row's bag, or the name of the column that has it.
    transformations : list, optional
        The candidates. The default is every starred one that suits the data.
    order_by : str
        The measure that decides.
    measures, classifiers : list, optional
        What is shown beside it. The defaults are the paper's six measures, and 1-NN and 3-NN. `classifiers=[]` skips
        the cross-validation, which does not affect the order.
    scoring : str
        The score of the classifiers.
    positive : optional
        The positive class. Where a bag's rows disagree, the bag has this class if any of them does.
    metric : 'euclidean' or 'gower'
    folds, seed : int
    progress : callable, optional
        Told the stage, the steps done and the steps in all.

    Returns
    -------
    Ranking
    """
    dataset = bag_dataset(X, y, bags, positive)
    wanted: dict[str, Any] = {"transformations": transformations, "measures": measures, "classifiers": classifiers}
    wanted |= {"order_by": order_by}
    settings = Settings(**wanted, scoring=scoring, metric=metric, folds=folds, seed=seed)
    for transformation in settings.transformations if transformations is not None else ():
        check_fits(transformation, dataset.is_bagged)
    return rank(
        dataset.in_canonical_order(), settings, Executor(progress, work=STEPS_PER_CELL * dataset.table.values.size)
    )


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> Rankings:
    return Rankings(*for_each_dataset(rank, datasets, settings, executor, "transformations"))


def rank(dataset: Dataset, settings: Settings, executor: Executor) -> Ranking:
    """The data set must be in canonical order."""
    candidates = [each for each in settings.transformations if fits(each, dataset.is_bagged)]
    if not candidates:
        offered = settings.transformations
        raise InputError(misfit(offered[0], dataset.is_bagged) if offered else "Name at least one transformation.")
    samplers = [each.label for each in candidates if is_sampler(each)]
    unchanged = installed().choose_all(Transformation, [defaults.UNCHANGED])
    if samplers and not any(each.computes_like(unchanged[0]) for each in candidates):  # It shows the problem before.
        candidates, settings = candidates + unchanged, replace(settings, transformations=candidates + unchanged)
    candidates.sort(key=lambda each: each.label)
    problems = [PlannedProblem(each.label, dataset, dataset, transformation=each) for each in candidates]

    evaluator, order_by = Evaluator(executor), settings.order_by
    tables, orderings = zip(*(_one_seed(problems, settings, seed, evaluator) for seed in settings.seeds), strict=True)
    table = pd.concat(tables).groupby("problem", sort=False).mean()
    column = next(name for name in table if name == order_by.label or name.startswith(f"{order_by.label}."))
    is_measured = np.array([all(name in each for each in orderings) for name in table.index])
    table = table[table[column].notna() & is_measured]
    if table.empty:
        problem, _, reason = next(iter([*evaluator.failures, *evaluator.remarks.to_numpy()]))
        raise InputError(f"No transformation could be measured. {problem}: {reason}")
    shuffled = np.hstack([[each[name].shuffled for name in table.index] for each in orderings])
    table = ordered(table.astype({"rows": int, "features": int}), column, shuffled, order_by, samplers)
    size = _sample_size(dataset, settings)
    notes = [f"The errors are cross-validated on a stratified sample of {size:,} cases."] if size else []
    return Ranking(dataset, settings, table.rename_axis("transformation"), column, evaluator, notes)


def _one_seed(
    problems: Sequence[PlannedProblem], settings: Settings, seed: int, evaluator: Evaluator
) -> tuple[pd.DataFrame, dict[str, Measurement]]:
    """The table of measures, errors and sizes, and each candidate's measurement by the ordering measure."""
    measured = evaluator.measure(problems, settings, seed, shuffle=settings.order_by)
    table, label = complexity_table(problems, settings.measures, measured), settings.order_by.label
    if settings.classifiers:
        dataset = problems[0].rows
        rows = sample(dataset, size, seed) if (size := _sample_size(dataset, settings)) else dataset
        found = evaluator.validate([replace(problem, rows=rows) for problem in problems], settings, seed)
        losses = {
            "error": found.errors,
            "balanced error": found.balanced_errors,
            settings.score.loss_name: found.losses,
        }
        table = table.join([each.add_suffix(f" {name}") for name, each in losses.items()])
    ordering = {each.name: found[label] for each, found in zip(problems, measured, strict=True) if label in found}
    sizes = [(each.rows, each.features) for each in ordering.values()]
    shapes = pd.DataFrame(sizes, list(ordering), ["rows", "features"], dtype=float)
    return table.drop(columns=shapes.columns, errors="ignore").join(shapes), ordering


def _sample_size(dataset: Dataset, settings: Settings) -> int | None:
    """On how many cases the errors are cross-validated, if not on all. They are only shown, so a sample serves."""
    size = dataset.case_count
    if settings.max_rows:
        size = min(settings.max_rows // SAMPLES, max(FEWEST_VALIDATED, VALIDATED_CELLS // len(dataset.table.columns)))
    return size if settings.classifiers and dataset.case_count > size else None
