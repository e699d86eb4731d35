"""From a table's measures to the classifiers that are worth fitting on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import encoded_width
from metaselect.errors import InputError
from metaselect.evaluation.blending import Blender
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.predictions import ERROR_TABLES
from metaselect.evaluation.problems import Failure, PlannedProblem
from metaselect.evaluation.settings import MeasuringSettings
from metaselect.evaluation.trial import folds_to_test
from metaselect.evaluation.validation import refusal
from metaselect.execution.executor import Executor
from metaselect.geometry.threads import no_library_threads
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Shape
from metaselect.registry.lookup import installed
from metaselect.studies.knowledge import open_knowledge
from metaselect.studies.leaks import Leak, SingleColumns
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.recommendation.forecast import Forecaster, default_forecaster
from metaselect.studies.recommendation.settings import MEMBERS, Settings

MOST_MEASURED_ROWS, FEWEST_MEASURED_ROWS, MOST_MEASURED_CELLS, MEASURED_ROWS_PER_SECOND = 5000, 500, 2_000_000, 1000
MOST_PAIRED_CLASSES, SAMPLED_CLASSES = 30, 20
WEIGHT_OF_NEWCOMER = 0.15
"""The forecast weight of a classifier that the user entered."""
COST_OF_NEWCOMER = 2
"""In units of the slowest known classifier."""
FITS_LEAVING_OUT, FINAL_FITS = 1.6, 1.3
"""In units of the fit and the predictions of one fold."""
SHARE_OF_WORK, SHARE_WHEN_LARGE, LARGE_ROWS = 0.3, 0.2, 2500
"""Without a budget, such a share of the forecast time for all classifiers is spent."""
WHEN_UNFAMILIAR = 2
FEWEST_TESTED = 3


@dataclass(frozen=True, eq=False)
class Plan:
    """What is known of a table before any classifier is fitted."""

    measures: pd.Series
    shape: Shape
    """With the table's own columns, as the knowledge base counts them."""
    shares: pd.Series
    forecaster: Forecaster
    classifiers: dict[str, Choice[Classifier]]
    """Those that can take the table, by label."""
    entered: list[str]
    """Those that the user named."""
    refused: dict[str, str]
    failures: list[Failure]
    leaks: list[Leak]

    @cached_property
    def weights(self) -> pd.Series:
        """The forecast weights, heaviest first."""
        weights = self.forecaster.weights(self.measures).reindex(list(self.classifiers))
        weights[self.entered] = weights[self.entered].fillna(0).clip(lower=WEIGHT_OF_NEWCOMER)
        return (weights / weights.sum()).sort_values(ascending=False, kind="stable")

    @cached_property
    def errors(self) -> pd.Series:
        """The forecast errors. NaN for a classifier that the knowledge base lacks."""
        return self.forecaster.errors(self.measures.to_frame().T).iloc[0].reindex(list(self.classifiers))

    @cached_property
    def is_unfamiliar(self) -> bool:
        return self.forecaster.known.is_unfamiliar(self.measures, self.shape.columns, self.shape.classes)

    @cached_property
    def _can_leave_out(self) -> pd.Series:
        return pd.Series(
            {name: getattr(each.build(), "can_leave_out", False) for name, each in self.classifiers.items()}
        )

    def costs(self, rows: int, may_leave_out: bool = True) -> pd.Series:
        """The forecast seconds for testing each classifier on so many rows, and for training it."""
        known = self.forecaster.seconds_per_fold(self.shape._replace(rows=rows))
        per_fold = known.reindex(list(self.classifiers)).fillna(COST_OF_NEWCOMER * known.max())
        fits = folds_to_test(rows * self.shares.to_numpy()) + FINAL_FITS
        return per_fold * (self._can_leave_out & may_leave_out).map({True: FITS_LEAVING_OUT, False: fits})

    def worth_testing(self, costs: pd.Series) -> list[str]:
        """The user's classifiers, and then those with the most forecast weight for their cost."""
        known = costs.drop(self.entered)
        share = SHARE_WHEN_LARGE if self.shape.rows > LARGE_ROWS else SHARE_OF_WORK
        allowance = share * known.sum() * (WHEN_UNFAMILIAR if self.is_unfamiliar else 1)
        worth = self.weights[known.index] / known**0.5
        worth[self.weights.index.intersection(known.index, sort=False)[:1]] = np.inf  # the heaviest, whatever it costs
        picked: list[str] = []
        for name in worth.sort_values(ascending=False, kind="stable").index:
            if known[name] <= allowance or len(picked) < FEWEST_TESTED:
                picked.append(name)
                allowance -= known[name]
        return [*self.entered, *(name for name in self.weights.index if name in picked)]

    def blender(self, members: int | None) -> Blender:
        return Blender(dict(self.weights.items()), self.shares.to_numpy(), members or MEMBERS)

    def intervals(self, rows: float) -> pd.DataFrame:
        """Each classifier's forecast error, with its interval for a test on so many rows."""
        return self.forecaster.errors.intervals(self.measures, rows)

    @property
    def order(self) -> pd.Series:
        """By which the classifiers are ranked without a test, lowest first."""
        return self.errors if self.forecaster.has_weights else -self.weights

    @property
    def likely_best(self) -> str:
        return str(self.order.idxmin())

    def untested_blend(self, members: int | None) -> dict[str, float]:
        """The blend by the measures alone. A forecast order says nothing of blending, so it gives one classifier."""
        count = members or (MEMBERS if self.forecaster.has_weights else 1)
        heaviest = self.weights[:count]
        return {self.likely_best: 1.0} if count == 1 else dict((heaviest / heaviest.sum()).items())


def make_plan(dataset: Dataset, settings: Settings, executor: Executor) -> Plan:
    knowledge, evaluator = open_knowledge(settings.knowledge), Evaluator(executor)
    encoded = Shape(len(dataset), encoded_width(dataset.table), len(dataset.classes))
    candidates = [*installed().choose_all(Classifier, knowledge.recipe["classifiers"]), *settings.also]
    by_label = {each.label: each for each in sorted(candidates, key=lambda each: each.label)}
    refused = {label: reason for label, each in by_label.items() if (reason := refusal(each, encoded))}
    if len(refused) == len(by_label):
        raise InputError("No classifier can take this table. {}: {}".format(*next(iter(refused.items()))))

    measures = _measured(dataset, _as_known(knowledge, encoded, settings), evaluator)
    table = next(name for name, score in ERROR_TABLES.items() if score == settings.error_score.name)
    with no_library_threads():
        if settings.meta_learner is None:
            forecaster = default_forecaster(knowledge, table)
        else:
            forecaster = Forecaster(knowledge, table, settings.meta_learner)
    return Plan(
        measures.reindex(knowledge.complexity.columns),
        encoded._replace(columns=len(dataset.table.columns)),
        pd.Series(dataset.shares, dataset.class_names),
        forecaster,
        {label: each for label, each in by_label.items() if label not in refused},
        [each.label for each in settings.also if each.label not in refused],
        refused,
        evaluator.failures,
        SingleColumns(dataset, settings.seed).leaks,
    )


def _as_known(knowledge: MetaDataset, shape: Shape, settings: Settings) -> MeasuringSettings:
    """Settings that measure a table as those of the knowledge base were, on fewer rows if time or width demand it."""
    recipe, budget = knowledge.recipe, settings.budget
    rows = min(recipe.get("max_rows") or MOST_MEASURED_ROWS, MOST_MEASURED_ROWS, MOST_MEASURED_CELLS / shape.columns)
    rows = min(rows, MEASURED_ROWS_PER_SECOND * budget) if budget else rows
    kept = {key: recipe[key] for key in ("measures", "metric", "duplicates_as_groups")}
    return MeasuringSettings(
        **kept, seed=settings.seed, max_rows=int(max(rows, FEWEST_MEASURED_ROWS, 10 * shape.classes))
    )


def _measured(dataset: Dataset, settings: MeasuringSettings, evaluator: Evaluator) -> pd.Series:
    """The pairs of classes grow with their square, so where the classes are many, only some of them are paired."""
    parts = [(dataset, list(settings.measures))]
    if len(dataset.classes) > MOST_PAIRED_CLASSES:
        some = np.random.default_rng(settings.seed).permutation(len(dataset.classes))[:SAMPLED_CLASSES]
        paired = [each for each in settings.measures if each.component.family in defaults.PAIRWISE_FAMILIES]
        others = [each for each in settings.measures if each not in paired]
        parts = [(dataset.take(np.isin(dataset.labels, some)), paired), (dataset, others)]
    rows = [
        evaluator.complexity(
            [PlannedProblem(dataset.name, part, part)], replace(settings, measures=measures), settings.seed
        )
        for part, measures in parts
        if measures
    ]
    return pd.concat(rows, axis=1).iloc[0].rename(None)
