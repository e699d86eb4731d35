"""Running the same tasks on a Dask cluster."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import joblib

from metaselect.errors import InputError, describe
from metaselect.execution.fingerprint import source_digest
from metaselect.execution.sandbox import Sandboxes
from metaselect.execution.task import Outcome

CONNECT_SECONDS = 10

# On a worker: the sandboxes of each run that is using it.
_runs: dict[str, Sandboxes] = {}
_lock = threading.Lock()


@contextmanager
def on_cluster(address: str, packages: Iterable[str]) -> Iterator[Callable[..., list[Outcome]]]:
    """Send joblib's work to this scheduler, and give the function that runs a job on one of its workers."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: install metaselect with its 'dask' extra.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address} ({describe(error)}).") from error
    run = uuid.uuid4().hex
    with client:
        _check_workers(client, {package: source_digest(package) for package in {"metaselect", *packages}})
        try:
            with joblib.parallel_config(backend="dask"):
                yield partial(_run_on_worker, run)
        finally:
            with suppress(OSError):
                client.run(_end_run, run, on_error="ignore")


def _check_workers(client: Any, expected: dict[str, str]) -> None:
    """A worker that lacks a plugin would fail every task, and one with other code would give other numbers."""

    def inspect(packages: list[str]) -> dict[str, str]:  # nested, so that it travels whole
        try:
            from metaselect.execution.fingerprint import source_digest
        except ImportError:
            return {}
        return {package: source_digest(package) for package in packages}

    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise InputError("The Dask scheduler has no workers. Start one with 'dask worker ADDRESS'.") from error
    faults = [
        f"{worker} {'has other code for' if found.get(package) else 'lacks'} {package!r}"
        for worker, found in client.run(inspect, list(expected)).items()
        for package, digest in sorted(expected.items())
        if found.get(package) != digest
    ]
    if faults:
        raise InputError(f"Install the same packages on every worker: {'; '.join(faults)}.")


def _run_on_worker(run: str, job: bytes, choices: Sequence[bytes], time_limit: float | None) -> list[Outcome]:
    with _lock:
        sandboxes = _runs.setdefault(run, Sandboxes(kernel_threads=1))
    return sandboxes.run(job, choices, time_limit)


def _end_run(run: str) -> None:
    if sandboxes := _runs.pop(run, None):
        sandboxes.close()
