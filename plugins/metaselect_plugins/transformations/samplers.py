"""imbalanced-learn's samplers under their class names, if it is installed."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from metaselect import InputError, Transformation

SAMPLERS = {
    "over_sampling": ("RandomOverSampler", "SMOTE", "BorderlineSMOTE", "SVMSMOTE", "KMeansSMOTE", "ADASYN"),
    "under_sampling": (
        *("RandomUnderSampler", "TomekLinks", "NearMiss", "ClusterCentroids", "OneSidedSelection", "AllKNN"),
        *("EditedNearestNeighbours", "RepeatedEditedNearestNeighbours", "CondensedNearestNeighbour"),
        *("NeighbourhoodCleaningRule", "InstanceHardnessThreshold"),
    ),
    "combine": ("SMOTEENN", "SMOTETomek"),
}
"""They are listed here so that the library is imported only when one is used."""


def _build(module: str, name: str, /, **params: Any) -> Any:
    try:
        sampler = getattr(import_module(f"imblearn.{module}"), name)
    except ImportError as error:
        raise InputError(
            f"imbalanced-learn does not fit the installed scikit-learn ({error}). "
            "Run: pip install --upgrade imbalanced-learn"
        ) from error
    return sampler(**params)


def samplers() -> Iterator[Transformation]:
    summary = "imbalanced-learn's sampler of this name"
    for module, names in SAMPLERS.items() if find_spec("imblearn") else ():
        for name in names:
            yield Transformation(name, partial(_build, module, name), summary, takes="table", reads_labels=True)
