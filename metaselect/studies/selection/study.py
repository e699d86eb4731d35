"""The study: measure and cross-validate every problem, then cross-validate the meta-learners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
from metaselect.registry.components import MetaLearner
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.result import reading_notes
from metaselect.studies.selection.holdout import HELD_OUT, MetaValidation, judge, protocols
from metaselect.studies.selection.result import Selection


@dataclass(frozen=True, kw_only=True)
class Settings(ValidationSettings):
    decompose: Decomposition = setting("pairs", "How to split many classes. Default: pairs in classifier_selection.")
    meta_learners: Sequence[Choice[MetaLearner]] = components(MetaLearner, "The selectors to test.")
    meta_folds: int = setting(10, "Folds for the meta-learners.", least=2)
    plane: Sequence[str] = setting((), "Two measures in which to draw domains of competence.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.classifiers:
            raise InputError("Name at least one classifier.")
        labels = {measure.label.casefold(): measure.label for measure in self.measures}
        # A measure of several values is named with one of them, as in tree_shape.depth.
        parts = [name.partition(".") if name.casefold() not in labels else (name, "", "") for name in self.plane]
        if unknown := [label for label, _, _ in parts if label.casefold() not in labels]:
            raise InputError(f"plane: {unknown[0]!r} is not a measure here. {suggestion(unknown[0], labels.values())}")
        if len(parts) not in (0, 2):
            raise InputError("plane takes two measures.")
        object.__setattr__(self, "plane", [labels[label.casefold()] + dot + key for label, dot, key in parts])


def run(datasets: Sequence[Dataset], settings: Settings, executor: Executor) -> Selection:
    problems, failures = plan(datasets, settings)
    evaluator = Evaluator(executor, failures)
    by_seed = {seed: _meta_dataset(problems, settings, seed, evaluator) for seed in settings.seeds}
    notes = reading_notes(datasets)
    if lonely := sum(problem.counts.min() == 1 for problem in problems):
        notes.append(
            f"{counted(lonely, 'problem has', 'problems have')} a class of one row. That row is tested by models "
            "that never saw its class, so it costs every classifier the same one error."
        )
    return compare_selectors(by_seed, settings, evaluator, notes)


def _meta_dataset(
    problems: Sequence[PlannedProblem], settings: Settings, seed: int, evaluator: Evaluator
) -> MetaDataset:
    complexity = evaluator.complexity(problems, settings, seed)
    tables = evaluator.validate(problems, settings, seed)._asdict()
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
            tasks += [Task(MetaValidation, known.for_meta_learning, known.digest, [each], options) for each in learners]
    results = iter(evaluator.executor.run("Testing meta-learners", tasks))

    selections, importance = {}, []
    for seed, protocol, known, fold in protocol_runs:
        picks = evaluator.succeeded(protocol, [each.label for each in learners], [next(results)[0] for _ in learners])
        selections[seed, protocol] = judge(known, fold, picks)
        for label, found in picks.items():
            rises = zip(known.complexity.columns, found.importance.tolist(), strict=True)
            importance += [(protocol, label, measure, rise) for measure, rise in rises]

    problems = by_seed[settings.seed].problems
    if not protocol_runs:
        notes = [*notes, "One problem is too few to test a meta-learner. Add data sets, or split classes into pairs."]
    elif "fold" not in problems and all(protocol != HELD_OUT for _, protocol, _, _ in protocol_runs):
        notes = [*notes, "All problems come from one family, so none could be held out. The scores are optimistic."]
    rises_table = pd.DataFrame(importance, columns=["protocol", "selector", "measure", "regret_rise"])
    return Selection(by_seed, selections, rises_table, evaluator, settings, notes)
