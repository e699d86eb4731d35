"""Finding out before a run whether a component takes the parameters that a spec gives it."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from metaselect.errors import InputError, describe
from metaselect.quiet import quiet
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure, MetaLearner, Transformation


def check_params(choice: Choice[Any]) -> None:
    component = choice.component
    try:
        if isinstance(component, Measure):
            inspect.signature(component.function).bind(None, **choice.params)
        elif choice.params or choice.owner.package == "metaselect":
            built = choice.build()
            # Estimators check their parameters only in `fit`. Others' code is not trusted to run in this process.
            if choice.params and choice.owner.package == "metaselect" and not isinstance(component, Transformation):
                _try_fit(built, isinstance(component, MetaLearner))
    except (TypeError, ValueError) as error:
        hint = " For no value, write null." if "None" in map(str, choice.params.values()) else ""
        raise InputError(f"{component.name!r} does not take these parameters. {describe(error)}{hint}") from error


def _try_fit(estimator: Any, is_meta_learner: bool) -> None:
    X = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=list("abc"))
    try:
        with quiet():
            estimator.fit(X, X if is_meta_learner else np.arange(40) % 2)
    except ValueError as error:
        # Any other complaint may be about this toy table.
        if isinstance(error, TypeError | InputError):
            raise
