"""The result of a recommendation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.data.table import Table
from metaselect.evaluation.problems import Failure
from metaselect.registry.components import Measure
from metaselect.registry.lookup import installed
from metaselect.studies.knowledge import percentiles
from metaselect.studies.rates import error_at
from metaselect.studies.recommendation.forecast import Forecaster
from metaselect.studies.recommendation.verification import Verification
from metaselect.studies.result import Entry, Result

NINETY_PERCENT, ONE_IN_FOUR = 1.645, 0.674  # normal quantiles


class Recommendation(Result):
    """`best` names the classifier, `classifier()` builds it, and `ranking` sets it beside the others."""

    page = "recommendation"

    def __init__(
        self,
        dataset: Dataset,
        verification: Verification,
        forecaster: Forecaster,
        measures: pd.Series,
        failures: Sequence[Failure],
    ) -> None:
        self.measures, self.aim, self._forecaster = measures, verification.aim, forecaster
        self.dataset = replace(
            dataset, table=Table(np.empty((0, 0)), dataset.table.columns), group_names=range(len(dataset.group_names))
        )
        """Without its feature values and group names, which a saved model must not carry around."""
        self._race, self._weights, self._seed = verification.race, verification.weights, verification.seed
        self._choice = verification.classifiers[self._race.leader]
        self.best: str = self._choice.label
        self.is_sampled = len(verification.dataset) < len(dataset)
        self.is_unfamiliar = verification.is_unfamiliar
        """Whether the table is unlike every known one."""
        self.baseline_error = float(
            1 - (dataset.counts.max() / len(dataset) if self.aim == "accuracy" else 1 / len(dataset.classes))
        )
        """The error of always guessing the largest class."""
        labels = self._labels = [each.label for each in verification.classifiers]
        self.failures = [*failures, *(Failure(dataset.name, labels[k], why) for k, why in verification.failed.items())]
        self.notes = [
            *dataset.all_notes(),
            *(f"Left out {labels[k]}: {why}." for k, why in verification.refused.items()),
        ]
        if self.is_sampled:
            self.notes.append(
                f"Sampled: the choice rests on {len(verification.dataset):,} of the {len(dataset):,} rows. "
                "Trained on all of them, the classifier will probably err less than is forecast."
            )
        if verification.ran_out_of_time:
            self.notes.append("The budget ran out, so another run may verify other classifiers.")

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Every usable classifier, best first. A tie has at least one chance in four of being the better."""
        race, weights = self._race, self._weights
        (mean, covariance), (gap, spread) = race.belief, race.belief.behind(race.leader)
        # The interval is for a test on as many new rows, of whose luck the belief holds about half already.
        luck = 1 / race.weighting.effective_rows / 4
        reach = NINETY_PERCENT * np.sqrt(np.diag(covariance) + luck / 2)
        table = pd.DataFrame(
            {
                "classifier": self._labels,
                "expected_error": error_at(mean),
                "low": error_at(mean - reach),
                "high": error_at(mean + reach),
                "status": np.select(
                    [race.done == 0, race.done < race.folds], ["predicted", "stopped early"], "verified"
                ),
                "folds": race.done,
                "cv_error": race.errors(weights["accuracy"]),
                "cv_balanced_error": race.errors(weights["balanced_accuracy"]),
                "forecast_error": error_at(race.prior.mean),
                "tied_with_best": gap <= ONE_IN_FOUR * spread,
            }
        )
        order = np.argsort(mean, kind="stable")
        return table.iloc[order[race.running[order]]].reset_index(drop=True)

    @property
    def ties(self) -> list[str]:
        """The classifiers that cannot be told apart from the best."""
        return list(self.ranking.query("tied_with_best")["classifier"][1:])

    @property
    def expected_error(self) -> float:
        """The best classifier's error on new rows, as forecast and verified."""
        return float(self.ranking["expected_error"][0])

    @property
    def interval(self) -> tuple[float, float]:
        """Where the error on as many new rows will lie, nine times in ten."""
        return float(self.ranking["low"][0]), float(self.ranking["high"][0])

    @cached_property
    def warnings(self) -> list[str]:
        """What would make the expected error misleading if it stood alone."""
        counts, balanced, lines = self.dataset.counts, self.ranking["cv_balanced_error"][0], []
        if self.interval[1] >= self.baseline_error or self.expected_error >= 0.9 * self.baseline_error:
            lines.append("This is not clearly better than always guessing the largest class.")
        if self.aim == "accuracy" and counts.max() >= 3 * counts.min():
            seen = f"Its balanced error was {balanced:.0%}, against {1 - 1 / len(counts):.0%} for guessing. "
            seen = "" if np.isnan(balanced) else seen
            lines.append(
                f"The classes are imbalanced, so a low error can hide missing the rare ones. {seen}"
                "If they matter, set the aim to balanced_accuracy."
            )
        if self.is_unfamiliar:
            remedy = "so verification counted for more" if self._race.done.any() else "so verify with a budget above 0"
            lines.append(f"These data are unlike any known table, {remedy}.")
        return lines

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """The measures that mattered. `effect` is the error by which each adds to the winner's forecast lead."""
        measures = installed().choose_all(Measure, self._forecaster.knowledge.recipe["measures"])
        table = self._forecaster.reasons(self.measures, self._race.leader)
        return table.assign(summary=table["measure"].map({each.label: each.component.summary for each in measures}))

    @cached_property
    def similar(self) -> pd.DataFrame:
        """The most similar known data sets, with the best classifier on each."""
        return self._forecaster.similar(self.measures)

    @cached_property
    def percentiles(self) -> pd.Series:
        """Where each measure lies among the known tables."""
        return percentiles(self.measures, self._forecaster.knowledge)

    def classifier(self) -> Any:
        """The winner, unfitted. It takes frames with text and gaps."""
        return self._choice.build(self._seed)

    @property
    def code(self) -> str:
        """Python that builds the winner, given `X` and `y`."""
        settings = {**self._choice.params, "seed": self._seed}
        arguments = [
            repr(self._choice.full_name.removeprefix("metaselect:")),
            *(f"{key}={value!r}" for key, value in settings.items()),
        ]
        return f"import metaselect\nmodel = metaselect.build_classifier({', '.join(arguments)})\nmodel.fit(X, y)"

    def tables(self) -> dict[str, pd.DataFrame]:
        measures = pd.DataFrame({"value": self.measures, "percentile": self.percentiles}).reset_index(names="measure")
        return {"ranking": self.ranking, "reasons": self.reasons, "similar": self.similar, "measures": measures}

    def summary(self) -> dict[str, Any]:
        answer = ("best", "ties", "aim", "expected_error", "interval", "baseline_error", "warnings", "code")
        evidence = ("ranking", "reasons", "similar", "measures", "percentiles")
        facts = {"target": self.dataset.target, "sampled": self.is_sampled, "unfamiliar": self.is_unfamiliar}
        return {name: getattr(self, name) for name in answer + evidence} | facts

    def metrics(self) -> dict[str, float]:
        return {"expected_error": self.expected_error, "baseline_error": self.baseline_error, **self.measures}

    def entries(self) -> list[Entry]:
        rows = self.ranking.set_index(["classifier", "status"]).astype(float).to_dict("index")
        return [Entry(name, {"classifier": name, "status": status}, row) for (name, status), row in rows.items()]
