"""The four kinds of component that a plugin can register."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from metaselect.arrays import Floats

SUMMARIES: Mapping[str, Callable[[Floats], float]] = {
    "mean": np.mean,
    "sd": lambda values: float(np.std(values, ddof=1)) if len(values) > 1 else 0.0,
    "min": np.min,
    "median": lambda values: float(np.median(values)),
    "max": np.max,
}


class Undefined(Exception):
    """Raised by a measure that has no value on a problem. The result shows NaN and this reason."""


class Estimate(float):
    """Returned by a measure whose value comes from a sample. The result marks it."""


class Shape(NamedTuple):
    """The size of a training table, as a classifier's guard sees it."""

    rows: int
    columns: int
    """After encoding, with one column per category."""
    classes: int


@dataclass(frozen=True)
class Component:
    """What the four kinds have in common.

    Parameters
    ----------
    name : str
        By which specs, commands and results know it.
    function : callable
        What it is depends on the kind.
    summary : str
        One line for lists and reports.
    default : bool
        Whether it is used when the user names none of its kind.
    example_params : mapping
        Values for its required parameters, with which `metaselect.testing.check` tries it.
    """

    kind: ClassVar[str]

    name: str
    function: Callable[..., Any]
    summary: str = ""
    _: KW_ONLY
    default: bool = False
    example_params: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or set(self.name) & set(",:"):
            raise ValueError(f"A component's name must be text without ',' or ':', not {self.name!r}.")
        if not callable(self.function):
            raise TypeError(f"The second argument of {self.name!r} must be a function or a class.")


@dataclass(frozen=True, kw_only=True)
class Measure(Component):
    """`function(problem, **params)` returns a number, a vector, or a mapping from names to those. NaN means undefined.

    Parameters
    ----------
    higher_is_harder : bool
    family : str
        Wherever measures are named, this name stands for all measures that have it.
    per_row : callable, optional
        `per_row(problem, **params)` gives each row's term, in the problem's order. It becomes a column of a profile's
        rows and classes.
    per_class : callable, optional
        `per_class(problem, **params)` gives a value for each class. Without it, that is the mean of `per_row`.
    shuffled : callable, optional
        `shuffled(problem, labelings, **params)` gives the value under each row of a matrix of other labels, where that
        is cheaper than measuring afresh.
    summaries : sequence of str
        What a vector is reduced to: any of 'mean', 'sd', 'min', 'median' and 'max'.
    keeps_vector : bool
        Whether an experiment also stores a vector whole. A profile always has it.
    is_normalised : bool
        Whether it runs from 0 to 1, and so belongs in a profile's chart.
    """

    kind = "measure"

    higher_is_harder: bool = True
    family: str = "other"
    per_row: Callable[..., Floats] | None = None
    per_class: Callable[..., Floats] | None = None
    shuffled: Callable[..., Floats] | None = None
    summaries: Sequence[str] = ("mean", "sd")
    keeps_vector: bool = False
    is_normalised: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.summaries or set(self.summaries) - set(SUMMARIES):
            raise ValueError(f"The summaries of {self.name!r} must be some of {list(SUMMARIES)}.")


@dataclass(frozen=True, kw_only=True)
class Transformation(Component):
    """`function(**params)` returns an unfitted scikit-learn transformer.

    Parameters
    ----------
    takes : 'bags' or 'table'
    reads_labels : bool
        If so, `fit` gets the labels, and it is measured on rows that it was not fitted on.
    keeps_members : bool
        Whether it returns a row for each member, and not one for each bag.
    """

    kind = "transformation"

    takes: Literal["bags", "table"] = "bags"
    reads_labels: bool = False
    keeps_members: bool = False


@dataclass(frozen=True, kw_only=True)
class Classifier(Component):
    """`function(**params)` returns an unfitted scikit-learn classifier that takes frames with categories and gaps.

    Parameters
    ----------
    guard : callable, optional
        Given the `Shape` of a table, it returns a reason not to fit it, or None.
    """

    kind = "classifier"

    guard: Callable[[Shape], str | None] | None = None


@dataclass(frozen=True, kw_only=True)
class MetaLearner(Component):
    """`function(**params)` returns an object with `fit(complexity, errors)` and `predict(complexity)`.

    Both tables are data frames with one row per problem. `predict` scores every classifier; lower is better.
    """

    kind = "meta-learner"


KINDS: tuple[type[Component], ...] = (Measure, Transformation, Classifier, MetaLearner)
