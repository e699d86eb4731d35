"""Fitting any classifier with weights and groups, whichever of them it takes."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from metaselect.arrays import Floats, Ints


def fit_classifier(model: Any, X: Any, y: Any, sample_weight: Floats | None = None, groups: Ints | None = None) -> Any:
    """One that takes no weights gets each row as often as its weight asks, and every class at least once."""
    options: dict[str, Any] = {}
    if sample_weight is not None and _takes(getattr(model.fit, "__func__", model.fit), "sample_weight"):
        options["sample_weight"] = sample_weight
    elif sample_weight is not None:
        repeats = np.diff(np.round(np.cumsum(sample_weight / sample_weight.mean())), prepend=0).astype(np.int64)
        first_of_class = np.unique(y, return_index=True)[1]
        repeats[first_of_class] = np.maximum(repeats[first_of_class], 1)
        rows = np.repeat(np.arange(len(y)), repeats)
        X = X[rows] if isinstance(X, np.ndarray) else X.take(rows)
        y, groups = y[rows], None if groups is None else groups[rows]
    if groups is not None and _takes(getattr(model.fit, "__func__", model.fit), "groups"):
        options["groups"] = np.unique(groups, return_inverse=True)[1]
    model.fit(X, y, **options)
    return model


@lru_cache(maxsize=64)
def _takes(fit: Callable[..., Any], parameter: str) -> bool:
    """Reading a signature takes as long as a small fit."""
    return parameter in inspect.signature(fit).parameters
