"""Planning a blend for bags, whose members are pairs of a transformation and a classifier."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.data.dataset import Dataset
from metaselect.errors import InputError
from metaselect.evaluation.bag_trial import Paired, Views, pair
from metaselect.evaluation.blending import Blender
from metaselect.execution.executor import Executor
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, Transformation
from metaselect.registry.lookup import installed
from metaselect.studies.leaks import SingleColumns
from metaselect.studies.recommendation.plan import Plan, make_plan
from metaselect.studies.recommendation.settings import Settings

LAST_WEIGHT = 0.5
"""The most complex transformation starts with this share of the weight of the least complex."""
PRIOR_BAGS = 10
"""Bags are few and the pairs are alike, so the starting weights count for as much as this many."""


def default_pairs(transformations: Any = None, classifiers: Sequence[Choice[Classifier]] | None = None) -> list[Paired]:
    """Where neither is given, the pairs that were found to complement each other. Otherwise every combination."""
    choose = installed().choose
    usual = [pair(choose(Transformation, first), choose(Classifier, second)) for first, second in defaults.BAG_PAIRS]
    if not (transformations or classifiers):
        return usual
    firsts = installed().choose_all(Transformation, transformations or defaults.BAG_TRANSFORMATIONS)
    seconds = classifiers or installed().choose_all(Classifier, defaults.BAG_CLASSIFIERS)
    return [pair(first, second) for first in firsts for second in seconds]


def prior_weights(pairs: Iterable[Paired], complexity: pd.Series) -> dict[str, float]:
    """`complexity` lists the transformations from the least complex on."""
    of_transformation = pd.Series(np.geomspace(1, LAST_WEIGHT, len(complexity)), complexity.index)
    weights = pd.Series({each.label: of_transformation[each.transformation.label] for each in pairs})
    return dict((weights / weights.sum()).sort_values(ascending=False, kind="stable").items())


def bag_blender(prior: Mapping[str, float], shares: Floats, members: int | None = None) -> Blender:
    return Blender(prior, shares, members, least_weight=0.02, prior_rows=PRIOR_BAGS)


@dataclass(frozen=True, eq=False)
class BagPlan(Plan):
    """Its measures and forecasts are those of the least complex transformation's table."""

    complexity: pd.Series

    @property
    def _pairs(self) -> Any:
        return self.classifiers.values()

    @cached_property
    def weights(self) -> pd.Series:
        return pd.Series(prior_weights(self._pairs, self.complexity))

    def _of_pairs(self, of_classifiers: Any) -> Any:
        return of_classifiers.reindex([each.classifier_label for each in self._pairs]).set_axis(list(self.classifiers))

    @cached_property
    def errors(self) -> pd.Series:
        return self._of_pairs(self.forecaster.errors(self.measures.to_frame().T).iloc[0])

    def intervals(self, rows: float) -> pd.DataFrame:
        return self._of_pairs(super().intervals(rows))

    def costs(self, rows: int, may_leave_out: bool = True) -> pd.Series:
        known = self.forecaster.seconds_per_fold(self.shape._replace(rows=rows))
        return 2 * self._of_pairs(known).fillna(known.max())

    def worth_testing(self, costs: pd.Series) -> list[str]:
        return list(self.weights.index)

    def blender(self, members: int | None) -> Blender:
        return bag_blender(dict(self.weights.items()), self.shares.to_numpy(), members)

    @property
    def order(self) -> pd.Series:
        return -self.weights

    def untested_blend(self, members: int | None) -> dict[str, float]:
        return dict((self.weights[:members] / self.weights[:members].sum()).items())


def plan_for_bags(dataset: Dataset, settings: Settings, executor: Executor) -> tuple[BagPlan, Views, Dataset]:
    """Also gives the transformed bags, and the least complex of those tables."""
    if dataset.times is not None or dataset.weights is not None:
        raise InputError("Bags cannot have a time or weights. Leave those out, or name the bag column as the group.")
    pairs = default_pairs() + (default_pairs(classifiers=settings.also) if settings.also else [])
    views = Views(dataset, (each.transformation for each in pairs), settings.seed)
    complexity = views.complexity(installed().choose(Measure, defaults.ORDER_BY))
    simplest = views.by_label[complexity.index[0]].dataset
    plan = make_plan(simplest, replace(settings, also=[]), executor)
    facts = {each.name: getattr(plan, each.name) for each in fields(plan)}
    # A leak is named by a column of the file, which the mean keeps.
    leaks = SingleColumns(views.by_label[defaults.BAG_MEAN].dataset, settings.seed).leaks
    facts |= {"classifiers": {each.label: each for each in pairs}, "refused": {}, "leaks": leaks}
    return BagPlan(**facts, complexity=complexity), views, simplest
