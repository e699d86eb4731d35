"""Running a spec: check, compute, write, log."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

from metaselect.data.options import Options
from metaselect.errors import InputError, writing
from metaselect.execution import Executor, Progress, no_progress
from metaselect.execution.cache import Cache
from metaselect.execution.parallel import ParallelExecutor, workers
from metaselect.experiment import DEFAULT_OUTPUT, record
from metaselect.experiment.origins import read_sources
from metaselect.experiment.spec import Experiment
from metaselect.experiment.tracking import Tracker
from metaselect.studies.collecting import Collected
from metaselect.studies.problems import Source, check_size, reading_notes
from metaselect.studies.profiles import Profiles
from metaselect.studies.rankings import Rankings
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
    output: str | os.PathLike[str] = DEFAULT_OUTPUT,
    jobs: int | None = None,
    scheduler: str | None = None,
    track: bool = True,
    progress: Progress = no_progress,
    announce: Callable[[list[str]], object] = lambda notes: None,
) -> Any:
    """Run a YAML spec and return its study's result; `result.run` tells where it was stored and logged.

    Tables, the cache and MLflow's database go under `output`. `jobs` defaults to every core. What failed, logging
    included, is listed in `result.failures`. `announce` gets the notes on reading before the work begins.
    """
    experiment, root = Experiment(Path(spec)), Path(output)
    design, time_limit = experiment.design, experiment.spec.time_limit
    with writing(root):
        (root / "results").mkdir(parents=True, exist_ok=True)
    folder = record.new_folder(root, experiment.name)
    sources, unread = read_sources(experiment.origins, progress)
    check_size(sources, design)
    announce(reading_notes(sources))

    with ExitStack() as stack:
        run_job = stack.enter_context(workers(jobs, scheduler, design.choices))  # They start while MLflow does.
        tracker = Tracker(root) if track else None
        run_id = stack.enter_context(tracker.running(experiment.name, folder)) if tracker else None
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


def _study(experiment: Experiment, sources: list[Source], executor: Executor) -> Result:
    design = experiment.design
    if experiment.scenario is None:
        return STUDIES[experiment.spec.study](sources, design, executor)
    return evaluate(dict.fromkeys(design.seeds, read_scenario(experiment.scenario)), design, executor, Collected())


def _facts(experiment: Experiment, sources: list[Source]) -> dict[str, Any]:
    design, entries = experiment.design, experiment.spec.datasets
    params = design.settings() | experiment.spec.model_dump(include={"time_limit"}, exclude_none=True)
    for option in fields(Options):
        if values := {str(getattr(entry, option.name)) for entry in entries if option.name in entry.model_fields_set}:
            params[option.name] = "; ".join(sorted(values))
    return {
        "name": experiment.name,
        "study": experiment.spec.study,
        "params": params | {"datasets": ", ".join(source.dataset.name for source in sources)},
        "versions": record.versions(design.choices),
        "digests": {source.dataset.name: source.dataset.digest for source in sources},
    }
