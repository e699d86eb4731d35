"""Where an experiment's tasks run: in worker processes on this machine. `cluster.py` has the other place."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from loky import cpu_count

from metaselect.execution.sandbox import Job, Sandboxes
from metaselect.execution.task import Task


class Workers:
    """`count` processes, each fed by a thread. `time_limit` is in seconds, for the kinds of work that have one."""

    def __init__(self, jobs: int | None, time_limit: float | None) -> None:
        # As in scikit-learn, -1 means every core and -2 all but one.
        self.count = jobs if jobs and jobs > 0 else max(1, cpu_count() + 1 + (jobs or -1))
        self.time_limit = time_limit
        self._sandboxes = Sandboxes(kernel_threads=max(2, cpu_count() // self.count))
        self._threads = ThreadPoolExecutor(self.count)
        self._sandboxes.warm_up()

    def submit(self, task: Task[Any], choices: Sequence[Any]) -> Future[Any]:
        return self._threads.submit(self._sandboxes.run, Job.of(task, choices, self.time_limit))

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def check(self) -> None:
        """Raise InputError if tasks are waiting for workers that will not come."""

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._sandboxes.close()
