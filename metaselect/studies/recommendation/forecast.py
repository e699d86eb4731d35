"""What a knowledge base says about a new problem before any classifier is fitted."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.errors import InputError
from metaselect.evaluation.assessment import NINETY_PERCENT
from metaselect.evaluation.folds import deal, held_out
from metaselect.evaluation.rates import angle, error_at
from metaselect.registry.choice import Choice
from metaselect.registry.components import MetaLearner, Shape
from metaselect.registry.lookup import installed
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.recommendation.neighbours import KnownProblems
from metaselect.studies.selection.holdout import predict
from metaselect.studies.selection.scores import with_failures_last

FOLDS = 5
DOUBT = 0.27
"""A base of few families cannot show how wrong it can be, so this much spread is added, and fades with more."""
LUCKY_ROWS = 300
"""The size at which a forecast misses as much by the luck of the rows as by its own faults."""
SHARPNESS = 2.0
"""Where only an order is forecast, each standard deviation of lead multiplies a weight by e to this power."""
LEAST_WEIGHT = 0.003
REASONS = 5


class ErrorForecast:
    """A meta-learner of error rates, with how wrong it was on families that it had not seen."""

    def __init__(self, complexity: pd.DataFrame, errors: pd.DataFrame, problems: pd.DataFrame) -> None:
        self._complexity, self._errors, self._problems = complexity, errors, problems

    def _fitted(self, rows: Any) -> Any:
        model = installed().choose(MetaLearner, defaults.ERROR_FORECASTER).build()
        model.fit(self._complexity[rows], self._errors[rows])
        return model

    @cached_property
    def _model(self) -> Any:
        return self._fitted(slice(None))

    def __call__(self, complexity: pd.DataFrame) -> pd.DataFrame:
        values = predict(self._model, complexity[self._complexity.columns], self._errors.columns)
        return pd.DataFrame(values, columns=self._errors.columns)

    @cached_property
    def _variance(self) -> Floats:
        """Of the misses on the arcsine scale, without the luck of the rows."""
        family = pd.factorize(self._problems["family"], sort=True)[0]
        misses = np.zeros(self._errors.shape)
        for test in held_out(deal(family, FOLDS, 0)) if family.max() else ():
            forecast = predict(self._fitted(~test), self._complexity[test], self._errors.columns)
            misses[test] = angle(self._errors[test].to_numpy()) - angle(forecast)
        observed, others = (misses**2 / _luck(self._problems[["rows"]].to_numpy())).mean(axis=0), family.max()
        return (others * observed + DOUBT**2 / (others + 1)) / (others + 1)

    def intervals(self, measures: pd.Series, rows: float) -> pd.DataFrame:
        """For each column, the forecast error and where the error on as many new rows will lie nine times in ten."""
        centre = angle(self(measures.to_frame().T).iloc[0])
        reach = NINETY_PERCENT * np.sqrt(_luck(rows) * self._variance + 1 / (8 * rows))
        return pd.DataFrame({"loss": centre, "low": centre - reach, "high": centre + reach}).apply(error_at)


class Forecaster:
    """Forecasts each classifier's error, cost and weight in a blend. `table` names the errors that are meant.

    The weights are learnt from those of the base. If it has none, or if the user names a `learner`, they follow the
    forecast order of the classifiers.
    """

    def __init__(self, knowledge: MetaDataset, table: str, learner: Choice[MetaLearner] | None) -> None:
        errors = getattr(knowledge, table)
        if errors is None:
            raise InputError(f"This knowledge base has no {table}.csv, which this aim needs. Export it again.")
        self.knowledge = knowledge = knowledge.take(errors.notna().any(axis=1))
        self._complexity = complexity = knowledge.complexity.sort_index(axis=1)
        self._errors = with_failures_last(errors.loc[complexity.index].sort_index(axis=1))
        self.known = KnownProblems(knowledge, self._errors)
        self.errors = ErrorForecast(complexity, self._errors, knowledge.problems)
        self.blend_error: ErrorForecast | None = None
        self._order: Any = None
        self._weights: Any = None
        if learner is not None:
            self._order = learner.build()
            self._order.fit(complexity, self._errors)
        elif knowledge.weights is not None and knowledge.blend_errors is not None:
            of_blend = knowledge.blend_errors[table].fillna(self._errors.min(axis=1)).to_frame()
            self.blend_error = ErrorForecast(complexity, of_blend, knowledge.problems)
            self._weights = installed().choose(MetaLearner, defaults.WEIGHT_FORECASTER).build()
            # A meta-learner predicts losses, so it learns the weight that each classifier lacks.
            lacking = 1 - knowledge.weights[self._errors.columns].fillna(0)
            self._weights.fit(complexity, lacking)

    def weights(self, measures: pd.Series) -> pd.Series:
        return self._weights_of(measures.to_frame().T).iloc[0].rename(None)

    def _weights_of(self, complexity: pd.DataFrame) -> pd.DataFrame:
        complexity, names = complexity[self._complexity.columns], self._errors.columns
        if self._weights is not None:
            weights = np.maximum(1 - predict(self._weights, complexity, names), 0)
        else:
            scores = _standardised(angle(self.errors(complexity).to_numpy()))
            if self._order is not None:  # Where the user's meta-learner ties, the forecast errors decide.
                scores = _standardised(predict(self._order, complexity, names)) + 1e-6 * scores
            weights = np.exp(-SHARPNESS * scores)
        weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-12) + LEAST_WEIGHT
        return pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), columns=names)

    @property
    def has_weights(self) -> bool:
        return self._weights is not None

    def seconds_per_fold(self, shape: Shape) -> pd.Series:
        """By a power law through the recorded times, so that no clock decides."""
        return pd.Series(np.exp(np.array([1, *np.log(shape)]) @ self._cost_law), self._errors.columns)

    @cached_property
    def _cost_law(self) -> Floats:
        seconds = self.knowledge.fit_seconds
        if seconds is None:
            raise InputError("This knowledge base has no fit_seconds.csv, so it cannot plan the work.")
        sizes = np.log(self.knowledge.problems[["rows", "features", "classes"]].to_numpy(dtype=float))
        logs = np.log(seconds[self._errors.columns].clip(lower=1e-3) / self.knowledge.recipe["folds"])
        logs = logs.fillna(logs.max()).fillna(0).to_numpy()
        # Overheads rule on small tables, and it is on large ones that time matters, so those count for more.
        emphasis = np.exp(sizes[:, 0]) / np.exp(sizes[:, 0]).mean()
        centre, level = (np.average(each, axis=0, weights=emphasis) for each in (sizes, logs))
        weighted = (sizes - centre).T * emphasis
        usual_powers = np.array([[1.0], [0.5], [0.5]])
        powers = np.linalg.solve(weighted @ (sizes - centre) + np.eye(3), weighted @ logs + usual_powers)
        return np.vstack([level - centre @ powers, powers])

    def reasons(self, measures: pd.Series, members: list[str]) -> pd.DataFrame:
        """The measures that move the members' forecast weights most when they are set to their usual value."""
        values = measures[self._complexity.columns]
        variants = np.where(np.eye(len(values) + 1, len(values), -1), self._complexity.median(), values)
        weights = self._weights_of(pd.DataFrame(variants, columns=values.index))
        weights = weights[[name for name in members if name in weights] or weights.columns]
        effects = (weights.iloc[0] - weights.iloc[1:]).set_axis(values.index)
        table = values.to_frame("value").assign(favours=effects.idxmax(axis=1), effect=effects.max(axis=1))
        return table.sort_values("effect", ascending=False, kind="stable")[:REASONS].reset_index(names="measure")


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


def _standardised(scores: Floats) -> Floats:
    return (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-12)
