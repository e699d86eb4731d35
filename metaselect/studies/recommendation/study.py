"""Recommending a blend: the measures pick the classifiers, and held-out rows calibrate and weight them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from metaselect.data.dataset import Dataset
from metaselect.evaluation.blending import Blender
from metaselect.evaluation.scores import ACCURACY
from metaselect.evaluation.trial import may_leave_out, tested_size
from metaselect.execution.executor import Executor
from metaselect.geometry.threads import no_library_threads
from metaselect.progress import Progress, no_progress
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.per_dataset import PerDataset, for_each_dataset
from metaselect.studies.recommendation.evidence import Evidence, date_column
from metaselect.studies.recommendation.plan import make_plan
from metaselect.studies.recommendation.result import Recommendation
from metaselect.studies.recommendation.search import Round, Search
from metaselect.studies.recommendation.settings import MEMBERS, Settings

SEARCH_TIME, SEARCH_TIME_WITH_DATES = 0.9, 0.75
"""The share of a budget by whose end the search stops. The rest is for the expected score."""


def recommend(
    X: Any,
    y: Any = None,
    budget: float | None = None,
    groups: Any = None,
    seed: int = 0,
    *,
    aim: str = ACCURACY,
    positive: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    also: Any = None,
    members: int | None = None,
    knowledge: MetaDataset | str | os.PathLike[str] | None = None,
    meta_learner: Any = None,
    progress: Progress = no_progress,
) -> Recommendation:
    """Pick a blend of classifiers for a table, and tell the score to expect of it.

    Parameters
    ----------
    X, y, groups, seed, progress
        As for `profile`.
    budget : float, optional
        In seconds. 0 answers from the measures alone, and None does a fixed share of the work of trying everything.
    aim : str
        The name of a scikit-learn scorer, 'log_loss' or 'g_mean'. It sets the decision threshold.
    positive : optional
        The class that scores such as F1 are about. The default is the rarest.
    time : str or array, optional
        A column of dates or numbers, or one value for each row. Models of earlier rows are tested on the latest.
    sample_weight : array, optional
        How much each row counts, in fitting and in every score.
    also : list, optional
        More registered classifiers to test.
    members : int, optional
        The most classifiers that the blend may have. The default is 5.
    knowledge : MetaDataset or path, optional
        A knowledge base, or the folder of any classifier-selection result.
    meta_learner : str or mapping, optional
        Another way to rank the classifiers from the knowledge base.

    Returns
    -------
    Recommendation
    """
    options = {"also": also, "members": members, "knowledge": knowledge, "meta_learner": meta_learner}
    settings = Settings(budget=budget, scoring=aim, seed=seed, **options)
    dataset = Dataset.of(X, y, groups, time, sample_weight).with_positive(positive)
    arguments = fit_arguments(X, groups, time, sample_weight)
    return advise(dataset, settings, Executor(progress), arguments).recommendation


def fit_arguments(X: Any, groups: Any, time: Any, sample_weight: Any) -> str:
    """How the printed code hands the caller's data to `fit`."""
    given = {"groups": groups, "time": time, "sample_weight": sample_weight}
    spelt = [
        f"{key}={repr(value) if isinstance(value, str) else key}" for key, value in given.items() if value is not None
    ]
    return ", ".join(["data" if isinstance(X, Dataset) else "X, y", *spelt])


class Recommendations(PerDataset[Recommendation]):
    @property
    def recommendations(self) -> Mapping[str, Recommendation]:
        """The recommendation for each data set, by name."""
        return self.results


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> Recommendations:
    def study(dataset: Dataset, settings: Settings, executor: Executor) -> Recommendation:
        return advise(dataset, settings, executor).recommendation

    return Recommendations(*for_each_dataset(study, datasets, settings, executor, "recommendation"))


class Advice(NamedTuple):
    """A recommendation, and the work behind it that training can reuse."""

    recommendation: Recommendation
    dataset: Dataset
    """In canonical order."""
    last_round: Round | None


def advise(given: Dataset, settings: Settings, executor: Executor, arguments: str = "data") -> Advice:
    start, dataset = monotonic(), replace(given, is_bagged=False).in_canonical_order()
    plan = make_plan(dataset, settings, executor)
    with no_library_threads():
        if settings.budget == 0:
            blend = plan.untested_blend(settings.members)
            return Advice(Recommendation(dataset, settings, plan, blend, arguments), dataset, None)
        share = SEARCH_TIME if date_column(dataset) is None else SEARCH_TIME_WITH_DATES
        deadline = None if settings.budget is None else start + share * settings.budget
        blender = Blender(dict(plan.weights.items()), dataset.shares, settings.members or MEMBERS)
        costs = partial(plan.costs, may_leave_out=may_leave_out(dataset))
        search = Search(dataset, plan.classifiers, blender, costs, settings.seed, deadline, executor.progress)
        search.run(plan.worth_testing(costs(tested_size(dataset))))
        evidence, last = Evidence.of(search.rounds, plan.classifiers, dataset, settings.aim), search.rounds[-1]
    recommendation = Recommendation(dataset, settings, plan, last.blend.weights, arguments, evidence, search)
    return Advice(recommendation, dataset, last)
