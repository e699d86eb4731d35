"""Measure the complexity of a classification problem, then pick its classifier and its representation."""

# Each name is imported on first use, which keeps numba, scikit-learn and MLflow out of start-up.
lazy from metaselect.data.bags import Bags
lazy from metaselect.data.encoding import Encoding
lazy from metaselect.data.load import load
lazy from metaselect.data.table import Table
lazy from metaselect.errors import InputError
lazy from metaselect.estimators.bag import BagClassifier
lazy from metaselect.estimators.blend import BlendClassifier
lazy from metaselect.estimators.meta_select import MetaSelectClassifier
lazy from metaselect.estimators.saving import load_model
lazy from metaselect.evaluation.rates import angle, error_at
lazy from metaselect.experiment.runner import run
lazy from metaselect.geometry.kernels.compiling import kernel, subroutine
lazy from metaselect.geometry.pairs import Pair
lazy from metaselect.geometry.problem import Problem
lazy from metaselect.geometry.spectrum import principal_axes
lazy from metaselect.registry.bases import BagTransformer, EncodedClassifier, TableTransformer
lazy from metaselect.registry.components import (
    Classifier,
    Estimate,
    Measure,
    MetaLearner,
    Shape,
    Transformation,
    Undefined,
)
lazy from metaselect.registry.hooks import hookimpl
lazy from metaselect.registry.lookup import build_classifier, build_meta_learner, build_transformation, register
lazy from metaselect.studies.comparison.study import compare
lazy from metaselect.studies.instance_space import InstanceSpace
lazy from metaselect.studies.meta_dataset import MetaDataset
lazy from metaselect.studies.profile.study import profile
lazy from metaselect.studies.recommendation.study import recommend
lazy from metaselect.studies.selection.scores import winners
lazy from metaselect.studies.transformation.study import rank_transformations

__version__ = "0.3.0"
__all__ = [
    "BagClassifier",
    "BagTransformer",
    "Bags",
    "BlendClassifier",
    "Classifier",
    "EncodedClassifier",
    "Encoding",
    "Estimate",
    "InputError",
    "InstanceSpace",
    "Measure",
    "MetaDataset",
    "MetaLearner",
    "MetaSelectClassifier",
    "Pair",
    "Problem",
    "Shape",
    "Table",
    "TableTransformer",
    "Transformation",
    "Undefined",
    "angle",
    "build_classifier",
    "build_meta_learner",
    "build_transformation",
    "compare",
    "error_at",
    "hookimpl",
    "kernel",
    "load",
    "load_model",
    "principal_axes",
    "profile",
    "rank_transformations",
    "recommend",
    "register",
    "run",
    "subroutine",
    "winners",
]
