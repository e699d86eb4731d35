"""Testing the chosen classifiers on growing samples, within a time if there is one."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.data.sampling import weighted_sample
from metaselect.errors import InputError, describe
from metaselect.evaluation.assessment import row_log_losses
from metaselect.evaluation.bag_trial import BagTrial
from metaselect.evaluation.blending import Blend, Blender
from metaselect.evaluation.calibration import Support
from metaselect.evaluation.trial import Trial, in_threads, tested_size
from metaselect.progress import Progress
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier

FEWEST_ROWS, FIRST_SHARE_OF_TIME = 200, 0.3
LEAST_GROWTH, MOST_GROWTH = 1.5, 8
TIME_POWER = 1.25
"""Time is taken to grow with this power of the rows."""
PLANNED_SHARE_OF_TIME = 0.75
PROMISING = 0.15
"""With this much forecast weight, a classifier goes on to the next sample even if it was of no use on the last."""

AnyTrial = Trial | BagTrial


@dataclass(eq=False)
class Round:
    """The classifiers that were tested on one sample."""

    trial: AnyTrial
    blender: Blender
    supports: dict[str, Support] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @cached_property
    def blend(self) -> Blend:
        return self.blender.fit(self.supports, self.trial.truth)

    @property
    def log_loss(self) -> float:
        return float(
            np.average(row_log_losses(self.blend(self.supports), self.trial.truth), weights=self.trial.truth.weights)
        )

    @property
    def rows(self) -> int:
        return len(self.trial.dataset)


class Search:
    """`costs` forecasts the seconds that testing each classifier takes on so many rows."""

    def __init__(
        self,
        dataset: Dataset,
        classifiers: Mapping[str, Choice[Classifier]],
        blender: Blender,
        costs: Callable[[int], pd.Series],
        seed: int,
        deadline: float | None,
        progress: Progress,
        trial_of: Callable[[Dataset], AnyTrial],
    ) -> None:
        self._trial_of = trial_of
        self.dataset, self.classifiers, self.blender, self.costs = dataset, classifiers, blender, costs
        self.seed, self.deadline, self.progress = seed, deadline, progress
        self.rounds: list[Round] = []
        self.failed: dict[str, str] = {}
        self.ran_out_of_time = False

    def run(self, picked: Sequence[str]) -> None:
        """Test the picked classifiers, in their order. Time that is left at the full size goes to the others."""
        by_prior = sorted(self.classifiers, key=lambda name: -self.blender.prior[name])
        size: int | None = self._first_size(picked)
        while size is not None:
            start = time.monotonic()
            current = Round(self._trial_of(weighted_sample(self.dataset, size, self.seed)), self.blender)
            self._test(current, picked)
            if not current.supports or (self.deadline is not None and size == len(self.dataset)):
                self._test(current, [name for name in by_prior if name not in picked])
            if self.rounds and not self._can_replace(self.rounds[-1], current):
                break
            if not current.supports:
                raise InputError("No classifier can take this table. {}: {}".format(*next(iter(self.failed.items()))))
            self.rounds.append(current)
            weights = current.blend.weights
            picked = [*weights, *(name for name in picked if name not in weights and self._is_promising(name))]
            share_kept = sum(current.seconds.get(name, 0) for name in picked) / (sum(current.seconds.values()) + 1e-9)
            size = self._next_size(size, (time.monotonic() - start) * max(share_kept, 0.3))

    def _is_promising(self, name: str) -> bool:
        return self.blender.prior[name] >= PROMISING

    @staticmethod
    def _can_replace(earlier: Round, later: Round) -> bool:
        """A round that time cut short counts only if it has most of what mattered before."""
        return sum(weight for name, weight in earlier.blend.weights.items() if name in later.supports) > 0.5

    def _first_size(self, picked: Sequence[str]) -> int:
        size = len(self.dataset)
        if self.deadline is None:
            # Two sizes show how the error falls with the rows that cannot be tested.
            return size if (most := tested_size(self.dataset)) == size else most // 4
        allowed, fewest = FIRST_SHARE_OF_TIME * self._time_left(), max(FEWEST_ROWS, 3 * len(self.dataset.classes))
        while size >= 2 * fewest and self.costs(size)[list(picked)].sum() > allowed:
            size //= 2
        return size

    def _next_size(self, size: int, seconds: float) -> int | None:
        if self.deadline is None:
            return most if size < (most := tested_size(self.dataset)) else None
        if size == len(self.dataset):
            return None
        affordable = (PLANNED_SHARE_OF_TIME * self._time_left() / (seconds + 1e-9)) ** (1 / TIME_POWER)
        wanted = len(self.dataset) / size
        if affordable < min(LEAST_GROWTH, wanted):
            self.ran_out_of_time = True
            return None
        return (
            len(self.dataset)
            if wanted <= min(affordable, MOST_GROWTH)
            else int(size * min(affordable, MOST_GROWTH / 2))
        )

    def _time_left(self) -> float:
        return np.inf if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def _test(self, current: Round, names: Sequence[str]) -> None:
        names, costs = [name for name in names if name not in self.failed], self.costs(current.rows)
        stage, finished = f"Testing on {current.rows:,} rows", []
        if self.deadline is not None and not self.rounds and not current.supports:
            # Something must be tested however short the time, so the quickest goes first.
            names = sorted(names, key=lambda name: name != costs[names].idxmin())

        def test(name: str) -> None:
            is_needed = not (self.rounds or current.supports or name != next(n for n in names if n not in self.failed))
            start = time.monotonic()
            if not is_needed and self._seconds_needed(name, current, costs) > self._time_left():
                self.ran_out_of_time = True
                return
            try:
                support = current.trial.test(self.classifiers[name])
            except Exception as error:
                self.failed[name] = describe(error)
            else:
                current.seconds[name], current.supports[name] = time.monotonic() - start, support
            finished.append(name)
            self.progress(stage, len(finished), len(names))

        self.progress(stage, 0, len(names))
        current.trial.prepare()
        in_threads(test, names, current.trial.dataset)
        current.supports = dict(sorted(current.supports.items()))  # whichever thread finished first

    def _seconds_needed(self, name: str, current: Round, costs: pd.Series) -> float:
        """A fit cannot be stopped, so this errs on the long side."""
        if self.rounds and name in (last := self.rounds[-1]).seconds:
            return last.seconds[name] * (current.rows / last.rows) ** TIME_POWER
        seconds = dict(current.seconds)
        pace = sum(seconds.values()) / costs[list(seconds)].sum() if seconds else 1.0
        return 2 * float(np.clip(pace, 0.5, 4)) * costs[name]
