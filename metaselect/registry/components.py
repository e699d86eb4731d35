"""The four kinds of component that a plugin can register."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

if TYPE_CHECKING:
    from metaselect.arrays import Floats, Ints
    from metaselect.geometry.problem import Problem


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
    kind: ClassVar[str]

    name: str
    function: Callable[..., Any]
    summary: str = ""
    _: KW_ONLY
    default: bool = False
    """Whether it is used when the user names none of its kind."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or set(self.name) & set(",:"):
            raise ValueError(f"A component's name must be text without ',' or ':', not {self.name!r}.")
        if not callable(self.function):
            raise TypeError(f"The second argument of {self.name!r} must be a function or a class.")


@dataclass(frozen=True, kw_only=True)
class Measure(Component):
    """`function(problem)` returns a number."""

    kind = "measure"

    higher_is_harder: bool = True
    family: str = "other"
    per_row: "Callable[[Problem], Floats] | None" = None
    """Each row's term of the measure, in the problem's row order."""
    shuffled: "Callable[[Problem, Ints], Floats] | None" = None
    """The value under each row of a matrix of other labels, where that is cheaper than measuring afresh."""


@dataclass(frozen=True, kw_only=True)
class Transformation(Component):
    """`function(**params)` returns an unfitted scikit-learn transformer."""

    kind = "transformation"

    takes: Literal["bags", "table"] = "bags"
    reads_labels: bool = False
    """If so, it is measured on rows that it was not fitted on."""
    keeps_members: bool = False
    """Whether it returns a row for each member, and not one for each bag."""


@dataclass(frozen=True, kw_only=True)
class Classifier(Component):
    """`function(**params)` returns an unfitted scikit-learn classifier that takes a frame with text and gaps."""

    kind = "classifier"

    guard: Callable[[Shape], str | None] | None = None
    """Returns a reason not to fit a table of this shape, or None."""


@dataclass(frozen=True, kw_only=True)
class MetaLearner(Component):
    """`function(**params)` returns an object with `fit(complexity, errors)` and `predict(complexity)`.

    Both tables are data frames with one row per problem. `predict` scores every classifier; lower is better.
    """

    kind = "meta-learner"


KINDS: tuple[type[Component], ...] = (Measure, Transformation, Classifier, MetaLearner)
