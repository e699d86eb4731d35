"""The paper's five classifiers, a strong portfolio, the members of blends, and scikit-learn's by class name."""

from collections.abc import Callable

from metaselect import Classifier, hookimpl
lazy from metaselect_plugins.classifiers import by_class_name, members, paper, portfolio


@hookimpl
def register_classifiers(register: Callable[[Classifier], None]) -> None:
    for classifier in (*paper.CLASSIFIERS, *portfolio.CLASSIFIERS, *members.CLASSIFIERS, *by_class_name.classifiers()):
        register(classifier)
