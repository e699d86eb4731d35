"""The study: measure and cross-validate every problem, then cross-validate the meta-learners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.errors import InputError, counted, suggestion
from metaselect.evaluation.evaluator import Evaluator, problem_table
from metaselect.evaluation.problems import PlannedProblem, plan
from metaselect.evaluation.scores import ACCURACY
from metaselect.evaluation.settings import Decomposition, ValidationSettings, components, setting
from metaselect.execution.executor import Executor
from metaselect.execution.task import Task
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure, MetaLearner
from metaselect.registry.lookup import installed
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.result import reading_notes
from metaselect.studies.selection.holdout import HELD_OUT, MetaValidation, judge, protocols
from metaselect.studies.selection.own_results import read_losses
from metaselect.studies.selection.result import Selection


@dataclass(frozen=True, kw_only=True)
class Settings(ValidationSettings):
    decompose: Decomposition = setting("pairs", "How to split many classes. Default: pairs in classifier_selection.")
    meta_learners: Sequence[Choice[MetaLearner]] = components(MetaLearner, "The selectors to test.")
    meta_folds: int = setting(10, "Folds for the meta-learners.", least=2)
    plane: Sequence[str] = setting((), "Two measures in which to draw domains of competence.")
    tolerance: float = setting(0.01, "How far behind the best a classifier may be and still count as good.", least=0)
    results: Any = setting(
        None, "A file with your own scores for each data set. No classifier is then fitted.", is_path=True
    )
    results_are_losses: bool = setting(False, "Whether that file holds losses, such as errors, and not scores.")
    logged_problems: int = setting(200, "Each problem gets a run in MLflow if there are at most this many.", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.classifiers:
            raise InputError("Name at least one classifier.")
        if self.results is not None:
            object.__setattr__(self, "decompose", "none")
            object.__setattr__(self, "classifiers", [])
        wanted = [name for learner in self.meta_learners for name in learner.measures]
        more = [each for name in wanted for each in _measures_named(name, self.measures) if each not in self.measures]
        object.__setattr__(self, "measures", [*self.measures, *{each.label: each for each in more}.values()])
        labels = {measure.label.casefold(): measure.label for measure in self.measures}
        # A measure of several values is named with one of them, as in tree_shape.depth.
        parts = [name.partition(".") if name.casefold() not in labels else (name, "", "") for name in self.plane]
        if unknown := [label for label, _, _ in parts if label.casefold() not in labels]:
            raise InputError(f"plane: {unknown[0]!r} is not a measure here. {suggestion(unknown[0], labels.values())}")
        if len(parts) not in (0, 2):
            raise InputError("plane takes two measures.")
        object.__setattr__(self, "plane", [labels[label.casefold()] + dot + key for label, dot, key in parts])


def _measures_named(name: str, measures: Sequence[Choice[Measure]]) -> list[Choice[Measure]]:
    """The study's measure with this label, or else the registered measure or family."""
    return [each for each in measures if each.label == name] or installed().choose_all(Measure, [name])


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> Selection:
    problems, failures = plan(datasets, settings)
    evaluator = Evaluator(executor, failures)
    notes, own = reading_notes(datasets), None
    if settings.results is not None:
        names = [problem.name for problem in problems]
        own, remarks = read_losses(Path(settings.results), names, settings.score, settings.results_are_losses)
        notes += remarks
    by_seed = {seed: _meta_dataset(problems, settings, seed, evaluator, own) for seed in settings.seeds}
    if own is None and (lonely := sum(problem.counts.min() == 1 for problem in problems)):
        notes.append(
            f"{counted(lonely, 'problem has', 'problems have')} a class of one row. That row is tested by models "
            "that never saw its class, so it costs every classifier the same one error."
        )
    return compare_selectors(by_seed, settings, evaluator, notes)


def _meta_dataset(
    problems: Sequence[PlannedProblem],
    settings: Settings,
    seed: int,
    evaluator: Evaluator,
    own_losses: pd.DataFrame | None,
) -> MetaDataset:
    complexity = evaluator.complexity(problems, settings, seed)
    if own_losses is None:
        tables = evaluator.validate(problems, settings, seed)._asdict()
    else:  # By another score, the plain errors are unknown.
        tables = {"errors": own_losses * (1 if settings.scoring == ACCURACY else float("nan")), "losses": own_losses}
    recipe = {
        "measures": [measure.to_dict() for measure in settings.measures],
        "classifiers": [classifier.to_dict() for classifier in settings.classifiers],
        **{
            key: getattr(settings, key)
            for key in ("metric", "max_rows", "duplicates_as_groups", "folds", "seed", "scoring")
        },
    }
    if settings.scoring == ACCURACY:
        del tables["losses"]
    return MetaDataset(problem_table(problems), complexity, **tables, recipe=recipe)


def compare_selectors(
    by_seed: Mapping[int, MetaDataset], settings: Settings, evaluator: Evaluator, notes: Sequence[str] = ()
) -> Selection:
    """Cross-validate the meta-learners on the meta-dataset of each seed, under each protocol."""
    learners, protocol_runs, tasks = sorted(settings.meta_learners, key=lambda learner: learner.label), [], []
    for seed, meta in by_seed.items():
        known = meta.for_meta_learning()
        if known.errors.empty:
            cause = f"The first failure: {evaluator.failures[0].reason}" if evaluator.failures else ""
            raise InputError(f"No classifier has a score on any problem. {cause}")
        for protocol, fold in protocols(known.problems, settings.meta_folds, seed).items():
            protocol_runs.append((seed, protocol, known, fold))
            options = {"fold": fold.tolist(), "seed": seed}
            for each in learners:
                seen = replace(known, complexity=known.complexity[_columns_seen(each, known, settings)])
                tasks.append(Task(MetaValidation, seen.for_meta_learning, seen.digest, [each], options))
    results = iter(evaluator.executor.run("Testing meta-learners", tasks))

    selections, importance = {}, []
    for seed, protocol, known, fold in protocol_runs:
        picks = evaluator.succeeded(protocol, [each.label for each in learners], [next(results)[0] for _ in learners])
        selections[seed, protocol] = judge(known, fold, picks)
        for each in (each for each in learners if each.label in picks):
            rises = zip(_columns_seen(each, known, settings), picks[each.label].importance.tolist(), strict=True)
            importance += [(protocol, each.label, measure, rise) for measure, rise in rises]

    problems = by_seed[settings.seed].problems
    if not protocol_runs:
        notes = [*notes, "One problem is too few to test a meta-learner. Add data sets, or split classes into pairs."]
    elif "fold" not in problems and all(protocol != HELD_OUT for _, protocol, _, _ in protocol_runs):
        notes = [*notes, "All problems come from one family, so none could be held out. The scores are optimistic."]
    rises_table = pd.DataFrame(importance, columns=["protocol", "selector", "measure", "regret_rise"])
    return Selection(by_seed, selections, rises_table, evaluator, settings, notes)


def _columns_seen(learner: Choice[MetaLearner], known: MetaDataset, settings: Settings) -> list[str]:
    labels = [each.label for name in learner.measures for each in _measures_named(name, settings.measures)]
    columns = [name for name in known.complexity if not labels or name in labels or name.partition(".")[0] in labels]
    if not columns:
        raise InputError(f"None of the measures of {learner.label!r} is among the study's.")
    return columns
