"""The settings that studies share. Each field is a key of a spec and an argument in Python, and is checked here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from metaselect.errors import InputError, check_seed
from metaselect.evaluation.measuring import MAX_ROWS
from metaselect.evaluation.scores import ACCURACY, Score
from metaselect.geometry.problem import Metric
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Component, Measure, Transformation
from metaselect.registry.lookup import installed

Decomposition = Literal["pairs", "one_vs_rest", "none"]


def setting(default: Any, description: str, least: float | None = None, **facts: Any) -> Any:
    """A field with the text that the spec's schema shows, and the least value that it or each of its items may have.

    `check` is a function that raises InputError for a wrong value. `is_path` makes it relative to a spec.
    """
    return field(default=default, metadata={"description": description, "least": least, **facts})


def components(kind: type[Component], description: str, unless_given: Any = None) -> Any:
    """A field that takes names or mappings, and then holds the components that they name.

    `unless_given` names those to use by default. None means the registry's defaults.
    """
    return field(default=None, metadata={"description": description, "kind": kind, "unless_given": unless_given})


def component(kind: type[Component], description: str, default: str | None = None) -> Any:
    """The same for a single component."""
    return field(default=default, metadata={"description": description, "kind": kind, "is_single": True})


@dataclass(frozen=True, kw_only=True)
class BaseSettings:
    seed: int = setting(0, "Fixes every random draw.", least=0)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        for each in fields(self):
            value, facts = getattr(self, each.name), each.metadata
            if "kind" in facts:
                object.__setattr__(self, each.name, _chosen(value, facts))
            elif "check" in facts:
                facts["check"](value)
            elif facts.get("least") is not None and value is not None:
                items = value if isinstance(value, list | tuple) else [value]
                if not all(isinstance(item, Real) and item >= facts["least"] for item in items):
                    raise InputError(f"{each.name} must be at least {facts['least']}, not {value!r}.")

    @property
    def choices(self) -> list[Choice[Any]]:
        """Every component that the study uses."""
        values = [getattr(self, each.name) for each in fields(self) if "kind" in each.metadata]
        return [choice for value in values for choice in (value if isinstance(value, list) else [value]) if choice]

    def described(self) -> dict[str, Any]:
        """The settings that have a value, with components by their labels."""
        shown = {each.name: _shown(getattr(self, each.name)) for each in fields(self) if each.metadata}
        return {key: value for key, value in shown.items() if value not in (None, "")}


@dataclass(frozen=True, kw_only=True)
class MeasuringSettings(BaseSettings):
    """How data sets become problems, and how those are measured."""

    repeats: int = setting(1, "How many seeds to run, counting up from `seed`.", least=1)
    transformations: Sequence[Choice[Transformation]] = components(
        Transformation, "Each makes a problem of every data set. Default: the data as they are.", ()
    )
    decompose: Decomposition = setting("none", "How to split many classes. Default: pairs in classifier_selection.")
    sample_rows: Sequence[int] = setting((), "Make a problem of each of these sizes from every larger table.", least=10)
    measures: Sequence[Choice[Measure]] = components(Measure, "Measures, families of measures, or 'all'.")
    metric: Metric = setting("euclidean", "The distance between rows.")
    max_rows: int | None = setting(MAX_ROWS, "Larger tables are measured on samples. null means never.", least=100)
    duplicates_as_groups: bool = setting(False, "Do not let copies of a row be each other's neighbours.")
    per_class: bool = setting(False, "Also store the value on each class of every measure that has one.")

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)


@dataclass(frozen=True, kw_only=True)
class ValidationSettings(MeasuringSettings):
    """Those, and how classifiers are cross-validated on the problems."""

    classifiers: Sequence[Choice[Classifier]] = components(Classifier, "The classifiers to cross-validate.")
    folds: int = setting(10, "Folds for the classifiers.", least=2)
    scoring: str = setting(ACCURACY, "The name of a scikit-learn scorer, log_loss or g_mean.", check=Score)

    @property
    def score(self) -> Score:
        return Score(self.scoring)


def _chosen(wanted: Any, facts: Any) -> Any:
    if facts.get("is_single"):
        return None if wanted is None else installed().choose(facts["kind"], wanted)
    wanted = facts["unless_given"] if wanted is None else wanted
    if isinstance(wanted, list | tuple) and not wanted and facts["kind"] is not Measure:
        return []
    return installed().choose_all(facts["kind"], wanted)


def _shown(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ", ".join(str(_shown(item)) for item in value)
    return value.label if isinstance(value, Choice) else value
