"""Every scikit-learn classifier that can be built without arguments, under its class name."""

import inspect
from collections.abc import Iterator

from sklearn.utils import all_estimators

from metaselect import Classifier
from metaselect_plugins.classifiers.factory import Factory

# These read values as counts, which must not be negative.
COUNTING = ("MultinomialNB", "ComplementNB", "CategoricalNB")


def classifiers() -> Iterator[Classifier]:
    for name, estimator in all_estimators(type_filter="classifier"):
        parameters = inspect.signature(estimator).parameters.values()
        if all(parameter.default is not parameter.empty for parameter in parameters):
            factory = Factory(estimator, "range" if name in COUNTING else "standard")
            yield Classifier(name, factory, "scikit-learn's classifier of this name")
