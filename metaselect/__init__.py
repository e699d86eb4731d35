"""Measure the complexity of a classification problem, then pick its classifier and its representation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from metaselect.data.bags import Bags as Bags
    from metaselect.data.encoding import Encoding as Encoding
    from metaselect.data.load import load as load
    from metaselect.data.table import Table as Table
    from metaselect.errors import InputError as InputError
    from metaselect.estimators.bag import BagClassifier as BagClassifier
    from metaselect.estimators.blend import BlendClassifier as BlendClassifier
    from metaselect.estimators.meta_select import MetaSelectClassifier as MetaSelectClassifier
    from metaselect.estimators.saving import load_model as load_model
    from metaselect.evaluation.rates import angle as angle
    from metaselect.evaluation.rates import error_at as error_at
    from metaselect.experiment.runner import run as run
    from metaselect.geometry.kernels.compiling import kernel as kernel
    from metaselect.geometry.kernels.compiling import subroutine as subroutine
    from metaselect.geometry.pairs import Pair as Pair
    from metaselect.geometry.problem import Problem as Problem
    from metaselect.geometry.spectrum import principal_axes as principal_axes
    from metaselect.registry.bases import BagTransformer as BagTransformer
    from metaselect.registry.bases import EncodedClassifier as EncodedClassifier
    from metaselect.registry.bases import TableTransformer as TableTransformer
    from metaselect.registry.components import Classifier as Classifier
    from metaselect.registry.components import Estimate as Estimate
    from metaselect.registry.components import Measure as Measure
    from metaselect.registry.components import MetaLearner as MetaLearner
    from metaselect.registry.components import Shape as Shape
    from metaselect.registry.components import Transformation as Transformation
    from metaselect.registry.components import Undefined as Undefined
    from metaselect.registry.hooks import hookimpl as hookimpl
    from metaselect.registry.lookup import build_classifier as build_classifier
    from metaselect.registry.lookup import build_meta_learner as build_meta_learner
    from metaselect.registry.lookup import build_transformation as build_transformation
    from metaselect.registry.lookup import register as register
    from metaselect.studies.comparison.study import compare as compare
    from metaselect.studies.instance_space import InstanceSpace as InstanceSpace
    from metaselect.studies.meta_dataset import MetaDataset as MetaDataset
    from metaselect.studies.profile.study import profile as profile
    from metaselect.studies.recommendation.study import recommend as recommend
    from metaselect.studies.selection.scores import winners as winners
    from metaselect.studies.transformation.study import rank_transformations as rank_transformations

# Names are imported on first use, which keeps numba, scikit-learn and MLflow out of start-up.
_EXPORTS = {
    "data.bags": ["Bags"],
    "data.encoding": ["Encoding"],
    "data.load": ["load"],
    "data.table": ["Table"],
    "errors": ["InputError"],
    "estimators.bag": ["BagClassifier"],
    "estimators.blend": ["BlendClassifier"],
    "estimators.saving": ["load_model"],
    "estimators.meta_select": ["MetaSelectClassifier"],
    "experiment.runner": ["run"],
    "geometry.kernels.compiling": ["kernel", "subroutine"],
    "geometry.pairs": ["Pair"],
    "geometry.problem": ["Problem"],
    "geometry.spectrum": ["principal_axes"],
    "registry.lookup": ["build_classifier", "build_meta_learner", "build_transformation", "register"],
    "registry.bases": ["BagTransformer", "EncodedClassifier", "TableTransformer"],
    "registry.components": ["Classifier", "Estimate", "Measure", "MetaLearner", "Shape", "Transformation", "Undefined"],
    "registry.hooks": ["hookimpl"],
    "studies.comparison.study": ["compare"],
    "studies.profile.study": ["profile"],
    "evaluation.rates": ["angle", "error_at"],
    "studies.recommendation.study": ["recommend"],
    "studies.instance_space": ["InstanceSpace"],
    "studies.meta_dataset": ["MetaDataset"],
    "studies.selection.scores": ["winners"],
    "studies.transformation.study": ["rank_transformations"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metaselect' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"metaselect.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
