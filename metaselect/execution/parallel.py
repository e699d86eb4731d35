"""The executor of experiments: it skips what is cached and spreads the rest over worker processes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any

import cloudpickle
import joblib

from metaselect.execution import Executor, Progress
from metaselect.execution.cache import Cache
from metaselect.execution.cluster import on_cluster
from metaselect.execution.fingerprint import Fingerprints, packages_of
from metaselect.execution.sandbox import Sandboxes
from metaselect.execution.task import Outcome, Task
from metaselect.registry.choice import Choice

RunJob = Callable[..., list[Outcome]]


@contextmanager
def workers(jobs: int | None, scheduler: str | None, choices: Sequence[Choice[Any]]) -> Iterator[RunJob]:
    """Point joblib at local workers or a cluster, and give the function that runs one job there."""
    if scheduler is not None:
        with on_cluster(scheduler, {package for choice in choices for package in packages_of(choice)}) as run_job:
            yield run_job
        return
    jobs = max(1, joblib.effective_n_jobs(jobs or -1))
    sandboxes = Sandboxes(kernel_threads=max(2, joblib.cpu_count() // jobs))
    with closing(sandboxes), joblib.parallel_config(backend="threading", n_jobs=jobs):
        sandboxes.warm_up()
        yield sandboxes.run


class ParallelExecutor(Executor):
    def __init__(self, run_job: RunJob, cache: Cache, time_limit: float | None, progress: Progress) -> None:
        super().__init__(progress)
        self.run_job, self.cache, self.time_limit = run_job, cache, time_limit
        self.computed: Counter[str] = Counter()
        self.reused: Counter[str] = Counter()
        """Items by kind of component."""
        self._fingerprints = Fingerprints()

    def run(self, stage: str, tasks: Sequence[Task]) -> list[list[Outcome]]:
        read = lru_cache(maxsize=1)(self.cache.read)
        keys = [[self._key(task, choice) for choice in task.choices] for task in tasks]
        results: list[list[Any]] = [
            [Outcome(read(task.digest)[key]) if key in read(task.digest) else None for key in task_keys]
            for task, task_keys in zip(tasks, keys, strict=True)
        ]
        for task, outcomes in zip(tasks, results, strict=True):
            for choice, outcome in zip(task.choices, outcomes, strict=True):
                (self.computed if outcome is None else self.reused)[choice.component.kind] += 1
        missing = {
            index: [slot for slot, outcome in enumerate(outcomes) if outcome is None]
            for index, outcomes in enumerate(results)
            if None in outcomes
        }
        self.progress(stage, len(tasks) - len(missing), len(tasks))
        calls = (self._call(index, tasks[index], slots) for index, slots in missing.items())
        finished = joblib.Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="4 * n_jobs")(calls)
        for done, (index, outcomes) in enumerate(finished, start=len(tasks) - len(missing) + 1):
            fresh = dict(zip(missing[index], outcomes, strict=True))
            results[index] = [fresh.get(slot, known) for slot, known in enumerate(results[index])]
            # Failures are not kept: their cause may be gone next time.
            values = {keys[index][slot]: outcome.value for slot, outcome in fresh.items() if outcome.failure is None}
            self.cache.write(tasks[index].digest, values)
            self.progress(stage, done, len(tasks))
        return results

    def _key(self, task: Task, choice: Choice[Any]) -> str:
        return self._fingerprints.key(task.work.__name__, task.settings, choice)

    def _call(self, index: int, task: Task, slots: list[int]) -> Any:
        job = cloudpickle.dumps((task.work, task.data(), task.settings))
        choices = [cloudpickle.dumps(task.choices[slot]) for slot in slots]
        return joblib.delayed(_numbered)(
            index, self.run_job, job, choices, self.time_limit if task.fits_classifiers else None
        )


def _numbered(index: int, run_job: RunJob, *arguments: Any) -> tuple[int, list[Outcome]]:
    return index, run_job(*arguments)
