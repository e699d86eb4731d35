"""What a user may ask of a recommendation."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from metaselect.errors import InputError
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, Score
from metaselect.evaluation.settings import BaseSettings, component, components, setting
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, MetaLearner

MEMBERS = 5
"""The most that a blend has by default. More gain next to nothing."""


@dataclass(frozen=True, kw_only=True)
class Settings(BaseSettings):
    budget: float | None = setting(None, "Seconds for each data set. 0 answers from the measures alone.", least=0)
    scoring: str = setting(ACCURACY, "What to be good at.", check=Score)
    also: Sequence[Choice[Classifier]] = components(Classifier, "More classifiers to test for the blend.", ())
    members: int | None = setting(None, "The most classifiers that the blend may have. Default: 5.", least=1)
    knowledge: Any = setting(None, "The folder of a knowledge base, relative to the spec.", is_path=True)
    meta_learner: Choice[MetaLearner] | None = component(MetaLearner, "The meta-learner that ranks the classifiers.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.also and self.budget == 0:
            raise InputError("The classifiers in 'also' must be tested, which a budget of 0 forbids. Leave one out.")
        if self.members is not None and not isinstance(self.members, Integral):
            raise InputError(f"members must be a whole number, not {self.members!r}.")

    @property
    def aim(self) -> Score:
        return Score(self.scoring)

    @property
    def error_score(self) -> Score:
        """The kind of error that is stated: the balanced one if that is the aim, and otherwise the plain one."""
        return Score(BALANCED_ACCURACY if self.scoring == BALANCED_ACCURACY else ACCURACY)
