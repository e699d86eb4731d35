"""Picking a classifier: forecast every error from the measures, then verify where it matters."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from metaselect.data.dataset import Dataset
from metaselect.data.expansion import encoded_width
from metaselect.data.sampling import sample
from metaselect.errors import InputError
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.problems import PlannedProblem
from metaselect.evaluation.settings import BaseSettings, MeasuringSettings, component, setting
from metaselect.evaluation.validation import refusal
from metaselect.execution.executor import Executor
from metaselect.geometry.threads import no_library_threads
from metaselect.progress import Progress, no_progress
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, MetaLearner, Shape
from metaselect.registry.lookup import installed
from metaselect.studies.knowledge import open_knowledge
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.per_dataset import PerDataset, for_each_dataset
from metaselect.studies.recommendation.forecast import Forecaster, default_forecaster
from metaselect.studies.recommendation.result import Recommendation
from metaselect.studies.recommendation.verification import Verification

Aim = Literal["accuracy", "balanced_accuracy"]

TABLES = {"accuracy": "errors", "balanced_accuracy": "balanced_errors"}
MOST_ROWS, FEWEST_ROWS, MOST_CELLS, ROWS_PER_SECOND = 5000, 500, 2_000_000, 1000


@dataclass(frozen=True, kw_only=True)
class Settings(BaseSettings):
    budget: float | None = setting(None, "Seconds for each data set. 0 answers from the measures alone.", least=0)
    scoring: str = setting("accuracy", "What to be good at.")
    knowledge: Any = setting(None, "The folder of a knowledge base, relative to the spec.", is_path=True)
    meta_learner: Choice[MetaLearner] | None = component(MetaLearner, "The meta-learner that ranks the classifiers.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scoring not in TABLES:
            raise InputError(f"The aim must be 'accuracy' or 'balanced_accuracy', not {self.scoring!r}.")


def recommend(
    X: Any,
    y: Any = None,
    budget: float | None = None,
    groups: Any = None,
    seed: int = 0,
    *,
    aim: Aim = "accuracy",
    knowledge: MetaDataset | str | os.PathLike[str] | None = None,
    meta_learner: Any = None,
    progress: Progress = no_progress,
) -> Recommendation:
    """Pick a classifier for a table, and tell the error to expect of it.

    Parameters
    ----------
    X, y, groups, seed, progress
        As for `profile`.
    budget : float, optional
        In seconds. 0 answers from the measures alone, and None does a fixed share of the work of trying everything.
    aim : 'accuracy' or 'balanced_accuracy'
    knowledge : MetaDataset or path, optional
        A knowledge base, or the folder of any classifier-selection result.
    meta_learner : str or mapping, optional
        Another way to rank the classifiers from the knowledge base.

    Returns
    -------
    Recommendation
    """
    settings = Settings(budget=budget, scoring=aim, knowledge=knowledge, meta_learner=meta_learner, seed=seed)
    return advise(Dataset.of(X, y, groups), settings, Executor(progress))


class Recommendations(PerDataset[Recommendation]):
    @property
    def recommendations(self) -> Mapping[str, Recommendation]:
        """The recommendation for each data set, by name."""
        return self.results


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> Recommendations:
    return Recommendations(*for_each_dataset(advise, datasets, settings, executor, "recommendation"))


def advise(given: Dataset, settings: Settings, executor: Executor) -> Recommendation:
    budget, aim, seed = settings.budget, settings.scoring, settings.seed
    deadline = time.monotonic() + budget if budget else None
    known = open_knowledge(settings.knowledge)
    classifiers = sorted(installed().choose_all(Classifier, known.recipe["classifiers"]), key=lambda each: each.label)
    whole = replace(given, is_bagged=False).in_canonical_order()
    shape = Shape(len(whole), encoded_width(whole.table), len(whole.classes))
    dataset = sample(whole, _sample_size(shape, budget), seed)

    # The table is measured as those of the knowledge base were.
    recipe = {key: known.recipe[key] for key in ("measures", "metric", "duplicates_as_groups")}
    evaluator, problem = Evaluator(executor), PlannedProblem(dataset.name, dataset, dataset)
    measures = evaluator.complexity([problem], MeasuringSettings(**recipe), seed).iloc[0].rename(None)
    measures = measures.reindex(known.complexity.columns)
    with no_library_threads():
        if settings.meta_learner is None:
            forecaster = default_forecaster(known, TABLES[aim])
        else:
            forecaster = Forecaster(known, TABLES[aim], settings.meta_learner)
        is_unfamiliar = forecaster.is_unfamiliar(measures, len(whole.table.columns), shape.classes)
        verification = Verification(dataset, whole.counts, classifiers, forecaster, measures, aim, is_unfamiliar, seed)
        verification.refuse({k: reason for k, each in enumerate(classifiers) if (reason := refusal(each, shape))})
        if budget != 0:
            verification.run(deadline, executor.progress)
    return Recommendation(whole, verification, forecaster, measures, evaluator.failures)


def _sample_size(shape: Shape, budget: float | None) -> int:
    rows = min(MOST_ROWS, MOST_CELLS / shape.columns, ROWS_PER_SECOND * budget if budget else MOST_ROWS)
    return int(max(rows, FEWEST_ROWS, 5 * shape.classes))
