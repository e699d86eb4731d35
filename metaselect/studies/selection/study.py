"""The study: measure and cross-validate every problem, then cross-validate the meta-learners."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from metaselect.errors import InputError, counted
from metaselect.execution import Executor
from metaselect.execution.task import Task
from metaselect.studies.collecting import Collected
from metaselect.studies.design import Design
from metaselect.studies.problems import Item, Source, plan, problem_table, reading_notes
from metaselect.studies.result import Failure
from metaselect.studies.selection.holdout import HELD_OUT, MetaValidation, judge, protocols
from metaselect.studies.selection.metadata import MetaDataset
from metaselect.studies.selection.result import Selection


def select_classifiers(sources: Sequence[Source], design: Design, executor: Executor) -> Selection:
    items, failures = plan(sources, design)
    collected = Collected(failures)
    repeats = {seed: _meta_dataset(items, design, seed, executor, collected) for seed in design.seeds}
    result = evaluate(repeats, design, executor, collected)
    result.notes = [*reading_notes(sources), *result.notes]
    if lonely := int((result.problems["smallest_class"] == 1).sum()):
        result.notes.append(
            f"{counted(lonely, 'problem has', 'problems have')} a class of one row. That row is tested by models "
            "that never saw its class, so it costs every classifier the same one error."
        )
    return result


def _meta_dataset(
    items: Sequence[Item], design: Design, seed: int, executor: Executor, collected: Collected
) -> MetaDataset:
    suffix = f", seed {seed}" if design.repeats > 1 else ""
    measured = executor.run(f"Measuring{suffix}", [item.measuring(design, seed) for item in items])
    tasks = [task for item in items for task in item.validating(design, seed)]
    validated = executor.run(f"Cross-validating{suffix}", tasks)
    recipe = {
        "measures": [measure.to_dict() for measure in design.measures],
        "classifiers": [classifier.to_dict() for classifier in design.classifiers],
        **{key: getattr(design, key) for key in ("metric", "duplicates_as_groups", "folds", "seed")},
    }
    errors, balanced, seconds = collected.tables(items, design.classifiers, validated, parts=3)
    complexity = collected.complexity(items, design, measured)
    return MetaDataset(problem_table(items), complexity, errors, balanced, seconds, recipe)


def evaluate(repeats: dict[int, MetaDataset], design: Design, executor: Executor, collected: Collected) -> Selection:
    """Cross-validate the meta-learners on the meta-dataset of each seed."""
    learners, trials, tasks = sorted(design.meta_learners, key=lambda learner: learner.label), [], []
    for seed, meta in repeats.items():
        known = meta.canonical()
        if known.errors.empty:
            raise InputError(f"No classifier worked on any problem. The first failure: {collected.failures[0].reason}")
        digest = known.digest
        for protocol, fold in protocols(known.problems, design.meta_folds, seed).items():
            trials.append((seed, protocol, known, fold))
            settings = {"protocol": protocol, "folds": design.meta_folds, "seed": seed}
            tasks += [
                Task(MetaValidation, partial(tuple, (known, fold)), digest, [each], settings) for each in learners
            ]
    outcomes = iter(executor.run("Testing meta-learners", tasks))

    selections, importance = {}, []
    for seed, protocol, known, fold in trials:
        picks: dict[str, Any] = {}
        for learner, [outcome] in zip(learners, outcomes, strict=False):
            if outcome.failure is not None:
                collected.failures.append(Failure(protocol, learner.label, outcome.failure))
                continue
            picks[learner.label] = outcome.value["picks"]
            for measure, rise in zip(known.complexity.columns, outcome.value["importance"], strict=True):
                importance.append((protocol, learner.label, measure, rise))
        selections[seed, protocol] = judge(known, fold, picks)

    result = Selection(
        repeats,
        selections,
        pd.DataFrame(importance, columns=["protocol", "selector", "measure", "regret_rise"]),
        collected,
        design,
    )
    if not trials:
        result.notes = ["One problem is too few to test a meta-learner. Add data sets, or split classes into pairs."]
    elif "fold" not in result.problems and all(protocol != HELD_OUT for _, protocol, _, _ in trials):
        result.notes = ["All problems come from one source, so none could be held out. The scores are optimistic."]
    return result
