"""Running a spec: check, compute, write, log."""

import logging
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from metaselect.data.load import load
from metaselect.errors import InputError, describe, writing
from metaselect.execution import Executor, Progress, no_progress
from metaselect.execution.cache import Cache
from metaselect.execution.parallel import ParallelExecutor, workers
from metaselect.experiment import record
from metaselect.experiment.spec import Experiment
from metaselect.experiment.tracking import Tracker
from metaselect.studies.batch import Profiles, Rankings
from metaselect.studies.problems import Collected, Source, check_size
from metaselect.studies.result import Failure, Result, RunInfo
from metaselect.studies.selection.aslib import read_scenario
from metaselect.studies.selection.study import evaluate, select_classifiers

STUDIES: Mapping[str, Any] = {
    "classifier_selection": select_classifiers,
    "transformation_selection": Rankings,
    "profile": Profiles,
}


def run(
    spec: str | os.PathLike[str],
    *,
    output: str | os.PathLike[str] = "metaselect-runs",
    jobs: int | None = None,
    scheduler: str | None = None,
    track: bool = True,
    progress: Progress = no_progress,
) -> Any:
    """Run a YAML spec and return its study's result; `result.run` tells where it was stored and logged.

    Tables, the cache and MLflow's database go under `output`. `jobs` defaults to every core. What failed, logging
    included, is listed in `result.failures`.
    """
    experiment, root = Experiment(Path(spec)), Path(output)
    design, time_limit = experiment.design, experiment.spec.time_limit
    with writing(root):
        (root / "results").mkdir(parents=True, exist_ok=True)
    folder = record.new_folder(root, experiment.name)
    sources, unread = _load(experiment, progress)
    check_size(sources, design)
    tracker = Tracker(root) if track else None

    with (
        workers(jobs, scheduler, design.choices) as run_job,
        tracker.running(experiment.name, folder) if tracker else nullcontext() as run_id,
    ):
        executor = ParallelExecutor(run_job, Cache(root / "cache"), time_limit, progress)
        result = _study(experiment, sources, executor)
        result.failures = [*unread, *result.failures]
        record.write(result, folder, _facts(experiment, sources), experiment.text)
        try:
            if tracker:
                tracker.log(folder, run_id)
        except InputError as error:
            run_id, result.failures = None, [*result.failures, Failure("MLflow", "logging", str(error))]
            logging.getLogger("metaselect").warning(error)
    result.run = RunInfo(folder, run_id, dict(executor.computed), dict(executor.reused))
    return result


def _load(experiment: Experiment, progress: Progress) -> tuple[list[Source], list[Failure]]:
    sources, faults = [], {}
    for done, origin in enumerate(experiment.origins, start=1):
        try:
            sources.append(Source(replace(load(origin.source, **origin.options), name=origin.name), origin.family))
        except InputError as error:
            faults[origin.name] = error
        except Exception as error:  # A library that trips over one odd file must not cost the other hundred.
            faults[origin.name] = InputError(f"{origin.source}: {describe(error)}")
            faults[origin.name].__cause__ = InputError(f"Its reader raised {type(error).__name__}.")
        progress("Reading", done, len(experiment.origins))
    if faults and not sources:
        raise InputError("\n".join(map(str, list(faults.values())[:10])))
    for fault in faults.values():
        logging.getLogger("metaselect").warning(fault)
    # Failures are logged to MLflow, which must get no cell of the user's data.
    reasons = {name: getattr(fault.__cause__, "without_cell", str(fault.__cause__)) for name, fault in faults.items()}
    return sources, [Failure(name, "reading", reason) for name, reason in reasons.items()]


def _study(experiment: Experiment, sources: list[Source], executor: Executor) -> Result:
    design = experiment.design
    if experiment.scenario is None:
        return STUDIES[experiment.spec.study](sources, design, executor)
    return evaluate(dict.fromkeys(design.seeds, read_scenario(experiment.scenario)), design, executor, Collected())


def _facts(experiment: Experiment, sources: list[Source]) -> dict[str, Any]:
    design = experiment.design
    params = {key: getattr(design, key) for key in ("seed", "repeats", "folds", "metric", "decompose")}
    for key in ("measures", "transformations", "classifiers", "meta_learners"):
        if choices := getattr(design, key):
            params[key] = ", ".join(choice.label for choice in choices)
    return {
        "name": experiment.name,
        "study": experiment.spec.study,
        "params": params | {"datasets": ", ".join(source.dataset.name for source in sources)},
        "versions": record.versions(design.choices),
        "digests": {source.dataset.name: source.dataset.in_canonical_order().digest for source in sources},
    }
