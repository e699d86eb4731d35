"""Every scikit-learn classifier that can be built without arguments, under its class name."""

import inspect
from collections.abc import Iterator
from importlib import import_module

from sklearn.base import ClassifierMixin

from metaselect import Classifier
from metaselect_plugins.classifiers.factory import Factory

# scikit-learn's own `all_estimators` imports every module that it has, and with them Dask and PyTorch if installed.
MODULES = (
    "calibration discriminant_analysis dummy ensemble gaussian_process linear_model naive_bayes neighbors "
    "neural_network semi_supervised svm tree"
)
# These read values as counts, which must not be negative.
COUNTING = ("MultinomialNB", "ComplementNB", "CategoricalNB")


def classifiers() -> Iterator[Classifier]:
    modules = [import_module(f"sklearn.{name}") for name in MODULES.split()]
    classes = dict(member for module in modules for member in inspect.getmembers(module, inspect.isclass))
    for name, estimator in sorted(classes.items()):
        if name.startswith("_") or not issubclass(estimator, ClassifierMixin) or not hasattr(estimator, "fit"):
            continue
        parameters = inspect.signature(estimator).parameters.values()
        if all(parameter.default is not parameter.empty for parameter in parameters):
            factory = Factory(estimator, "range" if name in COUNTING else "standard")
            yield Classifier(name, factory, "scikit-learn's classifier of this name")
