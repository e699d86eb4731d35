"""The catalogue of this environment, and building its components by name."""

import threading
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from metaselect.registry.catalogue import Catalogue
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Component, MetaLearner, Transformation

_lock = threading.RLock()


def installed() -> Catalogue:
    """The one catalogue of this process."""
    with _lock:
        return _catalogue()


@cache
def _catalogue() -> Catalogue:
    found = entry_points(group="metaselect")
    built_in_first = sorted(found, key=lambda point: (not point.module.startswith("metaselect_plugins."), point.value))
    return Catalogue(built_in_first)


def builtin[C: Component](kind: type[C], name: str) -> Choice[C]:
    """A component that metaselect itself ships, whatever other plugins have named theirs."""
    return installed().choose(kind, f"metaselect:{name}")


def register(component: Component) -> None:
    """Make a component available by name in this process, and in the workers that it starts.

    Parameters
    ----------
    component : Measure, Transformation, Classifier or MetaLearner
        It replaces one of the same name that was registered in this way.
    """
    installed().add(component)


def build_classifier(name: str | Mapping[str, Any], *, seed: int = 0, **params: Any) -> Any:
    """Build a registered classifier.

    Parameters
    ----------
    name : str or mapping
        A name, `package:name`, or a mapping with `name` and `params` as in a spec.
    seed : int
        For every `random_state` that is left at None.
    **params
        The component's parameters. They override those of a mapping.

    Returns
    -------
    estimator
        An unfitted scikit-learn classifier.
    """
    return _build(Classifier, name, seed, params)


def build_transformation(name: str | Mapping[str, Any], *, seed: int = 0, **params: Any) -> Any:
    """Build a registered transformation. The parameters are those of `build_classifier`.

    Returns
    -------
    transformer
        An unfitted scikit-learn transformer.
    """
    return _build(Transformation, name, seed, params)


def build_meta_learner(name: str | Mapping[str, Any], *, seed: int = 0, **params: Any) -> Any:
    """Build a registered meta-learner. The parameters are those of `build_classifier`.

    Returns
    -------
    meta-learner
        An unfitted object with `fit(complexity, errors)` and `predict(complexity)`.
    """
    return _build(MetaLearner, name, seed, params)


def _build(kind: type[Component], name: str | Mapping[str, Any], seed: int, params: Mapping[str, Any]) -> Any:
    request: dict[str, Any] = {"name": name} if isinstance(name, str) else dict(name)
    request["params"] = {**(request.get("params") or {}), **params}
    return installed().choose(kind, request).build(seed)
