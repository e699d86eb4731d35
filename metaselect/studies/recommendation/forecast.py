"""What a knowledge base says about a new problem before any classifier is fitted."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.errors import InputError
from metaselect.evaluation.folds import deal, held_out
from metaselect.registry.choice import Choice
from metaselect.registry.components import MetaLearner, Shape
from metaselect.registry.lookup import installed
from metaselect.studies.knowledge import percentiles, whole_tables
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.rates import angle, error_at
from metaselect.studies.recommendation.race import Belief
from metaselect.studies.selection.holdout import predict
from metaselect.studies.selection.scores import with_failures_last

FOLDS = 5
# A base of few families cannot show how wrong it can be, so this much doubt is added, and fades with more.
DOUBT_OF_LEVEL, DOUBT_OF_ORDER = 0.25, 0.1
LUCKY_ROWS = 300
"""The size at which a forecast misses as much by the luck of the rows as by its own faults."""
SIMILAR, REASONS = 5, 5


class Forecaster:
    """Meta-learners fitted on a knowledge base, with how wrong they were on families that they had not seen.

    One forecasts the level of the errors. The user's, which may score on any scale, orders the classifiers.
    """

    def __init__(self, knowledge: MetaDataset, table: str, learner: Choice[MetaLearner] | None) -> None:
        errors = getattr(knowledge, table)
        if errors is None:
            raise InputError(f"This knowledge base has no {table}.csv, which this aim needs. Export it again.")
        self.knowledge = knowledge = knowledge.take(errors.notna().any(axis=1))
        self.complexity = knowledge.complexity.sort_index(axis=1)
        self.errors = with_failures_last(errors.loc[self.complexity.index].sort_index(axis=1))
        self._learners = [installed().choose(MetaLearner, defaults.FORECASTER), *filter(None, [learner])]
        self._models = self._fitted(slice(None))

        self._family = family = pd.factorize(knowledge.problems["family"], sort=True)[0]
        truth = angle(self.errors.to_numpy())
        scores = np.stack([truth] * len(self._learners))
        for test in held_out(deal(family, FOLDS, 0)) if family.max() else ():
            scores[:, test] = self._scores(self._fitted(~test), self.complexity[test])
        order = _centred(scores[-1])
        self._slope = 1.0 if learner is None else max((order * truth).sum() / max((order**2).sum(), 1e-12), 0.01)
        misses = (truth - self._combined(scores)) / np.sqrt(_luck(knowledge.problems[["rows"]].to_numpy()))
        self._covariance = misses.T @ misses / len(misses)

    def _fitted(self, rows: Any) -> list[Any]:
        models = [learner.build() for learner in self._learners]
        for model in models:
            model.fit(self.complexity[rows], self.errors[rows])
        return models

    def _scores(self, models: list[Any], complexity: pd.DataFrame) -> Floats:
        level, *order = (predict(model, complexity, self.errors.columns) for model in models)
        return np.stack([angle(level), *order])

    def _combined(self, scores: Floats) -> Floats:
        # Where the user's meta-learner ties, the forecast errors decide.
        return scores[0].mean(axis=1, keepdims=True) + self._slope * _centred(scores[-1]) + 1e-9 * scores[0]

    def _means(self, complexity: pd.DataFrame) -> Floats:
        return self._combined(self._scores(self._models, complexity[self.complexity.columns]))

    def belief(self, measures: pd.Series, rows: float) -> Belief:
        others = self._family.max()
        doubt = DOUBT_OF_LEVEL**2 + DOUBT_OF_ORDER**2 * np.eye(len(self._covariance))
        covariance = (others * _luck(rows) * self._covariance + doubt / (others + 1)) / (others + 1)
        return Belief(self._means(measures.to_frame().T)[0], covariance)

    def costs(self, shape: Shape) -> Floats:
        """Each classifier's seconds per fold, by a power law through the recorded times, so that no clock decides."""
        seconds = self.knowledge.fit_seconds
        if seconds is None:
            raise InputError("This knowledge base has no fit_seconds.csv, so it cannot plan the work.")
        known = np.log(self.knowledge.problems[["rows", "features", "classes"]].to_numpy(dtype=float))
        logs = np.log(seconds[self.errors.columns].clip(lower=1e-3) / self.knowledge.recipe["folds"])
        logs, centre = logs.fillna(logs.max()).fillna(0).to_numpy(), known.mean(axis=0)
        powers = np.linalg.solve((known - centre).T @ (known - centre) + np.eye(3), (known - centre).T @ logs)
        return np.exp(logs.mean(axis=0) + (np.log(shape) - centre) @ powers)

    def reasons(self, measures: pd.Series, winner: int) -> pd.DataFrame:
        """The measures that move the winner's lead most when they are set to their usual value."""
        values = measures[self.complexity.columns]
        variants = np.where(np.eye(len(values) + 1, len(values), -1), self.complexity.median(), values)
        leads = -_centred(error_at(self._means(pd.DataFrame(variants, columns=values.index))))[:, winner]
        table = values.to_frame("value").assign(
            percentile=percentiles(values, self.knowledge), effect=leads[0] - leads[1:]
        )
        return table.sort_values("effect", key=abs, ascending=False)[:REASONS].reset_index(names="measure")

    @cached_property
    def _ranks(self) -> Floats:
        return self._ranked(self.complexity.to_numpy())

    def _ranked(self, values: Floats) -> Floats:
        known = np.sort(self.complexity.to_numpy(), axis=0).T
        below = np.column_stack([np.searchsorted(*pair) for pair in zip(known, values.T, strict=True)])
        return below / known.shape[1] / np.sqrt(len(known))

    def _distances(self, measures: pd.Series) -> pd.Series:
        here = self._ranked(measures[self.complexity.columns].to_numpy()[None])
        return pd.Series(np.linalg.norm(self._ranks - here, axis=1), self.complexity.index)

    def similar(self, measures: pd.Series) -> pd.DataFrame:
        """The nearest known problems, one per source. Distance is the root mean square gap between ranks."""
        problems = self.knowledge.problems.assign(distance=self._distances(measures))
        nearest = problems.sort_values("distance", kind="stable").drop_duplicates("source")[:SIMILAR]
        errors = self.errors.loc[nearest.index]
        table = nearest[["source", "rows", "distance"]].assign(best=errors.idxmin(axis=1), error=errors.min(axis=1))
        return table.astype({"rows": int}).reset_index(drop=True)

    def is_unfamiliar(self, measures: pd.Series, features: int, classes: int) -> bool:
        """Farther from every known problem than 99% of them are from another family, or twice as wide as any."""
        problems, squares = self.knowledge.problems, (self._ranks**2).sum(axis=1)
        if features > 2 * problems["features"].max() or classes > 2 * problems["classes"].max():
            return True
        if not self._family.max():
            return True
        rows = problems.index.get_indexer(whole_tables(self.knowledge))
        between = squares[rows, None] + squares - 2 * self._ranks[rows] @ self._ranks.T
        nearest = np.where(self._family[rows, None] == self._family, np.inf, between).min(axis=1)
        return bool(self._distances(measures).min() ** 2 > np.quantile(nearest, 0.99))


_fitted: dict[tuple[str, str], Forecaster] = {}


def default_forecaster(knowledge: MetaDataset, table: str) -> Forecaster:
    """Fitted once for each content of a knowledge base, since a user may edit its tables."""
    key = knowledge.digest, table
    if (forecaster := _fitted.get(key)) is None:
        if len(_fitted) > 3:
            _fitted.clear()
        forecaster = _fitted[key] = Forecaster(knowledge, table, None)
    return forecaster


def _luck(rows: Any) -> Any:
    """How the variance of a forecast's miss goes with the size of the table."""
    return 1 + LUCKY_ROWS / rows


def _centred(scores: Floats) -> Floats:
    return scores - scores.mean(axis=1, keepdims=True)
