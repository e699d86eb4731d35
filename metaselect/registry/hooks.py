"""The pluggy hooks. Each is handed a callback and registers components with it."""

from collections.abc import Callable

import pluggy

from metaselect.registry.components import Classifier, Component, Measure, MetaLearner, Transformation

hookspec = pluggy.HookspecMarker("metaselect")
hookimpl = pluggy.HookimplMarker("metaselect")

HOOKS: dict[type[Component], str] = {
    Measure: "register_measures",
    Transformation: "register_transformations",
    Classifier: "register_classifiers",
    MetaLearner: "register_meta_learners",
}


@hookspec
def register_measures(register: Callable[[Measure], None]) -> None:
    """Register complexity measures."""


@hookspec
def register_transformations(register: Callable[[Transformation], None]) -> None:
    """Register ways to turn bags into rows, or a table into another."""


@hookspec
def register_classifiers(register: Callable[[Classifier], None]) -> None:
    """Register classifiers."""


@hookspec
def register_meta_learners(register: Callable[[MetaLearner], None]) -> None:
    """Register meta-learners."""
