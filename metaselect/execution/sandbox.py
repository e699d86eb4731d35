"""Worker processes that can die, or be killed at a time limit, at the cost of one item.

A process does one item at a time, so it is always known which item was to blame.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import cloudpickle
from loky import BrokenProcessPool, ProcessPoolExecutor

from metaselect.errors import describe
from metaselect.execution.task import Outcome, perform
from metaselect.geometry.problem import Problem

IDLE_SECONDS = 600


class Sandboxes:
    """The worker processes of one run. They are new for each run, so they import today's code."""

    def __init__(self, kernel_threads: int) -> None:
        # One BLAS and OpenMP thread everywhere, so that the number of jobs cannot change the rounding.
        self._env = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        self._env["NUMBA_NUM_THREADS"] = str(kernel_threads)
        self._pools: list[ProcessPoolExecutor] = []
        self._idle: list[ProcessPoolExecutor] = []
        self._lock, self._closed = threading.Lock(), False

    def warm_up(self) -> None:
        """Let one worker import the kernels while the caller is busy with something else."""
        pool = self._take()
        pool.submit(_import, cloudpickle.dumps(Problem), [])
        self._idle.append(pool)

    def run(self, job: bytes, choices: Sequence[bytes], time_limit: float | None) -> list[Outcome]:
        """Perform a pickled (work, data, settings) for each pickled choice."""
        if time_limit is None:
            try:
                return self._submit(job, choices, None)
            except BrokenProcessPool:
                pass  # Go through the choices again singly, to find the culprit if there is one.
        return [self._run_alone(job, choice, time_limit) for choice in choices]

    def _run_alone(self, job: bytes, choice: bytes, time_limit: float | None) -> Outcome:
        for _ in range(2):
            try:
                return self._submit(job, [choice], time_limit)[0]
            except TimeoutError:
                return Outcome(failure=f"stopped at the time limit of {time_limit:g} s")
            except BrokenProcessPool:
                continue
        return Outcome(failure="its worker process died, by a crash or for lack of memory")

    def _take(self) -> ProcessPoolExecutor:
        """An idle worker, or else a new one."""
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle:
                return self._idle.pop()
            multiprocessing.current_process().daemon = False  # A Dask worker is a daemon, which may have no child.
            pool = ProcessPoolExecutor(
                1, timeout=IDLE_SECONDS, initializer=_prepare, initargs=(os.getpid(),), env=self._env
            )
            self._pools.append(pool)
            return pool

    def _submit(self, job: bytes, choices: Sequence[bytes], time_limit: float | None) -> list[Outcome]:
        pool = self._take()
        try:
            if time_limit is not None:
                pool.submit(_import, job, choices).result()  # Starting up is not the fit's time.
            outcomes = pool.submit(_perform, job, choices).result(time_limit)
        except (TimeoutError, BrokenProcessPool):
            with self._lock:
                self._pools.remove(pool)
            pool.shutdown(kill_workers=True)
            raise
        self._idle.append(pool)
        return outcomes

    def close(self) -> None:
        with self._lock:
            self._closed, pools = True, list(self._pools)
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _prepare(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # A plugin's prints must not mix with the results.
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _import(job: bytes, choices: Sequence[bytes]) -> None:
    with suppress(Exception):  # `_perform` reports it
        for pickled in (job, *choices):
            cloudpickle.loads(pickled)


def _perform(job: bytes, choices: Sequence[bytes]) -> list[Outcome]:
    try:
        work, data, settings = cloudpickle.loads(job)
        loaded: list[Any] = [cloudpickle.loads(choice) for choice in choices]
    except Exception as error:
        return [Outcome(failure=f"a worker could not load it ({describe(error)})")] * len(choices)
    return perform(work, data, settings, loaded)
