"""A component as a user chose it: with its owner, its parameters and the label that results show."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from metaselect.registry.components import Component, Measure


class Owner(NamedTuple):
    package: str
    version: str
    module: str = ""

    def __str__(self) -> str:
        return f"{self.package} {self.version}".strip()


@dataclass(frozen=True)
class Choice[C: Component]:
    component: C
    owner: Owner
    label: str
    params: Mapping[str, Any] = field(default_factory=dict)
    measures: Sequence[str] = ()
    """For a meta-learner, the measures or families that it may see, if not all."""

    def build(self, seed: int = 0) -> Any:
        """A new unfitted estimator."""
        return seeded(self.component.function(**self.params), seed)

    @property
    def full_name(self) -> str:
        """With its package in front, so that no namesake can be taken for it."""
        return f"{self.owner.package}:{self.component.name}" if self.owner.module else self.component.name

    def missing_params(self) -> list[str]:
        """The component's parameters that have neither a default nor a value."""
        parameters = list(inspect.signature(self.component.function).parameters.values())
        return [
            each.name
            for each in parameters[isinstance(self.component, Measure) :]  # A measure's first is the problem.
            if each.default is each.empty
            and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
            and each.name not in self.params
        ]

    def computes_like(self, other: Choice[Any]) -> bool:
        """Whether only their labels may differ."""
        return (self.full_name, self.params) == (other.full_name, other.params)

    def to_dict(self) -> dict[str, Any]:
        """The form that a spec accepts."""
        return {"name": self.full_name, "params": dict(self.params), "label": self.label}


def seeded(estimator: Any, seed: int) -> Any:
    """Put the seed in every `random_state` that the user left open."""
    if hasattr(estimator, "get_params"):
        params = estimator.get_params()
        open_seeds = [key for key, value in params.items() if key.endswith("random_state") and value is None]
        estimator.set_params(**dict.fromkeys(open_seeds, seed))
    return estimator
