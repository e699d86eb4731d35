"""The contracts of the four kinds of component, and the catalogue of those installed."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from metaselect.registry.catalogue import Catalogue
from metaselect.registry.choice import C, Choice
from metaselect.registry.components import Classifier, Component, Transformation


@cache
def installed() -> Catalogue:
    """The catalogue of this environment, with the built-in components first."""
    found = entry_points(group="metaselect")
    return Catalogue(sorted(found, key=lambda point: (not point.module.startswith("metaselect_plugins."), point.value)))


def builtin(kind: type[C], name: str, **params: Any) -> Choice[C]:
    """A component that metaselect itself ships, whatever other plugins have named theirs."""
    return installed().choose(kind, {"name": f"metaselect:{name}", "params": params})


def register(component: Component) -> None:
    """Make a component available by name in this process, and in the workers that it starts."""
    installed().add(component)


def build_classifier(name: str | Mapping[str, Any], *, seed: int = 0, **params: Any) -> Any:
    """An unfitted scikit-learn classifier, by its registered name."""
    return installed().choose(Classifier, _request(name, params)).build(seed)


def build_transformation(name: str | Mapping[str, Any], *, seed: int = 0, **params: Any) -> Any:
    """An unfitted scikit-learn transformer, by its registered name."""
    return installed().choose(Transformation, _request(name, params)).build(seed)


def _request(name: str | Mapping[str, Any], params: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"name": name, "params": params} if isinstance(name, str) else name
