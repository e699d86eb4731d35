"""A component as a user chose it: with its owner, its parameters and the label that results show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from metaselect.registry.components import Component

C = TypeVar("C", bound=Component, covariant=True)


class Owner(NamedTuple):
    package: str
    version: str
    module: str = ""

    def __str__(self) -> str:
        return f"{self.package} {self.version}".strip()


@dataclass(frozen=True)
class Choice(Generic[C]):
    component: C
    owner: Owner
    label: str
    params: Mapping[str, Any] = field(default_factory=dict)

    def build(self, seed: int = 0) -> Any:
        """A new unfitted estimator."""
        return seeded(self.component.function(**self.params), seed)

    def to_dict(self) -> dict[str, Any]:
        """The form that a spec accepts."""
        return {"name": self.component.name, "params": dict(self.params), "label": self.label}


def seeded(estimator: Any, seed: int) -> Any:
    """Put the seed in every `random_state` that the user left open."""
    if hasattr(estimator, "get_params"):
        params = estimator.get_params()
        open_seeds = [key for key, value in params.items() if key.endswith("random_state") and value is None]
        estimator.set_params(**dict.fromkeys(open_seeds, seed))
    return estimator
