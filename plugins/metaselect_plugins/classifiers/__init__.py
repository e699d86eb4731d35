"""The paper's five classifiers, a strong portfolio, and scikit-learn's classifiers by class name."""

from collections.abc import Callable

from metaselect import Classifier, hookimpl


@hookimpl
def register_classifiers(register: Callable[[Classifier], None]) -> None:
    from metaselect_plugins.classifiers import by_class_name, paper, portfolio

    for classifier in (*paper.CLASSIFIERS, *portfolio.CLASSIFIERS, *by_class_name.classifiers()):
        register(classifier)
