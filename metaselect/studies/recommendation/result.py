"""The result of a recommendation."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from metaselect.data.dataset import Dataset
from metaselect.data.table import Table
from metaselect.evaluation.assessment import Expected
from metaselect.evaluation.bag_trial import Paired
from metaselect.evaluation.cases import Cases
from metaselect.evaluation.problems import Failure
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, LOG_LOSS, ROC_AUC, Score, is_imbalanced
from metaselect.registry.choice import Choice
from metaselect.registry.components import Classifier, Measure
from metaselect.registry.lookup import installed
from metaselect.studies.instance_space import FEWEST_PROBLEMS, InstanceSpace
from metaselect.studies.knowledge import percentiles
from metaselect.studies.leaks import sentences
from metaselect.studies.recommendation.bags import BagPlan
from metaselect.studies.recommendation.evidence import Evidence
from metaselect.studies.recommendation.plan import MOST_PAIRED_CLASSES, Plan
from metaselect.studies.recommendation.ranking import best_tested, forecast_ranking, tested_ranking
from metaselect.studies.recommendation.search import Search
from metaselect.studies.recommendation.settings import Settings
from metaselect.studies.result import Entry, Result

USEFUL_AUC = 0.55


class Recommendation(Result):
    """`blend` gives each member's weight, `code` builds that model, and `expected_error` tells what to expect of it.

    `best` names the best single classifier, and `ranking` sets it beside the others.
    """

    page = "recommendation"

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        plan: Plan,
        blend: Mapping[str, float],
        fit_arguments: str,
        evidence: Evidence | None = None,
        search: Search | None = None,
    ) -> None:
        self.blend, self.aim, self.measures = dict(blend), settings.scoring, plan.measures
        self.best: str = plan.likely_best if evidence is None else best_tested(evidence)
        self.time_column = None if dataset.times is None else dataset.time_column
        self.dataset = replace(
            dataset,
            table=Table(np.empty((0, 0)), dataset.table.columns),
            group_names=range(len(dataset.group_names)),
            times=None,
            naming_columns=None,
        )
        """Without its feature values and identifiers, which a fitted model must not carry around."""
        self.counts = np.bincount(Cases(dataset).labels)
        """The number of rows in each class, or of bags."""
        self.is_sampled = evidence is not None and evidence.rows < dataset.case_count
        self.is_unfamiliar = plan.is_unfamiliar
        """Whether the table is unlike every known one."""
        self._plan, self._evidence, self._fit_arguments = plan, evidence, fit_arguments
        self._error, self._seed = settings.error_score, settings.seed
        self._failed = {} if search is None else search.failed
        self.failures = [*plan.failures, *(Failure(dataset.name, name, why) for name, why in self._failed.items())]
        self.notes = [*dataset.all_notes(), *(f"Left out {name}: {why}." for name, why in plan.refused.items())]
        if evidence is not None and self.is_sampled:
            self.notes.append(
                f"Sampled: the choice rests on {evidence.rows:,} of the {dataset.case_count:,} {self.unit}s, "
                "and a larger budget buys more. The expected score allows for training on all of them."
            )
        if len(dataset.classes) > MOST_PAIRED_CLASSES:
            self.notes.append("The measures of pairs of classes are estimated from some of the classes.")
        if search is not None and search.ran_out_of_time:
            self.notes.append("The budget ran out, so another run may test other classifiers or other rows.")

    @property
    def unit(self) -> str:
        """What each score is counted in."""
        return "bag" if self.dataset.is_bagged else "row"

    @property
    def transformations(self) -> pd.DataFrame:
        """For bags, each transformation's complexity and its weight in the blend. Otherwise it is empty."""
        if not isinstance(self._plan, BagPlan):
            return pd.DataFrame()
        weights = pd.Series(self.blend).groupby(lambda label: self._pairs[label].transformation.label).sum()
        return (
            self._plan.complexity.to_frame()
            .assign(weight=weights)
            .fillna({"weight": 0})
            .reset_index(names="transformation")
        )

    @property
    def _pairs(self) -> Any:
        return self.members

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Every usable classifier alone, best first. A tie has at least one chance in four of being the better."""
        if self._evidence is None:
            return forecast_ranking(self._plan, self.blend, self._effective_rows)
        table = tested_ranking(self._plan, self.blend, self._evidence, self._error)
        return table[table["folds"].gt(0) | ~table["classifier"].isin(self._failed)].reset_index(drop=True)

    @property
    def ties(self) -> list[str]:
        """The classifiers that cannot be told apart from the best."""
        return list(self.ranking.query("tied_with_best")["classifier"][1:])

    @property
    def _effective_rows(self) -> float:
        """A balanced error is as uncertain as its rarest classes make it."""
        counts = self.counts
        return float(len(counts) ** 2 / (1 / counts).sum() if self.aim == BALANCED_ACCURACY else counts.sum())

    @cached_property
    def _expected_error(self) -> Expected:
        if self._evidence is not None:
            return self._evidence.expected(self._error)
        forecast = self._plan.forecaster.blend_error
        if forecast is None or len(self.blend) == 1:
            return Expected(*self.ranking.loc[0, ["expected_error", "low", "high"]].tolist())
        return Expected(*forecast.intervals(self.measures, self._effective_rows).iloc[0].tolist())

    @property
    def expected_error(self) -> float:
        """The blend's error on new rows. It is the balanced error if that is the aim."""
        return self._expected_error.loss

    @property
    def interval(self) -> tuple[float, float]:
        """Where that error on as many new rows will lie, nine times in ten."""
        return self._expected_error.low, self._expected_error.high

    @property
    def is_for_later_rows(self) -> bool:
        """Whether the expected scores come from the latest rows."""
        return self.time_column is not None or (self._evidence is not None and self._evidence.has_drift)

    @property
    def baseline_error(self) -> float:
        """The error of always guessing the largest class."""
        shares = self._plan.shares
        if self.aim == BALANCED_ACCURACY:
            return 1 - 1 / len(shares)
        if self._evidence is None or not self.is_for_later_rows:
            return float(1 - shares.max())
        labels, weights, _ = self._evidence.leading.truth
        return float(np.average(labels != shares.argmax(), weights=weights))

    @cached_property
    def _expected_loss(self) -> Expected:
        if self.aim == self._error.name:
            return self._expected_error
        return Expected(np.nan, np.nan, np.nan) if self._evidence is None else self._evidence.expected(Score(self.aim))

    @property
    def expected_score(self) -> float:
        """The aim's score on new rows. Without a test, only the two accuracies can be forecast."""
        return Score(self.aim).of_loss(self._expected_loss.loss)

    @property
    def score_interval(self) -> tuple[float, float]:
        """Where that score on as many new rows will lie, nine times in ten."""
        low, high = sorted(map(Score(self.aim).of_loss, self._expected_loss[1:]))
        return low, high

    @cached_property
    def scores(self) -> dict[str, float]:
        """The blend's scores on the tested rows."""
        if self._evidence is None:
            return {}
        scores = map(Score, dict.fromkeys([self.aim, ACCURACY, BALANCED_ACCURACY, ROC_AUC, LOG_LOSS]))
        return {score.name: score.of_loss(self._evidence.leading.loss(score)) for score in scores}

    @cached_property
    def recalls(self) -> pd.Series:
        """For each class, the share of its tested rows that the blend gave that class."""
        if self._evidence is None:
            return pd.Series(dtype=float)
        return pd.Series(self._evidence.leading.recalls, self.dataset.class_names)

    @cached_property
    def single_loses(self) -> dict[str, float]:
        """By how much the error and the log loss would rise with `best` in place of the blend."""
        if self._evidence is None or list(self.blend) == [self.best]:
            return {}
        blend, single = self._evidence.held_out, self._evidence.singles[self.best].assessment
        return {
            "error": single.loss(self._error) - blend.loss(self._error),
            "log_loss": single.log_loss - blend.log_loss,
        }

    @cached_property
    def drift(self) -> dict[str, Any] | None:
        """The check on the latest rows, if the table has dates and validation did not run forward anyway."""
        evidence = self._evidence
        if evidence is None or evidence.later is None:
            return None
        errors = {"later_error": evidence.later.loss(self._error), "random_error": evidence.held_out.loss(self._error)}
        return {"column": evidence.date_column, "found": evidence.has_drift, **errors}

    @property
    def leaks(self) -> list[str]:
        """The columns that probably give the class away, as `profile` names them."""
        return [leak.column for leak in self._plan.leaks]

    @cached_property
    def warnings(self) -> list[str]:
        """What would make the expected error misleading if it stood alone."""
        lines = sentences(self._plan.leaks)
        if self.drift and self.drift["found"]:
            lines.append(
                "The data drift over {column!r}: a model of earlier rows errs on {later_error:.1%} of the latest, "
                "against {random_error:.1%} of rows held out at random. The figures here are for later rows. "
                "Set the time to that column to choose the blend for them too.".format(**self.drift)
            )
        is_for_errors = self.aim == self._error.name or not self.scores
        if is_for_errors and (
            self.interval[1] >= self.baseline_error or self.expected_error >= 0.9 * self.baseline_error
        ):
            auc = self.scores.get(ROC_AUC, np.nan)
            ranks = f" Its probabilities still rank the rows, with an AUC of {auc:.2f}." if self._ranks_rows else ""
            lines.append(f"This is not clearly better than always guessing the largest class.{ranks}")
        elif not is_for_errors and not self._ranks_rows:
            lines.append("This is not clearly better than guessing.")
        if self.aim == ACCURACY and is_imbalanced(self.counts):
            lines.append(
                "The classes are imbalanced, so a low error can hide missing the rare ones. "
                "If they matter, set the aim to balanced_accuracy or f1."
            )
        if self.is_unfamiliar:
            remedy = "so test with a budget above 0" if self._evidence is None else "so the tests counted for more"
            lines.append(f"These data are unlike any known table, {remedy}.")
        return lines

    @cached_property
    def _ranks_rows(self) -> bool:
        if self._evidence is None:
            return False
        tested, auc = self._evidence.leading, self.scores[ROC_AUC]
        return bool(auc >= USEFUL_AUC and not auc - 2 * tested.standard_error(Score(ROC_AUC)) < 0.5)

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """The measures that mattered. `effect` is what each adds to the forecast weight of the member it `favours`."""
        table = self._plan.forecaster.reasons(self.measures, list(self.blend))
        table.insert(2, "percentile", table["measure"].map(self.percentiles))
        return table.assign(summary=table["measure"].map(self.measure_summaries))

    @cached_property
    def measure_summaries(self) -> dict[str, str]:
        """What each measure says, in one line."""
        measures = installed().choose_all(Measure, self._plan.forecaster.knowledge.recipe["measures"])
        return {each.label: each.component.summary for each in measures}

    @cached_property
    def similar(self) -> pd.DataFrame:
        """The most similar known data sets, with the best classifier on each."""
        return self._plan.forecaster.known.similar(self.measures)

    @cached_property
    def percentiles(self) -> pd.Series:
        """Where each measure lies among the known tables."""
        return percentiles(self.measures, self._plan.forecaster.knowledge, int(self.counts.sum()), len(self.counts))

    @cached_property
    def instance_space(self) -> InstanceSpace:
        """The plane of the knowledge base's problems. Its `place` finds this table from `measures`."""
        knowledge = self._plan.forecaster.knowledge
        return InstanceSpace(knowledge.complexity, knowledge.errors)

    @property
    def known_members(self) -> list[str]:
        """Up to three members that have a footprint there."""
        knowledge = self._plan.forecaster.knowledge
        is_large_enough = len(knowledge.problems) >= FEWEST_PROBLEMS
        return [name for name in self.blend if name in knowledge.errors and is_large_enough][:3]

    @property
    def members(self) -> dict[str, Choice[Classifier]]:
        """The registered components behind the labels of `blend`."""
        return {name: self._plan.classifiers[name] for name in self.blend}

    @property
    def summaries(self) -> dict[str, str]:
        """What each classifier is, in one line."""
        return {name: each.component.summary for name, each in self._plan.classifiers.items()}

    def classifier(self) -> Any:
        """The best single classifier, unfitted. It takes frames with text and gaps, or a list of bags."""
        best = self._plan.classifiers[self.best]
        if isinstance(best, Paired):
            return make_pipeline(best.transformation.build(self._seed), best.build(self._seed))
        return best.build(self._seed)

    @property
    def weights_argument(self) -> Any:
        """The blend as `BlendClassifier` or `BagClassifier` takes it."""
        if self.dataset.is_bagged:
            return [
                (each.transformation.label, each.as_named(), round(self.blend[name], 4))
                for name, each in self._pairs.items()
            ]
        members: list[dict[str, Any]] = [
            each.to_dict() | {"weight": self.blend[name]} for name, each in self.members.items()
        ]
        for member in members:
            member["name"] = member["name"].removeprefix("metaselect:")
        is_plain = all(not member["params"] and member["name"] == member["label"] for member in members)
        return self.blend if is_plain else members

    @property
    def code(self) -> str:
        """Python that trains the blend. For data from a file it runs as it stands; otherwise it uses the caller's."""
        weights = self.weights_argument
        if isinstance(weights, Mapping):
            weights = {name: round(weight, 3) for name, weight in weights.items()}
        settings = {"aim": self.aim, "positive": self.dataset.positive, "random_state": self._seed}
        given = "".join(f", {key}={value!r}" for key, value in settings.items() if value not in (ACCURACY, None, 0))
        estimator = "BagClassifier(weights=" if self.dataset.is_bagged else "BlendClassifier("
        reads_file = self.dataset.loaded_by is not None and self._fit_arguments.startswith("data")
        return "\n".join(
            [
                "import metaselect",
                *[f"data = {self.dataset.loaded_by}"] * reads_file,
                f"model = metaselect.{estimator}{weights!r}{given})",
                f"model.fit({self._fit_arguments})",
            ]
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        measures = pd.DataFrame({"value": self.measures, "percentile": self.percentiles}).reset_index(names="measure")
        return {"ranking": self.ranking, "reasons": self.reasons, "similar": self.similar, "measures": measures}

    def summary(self) -> dict[str, Any]:
        answer = ("blend", "best", "ties", "aim", "expected_error", "interval", "baseline_error", "expected_score")
        detail = ("score_interval", "scores", "recalls", "single_loses", "drift", "leaks", "warnings", "code")
        evidence = ("ranking", "reasons", "transformations", "similar", "measures", "percentiles")
        facts = {
            "target": self.dataset.target,
            "unit": self.unit,
            "sampled": self.is_sampled,
            "unfamiliar": self.is_unfamiliar,
        }
        return {name: getattr(self, name) for name in answer + detail + evidence} | facts

    def metrics(self) -> dict[str, float]:
        figures = {"expected_error": self.expected_error, "baseline_error": self.baseline_error}
        figures |= {f"cv_{name}": score for name, score in self.scores.items()}
        return figures | {f"weight/{name}": weight for name, weight in self.blend.items()} | dict(self.measures.items())

    def entries(self) -> list[Entry]:
        rows = self.ranking.set_index(["classifier", "status"]).astype(float).to_dict("index")
        return [Entry(name, {"classifier": name, "status": status}, row) for (name, status), row in rows.items()]
