"""What a study is to do with its data sets."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from metaselect.geometry.problem import Metric
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure, MetaLearner, Transformation
from metaselect.studies.measuring import MAX_ROWS

Decomposition = Literal["pairs", "one_vs_rest", "none"]


@dataclass(frozen=True)
class Design:
    """The fields are the keys of a spec."""

    measures: Sequence[Choice[Measure]] = ()
    transformations: Sequence[Choice[Transformation]] = ()
    classifiers: Sequence[Choice[Classifier]] = ()
    meta_learners: Sequence[Choice[MetaLearner]] = ()
    decompose: Decomposition = "none"
    sample_rows: Sequence[int] = ()
    metric: Metric = "euclidean"
    max_rows: int | None = MAX_ROWS
    duplicates_as_groups: bool = False
    order_by: Choice[Measure] | None = None
    plane: Sequence[str] = ()
    diagnose: bool = False
    """Whether a profile adds the verdict and where each problem is hard, as it does unless measures are named."""
    folds: int = 10
    meta_folds: int = 10
    seed: int = 0
    repeats: int = 1

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)

    @property
    def choices(self) -> list[Choice[Any]]:
        ordering = [self.order_by] if self.order_by else []
        return [*self.measures, *ordering, *self.transformations, *self.classifiers, *self.meta_learners]

    def settings(self) -> dict[str, Any]:
        """The fields that are set, with components by their labels."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "diagnose"}
        return {key: shown for key, value in values.items() if (shown := _shown(value)) not in (None, "")}


def _shown(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ", ".join(str(_shown(item)) for item in value)
    return value.label if isinstance(value, Choice) else value
