"""What the tests of a search say about the model that will be trained on all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metaselect.arrays import Floats
from metaselect.data.columns.fields import Kind
from metaselect.data.dataset import Dataset
from metaselect.errors import InputError
from metaselect.evaluation.assessment import Assessment, Expected, mean_and_error
from metaselect.evaluation.scores import Score
from metaselect.evaluation.trial import Trial, in_threads
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier
from metaselect.studies.recommendation.search import AnyTrial, Round

USUAL_LEARNING, FASTEST_LEARNING = 0.3, 0.7
"""The loss is taken to fall with such a power of the rows (Cortes et al. 1993)."""
FEWEST_DATED_ROWS, FEWEST_DATES = 200, 4
CLEARLY, MUCH = 2.0, 1.1
"""Later rows do clearly worse if their loss is higher by so many standard errors, and by this factor."""


class Single(NamedTuple):
    """One classifier alone, calibrated, on the largest sample on which it was tested."""

    assessment: Assessment
    rows: int
    folds: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """It holds probabilities and labels, but no feature value."""

    held_out: Assessment
    """Of the blend, with weights and calibrations that were fitted without the rows that they are tested on."""
    singles: Mapping[str, Single]
    rows: int
    """How many took part."""
    left_of_loss: tuple[float, float]
    """The share of the loss that will be left after training on all rows: as expected, and at the least."""
    later: Assessment | None = None
    """Of the blend on the latest rows by `date_column`, where validation did not run forward anyway."""
    date_column: str | None = None

    @classmethod
    def of(
        cls, rounds: Sequence[Round], classifiers: Mapping[str, Choice[Classifier]], whole: Dataset, aim: Score
    ) -> Evidence:
        last = rounds[-1]

        def assessed(probabilities: Floats, trial: AnyTrial) -> Assessment:
            return Assessment(probabilities, trial.truth, aim, whole.shares, whole.positive_code, len(whole))

        crossed = last.blender.cross_fitted(last.supports, last.trial.truth, last.blend, last.trial.seed)
        singles = {
            name: Single(assessed(each.blend.calibrations[name](support), each.trial), each.rows, each.trial.folds)
            for each in rounds
            for name, support in each.supports.items()
        }
        held_out, later = assessed(crossed, last.trial), None
        if (forward := _forward_trial(last.trial)) is not None:
            members = {name: classifiers[name] for name in last.blend.weights}
            forward.prepare()
            supports = in_threads(forward.test, list(members.values()), forward.dataset)
            later = assessed(last.blend(dict(zip(members, supports, strict=True))), forward)
        learnt_from = sum(
            weight * last.trial.rows_learnt_from(classifiers[name]) for name, weight in last.blend.weights.items()
        )
        likely, fastest = ((learnt_from / len(whole)) ** power for power in _learning_powers(rounds, held_out))
        return cls(
            held_out, singles, last.rows, (likely, fastest), later, forward.dataset.time_column if forward else None
        )

    @property
    def has_drift(self) -> bool:
        if self.later is None:
            return False
        for name in ("row_errors", "row_log_losses"):
            (usual, usual_error), (later, later_error) = (
                mean_and_error(getattr(each, name), each.truth) for each in (self.held_out, self.later)
            )
            if later > max(MUCH * usual, usual + CLEARLY * np.hypot(usual_error, later_error)):
                return True
        return False

    @property
    def leading(self) -> Assessment:
        """The assessment from which the expected scores come."""
        return self.later if self.later is not None and self.has_drift else self.held_out

    def expected(self, score: Score) -> Expected:
        (loss, low, high), (likely, least) = self.leading.expected(score), self.left_of_loss
        if self.has_drift or not score.falls_with_rows:
            return Expected(loss, low, high)
        return Expected(loss * likely, low * least, high)


def date_column(dataset: Dataset) -> str | None:
    """The column that tells when rows were recorded, if validation is yet to look at it. Birthdays lie further back."""
    medians = {}
    for j in dataset.table.schema.positions(Kind.DATE) if dataset.times is None else ():
        dates = dataset.table.values[:, j][~np.isnan(dataset.table.values[:, j])]
        if len(dates) >= max(FEWEST_DATED_ROWS, 0.8 * len(dataset)) and len(np.unique(dates)) >= FEWEST_DATES:
            medians[dataset.table.columns[j]] = np.median(dates)
    return max(medians, key=medians.__getitem__, default=None)


def _forward_trial(trial: AnyTrial) -> Trial | None:
    if (column := date_column(trial.dataset)) is None:
        return None
    try:
        return Trial(trial.dataset.with_times(column), trial.seed)
    except InputError:  # There are too few groups to test on new ones later.
        return None


def _learning_powers(rounds: Sequence[Round], held_out: Assessment) -> tuple[float, float]:
    """Learning slows down, so half of the last pace is expected, but the interval allows for all of it."""
    if len(rounds) < 2:  # The pace is unknown, but where nothing has been learnt, more rows will teach nothing.
        learnt = max(0.0, 1 + held_out.log_loss / float(held_out.shares @ np.log(held_out.shares)))
        return learnt * USUAL_LEARNING, learnt**0.5 * FASTEST_LEARNING
    before, after = (each.log_loss for each in rounds[-2:])
    observed = np.log(before / after) / np.log(rounds[-1].rows / rounds[-2].rows)
    power = float(np.clip(np.nan_to_num(observed), 0, FASTEST_LEARNING))
    return power / 2, power
