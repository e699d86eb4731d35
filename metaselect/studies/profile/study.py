"""The profile study: of one table in Python, and of many in an experiment."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.evaluation.evaluator import Evaluator, measuring_options, problem_table
from metaselect.evaluation.measuring import MAX_ROWS, Measuring
from metaselect.evaluation.problems import PlannedProblem, plan
from metaselect.evaluation.settings import MeasuringSettings
from metaselect.execution.executor import Executor
from metaselect.execution.task import Record, Task, Work
from metaselect.geometry.problem import Metric
from metaselect.progress import Progress, no_progress
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.studies.profile.diagnosis import Diagnosis
from metaselect.studies.profile.result import Profile, Profiles
from metaselect.studies.result import plain, reading_notes
lazy from metaselect.studies.profile.verdict import Verdict

MOST_STORED_ROWS = 100
"""Of each problem's pairs and features."""


@dataclass(frozen=True, kw_only=True)
class Settings(MeasuringSettings):
    diagnose: bool = True
    """Whether to add the verdict and where each problem is hard. Naming measures or transformations turns it off."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "diagnose", self.measures is None and not self.transformations)
        super().__post_init__()


def profile(
    X: Any,
    y: Any = None,
    measures: Iterable[Any] | str | None = None,
    metric: Metric = "euclidean",
    groups: Any = None,
    seed: int = 0,
    *,
    max_rows: int | None = MAX_ROWS,
    progress: Progress = no_progress,
) -> Profile:
    """Measure the complexity of a classification problem.

    Parameters
    ----------
    X : array, sparse matrix, frame or Dataset
        The features, with dates, text and gaps allowed, or what `load` returned.
    y : array
        The class of each row.
    measures : list or str, optional
        Measures, families of measures, or 'all'. The default is the 22 standard ones and their four raw forms.
    metric : 'euclidean' or 'gower'
    groups : array, optional
        A row's neighbours come from other groups only. The default is an identifier in `X` that repeats.
    seed : int
    max_rows : int or None
        A larger table is measured on samples. None asks for exact values at any size.
    progress : callable, optional
        Told the stage, the steps done and the steps in all.

    Returns
    -------
    Profile
    """
    wanted: Any = measures
    settings = Settings(measures=wanted, metric=metric, seed=seed, max_rows=max_rows)
    dataset, executor = Dataset.of(X, y, groups), Executor(progress, raises=True)
    # The result keeps the measured problem, so that the diagnosis can use its neighbours without finding them again.
    measuring = executor.prepare(Measuring, dataset, metric, seed, max_rows)
    measurements: Any = executor.apply("Measuring", measuring, settings.measures)
    return Profile(dataset, measuring, settings.measures, measurements, settings.diagnose)


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> Profiles:
    problems, failures = plan(datasets, settings)
    evaluator = Evaluator(executor, failures)
    by_seed = {seed: evaluator.complexity(problems, settings, seed) for seed in settings.seeds}
    findings = _diagnose(problems, settings, evaluator) if settings.diagnose else {}
    return Profiles(problem_table(problems), by_seed, findings, evaluator, reading_notes(datasets), settings.measures)


@dataclass(frozen=True)
class Findings(Record):
    """The tables of one problem's diagnosis, each as a list of rows."""

    tables: Mapping[str, list[dict[str, Any]]]


class Diagnosing(Work[Findings]):
    """Called with the study's measures, it diagnoses one problem."""

    kind = "diagnosis"

    def __init__(self, dataset: Dataset, **options: Any) -> None:
        self._dataset, self._measuring = dataset, Measuring(dataset, **options)

    def __call__(self, choice: Sequence[Choice[Measure]]) -> Findings:
        diagnosis = Diagnosis(self._dataset, self._measuring, choice).without_identifiers()
        verdict, leaks = Verdict(diagnosis), [leak.column for leak in diagnosis.leaks]
        levels = {each.label: diagnosis.shuffled_level(each) for each in choice if each.component.shuffled}
        tables = {
            "verdicts": [
                {
                    "verdict": " ".join(verdict.sentences),
                    "expected_error": verdict.error,
                    "auc": verdict.auc,
                    "leaks": ", ".join(leaks),
                }
            ],
            "shuffled": [levels],
            "classes": diagnosis.classes,
            "pairs": diagnosis.pairs.head(MOST_STORED_ROWS),
            "features": diagnosis.features.head(MOST_STORED_ROWS),
            "suspects": diagnosis.suspects,
        }
        return Findings(plain(tables))


def _diagnose(problems: Sequence[PlannedProblem], settings: Settings, evaluator: Evaluator) -> dict[str, pd.DataFrame]:
    tasks = []
    for problem in problems:
        # Findings name classes and rows of the file, which the digest of the content leaves out.
        named = repr((problem.digest, problem.rows.class_names)).encode() + problem.rows.lines.tobytes()
        options = measuring_options(problem, settings, settings.seed)
        tasks.append(Task(Diagnosing, problem.dataset, hashlib.sha256(named).hexdigest(), [settings.measures], options))
    rows: dict[str, list[dict[str, Any]]] = {}
    for problem, records in zip(problems, evaluator.executor.run("Diagnosing", tasks), strict=True):
        for findings in evaluator.succeeded(problem.name, ["diagnosis"], records).values():
            for name, table in findings.tables.items():
                rows.setdefault(name, []).extend({"problem": problem.name, **row} for row in table)
    return {name: pd.DataFrame(table) for name, table in rows.items() if table}
