"""A unit of work: some components, each applied to the same data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from metaselect.errors import describe
from metaselect.quiet import quiet


class Record:
    """The base of what a task gives: a dataclass of plain values, arrays and other records, which a cache can keep."""

    types: ClassVar[dict[str, type[Record]]] = {}

    def __init_subclass__(cls) -> None:
        Record.types[cls.__name__] = cls


class Work[R: Record]:
    """Built once from a task's data and settings, and then called with each of its choices."""

    kind: ClassVar[str]
    """What a run calls the results when it counts them."""
    has_time_limit: ClassVar[bool] = False

    def __init__(self, data: Any, **settings: Any) -> None:
        raise NotImplementedError

    def __call__(self, choice: Any) -> R:
        raise NotImplementedError


@dataclass(frozen=True)
class Task[R: Record]:
    work: type[Work[R]]
    data: Callable[[], Any]
    """Called only if something is left to compute."""
    digest: str
    """Identifies the content of the data."""
    choices: Sequence[Any]
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failed:
    """Stands in place of a record that could not be computed."""

    reason: str


def perform[R: Record](
    prepare: Callable[[], Work[R]],
    choices: Sequence[Any],
    raises: bool = False,
    told: Callable[[int], object] = lambda done: None,
) -> list[R | Failed]:
    """Apply each choice. Unless `raises` is set, a component that raises costs its own record alone."""
    work = None
    outcomes: list[R | Failed] = []
    with quiet():
        for choice in choices:
            outcome: R | Failed
            try:
                work = work or prepare()
                outcome = work(choice)
            except (Exception, SystemExit) as error:
                if raises:
                    raise
                outcome = Failed(describe(error))
            outcomes.append(outcome)
            told(len(outcomes))
    return outcomes
