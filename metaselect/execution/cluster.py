"""Running the same tasks on a Dask cluster."""

import threading
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any

from metaselect.errors import InputError, WorkersLost, describe
from metaselect.execution.fingerprint import Requirements
from metaselect.execution.sandbox import Job, Sandboxes
from metaselect.execution.task import Task
from metaselect.execution.workers import Workers

CONNECT_SECONDS = 10
_RESUME = "What was finished is in the cache, so run the spec again when the cluster is back."

# On a worker: the sandboxes of each run that is using it.
_runs: dict[str, Sandboxes] = {}
_lock = threading.Lock()


class Cluster(Workers):
    """The workers of a Dask scheduler. Each must have the same code and libraries, or it would give other numbers."""

    def __init__(self, address: str, requirements: Requirements, time_limit: float | None) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("A scheduler needs Dask: install metaselect with its 'dask' extra.") from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach the Dask scheduler at {address} ({describe(error)}).") from error
        self.time_limit, self._run, self._requirements = time_limit, uuid.uuid4().hex, requirements
        try:
            self._wait_for_a_worker("The Dask scheduler has no workers. Start one with 'dask worker ADDRESS'.")
            self._compare_workers()
        except BaseException:
            self._client.close()
            raise
        self.count = max(1, sum(self._client.nthreads().values()))
        self._executor = self._client.get_executor(pure=False)

    def _wait_for_a_worker(self, complaint: str) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (OSError, RuntimeError, AttributeError) as error:  # The last is from a client that has closed.
            raise WorkersLost(complaint) from error

    def _compare_workers(self) -> None:
        def differences(sources: Mapping[str, str], versions: Mapping[str, str]) -> list[str]:
            # Nested, so that it travels whole to a worker that lacks metaselect.
            try:
                from metaselect.execution.fingerprint import Requirements
            except ImportError:
                return ["lacks 'metaselect'"]
            return Requirements(sources, versions).unmet()

        found = self._client.run(differences, *self._requirements)
        if faults := [f"{worker} {fault}" for worker, faults in found.items() for fault in faults]:
            raise WorkersLost(f"Install the same packages on every worker: {'; '.join(faults)}.")

    def submit(self, task: Task[Any], choices: Sequence[Any]) -> Future[Any]:
        job = Job.of(task, choices, self.time_limit)
        try:
            return self._executor.submit(_run_on_worker, self._run, self._requirements, job)
        except (OSError, RuntimeError) as error:
            raise WorkersLost(f"The Dask scheduler is gone. {_RESUME}") from error

    def result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except InputError:
            raise
        except (Exception, CancelledError) as error:  # A component's own errors come back as records.
            raise WorkersLost(f"The cluster lost a task ({describe(error)[:200]}). {_RESUME}") from error

    def check(self) -> None:
        self._wait_for_a_worker(f"The Dask cluster has no worker left. {_RESUME}")

    def close(self) -> None:
        with suppress(Exception):  # The scheduler may be gone.
            self._client.run(_end_run, self._run, on_error="ignore")
        self._client.close()


def _run_on_worker(run: str, requirements: Requirements, job: Job) -> list[Any]:
    with _lock:
        if run not in _runs:
            if faults := requirements.unmet():  # A worker may have joined after the first check.
                raise WorkersLost(f"Install the same packages on every worker: one {'; '.join(faults)}.")
            _runs[run] = Sandboxes(kernel_threads=1)
    return _runs[run].run(job)


def _end_run(run: str) -> None:
    if sandboxes := _runs.pop(run, None):
        sandboxes.close()
