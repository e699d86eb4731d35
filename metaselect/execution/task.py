"""A unit of work: some components, each applied to the same data."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from metaselect.errors import describe
from metaselect.registry.choice import Choice

Work = Callable[..., Callable[[Choice[Any]], Any]]


class Outcome(NamedTuple):
    """A value that JSON can hold, or the reason why there is none."""

    value: Any = None
    failure: str | None = None


@dataclass(frozen=True)
class Task:
    """`work(data(), **settings)` prepares what the choices share, and is then called with each of them."""

    work: Work
    data: Callable[[], Any]
    """Called only if something is left to compute."""
    digest: str
    """Identifies the content of the data."""
    choices: Sequence[Choice[Any]]
    settings: Mapping[str, Any] = field(default_factory=dict)
    fits_classifiers: bool = False
    """Whether the time limit applies."""


def perform(work: Work, data: Any, settings: Mapping[str, Any], choices: Sequence[Choice[Any]]) -> list[Outcome]:
    """A component that raises costs its own outcome alone."""
    outcomes, apply = [], None
    with warnings.catch_warnings(action="ignore"):  # Thousands of fits would each warn about convergence.
        for choice in choices:
            try:
                apply = apply or work(data, **settings)
                outcomes.append(Outcome(apply(choice)))
            except (Exception, SystemExit) as error:
                outcomes.append(Outcome(failure=describe(error)))
    return outcomes
