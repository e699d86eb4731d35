"""Running a spec: check it, read the data, run the study, write the result, log it."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import Any

from metaselect.data.dataset import Dataset
from metaselect.data.options import Options
from metaselect.errors import InputError, writing
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.problems import Failure
from metaselect.execution.cache import Cache
from metaselect.execution.cluster import Cluster
from metaselect.execution.executor import Executor
from metaselect.execution.fingerprint import Fingerprints
from metaselect.execution.workers import Workers
from metaselect.experiment import DEFAULT_OUTPUT, record
from metaselect.experiment.datasets import read_datasets
from metaselect.experiment.spec import Experiment
from metaselect.experiment.tracking import Tracker
from metaselect.progress import Progress, no_progress
from metaselect.studies import study_module
from metaselect.studies.result import Result, RunInfo, reading_notes
from metaselect.studies.selection.aslib import read_scenario
from metaselect.studies.selection.study import compare_selectors


def run(
    spec: str | os.PathLike[str] | Mapping[str, Any],
    *,
    output: str | os.PathLike[str] = DEFAULT_OUTPUT,
    jobs: int | None = None,
    scheduler: str | None = None,
    track: bool = True,
    progress: Progress = no_progress,
    announce: Callable[[list[str]], object] = lambda notes: None,
) -> Any:
    """Run an experiment.

    Parameters
    ----------
    spec : path or mapping
        A YAML file, or the same keys as a mapping. A mapping's paths are relative to the working folder.
    output : path
        The folder for results, the cache and MLflow's database.
    jobs : int, optional
        Worker processes. The default is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    track : bool
        Whether to log to MLflow.
    progress : callable, optional
        Told the stage, the steps done and the steps in all.
    announce : callable, optional
        Given the notes on how the data were read, before the work begins.

    Returns
    -------
    Result
        The study's result. Its `run` tells where it was stored and logged, and its `failures` what was not computed
        or not logged.
    """
    experiment, root = Experiment(spec if isinstance(spec, Mapping) else Path(spec)), Path(output)
    with writing(root):
        (root / "results").mkdir(parents=True, exist_ok=True)
    folder = record.new_folder(root, experiment.name)
    datasets, unread = read_datasets(experiment.datasets, progress)
    announce(reading_notes(datasets))

    with ExitStack() as stack:
        fingerprints, time_limit = Fingerprints(), experiment.spec.time_limit
        requirements = fingerprints.requirements(experiment.settings.choices)
        # The workers start while MLflow does.
        workers = Workers(jobs, time_limit) if scheduler is None else Cluster(scheduler, requirements, time_limit)
        stack.enter_context(closing(workers))
        tracker = Tracker(root) if track else None
        run_id = stack.enter_context(tracker.running(experiment.name, folder)) if tracker else None

        executor = Executor(progress, workers=workers, cache=Cache(root / "cache", fingerprints))
        result = _study(experiment, datasets, executor)
        result.failures = [*unread, *result.failures]
        versions = record.versions(requirements.versions)
        record.write(result, folder, {**_facts(experiment, datasets), "versions": versions}, experiment.text)
        try:
            if tracker:
                tracker.log(folder, run_id)
        except InputError as error:
            run_id, result.failures = None, [*result.failures, Failure("MLflow", "logging", str(error))]
            logging.getLogger("metaselect").warning(error)
    result.run = RunInfo(folder, run_id, dict(executor.computed), dict(executor.reused))
    return result


def _study(experiment: Experiment, datasets: Sequence[Dataset], executor: Executor) -> Result:
    settings = experiment.settings
    if experiment.scenario is None:
        return study_module(experiment.spec.study).run(datasets, settings, executor)
    by_seed = dict.fromkeys(settings.seeds, read_scenario(experiment.scenario))
    return compare_selectors(by_seed, settings, Evaluator(executor))


def _facts(experiment: Experiment, datasets: Sequence[Dataset]) -> dict[str, Any]:
    entries = experiment.spec.datasets
    params = experiment.settings.described() | experiment.spec.model_dump(include={"time_limit"}, exclude_none=True)
    for option in fields(Options):
        if values := {str(getattr(entry, option.name)) for entry in entries if option.name in entry.model_fields_set}:
            params[option.name] = "; ".join(sorted(values))
    return {
        "name": experiment.name,
        "study": experiment.spec.study,
        "params": params | {"datasets": ", ".join(dataset.name for dataset in datasets)},
        "digests": {dataset.name: dataset.digest for dataset in datasets},
    }
