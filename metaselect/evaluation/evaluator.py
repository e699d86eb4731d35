"""From planned problems to tables: it makes the tasks, hands them to the executor, and gathers the records."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metaselect.evaluation.measuring import Measurement, Measuring
from metaselect.evaluation.predictions import ERROR_TABLES, Losses, Predictions, Scoring, best_blend
from metaselect.evaluation.problems import Failure, PlannedProblem
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, LOG_LOSS, Score
from metaselect.evaluation.settings import MeasuringSettings, ValidationSettings
from metaselect.execution.executor import Executor
from metaselect.execution.task import Failed, Record, Task
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
lazy from metaselect.evaluation.validation import Validation

PREDICTED_CELLS = 30_000_000
"""So many out-of-fold probabilities are held at a time."""
FEW_PROBLEMS = 50
"""With fewer, each classifier gets a task of its own, so that all workers are busy."""


class Performance(NamedTuple):
    """A row for each problem and a column for each classifier, with NaN where it failed."""

    errors: pd.DataFrame
    balanced_errors: pd.DataFrame
    fit_seconds: pd.DataFrame
    losses: pd.DataFrame
    """By the study's score."""
    weights: pd.DataFrame | None = None
    blend_errors: pd.DataFrame | None = None
    """Both describe the blend of all classifiers, in a study that is scored by log loss."""


class Evaluator:
    """Measures and cross-validates problems, and keeps the failures, remarks and details that it meets."""

    def __init__(self, executor: Executor, failures: Sequence[Failure] = ()) -> None:
        self.executor, self._failures = executor, list(failures)
        self._remarks: list[tuple[str, str, str]] = []
        self._vectors: list[tuple[str, int, str, int, float]] = []
        self._per_class: list[tuple[str, int, str, str, float]] = []
        self._fold_scores: list[tuple[str, int, str, int, float]] = []

    @property
    def failures(self) -> list[Failure]:
        return list(dict.fromkeys(self._failures))

    @property
    def remarks(self) -> pd.DataFrame:
        """Why values are undefined, or that they are estimates."""
        return pd.DataFrame(list(dict.fromkeys(self._remarks)), columns=["problem", "measure", "remark"])

    def details(self) -> dict[str, pd.DataFrame]:
        """The scores of single folds, the values per class and the vectors that were kept whole, if there are any."""
        tables = {
            "fold_scores": pd.DataFrame(self._fold_scores, columns=["problem", "seed", "classifier", "fold", "score"]),
            "per_class": pd.DataFrame(self._per_class, columns=["problem", "seed", "measure", "class", "value"]),
            "vectors": pd.DataFrame(self._vectors, columns=["problem", "seed", "measure", "position", "value"]),
        }
        return {name: table for name, table in tables.items() if len(table)}

    def succeeded[R: Record](self, problem: str, labels: Sequence[str], records: Sequence[R | Failed]) -> dict[str, R]:
        """The records by label. Failures are noted and left out."""
        pairs = list(zip(labels, records, strict=True))
        self._failures += [Failure(problem, label, each.reason) for label, each in pairs if isinstance(each, Failed)]
        return {label: each for label, each in pairs if not isinstance(each, Failed)}

    def measure(
        self,
        problems: Sequence[PlannedProblem],
        settings: MeasuringSettings,
        seed: int,
        shuffle: Choice[Measure] | None = None,
    ) -> list[dict[str, Measurement]]:
        """Each problem's measurements, by the labels of the measures."""
        tasks = [
            Task(
                Measuring,
                each.dataset,
                each.digest,
                settings.measures,
                measuring_options(each, settings, seed, shuffle),
            )
            for each in problems
        ]
        results, labels = self.executor.run(_stage("Measuring", settings, seed), tasks), _labels(settings.measures)
        measured = [self.succeeded(each.name, labels, records) for each, records in zip(problems, results, strict=True)]
        for problem, measurements in zip(problems, measured, strict=True):
            classes = problem.dataset().class_names if settings.per_class else []
            for choice in (each for each in settings.measures if each.label in measurements):
                self._note(problem.name, seed, choice, measurements[choice.label])
                if (values := measurements[choice.label].by_class) is not None:
                    pairs = zip(classes, values.tolist(), strict=True)
                    self._per_class += [(problem.name, seed, choice.label, *pair) for pair in pairs]
        return measured

    def _note(self, problem: str, seed: int, choice: Choice[Measure], measurement: Measurement) -> None:
        for name, value in measurement.named(choice.label).items():
            if value.remark or value.spread > 0:
                remark = value.remark or f"mean over samples, standard deviation {value.spread:.2g}"
                self._remarks.append((problem, name, remark))
        for key, vector in measurement.vectors.items() if choice.component.keeps_vector else ():
            self._vectors += [(problem, seed, choice.label + key, k + 1, x) for k, x in enumerate(vector.tolist())]

    def complexity(self, problems: Sequence[PlannedProblem], settings: MeasuringSettings, seed: int) -> pd.DataFrame:
        """A row for each problem, and a column for each number that the measures give."""
        return complexity_table(problems, settings.measures, self.measure(problems, settings, seed))

    def validate(self, problems: Sequence[PlannedProblem], settings: ValidationSettings, seed: int) -> Performance:
        rows: dict[str, list[dict[str, float]]] = {name: [] for name in Performance._fields}
        for batch in _batches(problems, len(settings.classifiers)):
            predictions = self._predict(batch, settings, seed)
            for problem, found, losses in zip(
                batch, predictions, self._score(batch, predictions, settings), strict=True
            ):
                if settings.scoring == LOG_LOSS:
                    weights, blend_errors = best_blend(found)
                    rows["weights"].append(weights)
                    rows["blend_errors"].append(blend_errors)
                for name, score in ERROR_TABLES.items():
                    rows[name].append({label: each.pooled_loss(Score(score)) for label, each in found.items()})
                rows["fit_seconds"].append({label: each.seconds for label, each in found.items()})
                rows["losses"].append({label: each.pooled for label, each in losses.items()})
                for label, each in losses.items():
                    scores = settings.score.of_loss(each.by_fold).tolist()
                    self._fold_scores += [(problem.name, seed, label, k + 1, x) for k, x in enumerate(scores)]
        index, labels = problem_index(problems), _labels(settings.classifiers)
        columns = dict.fromkeys(rows, labels) | {"blend_errors": list(ERROR_TABLES)}
        return Performance(
            **{name: pd.DataFrame(table, index, columns[name], dtype=float) for name, table in rows.items() if table}
        )

    def _predict(
        self, problems: Sequence[PlannedProblem], settings: ValidationSettings, seed: int
    ) -> list[dict[str, Predictions]]:
        tasks, classifiers = [], settings.classifiers
        for problem in problems:
            # Classifiers in one task share its folds, and a transformation's fits, unless a time limit parts them.
            apart = len(problems) < FEW_PROBLEMS and problem.transformation is None
            options = {"folds": settings.folds, "seed": seed, "transformation": problem.transformation}
            for together in [[each] for each in classifiers] if apart else [classifiers]:
                tasks.append(Task(Validation, problem.dataset, problem.digest, together, options))
        results = self.executor.run(_stage("Cross-validating", settings, seed), tasks)
        records = iter(record for of_task in results for record in of_task)
        return [
            self.succeeded(each.name, _labels(classifiers), [next(records) for _ in classifiers]) for each in problems
        ]

    def _score(
        self,
        problems: Sequence[PlannedProblem],
        predictions: list[dict[str, Predictions]],
        settings: ValidationSettings,
    ) -> list[dict[str, Losses]]:
        """Errors are quick to count here. scikit-learn's scores are worth the workers and the cache."""
        if settings.scoring in (ACCURACY, BALANCED_ACCURACY):
            return [{label: each.losses(settings.score) for label, each in found.items()} for found in predictions]
        tasks = []
        for problem, found in zip(problems, predictions, strict=True):
            digests = [_digest(each) for each in found.values()]
            options = {"scoring": settings.scoring, "positive": problem.dataset().positive_code}
            by_digest = dict(zip(digests, found.values(), strict=True)).copy
            tasks.append(Task(Scoring, by_digest, problem.digest, digests, options))
        results = zip(problems, predictions, self.executor.run("Scoring", tasks), strict=True)
        return [self.succeeded(problem.name, list(found), records) for problem, found, records in results]


def measuring_options(
    problem: PlannedProblem, settings: MeasuringSettings, seed: int, shuffle: Choice[Measure] | None = None
) -> dict[str, Any]:
    options = {key: getattr(settings, key) for key in ("metric", "max_rows", "duplicates_as_groups", "per_class")}
    return options | {"seed": seed, "transformation": problem.transformation, "shuffle": shuffle}


def complexity_table(
    problems: Sequence[PlannedProblem], measures: Sequence[Choice[Measure]], measured: Sequence[dict[str, Measurement]]
) -> pd.DataFrame:
    columns = []
    for label in _labels(measures):
        keys = dict.fromkeys(key for found in measured if label in found for key in found[label].values)
        # Where a measure of several values was undefined, it has no keys to give.
        columns += [label + key for key in keys if key] or [label]
    rows = [
        {name: value.number for label, each in found.items() for name, value in each.named(label).items()}
        for found in measured
    ]
    return pd.DataFrame(rows, problem_index(problems), columns, dtype=float)


def problem_index(problems: Sequence[PlannedProblem]) -> pd.Index:
    return pd.Index([problem.name for problem in problems], name="problem")


def problem_table(problems: Sequence[PlannedProblem]) -> pd.DataFrame:
    return pd.DataFrame([problem.describe() for problem in problems], problem_index(problems))


def _labels(choices: Sequence[Choice[Any]]) -> list[str]:
    return [choice.label for choice in choices]


def _stage(name: str, settings: MeasuringSettings, seed: int) -> str:
    return f"{name}, seed {seed}" if settings.repeats > 1 else name


def _batches(problems: Sequence[PlannedProblem], classifiers: int) -> Iterator[Sequence[PlannedProblem]]:
    cells = np.cumsum([problem.counts.sum() * len(problem.counts) * classifiers for problem in problems])
    starts = np.unique(cells // PREDICTED_CELLS, return_index=True)[1].tolist()
    return (problems[start:stop] for start, stop in zip(starts, [*starts[1:], len(problems)], strict=True))


def _digest(predictions: Predictions) -> str:
    arrays = (predictions.fold, predictions.predicted, predictions.support)
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
