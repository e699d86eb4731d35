"""Recommending a blend: the measures pick the classifiers, and held-out rows calibrate and weight them."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from metaselect.data.bags import bag_dataset, is_list_of_bags
from metaselect.data.dataset import Dataset
from metaselect.evaluation.bag_trial import BagTrial, Views
from metaselect.evaluation.scores import ACCURACY
from metaselect.evaluation.trial import Trial, may_leave_out, tested_size
from metaselect.execution.executor import Executor
from metaselect.geometry.threads import no_library_threads
from metaselect.progress import Progress, no_progress
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.per_dataset import PerDataset, for_each_dataset
from metaselect.studies.recommendation.bags import plan_for_bags
from metaselect.studies.recommendation.evidence import Evidence, date_column
from metaselect.studies.recommendation.plan import Plan, make_plan
from metaselect.studies.recommendation.result import Recommendation
from metaselect.studies.recommendation.search import AnyTrial, Round, Search
from metaselect.studies.recommendation.settings import Settings

SEARCH_TIME, SEARCH_TIME_WITH_DATES = 0.9, 0.75
"""The share of a budget by whose end the search stops. The rest is for the expected score."""


def recommend(
    X: Any,
    y: Any = None,
    budget: float | None = None,
    groups: Any = None,
    seed: int = 0,
    *,
    bags: Any = None,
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
    bags : array or str, optional
        Each row's bag, or the name of the column that has it. `X` may also be a list of bags.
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
    arguments = fit_arguments(X, groups=groups, time=time, sample_weight=sample_weight, bags=bags)
    if bags is not None or (hasattr(X, "__len__") and is_list_of_bags(X)):
        X, y = bag_dataset(X, y, bags, positive), None
    dataset = Dataset.of(X, y, groups, time, sample_weight).with_positive(positive)
    return advise(dataset, settings, Executor(progress), arguments).recommendation


def fit_arguments(X: Any, **given: Any) -> str:
    """How the printed code hands the caller's data to `fit`."""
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
    views: Views | None = None
    """For bags, their transformations."""


def advise(given: Dataset, settings: Settings, executor: Executor, arguments: str = "data") -> Advice:
    start, dataset = monotonic(), given.in_canonical_order()
    plan: Plan
    trial_of: Callable[[Dataset], AnyTrial]
    with no_library_threads():
        if dataset.is_bagged:
            plan, views, cases = plan_for_bags(dataset, settings, executor)
            trial_of = partial(BagTrial, views)
        else:
            plan, views, cases = make_plan(dataset, settings, executor), None, dataset
            trial_of = partial(Trial, seed=settings.seed)
        if settings.budget == 0:
            blend = plan.untested_blend(settings.members)
            return Advice(Recommendation(dataset, settings, plan, blend, arguments), dataset, None, views)
        share = SEARCH_TIME if date_column(cases) is None else SEARCH_TIME_WITH_DATES
        deadline = None if settings.budget is None else start + share * settings.budget
        costs, blender = partial(plan.costs, may_leave_out=may_leave_out(cases)), plan.blender(settings.members)
        search = Search(cases, plan.classifiers, blender, costs, settings.seed, deadline, executor.progress, trial_of)
        search.run(plan.worth_testing(costs(tested_size(cases))))
        evidence, last = Evidence.of(search.rounds, plan.classifiers, cases, settings.aim), search.rounds[-1]
    recommendation = Recommendation(dataset, settings, plan, last.blend.weights, arguments, evidence, search)
    return Advice(recommendation, dataset, last, views)
